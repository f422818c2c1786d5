"""What the instructor typed into one saved row, checked and turned into values for the ledger."""

from memrl_edu.errors import BadInput
from memrl_edu.homework.columns import (
    ADJUSTMENT,
    AWAITING,
    MAX_SCORE,
    SCORE,
    STATUS,
    STATUS_NOTE,
    STUDENT,
    VERSION,
)
from memrl_edu.homework.marks.matching import SavedRow
from memrl_edu.homework.marks.sheets import Sheet
from memrl_edu.homework.marks.spreadsheet import number, shown

Edits = dict[str, tuple[str, str]]  # by column: the value, and the fingerprint of the work that it is about


def typed_cells(sheet: Sheet, row: SavedRow, maxima: dict[str, float]) -> dict[str, str]:
    """The cells that differ from the row's base, and that no earlier save has brought already."""
    typed = {}
    for column, cell in row.cells.items():
        before = row.base.cells.get(column, "")
        if column in (STUDENT, VERSION) or sheet.shows(cell, before):
            continue
        if column in row.base.read and sheet.shows(cell, row.base.read[column]):
            continue
        unfilled = cell == (AWAITING if column in maxima else "") and column not in (SCORE, STATUS)
        if not (unfilled and row.version is None):  # without a version, it may just be an older copy
            typed[column] = cell
    return typed


def edits(sheet: Sheet, row: SavedRow, typed: dict[str, str], maxima: dict[str, float]) -> Edits:
    """The entries that the `typed` cells ask for."""
    most = sum(maxima.values())
    ranges = {name: (0.0, points) for name, points in maxima.items()}
    ranges |= {SCORE: (0.0, most), ADJUSTMENT: (-most, most)}
    found: Edits = {}
    for column, cell in typed.items():
        where = f"In '{sheet.path}', {column} for {row.student}"
        if column in ranges:
            low, high = ranges[column]
            value = number(cell)
            if cell.casefold() in ("", AWAITING):
                found[column] = "", ""
            elif value and abs(value) <= 1 and sheet.has_percentages:
                raise BadInput(
                    f"{where} may be {cell} or {value:.0%}: save the sheet as 'CSV UTF-8' instead."
                )
            elif value is not None and low <= value <= high:
                found[column] = shown(value), row.base.work.get(column, "")
            else:
                raise BadInput(f"{where} must be a number from {low:g} to {high:g}, not '{cell}'.")
        elif column == MAX_SCORE and cell and number(cell) != most:
            raise BadInput(f"{where} is '{cell}', but it comes from the master: put {most:g} back.")
        elif column == STATUS and not clears_status(row, cell):
            found[STATUS_NOTE] = cell, ""
        elif column not in (STATUS, MAX_SCORE):
            found[column] = cell, ""
    if SCORE in found:
        score, about = found.pop(SCORE)
        adjustment = as_adjustment(sheet, row, score, also_typed=bool(typed.get(ADJUSTMENT)))
        if adjustment is not None:
            found[ADJUSTMENT] = adjustment, about if adjustment else ""
    return found


def clears_status(row: SavedRow, cell: str) -> bool:
    """Whether what was typed over `status` only takes its notes away."""
    return cell.casefold() == "ok" or set(cell.split("; ")) - {""} <= set(row.base.cells[STATUS].split("; "))


def as_adjustment(sheet: Sheet, row: SavedRow, score: str, also_typed: bool) -> str | None:
    """The adjustment that gives a typed `score` with the points in the same row. None leaves it as it is."""
    earlier = row.record.entries.get(ADJUSTMENT)
    if not score:  # emptying the cell takes back a score that was typed
        return "" if earlier and earlier.about and not also_typed else None
    cells = row.base.cells | row.cells
    before, now = (
        sum(number(each.get(name, "")) or 0 for name in row.base.work if name != SCORE)
        for each in (row.base.cells, cells)
    )
    needed, written = float(score) - now, number(row.base.cells[SCORE])
    in_sheet = number(cells.get(ADJUSTMENT, "")) or 0
    is_sum = shown(needed) == shown(in_sheet) or (also_typed and shown(needed) == "0")
    if written is not None and is_sum:
        return None  # the row was only added up, by hand or by a formula
    where = f"In '{sheet.path}', the score of {score} for {row.student}"
    if also_typed and shown(needed) != shown(in_sheet):
        raise BadInput(
            f"{where} is not the points plus the adjustment, {shown(now + in_sheet)}: empty one of the two."
        )
    is_format_1 = row.base.since == 0  # whose typed score was the total
    if written is not None and now != before and not is_format_1:
        penalty = float(score) - before
        raise BadInput(
            f"{where} may have been typed before or after the new marks. Empty it, and type "
            f"{shown(penalty)} under {ADJUSTMENT} for a total of {shown(now + penalty)}, or {shown(needed)} "
            f"for a total of {score}."
        )
    return "" if shown(needed) == "0" and written is not None else shown(needed)
