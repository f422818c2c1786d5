"""What grading found for one student. Each result is a file, so a class is never held in memory."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from memrl_edu.homework.assessing.aligning import missing
from memrl_edu.homework.notebooks import Cell
from memrl_edu.homework.running.interpreter import Outcome
from memrl_edu.storage import atomic_write

Ran = tuple[Cell, Outcome]


@dataclass
class Result:
    student: str
    notes: list[str]
    file: str = ""
    cells: list[Ran] = field(default_factory=list)  # none if it could not be graded; no hidden test's text
    key: str = ""  # changes with anything that could change an outcome

    def sections(self) -> Iterator[tuple[Cell, Outcome, list[Ran]]]:
        """Each graded cell and its outcome, with the cells that lead up to it."""
        before: list[Ran] = []
        for cell, outcome in self.cells:
            if cell.is_graded:
                yield cell, outcome, before
                before = []
            else:
                before.append((cell, outcome))

    def points(self) -> dict[str, float | None]:
        """The points by question. A written answer has None, unless its cell was left blank."""
        points: dict[str, float | None] = {}
        for cell, outcome, _ in self.sections():
            if cell.role == "test":
                points[cell.question] = cell.points if outcome.state == "ok" else 0
            else:
                points[cell.question] = None if cell.source or missing(cell) in self.notes else 0
        return points


class Results:
    """The results in a folder, by student."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def save(self, result: Result) -> None:
        with atomic_write(self.folder / f"{digest(result.student)}.json") as file:
            file.write(json.dumps(asdict(result)).encode())

    def load(self, student: str) -> Result:
        """The saved result, or an empty one."""
        try:
            saved = json.loads((self.folder / f"{digest(student)}.json").read_bytes())
            cells = [(Cell(**cell), Outcome(**outcome)) for cell, outcome in saved.pop("cells")]
            return Result(**saved, cells=cells)
        except (FileNotFoundError, ValueError, TypeError):
            return Result(student, [])


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
