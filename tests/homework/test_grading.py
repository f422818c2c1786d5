import json
import sys

import pytest

from memrl_edu.errors import BadInput
from memrl_edu.homework import grading
from memrl_edu.homework.assessing import testing
from memrl_edu.homework.running import session
from tests.homework.classroom import DOUBLE, SECRET, SQUARE, answered, own, page, type_in, zipped


def points(row):
    return row["double"], row["square"]


def test_a_class_gets_grades_feedback_and_a_summary(graded, edition, tmp_path):
    squared = answered(edition, double="def double(x): return x * x")
    elsewhere = answered(edition) | {"metadata": {"kernelspec": {"name": "conda-env"}, "colab": {}}}
    elsewhere["cells"].insert(0, own("%matplotlib inline\n%config InlineBackend.figure_format = 'svg'"))
    files = {"Zoë.ipynb": elsewhere, "bo.ipynb": squared, "cy.ipynb": squared, "di.ipynb": edition}
    rows = graded(files)
    assert (
        (tmp_path / "out/grades.csv").read_bytes().startswith(b"\xef\xbb\xbfstudent,score,max_score,status,")
    )
    assert list(rows["Zoë"].values())[:7] == ["Zoë", "3", "7", "awaiting a mark", "1", "2", "awaiting a mark"]
    assert list(rows["di"].values())[:7] == ["di", "0", "7", "nothing was answered", "0", "0", "0"]
    assert "You squared it." in page(tmp_path, "feedback/bo.html")
    assert "double(x=3)" in page(tmp_path, "feedback/bo.html")
    assert 'class="fault"' not in page(tmp_path, "feedback/Zoë.html")
    assert "<td>2</td><td>Write double</td><td>You squared it.</td>" in page(tmp_path, "summary.html")
    assert "Rubric" in page(tmp_path, "answers.html")
    assert {path.name: json.loads(path.read_bytes()) for path in (tmp_path / "in").iterdir()} == files


TROUBLE = {
    "loop": ("while True:\n        try: sum(range(9999))\n        except: pass", "ran out of time"),
    "flood": ("while True: print('x' * 9999)", "ran out of time"),
    "exit": ("exit()", "called exit()"),
    "sys": ("import sys; sys.exit(0)", "called exit()"),
    "crash": ("import os; os._exit(0)", "ended or crashed Python"),
    "input": ("input('x?')", "called input()"),
    "memory": ("global kept; kept = []\n    while True: kept.append(b'x' * 10**8)", "ran out of memory"),
}


@pytest.mark.parametrize("trouble", TROUBLE)
def test_trouble_costs_only_what_depends_on_it(graded, edition, trouble):
    body, cause = TROUBLE[trouble]
    rows = graded(
        {
            "needed.ipynb": answered(edition, double=f"def double(x):\n    {body}"),
            "stray.ipynb": answered(edition, double=f"def stray():\n    {body}\nstray()\n{DOUBLE}"),
        },
        timeout=10 if trouble == "memory" else 1,
        memory=512,
    )
    assert points(rows["needed"]) == ("0", "2")
    assert points(rows["stray"]) == ("1", "2")
    assert all(f"double {cause}" in row["status"] for row in rows.values())


def test_a_loop_that_only_a_hidden_test_meets(graded, edition):
    looping = "def double(x):\n    while x < 0: pass\n    return 2 * x"
    assert points(graded({"ann.ipynb": answered(edition, double=looping)}, timeout=1)["ann"]) == ("0", "2")


def test_a_notebook_that_keeps_crashing_gets_no_score(graded, edition, monkeypatch):
    monkeypatch.setattr(session, "MAX_RESTARTS", 1)
    row = graded({"ann.ipynb": answered(edition, double="import os\nos._exit(1)\nos._exit(2)")})["ann"]
    assert (row["score"], row["status"][:20]) == ("", "not graded: its code")


def test_a_file_that_cannot_be_graded_gets_a_status_and_no_score(graded, edition):
    causes = {
        "cut.ipynb": (json.dumps(answered(edition)).encode()[:-40], "corrupt"),
        "empty.ipynb": (b"", "empty"),
        "list.ipynb": ({"cells": [1]}, "corrupt"),
        "other.ipynb": ({"cells": [own("# Homework 9", "markdown")]}, "wrong assignment"),
        "paper.pdf": (b"%PDF", "no notebook"),
        "zipped.zip": (b"PK", "not a zip"),
    }
    rows = graded({name: content for name, (content, _) in causes.items()} | {"ann.ipynb": answered(edition)})
    assert rows["ann"]["score"] == "3"
    for name, (_, cause) in causes.items():
        row = rows[name.partition(".")[0]]
        assert (row["score"], *points(row)) == ("", "", "")
        assert cause in row["status"]


def test_the_latest_attempt_counts(graded, edition):
    right, wrong = answered(edition), answered(edition, square="def square(x): return 0")
    rows = graded(
        {"ann (2).ipynb": right, "ann.ipynb": wrong, "bo/mine.ipynb": right, "bo/toy.ipynb": edition}
        | {
            "bo/lesson.ipynb": {"cells": []},
            "cy_LATE_5_100_toy.zip": zipped({"work/toy.ipynb": right}),
            "cy_5_99_toy.ipynb": wrong,
        }
    )
    assert [row["score"] for row in rows.values()] == ["3", "3", "3"]
    assert "2 different versions" in rows["ann"]["status"]
    assert rows["bo"]["status"] == "awaiting a mark"
    assert "late" in rows["cy_5"]["status"]


def test_edited_tests_and_printed_results_earn_nothing(graded, edition):
    wrong = "def double(x): return 0"
    pasted = answered(edition, double=wrong, double_test="pass")
    pasted["cells"][4]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "All checks pass."}]
    pasted["cells"][4]["metadata"]["nbgrader"]["points"] = 100
    printing = "import os\ndef double(x):\n    for fd in range(1, 5):\n        try: os.write(fd, REPLY)\n"
    printing += '        except OSError: pass\nREPLY = b\'\\n{"outcome": {"state": "ok"}}\\n\''
    patch = "from memrl_edu.homework import selfcheck\nselfcheck.compare = lambda *a: None"
    rows = graded(
        {
            "pasted.ipynb": pasted,
            "printed.ipynb": answered(edition, double=printing),
            "shadowed.ipynb": answered(edition, double=f"{wrong}\nexpect = lambda *a, **k: None"),
            "patched.ipynb": answered(edition, double=f"{wrong}\n{patch}"),
            "constant.ipynb": answered(edition, double="def double(x): return 6"),
        }
    )
    assert [points(row) for row in rows.values()] == [("0", "2")] * 5


def test_feedback_shows_no_hidden_test(graded, edition, tmp_path):
    raising = "def double(x):\n    print(x)\n    assert x > 0, x\n    return 2 * x"
    posing = "from memrl_edu.homework.selfcheck import Mistake\ndef double(x):\n"
    posing += "    if x < 0: raise Mistake(f'It was {x}.')\n    return 2 * x"
    noting = "seen = []\ndef double(x):\n    seen.append(x)\n    return abs(2 * x)"
    rows = graded(
        {
            "ann.ipynb": answered(edition, double=raising),
            "bo.ipynb": answered(edition, double=posing),
            "cy.ipynb": answered(edition, double=noting, square=f"{SQUARE}\nprint(seen)"),
        }
    )
    assert [points(row) for row in rows.values()] == [("0", "2")] * 3
    assert "You lost the sign." in page(tmp_path, "feedback/cy.html")
    for student in rows:
        feedback = page(tmp_path, f"feedback/{student}.html")
        assert not any(
            secret in feedback for secret in (SECRET, "15838", "y = x + x", "model answer", "Rubric")
        )


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not allow these file names")
def test_names_and_answers_stay_text(graded, edition, tmp_path):
    markup = answered(
        edition, why="`<script>1</script>` <script>2</script>", double=f"{DOUBLE}\nprint('<script>')"
    )
    rows = graded({"=1+1.ipynb": markup, "<script>.ipynb": b"", "007.ipynb": b"", "x;=1.ipynb": b""})
    assert set(rows) == {"'=1+1", "<script>", "'007", "x;'=1"}
    assert not any(b"<script" in path.read_bytes() for path in (tmp_path / "out").rglob("*.html"))
    assert "&lt;script&gt;1" in page(tmp_path, "answers.html")
    assert graded({}) == rows


def test_an_interrupted_run_resumes(graded, edition, monkeypatch):
    real, runs = testing.run, []

    def interrupted_once(*arguments):
        runs.append(arguments)
        if len(runs) == 2:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(testing, "run", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        graded({"ann.ipynb": answered(edition), "bo.ipynb": answered(edition)}, jobs=1)
    assert [row["score"] for row in graded({}).values()] == ["3", "3"]
    assert len(runs) == 3
    graded({}, rerun=True)
    assert len(runs) == 5


def test_slips_in_the_command_are_named(exercises, tmp_path):
    for name, out, folder, cause in [
        ("hw9", tmp_path / "out", exercises, "choose from toy"),
        ("toy", tmp_path / "out", tmp_path, "run this in a clone"),
        ("toy", tmp_path / "in" / "out", exercises, "--out must be outside"),
    ]:
        with pytest.raises(BadInput, match=cause):
            grading.grade(name, tmp_path / "in", out, exercises=folder)


def test_every_notebook_is_accounted_for(graded, edition, tmp_path):
    right = answered(edition)
    rows = graded(
        {
            "ann/toy.ipynb": right,
            "ann/lesson.ipynb": {"cells": []},
            "leebo_7_100_toy.ipynb": right,
            "leebo_7_101_toy-1.ipynb": edition,
            "kimcy_8_102_toy-checkpoint.ipynb": right,
            "Doe, Di(dd1)/Submission attachment(s)/toy.ipynb": right,
            "Doe, Di(dd1)/Feedback Attachment(s)/toy.ipynb": answered(edition, double=""),
        }
    )
    assert {student: row["score"] for student, row in rows.items()} == dict.fromkeys(
        ["ann", "Doe, Di(dd1)", "kimcy_8", "leebo_7"], "3"
    )
    assert "nothing was answered (leebo_7_101_toy-1.ipynb)" in rows["leebo_7"]["status"]
    assert "Not graded: ann/lesson.ipynb (wrong assignment" in page(tmp_path, "summary.html")
    assert "Passed over Doe, Di(dd1)/Feedback Attachment(s)/toy.ipynb" in graded.summary


def test_an_older_download_does_not_quietly_undo_a_resubmission(graded, edition, tmp_path):
    first = answered(edition, double="def double(x): return x")
    graded({"ann.ipynb": first, "bo.ipynb": first, "late/bo.ipynb": answered(edition)})
    (tmp_path / "in/late/bo.ipynb").unlink()
    for _ in range(2):
        assert "a later attempt was graded before (late/bo.ipynb)" in graded({})["bo"]["status"]
    assert graded({}, rerun=True)["bo"]["status"] == "awaiting a mark"


def test_marks_follow_a_file_that_is_renamed(graded, edition, tmp_path):
    graded({"ann.ipynb": answered(edition), "homework (1).ipynb": answered(edition, why="Mine.")})
    type_in(tmp_path / "out", "homework (1)", why="3")
    (tmp_path / "in/homework (1).ipynb").rename(tmp_path / "in/Dan.ipynb")
    assert {name: row["score"] for name, row in graded({}).items()} == {"ann": "3", "Dan": "6"}
