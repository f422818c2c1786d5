"""`--gradebook`: a filled copy of the instructor's own sheet, and the zip of feedback that goes with it."""

import codecs
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from memrl_edu.errors import BadInput
from memrl_edu.homework.assessing.results import Results
from memrl_edu.homework.assignment import Assignment
from memrl_edu.homework.feedback import notebook, pages
from memrl_edu.homework.marks import spreadsheet
from memrl_edu.homework.marks.rows import Row
from memrl_edu.homework.returning import canvas, moodle
from memrl_edu.homework.returning.roster import Feedback, Line, Roster
from memrl_edu.storage import atomic_write, make_folder


def read_roster(path: Path, assignment: Assignment, column: str | None) -> Roster:
    """The sheet that the instructor downloaded."""
    for table in spreadsheet.readings(path, spreadsheet.load(path), padded=False):
        rows = [row for row in table.rows if any(row)]
        table.rows = [row + [""] * (len(rows[0]) - len(row)) for row in rows]
        for system in canvas, moodle:
            if rows and (roster := system.read(path, table, assignment, column)):
                return roster
    raise BadInput(
        f"'{path}' is neither Canvas's export of the gradebook nor Moodle's grading worksheet: pass that "
        "file as it was downloaded."
    )


@dataclass
class Upload:
    """What to upload goes into the folder `out`/upload."""

    roster: Roster
    assignment: Assignment
    out: Path
    results: Results
    problems: list[str] = field(default_factory=list)

    def write(self, rows: list[Row]) -> list[str]:
        """Write both files, and return what the instructor should be told."""
        roster = self.roster
        found = {row.student: roster.find(self.results.load(row.student)) for row in rows}
        claims = Counter(id(line) for lines in found.values() for line in lines)
        ready = [row for row in rows if self.is_ready(row, found[row.student], claims)]
        filled = [line for row in ready for line in found[row.student] if self.fill(line, row)]

        make_folder(folder := self.out / "upload")
        sheet, archive = (
            folder / f"{roster.system.lower()}.csv",
            folder / f"{roster.system.lower()}-feedback.zip",
        )
        with atomic_write(sheet) as file:
            file.write(spreadsheet.as_csv(roster.to_upload(filled)).removeprefix(codecs.BOM_UTF8))
        self.write_feedback(archive, rows, {row.student: found[row.student][0] for row in ready})

        title = roster.table.rows[0][roster.column]
        lines = [f"Filled '{title}' for {len(filled)} of the {len(roster.lines)} students in the sheet."]
        most = sum(self.assignment.maxima.values())
        if roster.maximum and roster.maximum != most:
            lines.append(
                f"The scores are scaled from {most:g} points to {roster.system}'s {roster.maximum:g}."
            )
        if without := [roster.name(line) for line in roster.lines if id(line) not in claims]:
            self.problems.append(f"No submission was matched to: {'; '.join(without)}.")
        last = f"Upload '{sheet}' to {roster.system}, and then '{archive}'."
        return [*lines, *self.problems, last if filled else "There is nothing to upload yet."]

    def is_ready(self, row: Row, lines: list[Line], claims: Counter[int]) -> bool:
        """Only a final score, for a student who is beyond doubt, goes up."""
        if not lines:
            reason = "matches no single student in the sheet"
        elif any(claims[id(line)] > 1 for line in lines):
            reason = f"another row also matches {self.roster.name(lines[0])}"
        elif row.score is None or row.awaiting or row.doubts:
            reason = "; ".join(row.doubts) or row.status
        else:
            return True
        self.problems.append(f"Not filled: {row.student}: {reason}.")
        return False

    def fill(self, line: Line, row: Row) -> bool:
        roster, name = self.roster, self.roster.name(line)
        before, maximum = line[roster.column].strip(), roster.maximum or row.max_score
        grade = round((row.score or 0) * (maximum / row.max_score if row.max_score else 1), 2)
        if before.upper() in ("EX", "N/A"):
            self.problems.append(f"Not filled: {name}: the sheet has {before}.")
            return False
        if roster.is_locked(line):
            self.problems.append(f"Not filled: {name}: {roster.system} has locked the grade.")
            return False
        if grade > maximum and not roster.allows_bonus:
            self.problems.append(
                f"{name}: {grade:g} was cut to {maximum:g}, the most that {roster.system} takes."
            )
            grade = maximum
        if before and spreadsheet.number(before) != grade:
            self.problems.append(f"{name}: {grade:g} replaces the grade {before}.")
        line[roster.column] = spreadsheet.shown(grade)
        return True

    def write_feedback(self, path: Path, rows: list[Row], lines: dict[str, Line]) -> None:
        links = pages.page_names([row.student for row in rows])
        with atomic_write(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for row in (row for row in rows if row.student in lines):
                result, page = self.results.load(row.student), self.out / "feedback" / links[row.student]
                feedback = Feedback(page.read_bytes, partial(notebook.write, self.assignment, row, result))
                if entry := self.roster.attachment(result, lines[row.student], feedback):
                    archive.writestr(*entry)
                else:
                    self.problems.append(f"{row.student} uploaded no file there, so send '{page}' yourself.")
