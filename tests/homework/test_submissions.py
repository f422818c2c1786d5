"""Whose files are whose. A file named `other` stands for a notebook that does not answer the assignment."""

import unicodedata

import pytest

from memrl_edu.errors import BadInput
from memrl_edu.homework.submissions import files as submissions
from memrl_edu.homework.submissions.files import open_files
from memrl_edu.homework.submissions.owners import group_by_student
from tests.homework import classroom
from tests.homework.classroom import hand_in


def zipped(path, names):
    path.write_bytes(classroom.zipped(names if isinstance(names, dict) else dict.fromkeys(names, b"{}")))
    return path


def roll(path):
    with open_files(path) as files:
        return group_by_student(files, path.name, "hw1_td", lambda file: "other" not in file.name).students


def students(path):
    return {name: sum(bool(file.name) for file in found.files) for name, found in roll(path).items()}


LAYOUTS = [
    (["ann.ipynb", "bo_1.ipynb", "bo_2.ipynb", "README.txt"], {"ann": 1, "bo_1": 1, "bo_2": 1}),
    (["hw1_td_ann.ipynb", "Bo - HW1.ipynb", "c.d.ipynb.txt"], {"ann": 1, "Bo": 1, "c.d": 1}),
    (["ann.ipynb", "ann (1).ipynb", "Copy of ann.ipynb", "ann-Copy1.ipynb", "ann_v2.ipynb"], {"ann": 5}),
    (["ann/hw1_td.ipynb", "bo/hw1_td/my work.ipynb", "cy/essay.pdf"], {"ann": 1, "bo": 1, "cy": 1}),
    (["ann/my work.ipynb"], {"ann": 1}),
    (["ann/a.ipynb", "bo.pdf", "cy.zip"], {"ann": 1, "bo": 1, "cy": 1}),
    (["class/ann.ipynb", "class/bo.ipynb", "class/marks.csv"], {"ann": 1, "bo": 1}),
    (["class/week 1/ann/hw1_td.ipynb", "class/week 1/bo/hw1_td.ipynb"], {"ann": 1, "bo": 1}),
    (["submitted/ann/hw1_td/hw1_td.ipynb"], {"ann": 1}),
    (["submissions/ann.ipynb"], {"ann": 1}),
    (["ann/hw_1_2_a.ipynb", "bo/hw_1_3_a.ipynb"], {"ann": 1, "bo": 1}),
    (["a_2026_10_ann.ipynb", "a_2026_10_bo.ipynb"], {"a_2026_10_ann": 1, "a_2026_10_bo": 1}),
    (["hw1_td.ipynb"], {"hw1_td": 1}),
    (
        ["ann.ipynb", "__MACOSX/._ann.ipynb", ".ipynb_checkpoints/ann-checkpoint.ipynb", ".DS_Store"],
        {"ann": 1},
    ),
    ([unicodedata.normalize("NFD", "Zoë.ipynb")], {"Zoë": 1}),
    (
        ["leeann_12_901_hw1_td.ipynb", "leeann_12_955_hw1_td-1.ipynb", "kimbo_LATE_13_902_hw_1_2_a.ipynb"],
        {"leeann_12": 2, "kimbo_13": 1},
    ),
    (["leeann_12_901_a.ipynb", "leeann_13_902_a.ipynb"], {"leeann_12": 1, "leeann_13": 1}),
    (["cs_101_2031_hw1.ipynb", "cs_101_2032_hw1.ipynb"], {"cs_101_2031": 1, "cs_101_2032": 1}),
    (
        [f"sec_{rest}.ipynb" for rest in ("1_31_ann", "1_32_bo", "2_33_cy", "2_34_di")],
        {"sec_1_31_ann": 1, "sec_1_32_bo": 1, "sec_2_33_cy": 1, "sec_2_34_di": 1},
    ),
    (["NEUR3/NEUR3_ann.ipynb", "NEUR3/NEUR3_bo.ipynb"], {"NEUR3_ann": 1, "NEUR3_bo": 1}),
    (["A/Ann.ipynb", "A/Dan.ipynb", "A/Cy.ipynb"], {"Ann": 1, "Dan": 1, "Cy": 1}),
    (["Ann Lee/hw1_td_ann.ipynb", "Ann Lee/hw1_td.ipynb", "bo/a.ipynb"], {"Ann Lee": 2, "bo": 1}),
    (
        [f"hw1-submissions/hw1-{rest}.ipynb" for rest in ("late/Cy", "late/Di", "ontime/Ann")],
        {"Cy": 1, "Di": 1, "Ann": 1},
    ),
    (["bo_12_92_a.zip/Submissions/my_td_hw_1/a.ipynb", "cy_13_93_a.ipynb"], {"bo_12": 1, "cy_13": 1}),
    (["LATE_anon_a1B2c_77_hw1_td.ipynb", "núñezbo_14_text.html"], {"anon_a1B2c": 1, "núñezbo_14": 1}),
    (
        [
            "Ann Lee_31_assignsubmission_file_/hw1_td.ipynb",
            "Ann Lee_31_assignsubmission_onlinetext_/onlinetext.html",
            "Ann Lee_32_assignsubmission_file/a.ipynb",
            "Bo Núñez_33_assignsubmission_file_hw1_td.ipynb",
        ],
        {"Ann Lee_31": 2, "Ann Lee_32": 1, "Bo Núñez_33": 1},
    ),
    ([". Suharto_11_assignsubmission_file/a.ipynb"], {". Suharto_11": 1}),
    (["hw_1_20231234_ann.ipynb", "hw_1_20231235_bo.ipynb"], {"hw_1_20231234_ann": 1, "hw_1_20231235_bo": 1}),
    (["cs_1_2031_ann.ipynb", "cs_1_2032_bo.ipynb"], {"cs_1_2031_ann": 1, "cs_1_2032_bo": 1}),
    (["ann_2026_10_hw1.ipynb", "bo_2026_10_hw1.ipynb"], {"ann_2026_10": 1, "bo_2026_10": 1}),
    (["Ann Lee.ipynb", "late/Cy.ipynb", "late/Dee.ipynb"], {"Ann Lee": 1, "Cy": 1, "Dee": 1}),
    (["ann.ipynb", "bo.ipynb", "late/ann.ipynb"], {"ann": 2, "bo": 1}),
    (["section 1/ann.ipynb", "section 2/bo/a.ipynb"], {"ann": 1, "bo": 1}),
    (["ann/a.ipynb", "ann/other.ipynb", "bo/draft.ipynb", "bo/old/hw1_td.ipynb"], {"ann": 2, "bo": 2}),
    (["Lee (2031).ipynb", "Lee (2032).ipynb", "My/hw1.ipynb"], {"Lee (2031)": 1, "Lee (2032)": 1, "My": 1}),
    (["ann/.ipynb_checkpoints/hw1-checkpoint.ipynb", "bo.ipynb"], {"ann": 1, "bo": 1}),
    (
        ["शर्माराम_101_9001_hw1_td.ipynb", "2ndteam_7_9003_hw1_td.ipynb", "team_1_4711_9004_hw1_td.ipynb"],
        {"शर्माराम_101": 1, "2ndteam_7": 1, "team_1_4711": 1},
    ),
    (["leeann_12_901_hw1_td.ipynb", "kimbo_13_901_hw1_td.ipynb"], {"leeann_12": 1, "kimbo_13": 1}),
    (
        ["first/leeann_12_901_a.ipynb", "first/kimbo_13_902_a.ipynb", "late/leeann_LATE_12_950_a.ipynb"],
        {"leeann_12": 2, "kimbo_13": 1},
    ),
    (
        [f"HW_1_{user}_attempt_2026-10-01-23-59-00_hw1_td.ipynb" for user in (20231235, 20231236)],
        {"20231235": 1, "20231236": 1},
    ),
    (["Lab 2_pb21_尝试_2026-10-01-23-59-00_a.ipynb"], {"pb21": 1}),
    (
        [
            "104840-170649 - Ann Lee - Nov 26, 2026 933 PM/a.ipynb",
            "104841-170649 - Ann Lee - 05 March 2026 612 PM - a - b.ipynb",
            "104842-170649 - Kim - Bo 1012- 10 November, 2026 1305/a.ipynb",
            "index.html",
        ],
        {"Ann Lee_104840": 1, "Ann Lee_104841": 1, "Kim - Bo 1012_104842": 1},
    ),
    (
        [
            "HW1/Lee, Ann(31)/Submission attachment(s)/a.ipynb",
            "HW1/Lee, Ann(31)/Feedback Attachment(s)/a.ipynb",
            "HW1/Lee, Ann(32)/Adjuntos de la entrega/a.ipynb",
            "HW1/Cher,(c1)/comments.txt",
            "HW1/Doe, Jane(jd1)_Submission attachment(s)_a.ipynb",
            "HW1/Team A (77ab)/Submission attachment(s)/a.ipynb",
            "HW1/grades.csv",
        ],
        dict.fromkeys(["Lee, Ann(31)", "Lee, Ann(32)", "Cher,(c1)", "Doe, Jane(jd1)", "Team A (77ab)"], 1),
    ),
    (
        [
            "Blatt 1/Abgaben/Mueller_Joerg_jm12_4711/a.ipynb",
            "Blatt 1/Abgaben/Team 21/Doe_Jane_j_doe_815/a.ipynb",
            "Blatt 1/Abgaben/Team 21/Lee_Ann_al_816/b.ipynb",
            "Blatt 1/Feedback_files/to_Lee_Ann_al_816/from_Doe_Jane_j_doe_815/a.ipynb",
            "Blatt 1/Blatt 1.xlsx",
        ],
        {"Mueller_Joerg_jm12_4711": 1, "Team 21": 2},
    ),
    (
        [f"Feuille/Remises/{name}/a.ipynb" for name in ("Doe_Jane_jd_8", "Doe_Jane_jd2_9")],
        {"Doe_Jane_jd_8": 1, "Doe_Jane_jd2_9": 1},
    ),
    (
        [
            f"td-1-submissions/td-1-{rest}"
            for rest in ("jo-doe/a.ipynb", "jo-doe/b.ipynb", "bo/.git/x", "bo/README")
        ],
        {"jo-doe": 2, "bo": 1},
    ),
    (["Homework 1-10-25-2026-03-15-42/jo-doe/a.ipynb"], {"jo-doe": 1}),
]


@pytest.mark.parametrize(("names", "expected"), LAYOUTS)
def test_owners_are_the_same_in_a_folder_and_a_zip(tmp_path, names, expected):
    assert students(hand_in(tmp_path / "in", dict.fromkeys(names, b"{}"))) == expected
    assert students(zipped(tmp_path / "in.zip", names)) == expected


@pytest.mark.parametrize(
    ("names", "expected", "doubt"),
    [
        (["ann.ipynb", "mail/Cy.ipynb", "mail/Dee.ipynb"], ["mail/Cy", "mail/Dee"], "under several names"),
        (["class A/ann.ipynb", "class B/ann.ipynb"], ["class A/ann", "class B/ann"], "the same student as"),
        (["Ann Lee.ipynb", "lee_ann.ipynb", "bo.ipynb"], ["Ann Lee", "lee_ann"], "the same student as"),
        (["hw1_td.ipynb", "hw1_td (1).ipynb"], ["hw1_td", "hw1_td (1)"], "does not say whose"),
        (["hw1-td.ipynb", "hw1-td (1).ipynb"], ["hw1-td", "hw1-td (1)"], "does not say whose"),
        (["Group (1).ipynb", "Group (2).ipynb"], ["Group (1)", "Group (2)"], "the same student as"),
        (["upload 1/td.ipynb", "upload 2/td.ipynb"], ["upload 1/td", "upload 2/td"], "the same student as"),
        (["ann.ipynb", "mail/Cy.ipynb", "mail/hw1_td.ipynb"], ["mail/Cy", "mail/hw1_td"], ""),
        (["ann.ipynb", "late/homework.ipynb"], ["late/homework"], "does not say whose"),
        ([f"1-2 - Jo - 3 {month} 2026 1305/a.ipynb" for month in ("mai", "juin")], ["Jo_1"], "dates"),
    ],
)
def test_a_doubt_keeps_the_rows_apart_and_is_named(tmp_path, names, expected, doubt):
    found = roll(zipped(tmp_path / "in.zip", names))
    assert [name for name, submission in found.items() if submission.doubts] == expected
    assert all(doubt in found[name].doubts[0] for name in expected)


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("T_abc123_attempt_2026-10-02-08-00-00_a.ipynb", "T_abc123_attempt_2026-10-01-23-59-00_z (2).ipynb"),
        ("1-2 - Jo - Oct 1, 2026 120 PM/a.ipynb", "1-2 - Jo - Oct 1, 2026 1210 PM/a.ipynb"),
        ("1-2 - Jo - Oct 1, 2026 120 AM/a.ipynb", "1-2 - Jo - Sep 30, 2026 1159 PM/a.ipynb"),
        ("Submissions/A_B_c_1/Late Submission - a.ipynb", "Submissions/A_B_c_1/z.ipynb"),
        ("late/ann.ipynb", "on time/ann.ipynb"),
        ("ann/a.ipynb", "ann/a-checkpoint.ipynb"),
        ("ann/hw1_td.ipynb", "ann/old/hw1_td_v2.ipynb"),
        ("ann_final.ipynb", "ann_v2.ipynb"),
    ],
)
def test_the_later_attempt_is_known_by_its_name(tmp_path, later, earlier):
    (submission,) = roll(zipped(tmp_path / "in.zip", [later, earlier])).values()
    assert max(submission.files, key=lambda file: file.recency).path == later


def test_blackboards_receipts_name_the_user_and_a_file_whose_name_was_cut(tmp_path):
    receipt = "Name: Jo Doe (s_{})\r\nFiles:\r\n\tOriginal filename: a.ipynb\r\n\tFilename: {}\r\n"
    start = "HW_1_s_{}_attempt_2026-10-01-23-59-00"
    files = {
        f"{start.format(1)}.txt": receipt.format(1, f"{start.format(1)}_a.ipynb").encode(),
        f"{start.format(1)}_a.ipynb": b"{}",
        f"{start.format(2)}.txt": receipt.format(2, "HW_1_cut.ipynb").encode(),
        "HW_1_cut.ipynb": b"{}",
    }
    assert students(zipped(tmp_path / "in.zip", files)) == {"s_1": 2, "s_2": 2}


METADATA = """---
submission_71:
  :submitters:
  - :name: Zoë Lee
    :sid: '0012'
    :email: zl@example.edu
  :created_at: 2026-10-02 02:52:07.938335000 Z
  :history:
  - :submitters:
    - :name: Somebody Else
    :id: 60
...
submission_72:
  :submitters:
  - :name: Bo Kim
    :sid:
    :email: bk@example.edu
  - :name: Cy Ray
    :sid: '14'
  :history: []
"""


def test_gradescopes_metadata_names_each_member(tmp_path):
    files = {f"assignment_5_export/submission_{number}/hw1_td.ipynb": b"{}" for number in (71, 72)}
    files["assignment_5_export/submission_metadata.yml"] = METADATA.encode()
    expected = {"Zoë Lee_0012": 1, "Bo Kim_bk@example.edu": 1, "Cy Ray_14": 1}
    assert students(zipped(tmp_path / "in.zip", files)) == expected
    files["assignment_5_export/submission_metadata.yml"] = b"submission_71: ["
    with pytest.raises(BadInput, match="Cannot read the students' names"):
        students(zipped(tmp_path / "in.zip", files))


def test_a_zip_of_a_class_in_a_folder_is_looked_through(tmp_path):
    inner = classroom.zipped({"work/hw1_td.ipynb": b"{}"})
    download = classroom.zipped({"leeann_12_901_a.zip": inner, "kimbo_13_902_a.ipynb": b"{}"})
    folder = hand_in(tmp_path, {"submissions.zip": download, "cy.zip": inner})
    assert students(folder) == {"leeann_12": 1, "kimbo_13": 1, "cy": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_accents_in_a_zip_that_does_not_name_its_encoding(tmp_path, encoding):
    name = "Zoë".encode(encoding)
    path = zipped(tmp_path / "in.zip", ["X" * len(name) + ".ipynb"])
    path.write_bytes(path.read_bytes().replace(b"X" * len(name), name))
    assert students(path) == {"Zoë": 1}


def test_an_archive_is_never_unpacked(tmp_path):
    (tmp_path / "a").mkdir()
    path = zipped(tmp_path / "a" / "in.zip", ["../ann.ipynb", "..\\bo.ipynb"])
    assert students(path) == {"ann": 1, "bo": 1}
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


def test_what_cannot_be_a_class_is_refused(tmp_path, monkeypatch):
    hand_in(tmp_path, {"bad.zip": b"PK", "notes/a.txt": b""})
    monkeypatch.setattr(submissions, "MAX_UNPACKED", 3)
    zipped(tmp_path / "big.zip", ["a.ipynb", "b.ipynb"])
    causes = {
        "bad.zip": "not a zip",
        "notes": "no notebooks",
        "big.zip": "holds more than",
        "no": "Cannot read",
    }
    for name, cause in causes.items():
        with pytest.raises(BadInput, match=cause):
            students(tmp_path / name)
