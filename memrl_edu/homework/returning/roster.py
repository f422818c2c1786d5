"""A learning system's own sheet of students, with one column to fill."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from memrl_edu.homework.assessing.results import Result
from memrl_edu.homework.marks.spreadsheet import Table
from memrl_edu.homework.submissions import names

Line = list[str]  # a student's cells


@dataclass
class Feedback:
    """One student's feedback, in either form. Only the one that is called gets made."""

    page: Callable[[], bytes]
    notebook: Callable[[], bytes]


@dataclass
class Roster(ABC):
    table: Table
    lines: list[Line]  # those rows of the table that are students
    column: int  # to fill
    maximum: float | None  # the points that the system has for the assignment
    identity: range  # the columns that may name a student

    system = ""
    allows_bonus = True

    def named(self, student: str) -> list[Line]:
        """The line whose name, login, address or number is the whole of `student`, if only one's is."""
        wanted = names.words(student)
        found = [
            line
            for line in self.lines
            if wanted in map(names.words, [" ".join(line[:2]), *(line[at] for at in self.identity)])
        ]
        return found if len(found) == 1 else []

    def is_locked(self, line: Line) -> bool:
        """Whether the system would ignore a new grade."""
        return False

    @abstractmethod
    def name(self, line: Line) -> str:
        """What to call a line's student."""

    @abstractmethod
    def find(self, result: Result) -> list[Line]:
        """The lines that a result's score belongs in. There are none if that is in doubt."""

    @abstractmethod
    def to_upload(self, filled: list[Line]) -> Table:
        """The table to upload, once the `filled` lines have their grades."""

    @abstractmethod
    def attachment(self, result: Result, line: Line, feedback: Feedback) -> tuple[str, bytes] | None:
        """A student's entry in the zip of feedback, if the system can take one."""
