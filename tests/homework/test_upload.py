"""`--gradebook` on sheets in the forms that Canvas and Moodle export."""

import csv
import io
import zipfile
from types import SimpleNamespace

import nbformat
import pytest

from memrl_edu.errors import BadInput
from memrl_edu.homework.returning import canvas
from tests.homework.classroom import PIXEL, answered, hand_in, type_in, zipped

CANVAS = """Student,ID,SIS Login ID,Section,Quiz (54),Toy (55),Current Score (2026)
,,,,,Manual Posting,
    Points Possible,,,,10.00,7.00,(read only)
"Lee, Ann",12,al1,A,9.00,,90
"Lee, Ann",13,al2,A,8.00,1.00,80
"Kim, Bo",14,bk,A,,,
"Ray, Cy",15,cr,A,,EX,
"Orr, Di",16,do,A,,5.00,
"Poe, Ed",17,ep,A,,,
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,Last modified (grade)
Participant 31,Zoë O'Lee,zl@example.edu,Submitted,Red,,7.00,Yes,-
Participant 32,Bo Kim,bk@example.edu,Submitted,Blue,,7.00,Yes,-
Participant 33,Cy Ray,cr@example.edu,No submission,Blue,2.00,7.00,Yes,-
"""


@pytest.fixture
def uploaded(graded, tmp_path):
    """Grades, types in the `marks`, and returns the filled sheet and the feedback files."""

    def run(files, text, marks=None, encoding="utf-8-sig", **options):
        for student in graded(files):
            type_in(tmp_path / "out", student, **(marks or {}).get(student, {"why": "4"}))
        hand_in(tmp_path, {"download.csv": text.encode(encoding)})
        graded({}, gradebook=tmp_path / "download.csv", **options)
        assert (tmp_path / "download.csv").read_bytes() == text.encode(encoding)
        (sheet,), (feedback,) = (list(tmp_path.glob(f"out/upload/*.{kind}")) for kind in ("csv", "zip"))
        with zipfile.ZipFile(feedback) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        return sheet.read_text(encoding="utf-8"), files

    return run


def test_canvas_gets_only_final_scores_of_its_own_students(uploaded, graded, edition):
    right = answered(edition, why="![](attachment:a.png)")
    right["cells"][-1]["attachments"] = {"a.png": {"image/png": PIXEL}}
    files = dict.fromkeys(("leeann_12_901_toy.ipynb", "kimbo_14_903_a.ipynb", "raycy_15_904_a.ipynb"), right)
    files |= {"leeann_LATE_13_902_a.zip": zipped({"toy.ipynb": right}), "ep.ipynb": right, "fay.ipynb": right}
    marks = {"leeann_12": {"why": "2.5", "adjustment": "-1", "comment": "Clear"}, "kimbo_14": {}}
    sheet, feedback = uploaded(files, CANVAS, marks)
    assert sheet.splitlines() == [
        "Student,ID,SIS Login ID,Section,Toy (55)",
        "    Points Possible,,,,7.00",
        '"Poe, Ed",17,ep,A,7',
        '"Lee, Ann",12,al1,A,4.5',
        '"Lee, Ann",13,al2,A,7',
    ]
    for line in (
        "Not filled: fay: matches no single student",
        "Not filled: kimbo_14: awaiting a mark",
        "Not filled: Ray, Cy: the sheet has EX",
        "Lee, Ann: 7 replaces the grade 1.00",
        "No submission was matched to: Orr, Di.",
        "ep uploaded no file there",
    ):
        assert line in graded.summary
    assert zipfile.is_zipfile(io.BytesIO(feedback["feedback_13_902_feedback.zip"]))
    assert "feedback_14_903_feedback.ipynb" not in feedback
    notebook = nbformat.reads(feedback["feedback_12_901_feedback.ipynb"].decode(), 4)
    nbformat.validate(notebook)
    assert all(text in notebook.cells[0].source for text in ("4.5 of 7", "instructor: -1", "Clear"))
    assert notebook.cells[-1].attachments == {"a.png": {"image/png": PIXEL}}


def test_a_canvas_column_is_never_guessed(uploaded, graded, edition):
    files, text = {"leeann_12_901_toy.ipynb": answered(edition)}, CANVAS.replace("Toy", "Week 1")
    with pytest.raises(BadInput, match=r"--column. Its assignments are 'Quiz \(54\)', 'Week 1 \(55\)'\."):
        uploaded(files, text)
    assert uploaded(files, text, column="quiz")[0].splitlines()[-1] == '"Lee, Ann",12,al1,A,10'
    assert "scaled from 7 points to Canvas's 10" in graded.summary


@pytest.mark.parametrize("form", ["_file/", "_file_/", "_file_"])
def test_moodle_gets_its_own_worksheet_and_its_own_form_of_name(uploaded, graded, edition, form):
    files = {
        f"{name}_assignsubmission{form}toy.ipynb": answered(edition) for name in ("Zoë OLee_31", "Eve_32")
    }
    sheet, feedback = uploaded(files, MOODLE, {"Zoë OLee_31": {"why": "4", "adjustment": "1"}})
    assert sheet == MOODLE.replace("Red,,", "Red,7,")
    assert "8 was cut to 7" in graded.summary
    assert "Not filled: Eve_32: matches no single student" in graded.summary
    assert list(feedback) == [f"Zoë OLee_31_assignsubmission{form}feedback.html"]


def test_a_translated_worksheet_and_a_group(uploaded, edition):
    text = MOODLE.replace("Grade", "Bewertung").replace("Participant ", "Teilnehmer/in").replace(",", ";")
    sheet, _ = uploaded(
        {"Blue_31_assignsubmission_file/a.ipynb": answered(edition)}, text.replace("7.00", "14,00")
    )
    assert [row[5] for row in csv.reader(sheet.splitlines(), delimiter=";")] == ["Bewertung", "", "14", "14"]


def test_two_rows_for_one_student_fill_nothing(uploaded, graded, edition):
    files = dict.fromkeys(["Bo Kim_32_assignsubmission_file/a.ipynb", "Bo Kim.ipynb"], answered(edition))
    assert uploaded(files, MOODLE) == (MOODLE, {})
    assert "another row also matches Bo Kim" in graded.summary


def test_another_sheet_is_refused_before_grading(graded, edition, tmp_path):
    hand_in(tmp_path, {"list.csv": b"name,mark\nann,1\n"})
    with pytest.raises(BadInput, match="neither Canvas's"):
        graded({"ann.ipynb": answered(edition)}, gradebook=tmp_path / "list.csv")
    assert not (tmp_path / "out").exists()


def test_a_doubtful_score_or_another_persons_number_is_not_uploaded(uploaded, graded, edition):
    names = ["cs_12_2031_toy.ipynb", "ep.ipynb", "EP.ipynb.txt", "bk.ipynb", "bk-1.ipynb"]
    sheet, _ = uploaded(dict.fromkeys(names, answered(edition)), CANVAS)
    assert len(sheet.splitlines()) == 2
    assert "cs_12: matches no single student" in graded.summary
    assert "Not filled: bk: may be the same student" in graded.summary
    assert "nothing to upload yet" in graded.summary


def test_a_column_that_only_mentions_the_set_must_be_worth_as_much():
    titles, homework = {4: "Homework 1 Reflection", 5: "TD learning"}, SimpleNamespace(name="hw1_td")
    assert canvas.likely_columns(titles, [5], homework) == []
    assert canvas.likely_columns(titles, [4], homework) == [4]


def test_a_locked_grade_in_moodle_is_named(uploaded, graded, edition):
    text = MOODLE.replace("Blue,,7.00,Yes", "Blue,,7.00,No")
    assert uploaded({"Bo Kim_32_assignsubmission_file/toy.ipynb": answered(edition)}, text)[0] == text
    assert "has locked the grade" in graded.summary
