"""A three-way merge of a saved sheet into the ledger.

Each saved row is compared with the written row that it came from, its *base*. Only a cell that differs from
the base was typed. If the ledger has gained another value for that cell since then, the two conflict.
"""

from collections.abc import Sequence

from memrl_edu.errors import BadInput
from memrl_edu.homework.columns import ADJUSTMENT, AWAITING, COMMENT, FIXED, SCORE, STATUS
from memrl_edu.homework.marks.edits import clears_status, edits, typed_cells
from memrl_edu.homework.marks.ledger import Entry, Ledger
from memrl_edu.homework.marks.matching import SavedRow, match
from memrl_edu.homework.marks.sheets import MAIN, Sheet


def merge(sheet: Sheet, ledger: Ledger, maxima: dict[str, float]) -> tuple[list[str], list[str]]:
    """Put what was typed into `sheet` in the ledger. Returns lines for the instructor, and the conflicts.

    The sheet's value is put in even where it conflicts. After an error, the ledger must not be saved.
    """
    rows = list(match(sheet, ledger))
    new_columns = check_columns(sheet, rows, maxima)
    taken, conflicts, kept = [], [], []
    for row in rows:
        typed = typed_cells(sheet, row, maxima)
        changes = edits(sheet, row, typed, maxima)
        if SCORE in typed and changes.get(ADJUSTMENT, ("",))[0]:
            conflicts += [
                f"score for {row.student} is '{typed[SCORE]}' there, without the '{mark}' for {column}"
                for column, mark in unseen_marks(sheet, row, maxima).items()
            ]
        for column, (value, about) in changes.items():
            earlier = row.record.typed(column)
            if sheet.shows(value, earlier):
                continue
            if is_contested(sheet, row, column):
                earlier = earlier or row.record.history[-1].cells.get(column, "")
                conflicts.append(f"{column} for {row.student} is '{value}' there, but '{earlier}' before")
            row.record.entries[column] = Entry(value, ledger.version + 1, about)
            row.record.listed = True
            taken.append(f"{column} for {row.student}")
        if STATUS in typed and clears_status(row, typed[STATUS]):
            confirm_marks(row)
        row.base.read |= typed
        kept += [
            f"{column} for {row.student}"
            for column, entry in row.record.entries.items()
            if column not in changes and not sheet.shows(row.cells.get(column, entry.value), entry.value)
        ]
    if sheet.is_main:
        unlist_deleted(rows, ledger)
        ledger.own_columns = [column for column in sheet.columns if column not in (*FIXED, *maxima)]
    lines, name = [], sheet.path.name
    if taken:
        as_western = ", as Western European text" if sheet.encoding == "cp1252" else ""
        lines.append(f"Read from {name}{as_western}: {listing(taken)}.")
    if kept:
        lines.append(
            f"{name} lacks later changes, which are kept: {listing(kept)}. "
            f"To take one back, open the new {MAIN} and change it there."
        )
    if new_columns:
        lines.append(f"Your new columns are kept, but do not count in the score: {listing(new_columns)}.")
    return lines, conflicts


def unseen_marks(sheet: Sheet, row: SavedRow, maxima: dict[str, float]) -> dict[str, str]:
    """The marks that were given after the row was written, and that it does not show."""
    return {
        column: entry.value
        for column, entry in row.record.entries.items()
        if column in maxima and entry.since > row.base.since
        if not sheet.shows(row.cells.get(column, ""), entry.value)
    }


def is_contested(sheet: Sheet, row: SavedRow, column: str) -> bool:
    """Whether a value was typed without sight of the one that it would replace."""
    if row.version is None and not sheet.is_main:  # of unknown age, so it may only fill gaps
        return bool(row.record.typed(column)) or row.base.cells.get(column, "") not in ("", AWAITING)
    return column in row.record.entries and row.record.entries[column].since > row.base.since


def confirm_marks(row: SavedRow) -> None:
    """Take the marks that the row shows as given for the work that it was written for."""
    for column, entry in row.record.entries.items():
        if entry.about and entry.since <= row.base.since:
            entry.about = row.base.work.get(SCORE if column == ADJUSTMENT else column, "")


def check_columns(sheet: Sheet, rows: list[SavedRow], maxima: dict[str, float]) -> list[str]:
    """The columns that the instructor has added and filled. Refuses any that may be one of ours, renamed."""
    written = {column for row in rows for column in row.base.cells}
    known = {*FIXED, *maxima, *written, *(column for row in rows for column in row.base.read)}
    new = [c for c in sheet.columns if c not in known and any(row.cells.get(c) for row in rows)]
    gone = [c for c in (*maxima, ADJUSTMENT, COMMENT, SCORE) if c in written and c not in sheet.columns]
    if new and gone:
        raise BadInput(
            f"'{sheet.path}' has no column '{gone[0]}', and a new one, '{new[0]}'. If that is the same "
            f"column, head it '{gone[0]}' again. If it is not, put '{gone[0]}' back as it was."
        )
    return new


def unlist_deleted(rows: list[SavedRow], ledger: Ledger) -> None:
    """Note the rows that were deleted, as opposed to those that an old sheet never had."""
    version = max((row.base.since if row.version is None else row.version for row in rows), default=-1)
    present = {row.student for row in rows}
    for student, record in ledger.students.items():
        if student not in present and record.history and record.history[0].since <= version:
            record.listed = False


def listing(items: Sequence[str], most: int = 5) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")
