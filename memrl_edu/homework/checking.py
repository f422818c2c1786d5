"""`memrl check`: a student's visible tests, run on the saved notebook as grading will run them."""

import os
from contextlib import closing, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from textwrap import indent

from memrl_edu import course
from memrl_edu.errors import BadInput
from memrl_edu.homework import notebooks
from memrl_edu.homework.assessing.aligning import Work, align
from memrl_edu.homework.assessing.written import PLACEHOLDER
from memrl_edu.homework.notebooks import Cell
from memrl_edu.homework.running.interpreter import Outcome
from memrl_edu.homework.running.process import GaveUp, Limits, Setting
from memrl_edu.homework.running.sandbox import IN_WORKER
from memrl_edu.homework.running.session import Session, Step


@dataclass(repr=False)
class Report:
    """Each cell that ran or was written in, with what came of it."""

    cells: list[tuple[Cell, Outcome]]
    notes: list[str]

    @property
    def passed(self) -> bool:
        """Whether every visible test passed."""
        return all(outcome.state == "ok" for cell, outcome in self.cells if cell.role == "test")

    def __repr__(self) -> str:
        lines = []
        for cell, outcome in self.cells:
            detail = f"{outcome.diagnosis}\n{indent(outcome.evidence, ' ' * 4)}".strip()
            if cell.role == "test":
                lines.append(
                    f"pass  {cell.question}" if outcome.state == "ok" else f"FAIL  {cell.question}: {detail}"
                )
            elif cell.role == "written":
                blank = cell.source.strip() in ("", PLACEHOLDER)
                lines.append(
                    f"note  {cell.question}: {'Not answered.' if blank else 'Your instructor marks this.'}"
                )
            elif outcome.state not in ("ok", "unanswered"):
                start = cell.source.strip().partition("\n")[0][:50]
                lines.append(f"note  the cell that starts `{start}`: {detail}")
        tests = [outcome.state == "ok" for cell, outcome in self.cells if cell.role == "test"]
        lines += [f"note  {note}" for note in self.notes]
        return "\n".join([*lines, f"{sum(tests)} of {len(tests)} coded questions pass their visible checks."])


def check(notebook: str | PathLike[str], timeout: float = Limits.timeout) -> Report:
    """Run a notebook's visible tests. The file is not changed."""
    if IN_WORKER in os.environ:  # this call is itself a cell of a notebook that is being checked or graded
        return Report([], [])
    path, limits = locate(Path(notebook).expanduser()), Limits(timeout)
    submitted = notebooks.read(path)
    shipped = against_the_course(submitted)
    work = shipped or Work([cell for cell in submitted if cell.is_code or cell.is_graded])
    if not any(cell.role == "test" for cell in work.cells):
        raise BadInput(f"'{path}' is not a homework notebook: it has no test cells.")
    with closing(Session(Setting(limits, folder=None if shipped else path.parent))) as session:
        try:
            ran = [
                (cell, session.run(Step(cell.source, cell.role, cell.name)) if cell.is_code else Outcome())
                for cell in work.cells
            ]
        except GaveUp as error:
            raise GaveUp(f"Cannot check '{path}': {error}.") from None
    return Report(ran, work.all_notes())


def locate(path: Path) -> Path:
    """A bare name may be that of a set in a copy of the course, since a terminal opens at its top."""
    usual = [Path(folder, path.stem, path) for folder in ("exercises", ".")]
    return next(filter(Path.exists, [path, *usual]), path)


def against_the_course(submitted: list[Cell]) -> Work | None:
    """The work fitted to the set that it came from, which restores edited and deleted tests.

    A class's own version of a set has other checksums. It is checked by the tests that it carries.
    """
    released = {cell.checksum for cell in submitted if cell.name}
    for name, path in course.files().items():
        if name.startswith("exercises/") and path.suffix == ".ipynb":
            edition = notebooks.read(path)
            if released <= {cell.checksum for cell in edition}:
                with suppress(BadInput):
                    return without_removed(align(edition, submitted), submitted)
    return None


def without_removed(work: Work, submitted: list[Cell]) -> Work:
    """Leave out each question whose answer and test are both gone: the instructor may have removed it."""
    present = {cell.question for cell in submitted}
    for question in [question for question in work.absent if question not in present]:
        work.cells = [cell for cell in work.cells if not (cell.is_graded and cell.question == question)]
        work.absent.remove(question)
        work.notes.append(
            f"{question} is not in this notebook. Put it back, unless your instructor removed it."
        )
    return work
