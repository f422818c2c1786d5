"""Whatever happens to the cells, the same work is found."""

import json

import pytest

from memrl_edu.errors import BadInput
from memrl_edu.homework import notebooks
from memrl_edu.homework.assessing.aligning import align
from memrl_edu.homework.running.interpreter import Interpreter
from tests.homework.classroom import DOUBLE, SQUARE, answered, own

DOUBLE_AT, TEST_AT, SQUARE_AT, WHY_AT = 3, 4, 6, 9
BLANK = {"source": "YOUR ANSWER HERE"}
HEAD, TAIL = DOUBLE.rsplit("\n", 1)


def found(edition, cells):
    """The tests that pass, the written answer and the notes."""
    work = align(
        *(notebooks.parse(json.dumps({"cells": each}).encode()) for each in (edition["cells"], cells))
    )
    interpreter = Interpreter()
    ran = [(cell, interpreter.run(cell.source, cell.role)) for cell in work.cells if cell.is_code]
    passed = [cell.question for cell, outcome in ran if cell.role == "test" and outcome.state == "ok"]
    return passed, next(cell.source for cell in work.cells if cell.role == "written"), work.all_notes()


def put(at, make):
    return lambda cells: [*cells[:at], *make(cells[at]), *cells[at + 1 :]]


CHANGES = {
    "duplicated answer": put(DOUBLE_AT, lambda cell: [cell, cell]),
    "duplicated test": put(TEST_AT, lambda cell: [cell, cell]),
    "duplicated written answer": put(WHY_AT, lambda cell: [cell, cell]),
    "everything twice": lambda cells: cells + cells,
    "split": put(DOUBLE_AT, lambda cell: [cell | {"source": HEAD}, own(TAIL)]),
    "split, the ID on both": put(DOUBLE_AT, lambda cell: [cell | {"source": s} for s in (HEAD, TAIL)]),
    "split, the ID on the second": put(DOUBLE_AT, lambda cell: [own(HEAD), cell | {"source": TAIL}]),
    "split after the def": put(SQUARE_AT, lambda cell: [cell | {"source": s} for s in SQUARE.split("\n")]),
    "retyped": put(DOUBLE_AT, lambda cell: [own(DOUBLE)]),
    "retyped at the end": lambda cells: [*put(DOUBLE_AT, lambda cell: [])(cells), own(DOUBLE)],
    "retyped written answer": put(WHY_AT, lambda cell: [own("Because.", "markdown")]),
    "written below the blank": put(WHY_AT, lambda cell: [cell | BLANK, own("Because.", "markdown")]),
    "written in the question": lambda cells: [*cells[:-2], cells[-2] | {"source": "## Why?\nBecause."}],
    "written inside the question": lambda cells: [*cells[:-2], cells[-2] | {"source": "Because.\n## Why?"}],
    "written in a code cell": put(WHY_AT, lambda cell: [cell | BLANK, own("Because.")]),
    "written as a comment": put(WHY_AT, lambda cell: [cell | BLANK, own("# Because.")]),
    "written as a string": put(WHY_AT, lambda cell: [own('"""Because."""'), cell | BLANK]),
    "a copy of an earlier read-only cell": put(
        SQUARE_AT + 1, lambda cell: [cell, own("## Write double", "markdown"), own("double = square = None")]
    ),
    "a copy of a later read-only cell": put(
        DOUBLE_AT,
        lambda cell: [
            own("## Why?", "markdown"),
            own("TWO = 2"),
            cell | {"source": "def double(x, k=TWO): return k * x"},
        ],
    ),
    "code made Markdown": put(DOUBLE_AT, lambda cell: [cell | {"cell_type": "markdown"}]),
    "Markdown made code": put(WHY_AT, lambda cell: [cell | {"cell_type": "code"}]),
    "test made raw": put(TEST_AT, lambda cell: [cell | {"cell_type": "raw"}]),
    "deleted test": put(TEST_AT, lambda cell: []),
    "deleted imports": put(1, lambda cell: []),
    "only the answers left": lambda cells: [own(DOUBLE), own(SQUARE), cells[WHY_AT]],
    "two answers in one cell": lambda cells: put(
        DOUBLE_AT, lambda cell: [cell | {"source": f"{DOUBLE}\n{SQUARE}"}]
    )(put(SQUARE_AT, lambda cell: [])(cells)),
    "answers swapped": lambda cells: [cells[{3: 6, 6: 3}.get(at, at)] for at in range(len(cells))],
    "answer in a copy of another": lambda cells: put(SQUARE_AT, lambda _: [cells[3] | {"source": SQUARE}])(
        cells
    ),
    "no metadata": lambda cells: [own(cell["source"], cell["cell_type"]) for cell in cells],
    "IDs as Colab keeps them": lambda cells: [
        own(cell["source"].splitlines(True), cell["cell_type"]) | {"metadata": {"id": cell["id"]}}
        for cell in cells
    ],
    "Windows line ends": lambda cells: [c | {"source": c["source"].replace("\n", "\r\n")} for c in cells],
    "a failing scratch cell": put(DOUBLE_AT, lambda cell: [cell, own("1 / 0"), own("  def (")]),
    "an import in the read-only cell": lambda cells: put(1, lambda cell: [cell | {"source": "import math"}])(
        put(SQUARE_AT, lambda cell: [cell | {"source": "def square(x): return math.pow(x, 2)"}])(cells)
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_it_grades_as_the_clean_file(edition, change):
    assert found(edition, CHANGES[change](answered(edition)["cells"])) == (
        ["double", "square"],
        "Because.",
        [],
    )


def test_an_answer_above_its_untouched_stub_counts(edition):
    cells = put(DOUBLE_AT, lambda _: [own(DOUBLE), edition["cells"][DOUBLE_AT]])(answered(edition)["cells"])
    assert found(edition, cells) == (["double", "square"], "Because.", [])


def test_what_is_ambiguous_is_named(edition):
    cells = answered(edition)["cells"]
    twice = put(DOUBLE_AT, lambda cell: [cell, cell | {"source": "def double(x): return 0"}])(cells)
    assert found(edition, twice) == (
        ["square"],
        "Because.",
        ["double has 2 different answers, and the last counts"],
    )
    gone = put(DOUBLE_AT, lambda cell: [])(cells)[:-1]
    assert found(edition, gone) == (
        ["square"],
        "",
        [f"the answer to {q} was not found" for q in ("double", "why")],
    )


def test_another_notebook_is_refused_by_its_heading(edition):
    with pytest.raises(BadInput, match=r"wrong assignment.*'Essay'"):
        found(edition, [own("# Essay", "markdown"), edition["cells"][1], own("x = 1")])


def test_prose_far_from_an_empty_box_is_shown_and_named(edition):
    cells = [own("Because.", "markdown"), *answered(edition, why="YOUR ANSWER HERE")["cells"]]
    note = "the box of why is empty, so text from other cells is shown"
    assert found(edition, cells) == (["double", "square"], "Because.", [note])
