"""Points lost for a reason outside the answer are either not lost, or named."""

import json
import sys

import pytest

from memrl_edu.homework.selfcheck import PASSED
from tests.homework.classroom import DOUBLE, SECRET, answered, own, page

TEST_AT, WHY_AT = 4, 9
COSTS_NOTHING = {
    "unused import": f"import no_such_package as sns\n{DOUBLE}",
    "one of two imports": "import no_such_package, math\ndef double(x): return math.fsum([x, x])",
    "import inside": "def double(x):\n    from no_such_package import y\n    return 2 * x",
    "newer name": f"from math import newer\n{DOUBLE}",
    "import with a fallback": "try:\n    from no_such_package import two\nexcept ImportError:\n    two = 2\n"
    "def double(x): return two * x",
    "styling": f"import no_such_package as sns\nsns.set_theme()\n{DOUBLE}",
    "own data": f"data = open('mine.csv')\nprint(data.read())\n{DOUBLE}",
    "future import": "from __future__ import annotations\ndef double(x: Number) -> Number: return 2 * x",
}
NAMED = {
    "import no_such_package as p\ndef double(x): return p.twice(x)": "needs the package or module no_such",
    "def double(x): return int(open('two.txt').read()) * x": "needs the file two.txt",
    "import math\ndef double(x): return math.newer(x)": "needs math.newer",
    "def double(x): return 2 *? x": f"is not valid Python 3.{sys.version_info.minor}",
    "def double(x): return 2 * x if x > 0 else open(str(x))": "needs a package or a file",
}


def test_what_an_answer_does_not_need_costs_nothing(graded, edition):
    rows = graded({f"{name}.ipynb": answered(edition, double=code) for name, code in COSTS_NOTHING.items()})
    found = {name: (row["score"], row["status"]) for name, row in rows.items()}
    assert found == dict.fromkeys(COSTS_NOTHING, ("3", "awaiting a mark"))


def test_what_the_grader_lacks_is_named(graded, edition, tmp_path):
    rows = graded({f"s{n}.ipynb": answered(edition, double=code) for n, code in enumerate(NAMED)})
    for row, cause in zip(rows.values(), NAMED.values(), strict=True):
        assert (row["score"], f"double {cause}" in row["status"]) == ("2", True)
        assert f"{row['student']}: double {cause}" in graded.summary
        assert SECRET not in page(tmp_path, f"feedback/{row['student']}.html")


def with_cell(notebook, at, cell):
    return notebook | {"cells": [*notebook["cells"][:at], cell, *notebook["cells"][at:]]}


def test_a_misplaced_answer_is_named(graded, edition):
    blank = answered(edition, double="".join(edition["cells"][3]["source"]))
    ran_earlier = answered(edition, double="def double(x): return TWO * x")
    ran_earlier["cells"][TEST_AT]["outputs"] = [{"output_type": "stream", "text": [PASSED]}]
    notebooks = {
        "TWO is defined below its test": with_cell(ran_earlier, 99, own("TWO = 2")),
        "another double is defined below": with_cell(
            answered(edition, double="def double(x): return 0"), 99, own(DOUBLE)
        ),
        "double is in a text cell": with_cell(blank, TEST_AT, own(DOUBLE, "markdown")),
        "passed its checks in the student's own run": ran_earlier,
    }
    rows = graded({f"s{n}.ipynb": notebook for n, notebook in enumerate(notebooks.values())})
    for row, cause in zip(rows.values(), notebooks, strict=True):
        assert cause in row["status"]


def test_only_a_question_with_nothing_added_gets_an_automatic_zero(graded, edition, tmp_path):
    blank = answered(edition, why="YOUR ANSWER HERE")
    rows = graded(
        {"ann.ipynb": blank, "bo.ipynb": with_cell(blank, WHY_AT + 1, own("print('Be' + 'cause')"))}
    )
    assert (rows["ann"]["why"], rows["bo"]["why"]) == ("0", "awaiting a mark")
    assert "<pre>Because" in page(tmp_path, "answers.html")


def test_a_new_package_runs_everything_again(graded, edition, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(packages := tmp_path / "site-packages")
    packages.mkdir()
    code = f"import sys\nsys.path.append({str(packages)!r})\nfrom twice import double"
    assert graded({"ann.ipynb": answered(edition, double=code)}, unconfined=True)["ann"]["double"] == "0"
    (packages / "twice.py").write_text(DOUBLE, encoding="utf-8")
    assert graded({}, unconfined=True)["ann"]["double"] == "1"


def test_the_master_is_flagged_to_the_instructor_only(graded, exercises, tmp_path):
    master = json.loads((exercises / "source/toy/toy.ipynb").read_bytes())
    assert (
        "copied from the published solution: double, square, why"
        in graded({"ann.ipynb": master})["ann"]["status"]
    )
    assert "copied" not in page(tmp_path, "feedback/ann.html")


@pytest.mark.parametrize("outputs", [[1], [{"data": {"image/png": 1}}], "text"])
def test_damaged_outputs_cost_nothing(graded, edition, outputs):
    notebook = answered(edition)
    notebook["cells"][3] |= {"outputs": outputs, "attachments": outputs}
    assert graded({"ann.ipynb": notebook})["ann"]["score"] == "3"
