"""The marks in a grades folder: reading each saved sheet, and writing grades.csv anew.

A sheet is copied before it is read, and the ledger is saved before grades.csv is replaced. So a crash between
any two writes leaves, at worst, an older sheet, and that is merged like any other.
"""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from memrl_edu.errors import BadInput
from memrl_edu.homework.assessing.results import Standing
from memrl_edu.homework.columns import ADJUSTMENT, COMMENT, FIXED, LEADING, VERSION
from memrl_edu.homework.marks import sheets, spreadsheet
from memrl_edu.homework.marks.ledger import Ledger, Record, WrittenRow
from memrl_edu.homework.marks.matching import stamp
from memrl_edu.homework.marks.merging import listing, merge
from memrl_edu.homework.marks.rows import Row, combine, fingerprints
from memrl_edu.storage import atomic_write, digest, make_folder

ABSENT = "not among the latest submissions"


class Gradebook:
    """The marks for one assignment, whose questions are worth `maxima`. Opening it reads the saved sheets."""

    def __init__(self, out: Path, assignment: str, maxima: dict[str, float], overrule: bool = False) -> None:
        self.out, self.assignment, self.maxima, self.overrule = out, assignment, maxima, overrule
        self.sheet, self.ledger_file = out / sheets.MAIN, out / ".memrl" / "marks.json"
        self.messages: list[str] = []  # for the instructor
        self.read()

    def read(self) -> None:
        """Load the ledger, and merge into it every copy of the sheet that was saved since the last time."""
        if not self.ledger_file.exists():
            if self.sheet.exists():
                raise BadInput(
                    f"'{self.sheet}' exists but was not written there by memrl: choose another --out."
                )
            self.ledger = Ledger(self.assignment)
            return
        self.ledger = Ledger.load(self.ledger_file)
        if self.ledger.assignment != self.assignment:
            raise BadInput(
                f"'{self.out}' holds the grades of {self.ledger.assignment}: choose another --out."
            )
        conflicts = [
            f"In {path.relative_to(self.out)}, {conflict}."
            for path in sorted(self.saved_files(), key=lambda path: (path != self.sheet, path))
            for conflict in self.read_file(path)
        ]
        if conflicts and not self.overrule:
            lines = [f"The sheets in '{self.out}' conflict with what was read before:", *conflicts]
            raise BadInput(
                "\n  ".join(lines) + "\nMake those cells right, and run the command again with --overrule."
            )
        self.tell(*(f"Overruled: {conflict}" for conflict in conflicts))
        self.ledger.save(self.ledger_file)

    def saved_files(self) -> Iterator[Path]:
        """What people have put in the folder, without the locks of open files."""
        for path in self.out.rglob("*"):
            parts = path.relative_to(self.out).parts
            is_hidden = any(part.startswith((".", "~$")) for part in parts)
            if path.is_file() and not is_hidden and parts[0] not in ("feedback", "upload"):
                yield path

    def read_file(self, path: Path) -> list[str]:
        """Merge a file, if it is a copy of the sheet that has changed. Returns its conflicts."""
        if path.suffix.lower() not in spreadsheet.TEXT_FILES + spreadsheet.WORKBOOKS:
            if path.suffix.lower() in (".numbers", ".fods", ".xlsb"):
                self.tell(
                    f"{path.name} was not read. If it holds marks, export it as CSV to the same folder."
                )
            return []
        name = path.relative_to(self.out).as_posix()
        known = {column for record in self.ledger.students.values() for column in record.entries}
        try:
            data = spreadsheet.load(path)
            if self.ledger.sheets.get(name) == digest(data):
                return []
            tables = list(spreadsheet.readings(path, data))
        except BadInput as error:
            if path == self.sheet:
                raise
            self.tell(f"{path.name} was not read. {error}")  # it may be any file, and it is not replaced
            return []
        sheet = sheets.read(path, tables, self.maxima, known, is_main=path == self.sheet)
        if sheet is None:
            return []
        self.keep_copy(path, data)
        lines, conflicts = merge(sheet, self.ledger, self.maxima)
        self.tell(*lines)
        self.ledger.sheets[name] = digest(data)
        return conflicts

    def keep_copy(self, path: Path, data: bytes) -> None:
        folder, mark = self.ledger_file.with_name("sheets"), digest(data)[:8]
        make_folder(folder)
        if not any(folder.glob(f"*_{mark}_*")):
            with atomic_write(folder / f"{time.strftime('%Y-%m-%d_%H%M%S')}_{mark}_{path.name}") as file:
                file.write(data)

    def tell(self, *lines: str) -> None:
        self.messages += [line for line in lines if line not in self.messages]

    def write(self, standings: Mapping[str, Standing], renamed: Mapping[str, str]) -> list[Row]:
        """Write grades.csv, after a last look for typing.

        `standings` has everyone who is in the ledger or in the submissions. `renamed` maps a student in the
        ledger to the name that the same file now goes by, and the marks follow the file.
        """
        self.read()
        records = self.ledger.students
        for former, student in sorted(renamed.items(), key=lambda pair: not records[pair[0]].entries):
            if student not in records:
                records[student] = records.pop(former)
            elif not records[former].entries:
                records[former].listed = False
        rows, deleted = [], []
        for student, standing in standings.items():
            if standing.is_current:
                records.setdefault(student, Record()).listed = True
            if student in records and records[student].listed:
                rows.append(row := combine(student, standing, records[student], self.maxima))
                if not standing.is_current:
                    row.notes.append(ABSENT)
            elif student in records and records[student].entries:
                deleted.append(student)
        if deleted:
            self.tell(f"You deleted the rows of {listing(deleted)}. Their marks return with a submission.")
        data = spreadsheet.as_csv(self.next_version(rows, standings))
        self.ledger.sheets[sheets.MAIN] = digest(data)
        self.ledger.save(self.ledger_file)
        with atomic_write(self.sheet) as file:
            file.write(data)
        return rows

    def next_version(self, rows: list[Row], standings: Mapping[str, Standing]) -> spreadsheet.Table:
        """The table for `rows`, with each row that has changed added to its student's history."""
        records, ours = [self.ledger.students[row.student] for row in rows], {*FIXED, *self.maxima}
        filled = (column for record in records for column in record.entries if record.typed(column))
        own = [column for column in dict.fromkeys([*self.ledger.own_columns, *filled]) if column not in ours]
        version = self.ledger.version + 1
        for row, record in zip(rows, records, strict=True):
            cells = row.cells() | {column: record.typed(column) for column in own if record.typed(column)}
            written = WrittenRow(version, cells, fingerprints(standings[row.student], self.maxima))
            last = record.history[-1] if record.history else None
            is_unchanged = last and (last.cells, last.work) == (written.cells, written.work)
            if not is_unchanged or any(entry.since == version for entry in record.entries.values()):
                record.history.append(written)
                self.ledger.version = version
        columns = [*LEADING, *self.maxima, ADJUSTMENT, COMMENT, *own, VERSION]
        table = [columns]
        for record in records:
            cells = record.history[-1].cells | {VERSION: stamp(self.ledger.version, record.history[-1])}
            table.append([cells.get(column, "") for column in columns])
        return spreadsheet.Table([[spreadsheet.protect(cell) for cell in row] for row in table])
