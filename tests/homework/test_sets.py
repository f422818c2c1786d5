"""What every homework set must satisfy. `pytest tests/homework/test_sets.py -k hw1` tests one of them."""

import functools
import importlib.util
import re
import subprocess
import sys
from dataclasses import replace

import matplotlib
import pytest

from memrl_edu.homework import notebooks
from memrl_edu.homework.assessing.copying import Solutions
from memrl_edu.homework.assignment import Assignment
from memrl_edu.homework.grading import grade
from memrl_edu.homework.notebooks import Cell
from memrl_edu.homework.release import master_path, release
from memrl_edu.homework.running.interpreter import Interpreter
from tests.homework.sets import EXERCISES, SETS, answers, edition_path, master, secrets, squeezed

QUESTIONS = [(name, cell.question) for name in SETS for cell in master(name) if cell.role == "test"]
each_set = pytest.mark.parametrize("name", SETS)
each_question = pytest.mark.parametrize(("name", "question"), QUESTIONS)


@pytest.fixture(autouse=True)
def beside_the_edition(name, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(edition_path(name).parent)


@functools.cache
def solved(name):
    """An interpreter that has run the master and can go back to any answer, and each cell's outcome."""
    interpreter, outcomes = Interpreter(), {}
    for cell in master(name):
        if cell.is_code:
            interpreter.save(cell.name)
            outcomes[cell.name] = interpreter.run(cell.source, cell.role)
    return interpreter, outcomes


def source_of(cells, name):
    return next(cell.source for cell in cells if cell.name == name)


def attempt(name, question, code):
    """The outcome of a question's tests, hidden ones included, when `code` is its answer."""
    cells = master(name)
    names = [cell.name for cell in cells]
    interpreter, _ = solved(name)
    interpreter.restore(question)
    defined = interpreter.run(code, "answer")
    assert defined.state in ("ok", "unanswered"), defined
    for cell in cells[names.index(question) + 1 : names.index(f"{question}_test") + 1]:
        if cell.is_code:
            outcome = interpreter.run(cell.source, cell.role)
    return outcome


@each_question
def test_the_solution_and_another_get_full_marks(name, question):
    for outcome in (
        solved(name)[1][f"{question}_test"],
        attempt(name, question, answers(name)[question]["other"]),
    ):
        assert outcome.state == "ok", f"{outcome.diagnosis}\n{outcome.evidence}"


@each_question
def test_the_blank_and_a_copied_constant_do_not(name, question):
    blank = source_of(notebooks.read(edition_path(name)), question)
    assert attempt(name, question, blank).state == "unanswered"
    assert attempt(name, question, answers(name)[question]["constant"]).state == "wrong"


@each_question
def test_typical_mistakes_are_diagnosed(name, question):
    solution, mistakes = source_of(master(name), question), answers(name)[question]["mistakes"]
    assert len({mistake["says"] for mistake in mistakes}) >= 2
    for mistake in mistakes:
        if "change" in mistake:
            assert solution.count(mistake["change"][0]) == 1, f"{mistake} must match one place in\n{solution}"
        outcome = attempt(name, question, mistake.get("code") or solution.replace(*mistake["change"]))
        assert outcome.state == "wrong", (mistake, outcome)
        assert mistake["says"] in outcome.diagnosis, outcome.evidence
        assert all(label in outcome.evidence for label in ("input:", "expected:", "actual:"))


@each_set
def test_a_copy_is_flagged_without_its_markers_and_another_answer_is_not(name):
    solutions = Solutions(Assignment.load(EXERCISES, name))
    cells = [cell for cell in master(name) if cell.role in ("answer", "written")]
    for cell in cells:
        disguised = re.sub(r"# (BEGIN|END) SOLUTION|\*\*Rubric.*", "# mine", cell.source, flags=re.DOTALL)
        assert set(solutions.copied([replace(cell, source=disguised)])) == {cell.question}
    others = [Cell(entry["other"], True, "own") for entry in answers(name).values()]
    assert list(solutions.copied(others + notebooks.read(edition_path(name)))) == []


@each_set
def test_the_set_is_complete(name):
    cells = master(name)
    tests = [cell for cell in cells if cell.role == "test"]
    written = [cell for cell in cells if cell.role == "written"]
    assert len(tests + written) >= 5
    assert all(cell.role != "own" for cell in cells), "lock every cell that is not an answer"
    assert all("BEGIN HIDDEN TESTS" in cell.source for cell in tests)
    assert written
    assert all("Rubric" in cell.source for cell in written)
    assert any("Stretch" in cell.source for cell in cells if cell.role == "text")
    assert set(answers(name)) == {cell.question for cell in tests}


@each_set
def test_nbval_runs_the_master(name):
    path = master_path(EXERCISES, name)
    command = [sys.executable, "-m", "pytest", "-q", "--nbval-lax", "--nbval-current-env", path]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stdout


@each_set
def test_the_master_gets_full_marks_and_a_flag(name, tmp_path, why_unconfined):
    path = master_path(EXERCISES, name)
    (row,) = grade(name, path, tmp_path, exercises=EXERCISES, unconfined=bool(why_unconfined)).rows
    (flag,) = row.notes
    answered = {cell.question for cell in master(name) if cell.role in ("answer", "written")}
    assert set(flag.removeprefix("may be copied from the published solution: ").split(", ")) == answered
    assert row.points == {
        c.question: c.points if c.role == "test" else None for c in master(name) if c.is_graded
    }


@each_set
def test_the_edition_is_fresh_and_keeps_the_secrets(name):
    assert release(EXERCISES, [name], check=True) == [], "run memrl release"
    text = squeezed("".join(cell.source for cell in notebooks.read(edition_path(name))))
    assert secrets(name)
    assert [secret for secret in secrets(name) if secret in text] == []
    assert not any(word in text for word in ("BEGINSOLUTION", "HIDDENTESTS", "**Rubric"))


@each_set
def test_nothing_fails_in_the_edition_but_the_unanswered_questions(name):
    allowed = {"given": ["ok"], "answer": ["ok", "unanswered"], "test": ["unanswered"]}
    interpreter = Interpreter()
    for cell in notebooks.read(edition_path(name)):
        if cell.is_code:
            outcome = interpreter.run(cell.source, cell.role)
            assert outcome.state in allowed[cell.role], (cell.name, outcome)


@each_set
def test_the_first_cell_explains_a_missing_package(name, monkeypatch):
    first = next(cell for cell in master(name) if cell.is_code)
    monkeypatch.setattr(importlib.util, "find_spec", lambda module: None)
    with pytest.raises(SystemExit, match="does not have the course's package"):
        exec(first.source, {})
