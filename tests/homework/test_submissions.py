import unicodedata
import zipfile

import pytest

from memrl_edu.errors import BadInput
from memrl_edu.homework.submissions import files as submissions
from memrl_edu.homework.submissions.files import open_submissions
from tests.homework.classroom import hand_in


def zipped(path, names):
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, "{}")
    return path


def students(path):
    with open_submissions(path, "hw1_td") as found:
        return {student: len([file for file in files if file.parts[-1]]) for student, files in found.items()}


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
        ["leeann_12_901_hw1_td.ipynb", "leeann_12_955_hw1_td-1.ipynb", "leeann_LATE_13_902_hw_1_2_a.ipynb"],
        {"leeann_12": 2, "leeann_13": 1},
    ),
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
]


@pytest.mark.parametrize(("names", "expected"), LAYOUTS)
def test_owners_are_the_same_in_a_folder_and_a_zip(tmp_path, names, expected):
    assert students(hand_in(tmp_path / "in", dict.fromkeys(names, b"{}"))) == expected
    assert students(zipped(tmp_path / "in.zip", names)) == expected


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
