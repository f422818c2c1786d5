"""A grades folder that version 0.1.1 wrote opens whole.

format_1/ is that version's folder for `submissions` below, after marks were typed and read once, and after
`dee` had left the submissions. Its .memrl folder is stored as memrl.
"""

import shutil
from pathlib import Path

import pytest

from tests.homework.classroom import PIXEL, answered, page, save, sheet


def submissions(edition):
    pictured = answered(edition, why="See ![](attachment:a.png)")
    pictured["cells"][-1]["attachments"] = {"a.png": {"image/png": PIXEL}}
    names = ["007", "bo", "2ndteam_7_9003_toy"]
    return {f"{name}.ipynb": answered(edition) for name in names} | {"Zoë.ipynb": pictured, "cy.ipynb": b"{"}


@pytest.fixture
def out(tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "out")
    (tmp_path / "out/memrl").rename(tmp_path / "out/.memrl")
    return tmp_path / "out"


def test_every_score_and_cell_stays(graded, edition, out, tmp_path):
    before, after = sheet(out), graded(submissions(edition))
    before["2ndteam_7"] = before.pop("2ndteam_7_9003")  # its marks follow the file
    assert before.keys() == after.keys()
    for student, row in before.items():
        kept = {column: row[column] for column in row.keys() - {"student", "status"}}
        assert kept.items() <= after[student].items()
    assert [after[student]["status"] for student in ("Zoë", "2ndteam_7")] == ["square was set by hand", "ok"]
    assert (after["bo"]["adjustment"], after["cy"]["adjustment"]) == ("-2", "5")
    assert "printed by dee" in page(tmp_path, "feedback/dee.html")
    assert graded({}) == after


def test_marks_that_were_typed_but_not_yet_read(graded, edition, out):
    rows = sheet(out)
    rows["bo"]["why"], rows["'007"]["why"] = "4", "1,5"
    rows["Zoë"] |= {"why": "2", "comment": "Moins bien", "square": ""}
    save(out / "grades.csv", rows, delimiter=";")
    after = graded(submissions(edition))
    assert [after[student]["score"] for student in ("bo", "'007", "Zoë")] == ["5", "4.5", "5"]
    assert after["Zoë"]["comment"] == "Moins bien"
    rows["2ndteam_7_9003"]["comment"] = "Typed later, in the sheet that was left open"
    save(out / "grades.csv", rows)
    again = graded({})
    assert again.pop("2ndteam_7")["comment"].startswith("Typed later")
    assert all(again[student]["score"] == after[student]["score"] for student in again)
