"""Finding, for each row of a saved sheet, its student and the written row that it came from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memrl_edu.errors import BadInput
from memrl_edu.homework.columns import STATUS, STUDENT, VERSION
from memrl_edu.homework.marks.ledger import Ledger, Record, WrittenRow
from memrl_edu.homework.marks.sheets import MAIN, Sheet, tidy

STAMP = re.compile(r"v(\d{1,9})-(\w+)")
STATISTIC = re.compile(  # the label of a row of means or the like
    r"\W*$|.*\b(means?|averages?|avg|median|totals?|sum|min(imum)?|max(imum)?|std\w*|sd|count|mittel\w*"
    r"|durchschnitt|summe|moyenne|m[eé]dia|promedio|gemiddelde)\b",
    re.IGNORECASE,
)


@dataclass
class SavedRow:
    student: str
    record: Record
    cells: dict[str, str]
    base: WrittenRow
    version: int | None  # of the sheet that it came from; None if the row does not say


def stamp(version: int, row: WrittenRow) -> str:
    """A row's cell in the version column. The checksum ties it to this student and this folder."""
    return f"v{version}-{row.checksum}"


def match(sheet: Sheet, ledger: Ledger) -> Iterator[SavedRow]:
    """The students' rows. A row of statistics is passed over, and any other row is refused."""
    names = {
        tidy(written.cells[STUDENT]): student
        for student, record in ledger.students.items()
        for written in record.history
    }
    met = set()
    for cells in sheet.rows:
        name, stamped = cells.get(STUDENT, ""), STAMP.fullmatch(cells.get(VERSION, ""))
        students = {names[name]} if name in names else {names[n] for n in names if sheet.shows(name, n)}
        exact = [
            SavedRow(student, ledger.students[student], cells, written, int(stamped[1]))
            for student in students
            for written in ledger.students[student].history
            if stamped and written.checksum == stamped[2]
        ]
        if exact:
            row = exact[0]
        elif stamped and students and (other := owner_of(sheet, cells, stamped[2], ledger)):
            raise BadInput(
                f"In '{sheet.path}', the row of '{name}' was written for {other}. Was a column sorted by "
                "itself, or a whole row pasted? Undo that, and save again."
            )
        elif len(students) == 1:
            record = ledger.students[student := students.pop()]
            row = SavedRow(student, record, cells, closest(sheet, cells, record), None)
        elif STATISTIC.match(name) and not stamped and not re.search(r"[a-z]{2}", cells.get(STATUS, "")):
            continue
        else:
            raise BadInput(
                f"In '{sheet.path}', the row of '{name}' matches no student. Put the name back as it was, "
                "and save as 'CSV UTF-8'. To add a student, make a folder with that name among the "
                "submissions."
            )
        if row.student in met:
            raise BadInput(f"'{sheet.path}' has two rows for {row.student}: keep one.")
        met.add(row.student)
        yield row


def owner_of(sheet: Sheet, cells: dict[str, str], checksum: str, ledger: Ledger) -> str | None:
    """The student whose row this was, whatever name it has now."""
    for student, record in ledger.students.items():
        for written in record.history:
            if written.checksum == checksum and sheet.shows(cells.get(STATUS, ""), written.cells[STATUS]):
                return student
    return None


def closest(sheet: Sheet, cells: dict[str, str], record: Record) -> WrittenRow:
    """The base of a row that has lost its version: the one that leaves the fewest cells unexplained.

    If two leave the same cells, the older one is taken. That can turn a correction into a conflict, but it
    cannot overwrite a mark. If they leave different cells, nobody can tell what was typed.
    """

    def unexplained(base: WrittenRow) -> list[str]:
        known = base.cells, base.cells | base.read
        return [
            column
            for column, cell in cells.items()
            if column != VERSION and not any(sheet.shows(cell, row.get(column, "")) for row in known)
        ]

    base = min(record.history, key=lambda base: len(unexplained(base)))
    typed = unexplained(base)
    for other in map(unexplained, record.history):
        if len(other) == len(typed) and other != typed:
            raise BadInput(
                f"'{sheet.path}' has lost its {VERSION}, so it is not clear whether you changed "
                f"{', '.join(typed)} or {', '.join(other)} for {cells[STUDENT]}. Move that file out of the "
                f"folder, run the command again, and type your latest changes into the new {MAIN}."
            )
    return base
