"""What grading found for one student. Each result is a file, so a class is never held in memory."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from memrl_edu.homework.notebooks import Cell
from memrl_edu.homework.outputs import PNG, TEXT
from memrl_edu.homework.running.interpreter import Outcome
from memrl_edu.storage import atomic_write, digest

Ran = tuple[Cell, Outcome]


@dataclass
class Section:
    """A graded cell and its outcome, with the other cells of its question."""

    cell: Cell
    outcome: Outcome
    before: list[Ran]
    after: list[Ran] = field(default_factory=list)


@dataclass
class Standing:
    """The little of a result that the gradebook needs."""

    points: dict[str, float | None]
    answers: dict[str, str]  # a fingerprint of each written answer
    notes: list[str]
    doubts: list[str]
    file: str
    is_current: bool  # among the latest submissions
    content: str = ""  # a fingerprint of all the work, if there is any


@dataclass
class Result:
    student: str
    notes: list[str] = field(default_factory=list)  # for the student too
    file: str = ""
    cells: list[Ran] = field(default_factory=list)  # none if it could not be graded; no hidden test's text
    key: str = ""  # changes with anything that could change an outcome
    blank: list[str] = field(default_factory=list)  # the written questions that surely have no answer
    flags: list[str] = field(default_factory=list)  # for the instructor only
    doubts: list[str] = field(default_factory=list)  # about whose work it is, and which attempt
    latest_attempt: list[int] = field(default_factory=list)  # of all that were ever graded
    latest_file: str = ""
    other_files: dict[str, str] = field(default_factory=dict)  # each other notebook, and why it did not count

    def sections(self) -> Iterator[Section]:
        """The cells by question. One that the student added just below a graded cell has that cell's name."""
        sections: list[Section] = []
        before: list[Ran] = []
        for cell, outcome in self.cells:
            if cell.is_graded:
                sections.append(Section(cell, outcome, before))
                before = []
            elif sections and cell.name == sections[-1].cell.name:
                sections[-1].after.append((cell, outcome))
            else:
                before.append((cell, outcome))
        if sections:
            sections[-1].after += [ran for ran in before if ran[0].role != "given"]
        return iter(sections)

    def points(self) -> dict[str, float | None]:
        """The points by question. A written answer has None, unless it is blank."""
        points: dict[str, float | None] = {}
        for cell, outcome in self.cells:
            if cell.role == "test":
                points[cell.question] = cell.points if outcome.state == "ok" else 0
            elif cell.role == "written":
                points[cell.question] = 0 if cell.question in self.blank else None
        return points

    def standing(self, is_current: bool) -> Standing:
        answers = {
            section.cell.question: fingerprint(section)
            for section in self.sections()
            if section.cell.role == "written"
        }
        content = digest([cell.source for cell, _ in self.cells]) if self.cells else ""
        notes = self.notes + self.flags
        return Standing(self.points(), answers, notes, self.doubts, self.file, is_current, content)


def fingerprint(section: Section) -> str:
    """Of a written answer: its text, and then its pictures and code. Format 1 knew only the first part."""
    code = [cell.source for cell, _ in section.before + section.after if cell.role != "given"]
    return digest(section.cell.source) + digest(list(section.cell.pictures.values()), code)[:8]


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
            saved = saved if "blank" in saved else from_format_1(saved)
            cells = [(Cell(**cell), Outcome(**outcome)) for cell, outcome in saved.pop("cells")]
            return Result(**saved, cells=cells)
        except (FileNotFoundError, ValueError, TypeError, KeyError):
            return Result(student)


def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """It kept text and figures apart, and told a blank answer from a lost one by a note."""
    for _, outcome in saved["cells"]:
        text, figures = outcome.pop("output"), outcome.pop("figures")
        outcome["outputs"] = ([{TEXT: text}] if text else []) + [{PNG: figure} for figure in figures]
    empty = [cell["name"] for cell, _ in saved["cells"] if cell["role"] == "written" and not cell["source"]]
    lost = saved["notes"]
    return saved | {"blank": [name for name in empty if f"the answer to {name} was not found" not in lost]}
