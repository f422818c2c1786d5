"""Choosing which of a student's notebooks to grade, and accounting for the others."""

from dataclasses import dataclass, field

from memrl_edu.errors import BadInput
from memrl_edu.homework import notebooks
from memrl_edu.homework.assessing.aligning import Work, align
from memrl_edu.homework.notebooks import Cell
from memrl_edu.homework.submissions.files import File
from memrl_edu.storage import digest

MAX_NOTEBOOKS = 100  # from one student, who may hand in the whole course
UNANSWERED = "nothing was answered"


@dataclass
class Choice:
    file: File
    work: Work | None  # None if no notebook can be graded
    notes: list[str] = field(default_factory=list)
    others: dict[str, str] = field(default_factory=dict)  # each other notebook, and why it does not count


def attempts(edition: list[Cell], file: File) -> bool:
    """Whether a file answers any of this assignment."""
    try:
        return file.is_notebook and align(edition, notebooks.parse(file.read())).attempted
    except BadInput:
        return False


def choose(edition: list[Cell], files: list[File]) -> Choice:
    """The latest notebook that attempts this assignment."""
    files = sorted(files, key=lambda file: file.recency)
    candidates = [file for file in files if file.is_notebook]
    if not candidates:
        names = ", ".join([file.name for file in files if file.name][:3])
        return Choice(files[-1], None, [f"no notebook was handed in{names and ', only '}{names}"])
    if len(candidates) > MAX_NOTEBOOKS:
        return Choice(files[-1], None, [f"more than {MAX_NOTEBOOKS} notebooks were handed in"])
    choice, versions = Choice(candidates[-1], None), set()
    faults: dict[File, str] = {}  # why a notebook cannot count
    unreadable = set()
    for file in candidates:
        cells = None
        try:
            cells = notebooks.parse(file.read())
            work = align(edition, cells)
        except BadInput as error:
            faults[file] = str(error)
            unreadable.update([file] if cells is None else [])
            continue
        if work.attempted:
            versions.add(digest([(cell.source, cell.pictures) for cell in work.cells]))
        else:
            faults[file] = UNANSWERED
        if work.attempted or not versions:
            choice = Choice(file, work)
    for file, fault in faults.items():
        if not choice.work or file in unreadable or file.attempt > choice.file.attempt:
            choice.notes.append(f"{fault} ({file.name})")
    del choice.notes[3:]
    if len(versions) > 1:
        choice.notes.append(
            f"{len(versions)} different versions, of which the latest counts ({choice.file.path})"
        )
    if choice.work and not versions:
        choice.notes.append(UNANSWERED)
    others = (file for file in candidates if not choice.work or file is not choice.file)
    choice.others = {file.path: faults.get(file, "an earlier version, or a copy") for file in others}
    return choice
