"""Marks typed into grades.csv are added up and kept."""

import pytest

from memrl_edu.errors import BadInput
from tests.homework.classroom import answered, type_in


@pytest.fixture
def out(graded, edition, tmp_path):
    graded({"Zoë.ipynb": answered(edition), "bo.ipynb": b"corrupt"})
    return tmp_path / "out"


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "2.5"), (";", "2,5"), ("\t", " 2.50 ")])
def test_marks_and_comments_survive_a_regrade(graded, out, delimiter, mark):
    type_in(out, "Zoë", delimiter, why=mark, comment="Très bien", section="B")
    expected = {"score": "5.5", "status": "ok", "why": "2.5", "comment": "Très bien", "section": "B"}
    assert expected.items() <= graded({}, rerun=True)["Zoë"].items()
    assert "Très bien" in (out / "feedback/Zoë.html").read_text(encoding="utf-8")
    (out / "grades.csv").unlink()
    assert expected.items() <= graded({})["Zoë"].items()


def test_a_retitled_sheet_is_still_read(graded, out):
    type_in(out, "Zoë", why="4")
    heading, rows = (out / "grades.csv").read_text(encoding="utf-8-sig").split("\n", 1)
    (out / "grades.csv").write_text(
        f"Week 1\n\n{heading.replace('_', ' ').title()}\n{rows}", encoding="utf-8"
    )
    row = graded({})["Zoë"]
    assert (row["score"], "Max Score" in row) == ("7", False)


def test_a_new_answer_keeps_its_mark_and_says_so(graded, out, edition):
    type_in(out, "Zoë", why="4", score="7")
    row = graded({"Zoë.ipynb": answered(edition, why="On reflection, no.", square="")})["Zoë"]
    assert (row["score"], row["status"]) == ("5", "the answer to why has changed since it was marked")
    type_in(out, "Zoë", status="")
    assert graded({})["Zoë"]["status"] == "ok"


def test_points_can_be_set_by_hand_and_cleared(graded, out):
    type_in(out, "Zoë", square="1")
    type_in(out, "bo", score="0")
    graded({})
    rows = graded({}, rerun=True)
    assert (rows["Zoë"]["score"], rows["bo"]["score"]) == ("2", "0")
    assert "square was set by hand" in rows["Zoë"]["status"]
    type_in(out, "Zoë", square="")
    assert graded({})["Zoë"]["score"] == "3"


def test_a_student_missing_from_a_later_batch_keeps_the_row(graded, out, tmp_path):
    type_in(out, "Zoë", why="4")
    (tmp_path / "in/Zoë.ipynb").unlink()
    row = graded({})["Zoë"]
    assert (row["score"], row["status"]) == ("7", "not among the latest submissions")


@pytest.mark.parametrize(
    ("cells", "cause"),
    [({"why": "5"}, "why for Zoë must be a number from 0 to 4"), ({"why": "good"}, "not 'good'")],
)
def test_a_slip_is_refused_and_the_sheet_left_alone(graded, out, cells, cause):
    type_in(out, "Zoë", **cells)
    typed = (out / "grades.csv").read_bytes()
    with pytest.raises(BadInput, match=cause):
        graded({})
    assert (out / "grades.csv").read_bytes() == typed


def test_a_sheet_that_cannot_be_matched_is_refused(graded, out):
    text = (out / "grades.csv").read_text(encoding="utf-8-sig")
    for content, cause in (
        (text.replace("student", "name").encode(), "no column headed 'student'"),
        (text.replace("Zoë", "Z").encode(), "matches no"),
    ):
        (out / "grades.csv").write_bytes(content)
        with pytest.raises(BadInput, match=cause):
            graded({})
    (out / ".memrl/marks.json").unlink()
    with pytest.raises(BadInput, match="not written there by memrl"):
        graded({})
