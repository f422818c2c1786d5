"""Reading a saved copy of grades.csv into rows, whatever has happened to its headings."""

import itertools
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from memrl_edu.errors import BadInput
from memrl_edu.homework.columns import ADJUSTMENT, AWAITING, COMMENT, FIXED, MAX_SCORE, STUDENT, VERSION
from memrl_edu.homework.marks import spreadsheet

MAIN = "grades.csv"


@dataclass
class Sheet:
    path: Path
    columns: list[str]
    rows: list[dict[str, str]]
    encoding: str
    has_percentages: bool
    is_main: bool  # grades.csv itself, and not a copy beside it

    def shows(self, cell: str, value: str) -> bool:
        """Whether `cell` is what a spreadsheet makes of `value` when nobody types over it."""
        value = tidy(value)
        if cell == value or {cell.casefold(), value} <= {"", AWAITING}:
            return True
        if (number := spreadsheet.number(cell)) is not None:
            return number == spreadsheet.number(value)
        if self.encoding != "cp1252":
            return False
        # That encoding lacks most letters. Each is saved as a similar one or "?", and an emoji may be two.
        return any(
            len(cell) == len(text)
            and all(a == b or not b.encode("cp1252", "ignore") for a, b in zip(cell, text, strict=True))
            for text in (value, re.sub("[\U00010000-\U0010ffff]", r"\g<0>\g<0>", value))
        )


def read(
    path: Path,
    tables: list[spreadsheet.Table],
    questions: Collection[str],
    others: Collection[str],
    is_main: bool,
) -> Sheet | None:
    """The copy of grades.csv among a file's tables, if there is one. `others` are further known columns."""
    found = []  # each table that has a heading, that heading, and the rows below it
    for table in tables:
        rows = ([tidy(spreadsheet.unprotect(cell.strip())) for cell in row] for row in table.rows)
        for row in rows:  # a title may stand above the heading
            heading = recognise(row, [*FIXED, *questions], others)
            ours = {MAX_SCORE, VERSION, *questions, *([ADJUSTMENT, COMMENT] if STUDENT in heading else [])}
            if ours & set(heading) and sum(map(bool, heading)) > 1:
                found.append((table, heading, list(rows)))
    with_students = [
        Sheet(
            path,
            [name for name in heading if name],
            [by_column(path, heading, row) for row in below if any(row)],
            table.encoding,
            table.has_percentages,
            is_main,
        )
        for table, heading, below in found
        if STUDENT in heading
    ]
    if found and not with_students:
        raise BadInput(f"'{path}' has no column headed '{STUDENT}': put that heading back.")
    if is_main and not found:
        raise BadInput(
            f"'{path}' has lost its heading, or has a quotation mark that is not closed. Repair it, or move "
            "it away to get a new one with the marks that were read before."
        )
    if len(with_students) > 1:
        raise BadInput(f"'{path}' has grades on several worksheets: save each as a file of its own.")
    return with_students[0] if with_students else None


def recognise(row: list[str], ours: list[str], others: Collection[str]) -> list[str]:
    """A row as a heading, in which `Comments` is `comment`, and `Read the curve (3)` is `read_the_curve`."""
    missing = {normalised(column): column for column in ours if column not in row}
    return [cell if cell in ours or cell in others else missing.get(normalised(cell), cell) for cell in row]


def normalised(heading: str) -> str:
    """A heading without its case, its punctuation, a plural s, or a remark such as `(3)` or `/3`."""
    return re.sub(r"[(\[/].*|[\W_]", "", heading.casefold()).removesuffix("s")


def by_column(path: Path, heading: list[str], row: list[str]) -> dict[str, str]:
    """A row by column. A cell that has no column of its own is refused, so that it is not lost."""
    cells: dict[str, str] = {}
    for column, cell in itertools.zip_longest(heading, row, fillvalue=""):
        if cell and (not column or column in cells):
            raise BadInput(f"In '{path}', the column that holds '{cell}' needs a heading of its own.")
        if column and len(cells) < len(row):  # a row that was cut short says nothing of the other columns
            cells.setdefault(column, cell)
    return cells


def tidy(text: str) -> str:
    """Text in one Unicode form, with one kind of line end and of space."""
    return unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text)).replace("\xa0", " ").strip()
