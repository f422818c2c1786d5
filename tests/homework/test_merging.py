"""Nothing that an instructor types is lost or misread, whichever copy of the sheet it is in."""

import copy
import itertools
import json
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memrl_edu.errors import BadInput
from memrl_edu.homework.marks import spreadsheet
from tests.homework.classroom import save
from tests.homework.desk import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path / "out")


def renamed(rows, old, new=None):
    """The sheet with a column under a new heading, or deleted."""
    return {
        student: {
            new if column == old else column: cell for column, cell in row.items() if new or column != old
        }
        for student, row in rows.items()
    }


def outcome(row):
    return row["score"], row["status"]


@pytest.mark.parametrize("deleted", [None, "sheet_version", "score", "status", "comment"])
def test_a_sheet_left_open_across_regrades(desk, deleted):
    rows = renamed(desk.open(), deleted)
    assert desk.type(rows, read_the_curve="3")["score"] == "19"
    assert outcome(desk.type(rows, why="3")) == ("22", "ok")


@pytest.mark.parametrize("name", ["grades.csv", "grades (1).csv", "second marker.txt"])
def test_two_markers_copies(desk, name):
    first, second = desk.open(), desk.open()
    desk.type(first, why="3", comment="Clear")
    second["Zoë"]["read_the_curve"], second["bo"]["comment"] = "2", "See me"
    rows = desk.save(second, name)
    assert (rows["Zoë"]["score"], rows["Zoë"]["comment"], rows["bo"]["comment"]) == ("21", "Clear", "See me")
    assert "lacks later changes, which are kept: why for Zoë, comment for Zoë" in desk.summary
    assert desk.grade() == rows
    assert len(list(desk.out.glob(".memrl/sheets/*"))) == 2


def test_a_true_conflict_stops_until_it_is_overruled(desk):
    first, second = desk.open(), desk.open()
    desk.type(first, why="3")
    with pytest.raises(BadInput, match="why for Zoë is '1' there, but '3' before"):
        desk.type(second, why="1", comment="Thin")
    assert desk.open() == second
    assert any(b"Thin" in path.read_bytes() for path in desk.out.glob(".memrl/sheets/*"))
    assert {"why": "1", "comment": "Thin"}.items() <= desk.grade(overrule=True)["Zoë"].items()


def test_an_old_copy_does_not_undo_a_correction(desk):
    old = desk.open()
    desk.type(old, why="3")
    desk.type(why="2")
    assert desk.type(old, read_the_curve="1")["score"] == "19"


def test_a_copy_of_unknown_age_only_fills_gaps(desk):
    old = renamed(desk.open(), "sheet_version")
    old["Zoë"]["why"] = "2"
    assert desk.save(old, "copy.csv")["Zoë"]["score"] == "18"
    old["bo"]["code"] = "10"
    with pytest.raises(BadInput, match="code for bo is '10' there, but '16' before"):
        desk.save(old, "copy.csv")


@pytest.mark.parametrize("column", ["comment", "why", "adjustment", "room"])
def test_a_deleted_column_comes_back(desk, column):
    before = desk.type(why="2", adjustment="-1", comment="Clear", room="B4")
    assert desk.save(renamed(desk.open(), column))["Zoë"] == before


@pytest.mark.parametrize(
    ("column", "heading"),
    [
        ("comment", "Comments"),
        ("read_the_curve", "read_the_curve (3)"),
        ("read_the_curve", "Read the curve /3"),
    ],
)
def test_a_heading_that_is_still_recognisable(desk, column, heading):
    row = desk.type(renamed(desk.open(), column, heading), **{heading: "2"})
    assert (row[column], heading in row) == ("2", False)


def test_a_heading_that_is_not(desk):
    with pytest.raises(BadInput, match="no column 'why', and a new one, 'Q3'"):
        desk.type(renamed(desk.open(), "why", "Q3"), Q3="2")


@pytest.mark.parametrize("same_sheet", [False, True])
@pytest.mark.parametrize("order", list(itertools.permutations(["adjustment", "why", "read_the_curve"])))
def test_an_adjustment_gives_one_total_in_any_order(desk, order, same_sheet):
    rows = desk.open() if same_sheet else None
    for column in order:
        row = desk.type(rows, **{column: "-2" if column == "adjustment" else "3"})
    assert outcome(row) == ("20", "ok")


@pytest.mark.parametrize("same_sheet", [False, True])
def test_a_typed_score_is_an_adjustment(desk, same_sheet):
    rows = desk.open() if same_sheet else None
    assert desk.type(rows, score="14")["adjustment"] == "-2"
    assert outcome(desk.type(rows, why="3", read_the_curve="3")) == (
        "20",
        "score was set by hand, as an adjustment of -2",
    )
    assert outcome(desk.type(score="")) == ("22", "ok")


def test_a_score_typed_with_marks(desk):
    with pytest.raises(BadInput, match="-2 under adjustment for a total of 20, or -8 for a total of 14"):
        desk.type(why="3", read_the_curve="3", score="14")
    with pytest.raises(BadInput, match="2 under adjustment for a total of 24, or -4 for a total of 18"):
        desk.type(score="18")
    with pytest.raises(BadInput, match="not the points plus the adjustment, 21"):
        desk.type(score="20", adjustment="-1")
    assert desk.type(adjustment="-2")["score"] == "20"


def test_a_total_typed_before_its_marks_is_not_final(desk):
    desk.type(score="22")
    assert "above the maximum" in desk.type(why="3", read_the_curve="3")["status"]


def test_a_score_typed_without_sight_of_the_marks_is_a_conflict(desk):
    old = desk.open()
    desk.type(why="3")
    with pytest.raises(BadInput, match="score for Zoë is '20' there, without the '3' for why"):
        desk.type(old, score="20")


def test_a_penalty_below_zero_is_not_final(desk):
    assert "below 0" in desk.type(why="0", read_the_curve="0", adjustment="-17")["status"]


def test_points_set_by_hand_are_not_final_after_better_code(desk):
    desk.coded["Zoë"] = 0
    desk.grade()
    assert "code was set by hand" in desk.type(code="8")["status"]
    desk.coded["Zoë"] = 16
    assert "the automatic points for code have changed" in desk.grade()["Zoë"]["status"]
    assert desk.type(code="")["score"] == "16"


@pytest.mark.parametrize(("earlier", "last"), [(["3"], ""), (["3", "1"], "3")])
def test_without_its_version_an_unclear_row_is_refused(desk, earlier, last):
    for mark in earlier:
        desk.type(why=mark)
    with pytest.raises(BadInput, match="not clear whether you changed score or why"):
        desk.type(renamed(desk.open(), "sheet_version"), why=last)


def test_without_its_version_a_correction_is_read(desk):
    desk.type(why="3")
    assert desk.type(renamed(desk.open(), "sheet_version"), why="1")["score"] == "17"


def test_every_conflict_is_shown_before_any_is_overruled(desk):
    second, third = desk.open(), desk.open()
    desk.type(why="3", read_the_curve="3")
    third["Zoë"]["read_the_curve"] = "0"
    save(desk.out / "ta.csv", third)
    with pytest.raises(BadInput, match=r"(?s)In grades.csv, why .*In ta.csv, read_the_curve"):
        desk.type(second, why="1")


def test_a_partial_sheet_in_a_subfolder_is_read(desk):
    (desk.out / "ta").mkdir()
    (desk.out / "ta/grades.csv").write_text("student,adjustment\nbo,-2\n")
    assert desk.grade()["bo"]["score"] == "14"


def test_a_markers_sheet_that_cannot_be_read_stops_the_command(desk):
    with pytest.raises(BadInput, match="no column headed 'student'"):
        desk.save(renamed(desk.open(), "student", "Name"), "ta.csv")


def test_names_sorted_by_themselves_are_refused(desk):
    rows = desk.open()
    rows["Zoë"]["student"], rows["bo"]["student"] = "bo", "Zoë"
    with pytest.raises(BadInput, match="the row of 'bo' was written for Zoë"):
        desk.save(rows)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_a_percentage_in_a_workbook_is_not_taken_for_points(desk, tmp_path, kind):
    (tmp_path / "ta.csv").write_text("student,adjustment\nbo,-10%\n")
    options = [
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "--infilter=CSV:44,34,76,1,,0,false,true",
    ]
    command = [
        "soffice",
        "--headless",
        *options,
        "--convert-to",
        kind,
        "--outdir",
        desk.out,
        tmp_path / "ta.csv",
    ]
    subprocess.run(command, check=True, capture_output=True)
    with pytest.raises(BadInput, match=r"may be -0.1 or -10%"):
        desk.grade()


def test_emptying_the_score_keeps_a_typed_adjustment(desk):
    assert outcome(desk.type(why="3", read_the_curve="3", adjustment="+1", score="22")) == ("23", "ok")
    assert desk.type(score="")["score"] == "23"


def test_a_score_for_work_that_is_graded_later_is_flagged(desk):
    desk.coded["Zoë"] = None
    desk.grade()
    assert desk.type(adjustment="-1")["score"] == ""
    assert desk.type(adjustment="", score="10")["score"] == "10"
    desk.coded["Zoë"] = 12
    assert "have changed since the score was set by hand" in desk.grade()["Zoë"]["status"]


def test_a_mark_from_an_old_sheet_is_about_the_old_answer(desk):
    old = desk.open()
    desk.answers["Zoë"] = "second"
    desk.grade()
    assert "why has changed since it was marked" in desk.type(old, why="3")["status"]


def test_changes_to_the_master_lose_no_mark(desk):
    desk.type(why="3", read_the_curve="3")
    desk.maxima["why"] = 2.0
    assert desk.grade()["Zoë"]["status"] == "the mark of 3 for why is above its 2 points"
    del desk.maxima["why"]
    assert {"score": "19", "max_score": "19", "why": "3"}.items() <= desk.grade()["Zoë"].items()


def test_words_typed_into_the_status_are_kept(desk):
    assert desk.type(status="asked for an extension")["status_note"] == "asked for an extension"


def test_an_absent_students_row_goes_only_if_it_was_deleted(desk):
    old = desk.open()
    desk.coded["cy"], desk.answers["cy"] = 5, "first"
    desk.grade()
    desk.absent = {"bo", "cy"}
    del old["bo"]
    assert list(desk.save(old)) == ["Zoë", "cy"]


@pytest.mark.parametrize("form", [("cp1252", ";"), ("utf-16", "\t"), ("utf-8", ",")])
def test_excels_other_ways_to_save(tmp_path, form):
    desk = Desk(tmp_path, ["Zoë", "王伟", "李娜", "007", "=x"])
    desk.type(comment="δ is right 🙂", room="- B;=4")
    rows, form = desk.open(), dict(zip(["encoding", "delimiter"], form, strict=True))
    expected = copy.deepcopy(rows)
    for student, cells in {"李娜": {"why": "2", "comment": "Très bien"}, "'007": {"why": "1"}}.items():
        rows[student] |= cells
        expected[student] |= cells | {"score": str(16 + int(cells["why"]))}
    rows["mean"] = {"student": "Mean", "score": "16.4", "code": "16"}
    assert renamed(desk.save(rows, **form), "sheet_version") == renamed(expected, "sheet_version")


def test_an_open_quotation_mark_is_refused(desk):
    path = desk.out / "grades.csv"
    path.write_bytes(path.read_bytes().replace(b",,,", b',,"So,', 1))
    with pytest.raises(BadInput, match="quotation mark"):
        desk.grade()


def test_a_file_that_cannot_be_read_is_named(desk):
    (desk.out / "grades.xlsx").write_bytes(b"PK")
    (desk.out / "grades.numbers").write_bytes(b"PK")
    (desk.out / "roster.csv").write_bytes(b"student,score\nann,1\n")
    desk.grade()
    assert [line.split(" was not read")[0] for line in desk.summary.splitlines()] == [
        "grades.numbers",
        "grades.xlsx",
    ]


def test_a_newer_folder_is_refused(desk):
    path = desk.out / ".memrl/marks.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format": 99}), encoding="utf-8")
    with pytest.raises(BadInput, match="newer version"):
        desk.grade()


@given(st.text("=+-@; \t\n1e.,/a"))
def test_protecting_a_cell_can_be_undone(value):
    assert spreadsheet.unprotect(spreadsheet.protect(value)) == value


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_round_trip_through_libreoffice(tmp_path):
    desk = Desk(tmp_path / "out", ["Zoë", "007", "=1+1", "Lee, Ann; B", "王伟"])
    desk.type(code="12.5", adjustment="-2", comment='Good.\n- but "why"?\n=A1; 1/2')
    rows = desk.open()
    rows["'007"] |= {"why": "2.5", "comment": "Très bien"}
    save(tmp_path / "grades.csv", rows)

    def convert(path, kind, *options):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = [
            "soffice",
            profile,
            "--headless",
            *options,
            "--convert-to",
            kind,
            "--outdir",
            desk.out,
            path,
        ]
        subprocess.run(command, check=True, capture_output=True)

    as_the_dialog_does = "--infilter=CSV:44/59/9,34,76"  # it splits at commas, semicolons and tabs alike
    convert(desk.out / "grades.csv", "ods", as_the_dialog_does)
    convert(desk.out / "grades.ods", "csv:Text - txt - csv (StarCalc):59,34,76")
    before = desk.grade()
    assert (desk.summary, before["Zoë"]) == ("", rows["Zoë"])
    convert(tmp_path / "grades.csv", "xlsx", "--infilter=CSV:44,34,76")
    after = desk.grade()
    assert desk.summary == "Read from grades.xlsx: why for 007, comment for 007."
    assert (after["'007"]["score"], after["'007"]["comment"]) == ("18.5", "Très bien")


def test_a_few_chinese_letters_are_not_taken_for_western_text(desk):
    (desk.out / "ta.csv").write_text("student,comment\nbo,纷沪肋蹲纷沪肋蹲纷沪肋蹲\n", encoding="utf-8")
    assert desk.grade()["bo"]["comment"] == "纷沪肋蹲纷沪肋蹲纷沪肋蹲"


def test_a_list_of_questions_in_a_cell_is_no_heading(desk):
    (desk.out / "ta.csv").write_text(
        "student;comment\nbo;See code, why, and so on\nZoë;a, b, c, d\n", "utf-8"
    )
    assert desk.grade()["bo"]["comment"] == "See code, why, and so on"
