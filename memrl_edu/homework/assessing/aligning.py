"""Finding a student's work in a notebook, whatever has happened to its cells."""

import ast
import re
import threading
import warnings
from collections import defaultdict
from dataclasses import dataclass, field, replace

from memrl_edu.errors import BadInput
from memrl_edu.homework.notebooks import Cell

PLACEHOLDER = "YOUR ANSWER HERE"
DEFINITION = re.compile(r"^(?:(?:def|class) +(\w+)|(\w+) *=(?!=))", re.MULTILINE)
PARSING = threading.Lock()  # neither Python 3.11's parser nor its warning filters are safe across threads


@dataclass
class Work:
    """The edition's own code and tests, with a student's cells among them in the order to run them."""

    cells: list[Cell] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was ambiguous, and how it was read
    attempted: bool = False


def align(edition: list[Cell], submitted: list[Cell]) -> Work:
    """Fit `submitted` to `edition`. Each edition cell is a slot, which cells added after it share."""
    slots = identify(edition, submitted)
    answers = find_answers(edition, submitted, slots)
    require_same_assignment(edition, submitted, slots, answers)
    code, prose = distribute(edition, submitted, slots, answers)
    work = Work(cells=code[-1], attempted=bool(answers))
    defined: set[str] = set()  # by the student so far, which no blank stub may then replace
    for slot, original in enumerate(edition):
        found = [cell for cell, at in zip(submitted, slots, strict=True) if at == slot]
        answered = slot in answers.values() or bool(functions(original) & defined)
        if original.role == "written":
            text = written_answer(edition, slot, found, prose)
            work.cells.append(replace(original, source=text))
            work.attempted |= bool(text)
            found = found or ([original] if text else [])
        elif original.role in ("given", "test") or (original.is_code and not answered):
            work.cells.append(original)
        work.cells += code[slot]
        defined.update(*map(functions, code[slot]))
        expected = original.role == "written" or (original.role == "answer" and names(original))
        if expected and not found and not answered:
            work.notes.append(missing(original))
        rivals = {squeezed(cell) for cell in code[slot] if functions(cell) & functions(original)}
        if original.role == "answer" and len(rivals) > 1:
            work.notes.append(f"{original.question} has {len(rivals)} different answers, and the last counts")
    return work


def missing(cell: Cell) -> str:
    """The note for an answer whose cell is gone."""
    return f"the answer to {cell.question} was not found"


def identify(edition: list[Cell], submitted: list[Cell]) -> list[int | None]:
    """The slot that each cell came from: by nbgrader's ID, by Jupyter's, or by its unchanged text."""
    by_name = {cell.name: slot for slot, cell in enumerate(edition) if cell.name}
    by_id = {cell.id: slot for slot, cell in enumerate(edition) if cell.id}
    by_text = defaultdict(list)
    for slot, cell in enumerate(edition):
        by_text[squeezed(cell)].append(slot)
    slots: list[int | None] = []
    last = -1
    for cell in submitted:
        alike = by_text.get(squeezed(cell), [])
        nearest = next((slot for slot in alike if slot >= last), alike[0] if alike else None)
        slots.append(by_name.get(cell.name, by_id.get(cell.id, nearest)))
        last = last if (found := slots[-1]) is None else found
    return slots


def find_answers(edition: list[Cell], submitted: list[Cell], slots: list[int | None]) -> dict[int, int]:
    """For each coded question that was attempted: the position of its first answer, and its slot.

    That is a cell that defines what the question asks for, by preference the question's own.
    """
    changed = [
        position
        for position, (cell, slot) in enumerate(zip(submitted, slots, strict=True))
        if (cell.is_code if slot is None else edition[slot].is_code and not same(cell, edition[slot]))
    ]
    answers: dict[int, int] = {}
    for slot, stub in enumerate(edition):
        if stub.is_code and stub.role in ("answer", "own"):
            wanted = functions(stub) or names(stub)
            own = [position for position in changed if slots[position] == slot]
            defining = [position for position in changed if wanted & names(submitted[position])]
            likely = [position for position in own if position in defining] + defining + own
            if free := [position for position in likely if position not in answers]:
                answers[free[0]] = slot
    return answers


def require_same_assignment(
    edition: list[Cell], submitted: list[Cell], slots: list[int | None], answers: dict[int, int]
) -> None:
    """Refuse a notebook that has under half of the edition's cells and under half of its coded answers."""
    coded = {slot for slot, cell in enumerate(edition) if cell.role == "answer" and functions(cell)}
    answered = coded & set(answers.values())
    if 2 * len(set(slots) - {None}) < len(edition) and 2 * len(answered) < max(len(coded), 1):
        headings = (re.match(r"\s*#+ *(.{1,80})", cell.source) for cell in submitted if not cell.is_code)
        heading = next((f", and is headed '{match[1]}'" for match in headings if match), "")
        raise BadInput(f"wrong assignment: the notebook has few of its cells{heading}")


def distribute(
    edition: list[Cell], submitted: list[Cell], slots: list[int | None], answers: dict[int, int]
) -> tuple[dict[int, list[Cell]], dict[int, list[str]]]:
    """The student's code and added prose in each slot. Slot -1 is the top of the notebook."""
    code: dict[int, list[Cell]] = defaultdict(list)
    prose: dict[int, list[str]] = defaultdict(list)
    here = -1
    for position, (cell, slot) in enumerate(zip(submitted, slots, strict=True)):
        original = None if slot is None else edition[slot]
        if position in answers:
            here = answers[position]
            code[here].append(replace(edition[here], source=cell.source))
        elif original is None or (original.role in ("answer", "own") and not same(cell, original)):
            if (original or cell).is_code:
                append_code(code[here], cell.source)
            else:
                prose[here].append(cell.source)
        elif slot is not None:
            here = slot
            if original.role == "given" and not same(cell, original):
                # An import added to a read-only cell counts. The original runs next and has the last word.
                code[slot - 1].append(Cell(cell.source, is_code=True, role="own"))
            elif original.role == "text" and cell.source.startswith(original.source):
                prose[slot].append(cell.source.removeprefix(original.source))
    return code, prose


def append_code(cells: list[Cell], source: str) -> None:
    """Add a cell, or join it to the last one if the two are halves of one statement."""
    if cells and not parses(source) and parses(joined := f"{cells[-1].source}\n{source}"):
        cells[-1] = replace(cells[-1], source=joined)
    elif source.strip() and not (cells and cells[-1].source == source):
        cells.append(Cell(source, is_code=True, role="own"))


def written_answer(edition: list[Cell], slot: int, found: list[Cell], prose: dict[int, list[str]]) -> str:
    """A written answer, with any prose that was added just above or below its cell."""
    if edition[slot].is_code:
        parts = [cell.source for cell in found if not same(cell, edition[slot])]
    else:
        above = prose[slot - 1] if slot == 0 or edition[slot - 1].role != "written" or not found else []
        parts = [*above, *(cell.source for cell in found), *prose[slot]]
    cleaned = (part.replace(PLACEHOLDER, "").strip() for part in parts)
    return "\n\n".join(dict.fromkeys(filter(None, cleaned)))


def parses(source: str) -> bool:
    """Whether `source` is Python. Parsing runs none of it."""
    try:
        with PARSING, warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def squeezed(cell: Cell) -> str:
    return "".join(cell.source.split())


def same(cell: Cell, other: Cell) -> bool:
    return squeezed(cell) == squeezed(other)


def functions(cell: Cell) -> set[str]:
    """The functions and classes that a cell defines."""
    return {function for function, _ in DEFINITION.findall(cell.source) if function}


def names(cell: Cell) -> set[str]:
    """Its functions, classes and variables."""
    return {function or variable for function, variable in DEFINITION.findall(cell.source)}
