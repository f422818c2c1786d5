import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

import memrl_edu
from memrl_edu.errors import BadInput
from memrl_edu.homework.assignment import Assignment
from memrl_edu.homework.leaks import find_secret, in_file
from memrl_edu.homework.release import contents, release
from tests.homework.classroom import SECRET, answered, hand_in, write_master
from tests.homework.sets import EXERCISES, ROOT, SETS, secrets, squeezed


def test_a_stale_edition_is_reported_and_then_renewed(tmp_path):
    master, edition = write_master(tmp_path), tmp_path / "release/toy/toy.ipynb"
    assert release(tmp_path) == [edition]
    assert release(tmp_path, check=True) == []
    master.write_bytes(master.read_bytes().replace(b"A toy set", b"A new title"))
    assert release(tmp_path, check=True) == [edition]
    assert b"A new title" not in edition.read_bytes()
    release(tmp_path)
    assert b"A new title" in edition.read_bytes()


def test_work_and_stray_files_are_refused_and_kept(tmp_path, edition):
    write_master(tmp_path)
    hand_in(tmp_path, {"release/toy/toy.ipynb": answered(edition)})
    with pytest.raises(BadInput, match="has written answers"):
        release(tmp_path)
    (tmp_path / "release/toy/toy.ipynb").rename(tmp_path / "release/toy/mine.ipynb")
    with pytest.raises(BadInput, match="comes from no master"):
        release(tmp_path)
    assert json.loads((tmp_path / "release/toy/mine.ipynb").read_bytes()) == answered(edition)


def test_a_broken_master_is_explained(tmp_path):
    master = write_master(tmp_path)
    master.write_bytes(master.read_bytes().replace(b"END SOLUTION", b"END"))
    with pytest.raises(BadInput, match=r"cell 4 \(ID double, .*no end solution statement"):
        release(tmp_path)


def retyped(**marks):
    return lambda cell: cell["metadata"].update(nbgrader=cell["metadata"]["nbgrader"] | marks)


def rewritten(*pairs):
    def change(cell):
        for old, new in pairs:
            cell["source"] = "".join(cell["source"]).replace(old, new)

    return change


def change_master(exercises, name, *changes):
    master = write_master(exercises)
    notebook = json.loads(master.read_bytes())
    for change in changes:
        change(next(cell for cell in notebook["cells"] if cell["id"] == name))
    hand_in(master.parent, {master.name: notebook})


def untyped(cell):
    cell["metadata"].clear()


read_only = retyped(grade=False, solution=False, locked=True)


@pytest.mark.parametrize(
    ("name", "changes", "says"),
    [
        ("why", [untyped], "cell 10 .*a rubric"),
        ("why", [read_only], r"cell 10 \(ID why.*a rubric"),
        (
            "why",
            [untyped, rewritten(("The model", "## Q (4 points)\nThe"), ("Rubric", ""))],
            "cell 10 .*no graded",
        ),
        (
            "why",
            [lambda cell: cell.update(attachments={"a.png": {"image/png": "AA=="}})],
            "cell 10 .*picture",
        ),
        ("double", [untyped], "cell 4 "),
        ("double", [read_only], r"cell 4 \(ID double"),
        ("double_test", [rewritten(("BEGIN HIDDEN TESTS", "BEGIN HIDDEN TEST"))], r"cell 5 \(ID double_test"),
        ("double_test", [rewritten(("HIDDEN TESTS", "hidden tests"))], r"cell 5 \(ID double_test"),
        (
            "double_test",
            [rewritten(("# BEGIN HIDDEN TESTS", "passed()"), ("# END HIDDEN TESTS", ""))],
            "after passed",
        ),
        ("square_test", [retyped(grade_id="double_test")], "cell 8 "),
    ],
)
def test_a_master_that_would_leak_is_refused_by_its_cell(tmp_path, name, changes, says):
    change_master(tmp_path, name, *changes)
    with pytest.raises(BadInput, match=says):
        release(tmp_path)
    assert not (tmp_path / "release").exists()


@pytest.mark.parametrize("copy", ["toy.ipynb.bak", "old/toy.py", "notes.txt", "TOY.PDF"])
def test_a_copy_of_the_master_is_refused_and_kept_from_students_code(tmp_path, copy):
    master = write_master(tmp_path)
    hand_in(master.parent, {copy: master.read_bytes(), "data.csv": b"1,2"})
    with pytest.raises(BadInput, match=copy):
        release(tmp_path)
    assert list(Assignment.load(tmp_path, "toy").files) == ["data.csv"]


@pytest.mark.parametrize(
    "label", ["**Grading rubric:**", "*Rubric.*", "RUBRIC:", "### Rubric (4 points)", "### Rubric for Q3"]
)
def test_a_rubric_is_known_by_any_label(label):
    assert find_secret(f"Why?\n\n{label}\n- One point for each reason.", {}) == "a rubric"
    assert not find_secret("We mark this by a rubric.", {})


def test_a_file_is_refused_by_its_name():
    names = ["answers.toml", "answer_key.docx", "Marking scheme.pdf", "toy.toml", "high_resolution.csv"]
    assert [name for name in names if not in_file(name, b"", "toy", {})] == ["high_resolution.csv"]


def test_a_task_cell_is_a_question_and_no_secret(tmp_path):
    text = "Describe, in your own words and in the cells below, why the two curves differ so much."
    task = retyped(task=True, grade=False, solution=False, locked=True)
    change_master(tmp_path, "why", task, lambda cell: cell.update(source=text))
    assert text in release(tmp_path)[0].read_text()


def test_a_test_worth_nothing_is_named(tmp_path):
    change_master(tmp_path, "square_test", retyped(points=0))
    with pytest.warns(UserWarning, match=r"ID square_test.*worth 0 points"):
        release(tmp_path)


def test_every_edition_has_a_master():
    assert sorted({file.split("/")[0] for file in contents(EXERCISES / "release")}) == SETS


def leaks(files):
    """The files that hold a secret, or are named as private ones are."""
    hidden, found = [secret for name in SETS for secret in secrets(name)], []
    for name, data in files.items():
        text = data.decode(errors="replace")
        if name.endswith(".ipynb"):
            text = "".join("".join(cell["source"]) for cell in json.loads(data)["cells"])
        text = squeezed(text)
        if {"source", "answers"} & set(name.split("/")) or any(secret in text for secret in hidden):
            found.append(name)
    return found


def test_the_search_for_leaks_finds_a_master():
    assert leaks({"a.ipynb": (EXERCISES / "source/hw1_td/hw1_td.ipynb").read_bytes()}) == ["a.ipynb"]


def test_a_students_copy_has_every_set_and_no_secret(tmp_path):
    memrl_edu.init(tmp_path)
    files = contents(tmp_path)
    assert {f"exercises/{name}" for name in contents(EXERCISES / "release")} <= set(files)
    assert leaks(files) == []


def test_the_distributions_have_every_set_and_no_secret(tmp_path):
    command = [sys.executable, "-m", "build", "--no-isolation", "--sdist", "--wheel", "-o", tmp_path, ROOT]
    subprocess.run(command, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist()}
    assert all(f"memrl_edu/_course/exercises/{name}/{name}.ipynb" in files for name in SETS)
    assert "memrl_edu/homework/feedback/templates/feedback.html" in files
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        files |= {entry.name: sdist.extractfile(entry).read() for entry in sdist if entry.isfile()}
    assert leaks(files) == []


def test_nbgraders_own_commands_agree_with_ours(tmp_path, edition, graded, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # nbgrader runs alembic
    write_master(tmp_path)
    shutil.copy(EXERCISES / "nbgrader_config.py", tmp_path)
    notebook = answered(edition, double="def double(x): return abs(2 * x)")
    hand_in(tmp_path, {"submitted/ann/toy/toy.ipynb": notebook})

    def nbgrader(command):
        subprocess.run([sys.executable, "-m", "nbgrader", command, "toy"], cwd=tmp_path, check=True)

    nbgrader("generate_assignment")
    assert release(tmp_path, check=True) == []
    nbgrader("autograde")
    ours = graded({"ann.ipynb": notebook})["ann"]
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}", "memrl") as book:
        assert book.find_submission("toy", "ann").score == float(ours["score"]) == 2
        written = book.find_grade("why", "toy", "toy", "ann")
        assert written.needs_manual_grade
        written.manual_score = 3  # as Formgrader does
        book.db.commit()
    nbgrader("generate_feedback")
    feedback = (tmp_path / "feedback/ann/toy/toy.html").read_text(encoding="utf-8")
    assert "5.0 / 7.0" in feedback
    assert "it was a hidden one" in feedback
    assert SECRET not in feedback
