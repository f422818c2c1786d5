"""grades.csv, which is also where an instructor types marks.

A ledger beside it records each row as it was last written. Whatever differs from that is the instructor's,
and is kept in the ledger from then on.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from memrl_edu.errors import BadInput
from memrl_edu.homework.assessing.results import Result, Results, digest
from memrl_edu.homework.marks import spreadsheet
from memrl_edu.homework.notebooks import Cell
from memrl_edu.storage import atomic_write

AWAITING = "awaiting a mark"
LEADING = ["student", "score", "max_score", "status"]


@dataclass
class Row:
    student: str
    score: float | None  # None if the submission could not be graded
    points: dict[str, float | None]  # None while awaiting a mark
    notes: list[str]
    comment: str

    @property
    def awaiting(self) -> int:
        return list(self.points.values()).count(None)

    @property
    def status(self) -> str:
        return "; ".join(self.notes + [AWAITING] * bool(self.awaiting)) or "ok"


@dataclass
class Record:
    """The ledger's entry for a student."""

    written: dict[str, str] = field(default_factory=dict)  # the row as we last wrote it
    marks: dict[str, float] = field(default_factory=dict)  # typed by the instructor, by column
    extra: dict[str, str] = field(default_factory=dict)  # the comment, and columns that the instructor added
    answers: dict[str, str] = field(default_factory=dict)  # a digest of each written answer
    marked: dict[str, str] = field(default_factory=dict)  # the same, when it got its mark


class Gradebook:
    """The marks for one assignment. Opening it reads what was typed into grades.csv, and writes nothing."""

    def __init__(self, out: Path, assignment: str, questions: list[Cell]) -> None:
        self.sheet, self.ledger = out / "grades.csv", out / ".memrl" / "marks.json"
        self.assignment = assignment
        self.maxima = {cell.question: cell.points for cell in questions}
        self.records: dict[str, Record] = {}
        self.listed: set[str] = set()  # the students that the sheet has rows for
        if self.ledger.exists():
            try:
                saved = json.loads(self.ledger.read_bytes())
                self.records = {student: Record(**entry) for student, entry in saved["students"].items()}
            except (ValueError, KeyError, TypeError):
                raise BadInput(f"'{self.ledger}' is damaged: grade into a new folder with --out.") from None
            if saved["assignment"] != assignment:
                raise BadInput(f"'{out}' holds the grades of {saved['assignment']}: choose another --out.")
        elif self.sheet.exists():
            raise BadInput(f"'{self.sheet}' exists but was not written there by memrl: choose another --out.")
        if self.sheet.exists():
            self.read_sheet()

    def read_sheet(self) -> None:
        students = {spreadsheet.text(student).removeprefix("'"): student for student in self.records}
        for cells in spreadsheet.read(self.sheet, [*LEADING, *self.maxima, "comment"]):
            student = students.get(cells["student"].removeprefix("'"))
            if student is None or student in self.listed:
                raise BadInput(
                    f"In '{self.sheet}', the row of '{cells['student']}' is a repeat or matches no student: "
                    "put the name back as it was, or remove the row."
                )
            self.listed.add(student)
            self.read_row(student, cells)

    def read_row(self, student: str, cells: dict[str, str]) -> None:
        record = self.records[student]
        ours = {*LEADING, *self.maxima, *record.written}
        record.extra = {column: cell for column, cell in cells.items() if column not in ours}
        typed = {}
        for column, most in (self.maxima | {"score": sum(self.maxima.values())}).items():
            before = record.written.get(column, "")
            cell = cells.get(column, before)
            typed[column] = mark = number(cell)
            if mark is None and cell.casefold() not in ("", AWAITING):
                raise self.refusal(student, column, cell, most)
            if mark is None:
                record.marks.pop(column, None)
            elif mark != number(before):
                if mark > most:
                    raise self.refusal(student, column, cell, most)
                record.marks[column] = mark
                record.marked[column] = record.answers.get(column, "")
        score = typed.pop("score")
        if score is not None and any(typed.values()) and score == total(typed):
            record.marks.pop("score", None)  # only added up, by us or by hand
        if cells.get("status") == "":
            record.marked = dict(record.answers)

    def refusal(self, student: str, column: str, cell: str, most: float) -> BadInput:
        return BadInput(
            f"In '{self.sheet}', {column} for {student} must be a number from 0 to {most:g}, not '{cell}'."
        )

    def update(self, students: list[str], results: Results) -> list[Row]:
        """Write grades.csv for `students`, and for any others that it already lists."""
        rows, table = [], []
        absent = sorted(self.listed - set(students))
        self.save()  # the instructor's typing, before the file that holds it is replaced
        for student in students + absent:
            record = self.records.setdefault(student, Record())
            row = self.combine(results.load(student), record)
            row.notes += ["not among the latest submissions"] * (student in absent)
            record.written = {
                "student": spreadsheet.text(student),
                "score": "" if row.score is None else f"{row.score:g}",
                "max_score": f"{sum(self.maxima.values()):g}",
                "status": spreadsheet.text(row.status),
            } | {name: AWAITING if value is None else f"{value:g}" for name, value in row.points.items()}
            rows.append(row)
            table.append(record.written | record.extra)
        columns = [*LEADING, *self.maxima, "comment", *(column for cells in table for column in cells)]
        spreadsheet.write(self.sheet, list(dict.fromkeys(columns)), table)
        self.save()
        return rows

    def combine(self, result: Result, record: Record) -> Row:
        """A student's row: the instructor's marks over the automatic points."""
        earned, notes = result.points(), list(result.notes)
        record.answers = {
            cell.question: digest(cell.source) for cell, _ in result.cells if cell.role == "written"
        }
        points = {
            name: record.marks.get(name, earned.get(name))
            for name in self.maxima
            if name in earned or name in record.marks
        }
        for name, mark in record.marks.items():
            if name in record.answers:
                if record.marked.get(name) != record.answers[name]:
                    notes.append(f"the answer to {name} has changed since it was marked")
            elif name == "score" or (name in earned and mark != earned[name]):
                notes.append(f"{name} was set by hand")
        complete = bool(earned) or len(points) == len(self.maxima)
        score = record.marks.get("score", total(points) if complete else None)
        return Row(result.student, score, points, notes, record.extra.get("comment", ""))

    def save(self) -> None:
        students = {student: asdict(record) for student, record in self.records.items()}
        with atomic_write(self.ledger) as file:
            file.write(json.dumps({"assignment": self.assignment, "students": students}, indent=1).encode())


def number(cell: str) -> float | None:
    """A mark with a decimal point or comma, or None for anything else."""
    try:
        mark = float(cell.replace(",", "."))
    except ValueError:
        return None
    return mark if mark >= 0 else None


def total(points: dict[str, float | None]) -> float:
    return round(sum(filter(None, points.values())), 6)
