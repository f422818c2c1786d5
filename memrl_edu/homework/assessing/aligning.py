"""Finding a student's work in a notebook, whatever has happened to its cells.

Each cell of the edition is a *slot*. The cells that a student adds after it share that slot, and slot -1 is
the top of the notebook.
"""

import difflib
import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from memrl_edu.errors import BadInput
from memrl_edu.homework.assessing import written
from memrl_edu.homework.assessing.source import as_prose, functions, names, same, squeezed, tree
from memrl_edu.homework.notebooks import Cell
from memrl_edu.homework.selfcheck import PASSED

BySlot = dict[int, list[Cell]]


@dataclass
class Work:
    """The edition's own code and tests, with a student's cells among them in the order to run them."""

    cells: list[Cell] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was ambiguous, and how it was read
    attempted: bool = False
    blank: list[str] = field(default_factory=list)  # the written questions that surely have no answer
    absent: list[str] = field(default_factory=list)  # the questions whose answer was not found
    passed_before: list[str] = field(default_factory=list)  # by the outputs that the student saved

    def all_notes(self) -> list[str]:
        return self.notes + [f"the answer to {question} was not found" for question in self.absent]


def align(edition: list[Cell], submitted: list[Cell]) -> Work:
    """Fit `submitted` to `edition`."""
    slots = identify(edition, submitted)
    answers = find_answers(edition, submitted, slots)
    require_same_assignment(edition, submitted, slots, answers)
    code, prose = distribute(edition, submitted, slots, answers)
    work = Work(cells=list(code[-1]), attempted=bool(answers))
    defined: set[str] = set()  # by the student so far, which no blank stub may then replace
    for slot, original in enumerate(edition):
        found = [cell for cell, at in zip(submitted, slots, strict=True) if at == slot]
        answered = slot in answers.values() or bool(functions(original) & defined)
        if original.role == "written":
            add_written(work, edition, slot, found, code, prose)
        elif original.role in ("given", "test") or (original.is_code and not answered):
            work.cells.append(original)
        work.cells += [
            replace(cell, name=original.name) if original.is_graded else cell for cell in code[slot]
        ]
        defined.update(*map(functions, code[slot]))
        if original.role == "test" and any(PASSED in str(cell.saved) for cell in found):
            work.passed_before.append(original.question)
        if original.role == "answer":
            rivals = {squeezed(cell) for cell in code[slot] if functions(cell) & functions(original)}
            as_text = any(functions(original) & functions(cell) for cell in itertools.chain(*prose.values()))
            if len(rivals) > 1:
                work.notes.append(
                    f"{original.question} has {len(rivals)} different answers, and the last counts"
                )
            elif as_text and not answered:
                work.notes.append(f"the answer to {original.question} is in a text cell, and was not run")
            elif names(original) and not found and not answered:
                work.absent.append(original.question)
    return work


def add_written(
    work: Work, edition: list[Cell], slot: int, found: list[Cell], code: BySlot, prose: BySlot
) -> None:
    """Add a written answer. It is blank only if nothing that the student added could be meant for it."""
    answer = written.in_place(edition, slot, found, prose)
    start = max((at + 1 for at in range(slot) if edition[at].is_graded), default=0)
    if not answer.source:
        answer = written.joined(answer, [cell for at in range(start, slot) for cell in prose[at]])
    work.attempted |= bool(answer.source)
    if not answer.source:
        answer = written.joined(answer, [cell for at in sorted(prose) for cell in prose[at]])
        if answer.source:
            work.notes.append(f"the box of {answer.question} is empty, so text from other cells is shown")
        elif not found:
            work.absent.append(answer.question)
        elif not any(code[at] for at in range(start, slot + 1)):  # an experiment may earn points too
            work.blank.append(answer.question)
    work.cells.append(answer)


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


def in_order(slots: list[int | None], size: int) -> set[int]:
    """The positions of the cells that stand where the edition has them, unlike a copy pasted elsewhere."""
    known = [(slot, position) for position, slot in enumerate(slots) if slot is not None]
    firsts = [next(run) for _, run in itertools.groupby(known, key=lambda pair: pair[0])]
    matcher = difflib.SequenceMatcher(None, [slot for slot, _ in firsts], range(size), autojunk=False)
    return {
        firsts[start + step][1]
        for start, _, length in matcher.get_matching_blocks()
        for step in range(length)
    }


def distribute(
    edition: list[Cell], submitted: list[Cell], slots: list[int | None], answers: dict[int, int]
) -> tuple[BySlot, BySlot]:
    """The student's code and added prose in each slot."""
    code: BySlot = defaultdict(list)
    prose: BySlot = defaultdict(list)
    landmarks, here = in_order(slots, len(edition)), -1
    for position, (cell, slot) in enumerate(zip(submitted, slots, strict=True)):
        original = None if slot is None else edition[slot]
        is_changed = not same(cell, original) if original else not cell.untouched
        if position in answers:
            here = answers[position]
            code[here].append(replace(edition[here], source=cell.source, saved=cell.saved))
        elif slot is None or (edition[slot].role in ("answer", "own") and is_changed):
            by_a_box = any(each.role == "written" for each in edition[max(here, 0) : here + 2])
            if not is_changed and cell.role != "given":
                continue  # of a question that the instructor has removed
            if not (original or cell).is_code:
                prose[here].append(cell)
            elif by_a_box and (words := as_prose(cell.source)):
                prose[here].append(replace(cell, source=words))
            else:
                append_code(code[here], cell)
        else:
            here = slot if position in landmarks else here
            if edition[slot].role == "text" and is_changed:
                prose[slot].append(written.added_text(cell, edition[slot]))
            elif edition[slot].role == "given" and position not in landmarks:
                append_code(code[here], cell)
            elif edition[slot].role == "given" and is_changed:
                # An import added to a read-only cell counts. The original runs next and has the last word.
                code[slot - 1].append(Cell(cell.source, is_code=True, role="own"))
    return code, prose


def append_code(cells: list[Cell], cell: Cell) -> None:
    """Add a cell, or join it to the last one if the two are halves of one statement."""
    source = cell.source
    if cells and not tree(source) and tree(joined := f"{cells[-1].source}\n{source}"):
        cells[-1] = replace(cells[-1], source=joined)
    elif source.strip() and not (cells and cells[-1].source == source):
        cells.append(Cell(source, is_code=True, role="own", saved=cell.saved))
