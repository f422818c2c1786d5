"""The docs' Python examples run: each page's blocks in order, in an empty folder."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCKS = {
    page.relative_to(ROOT).as_posix(): blocks
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S))
}
EDITS = {
    # A check, shown without the answer that it checks.
    "docs/homework.md": (
        "expect(",
        "from memrl_edu.homework.selfcheck import expect\n"
        "n_step_targets, rewards, estimates = lambda *_: [12, 4, 4], [], []\n"
        "expect(",
    ),
    # Twenty whole runs are a project's work.
    "docs/projects.md": ("seeds=range(1000, 1010)", "seeds=range(1000, 1002), steps=2000, workers=1"),
}


@pytest.mark.parametrize("page", sorted(set(BLOCKS) - {"docs/pytorch.md"}))  # test_pytorch.py runs that one
def test_the_examples_run(page, tmp_path, monkeypatch):
    code = "\n".join(BLOCKS[page])
    if page in EDITS:
        assert EDITS[page][0] in code
        code = code.replace(*EDITS[page], 1)
    monkeypatch.chdir(tmp_path)
    Path("examples.py").write_text(code, encoding="utf-8")
    runpy.run_path("examples.py", run_name="__main__")
