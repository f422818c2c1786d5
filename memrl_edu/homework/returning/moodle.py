"""Moodle's grading worksheet and zip of feedback: see its importgradeslib.php and importziplib.php."""

import re
from pathlib import Path

from memrl_edu.errors import BadInput
from memrl_edu.homework.assessing.results import Result
from memrl_edu.homework.assignment import Assignment
from memrl_edu.homework.marks.spreadsheet import Table, number
from memrl_edu.homework.returning.roster import Feedback, Line, Roster
from memrl_edu.homework.submissions import systems

IDENTIFIER = re.compile(r"(?P<prefix>\D+?) ?(?P<participant>\d+)")  # "Participant 4321", in any language


class Moodle(Roster):
    system = "Moodle"
    allows_bonus = False

    def name(self, line: Line) -> str:
        return f"{line[1]} ({line[0]})"

    def find(self, result: Result) -> list[Line]:
        """The name must fit too: a group's number, or another assignment's, may be some participant's."""
        match = download_name(result)
        if not match:
            return self.named(result.student)
        name = bare(match["student"].removesuffix(f"_{match['user']}"))
        own = [
            line
            for line in self.lines
            if (identifier := IDENTIFIER.fullmatch(line[0])) and identifier["participant"] == match["user"]
            if any(bare(cell) and bare(cell) in name for cell in (identifier["prefix"], line[1]))
        ]
        return own or [line for line in self.lines if name and name in map(bare, line[3 : self.column])]

    def is_locked(self, line: Line) -> bool:
        """`Grade can be changed` follows the maximum. In most languages of Europe, "no" begins with an n."""
        return bool(re.fullmatch(r"N\w{1,3}", "".join(line[self.column + 2 : self.column + 3])))

    def to_upload(self, filled: list[Line]) -> Table:
        """The whole worksheet. Moodle skips a grade that is blank, unchanged or older than its own."""
        return self.table

    def attachment(self, result: Result, line: Line, feedback: Feedback) -> tuple[str, bytes]:
        """Named in the form of the download, since each version of Moodle reads the form that it writes."""
        if match := download_name(result):
            ending = re.search(r"_assignsubmission_[a-z]+(_?/)", result.file)
            return f"{match[0]}file{ending[1] if ending else '_'}feedback.html", feedback.page()
        participant = re.findall(r"\d+", line[0])[-1]
        return f"{bare(line[1])}_{participant}_assignsubmission_file_feedback.html", feedback.page()


def download_name(result: Result) -> re.Match[str] | None:
    return next(filter(None, map(systems.MOODLE.match, result.file.split("/"))), None)


def bare(name: str) -> str:
    """A name without the characters that Moodle drops from a file's name."""
    return re.sub(r"[\W_]", "", name.casefold())


def read(path: Path, table: Table, assignment: Assignment, column: str | None) -> Moodle | None:
    """The table as Moodle's worksheet, if it is one. Its headings may be in any language."""
    heading, *lines = table.rows
    if len(heading) < 3 or not lines or not all(IDENTIFIER.fullmatch(line[0]) for line in lines):
        return None
    if "Scale" in heading:
        raise BadInput(
            f"'{path}' grades on a scale: set the assignment's grade type to Point, and download again."
        )

    def maximum(at: int) -> float | None:
        values = {number(line[at]) for line in lines} if at < len(heading) else set()
        return values.pop() if len(values) == 1 else None

    fitting = [at for at, cell in enumerate(heading) if cell.casefold() == (column or "Grade").casefold()]
    if not fitting and not column:  # the grade stands before the maximum, and words follow that
        fitting = [
            at
            for at in range(1, len(heading) - 2)
            if maximum(at + 1) and all(line[at + 2] and number(line[at + 2]) is None for line in lines)
            if all(not line[at] or number(line[at]) is not None for line in lines)
        ]
    if len(fitting) != 1:
        raise BadInput(
            f"Cannot tell which column of '{path}' holds the grade: name it with --column. Its columns are "
            f"{', '.join(heading)}."
        )
    return Moodle(table, lines, fitting[0], maximum(fitting[0] + 1), range(1, fitting[0]))
