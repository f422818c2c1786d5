"""The autograder, unpacked and run as Gradescope's specification says."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from memrl_edu.homework.grading import grade
from memrl_edu.homework.returning.autograder import build
from tests.homework.classroom import hand_in, own
from tests.homework.sets import EXERCISES, SETS, answers, edition_path

pytestmark = pytest.mark.skipif(
    not (os.environ.get("MEMRL_TEST_INSTALLS") and sys.platform == "linux"),
    reason="it installs packages: set MEMRL_TEST_INSTALLS=1, on Linux",
)


def unpack(name, root):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(EXERCISES / "source" / name, Path(folder, "source", name))
        with zipfile.ZipFile(build(Path(folder), name)[0]) as archive:
            archive.extractall(root / "source")
    Path(shutil.copy(root / "source/run_autograder", root)).chmod(0o755)


@pytest.fixture(scope="module")
def root():
    """/autograder once the image is built. It is not under pytest's folder, which only we may enter."""
    with tempfile.TemporaryDirectory() as folder:
        unpack(SETS[0], Path(folder))
        subprocess.run(
            ["bash", f"{folder}/source/setup.sh"], env=os.environ | {"AUTOGRADER": folder}, check=True
        )
        yield Path(folder)


def submit(root, name, files):
    """The results, and the peak megabytes of all the autograder's processes together."""
    unpack(name, root)
    shutil.rmtree(root / "submission", ignore_errors=True)
    hand_in(root / "submission", files)
    process = psutil.Popen([root / "run_autograder"], cwd=root, env={"AUTOGRADER": root, "PATH": os.defpath})
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
        time.sleep(0.05)
    assert process.returncode == 0
    return json.loads((root / "results/results.json").read_bytes()), peak / 2**20


def mixed(name):
    """Right answers, but for a first one that only the hidden tests catch, if any do."""
    notebook, entries = json.loads(edition_path(name).read_bytes()), answers(name)
    for cell in notebook["cells"]:
        if cell["id"] in entries:
            cell["source"] = entries[cell["id"]]["constant" if cell["id"] == next(iter(entries)) else "other"]
    return notebook


@pytest.mark.parametrize("name", SETS)
def test_it_gives_the_points_of_memrl_grade_within_the_default_memory(root, name, tmp_path, why_unconfined):
    files = {f"{name}.ipynb": mixed(name)}
    results, megabytes = submit(root, name, files)
    options = {"exercises": EXERCISES, "unconfined": bool(why_unconfined)}
    (row,) = grade(name, hand_in(tmp_path / "in", files), tmp_path / "out", **options).rows
    scores = [test["score"] for test in results["tests"]]
    assert scores == [row.points[question] for question in row.points if question in answers(name)]
    assert results["score"] == row.score > scores[0] == 0
    assert {test["visibility"] for test in results["tests"]} == {"after_published"}
    assert megabytes < 768


def test_a_file_that_is_no_notebook_gets_a_reason(root):
    results, _ = submit(root, SETS[0], {"essay.pdf": b"%PDF"})
    assert (results["score"], "no notebooks" in results["output"]) == (0, True)


def test_students_code_cannot_read_the_solutions(root):
    if os.geteuid():
        pytest.skip("only root can run code as another user")
    notebook = mixed(SETS[0])
    notebook["cells"].append(own(f"open('scratch', 'w').close()\nopen('{root}/source/assignment.json')"))
    results, _ = submit(root, SETS[0], {"a.ipynb": notebook})
    assert f"a cell needs the file {root}/source/assignment.json" in results["output"]
