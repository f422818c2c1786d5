"""Named columns of a CSV file, as loggers and spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from memrl_edu.errors import BadInput

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what Excel writes
WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(["", "na", "n/a", "#n/a", "null", "none"], math.nan)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read(path: Path, numbers: Sequence[str], label: str | None = None) -> dict[str, list[Any]]:
    """The columns named in `numbers` as floats, with NaN for a blank cell, and the column `label` as text."""
    wanted = [*numbers] if label is None else [*numbers, label]
    separator, header, rows = _table(path, wanted)
    for name in wanted:
        if header.count(name) > 1:
            raise BadInput(f"'{path}' has more than one column called {name!r}.")
    for line, row in rows.items():
        if any(row[len(header) :]):
            raise BadInput(f"Line {line} of '{path}' has {len(row)} cells, but the header has {len(header)}.")
        row += [""] * (len(header) - len(row))
    cells = {name: {line: row[header.index(name)] for line, row in rows.items()} for name in wanted}
    comma = _has_decimal_commas(path, separator, [cell for name in numbers for cell in cells[name].items()])

    def number(name: str, line: int, cell: str) -> float:
        try:
            text = cell.lower().replace("\N{MINUS SIGN}", "-")
            return WORDS[text] if text in WORDS else float(text.replace(",", ".") if comma else text)
        except ValueError:
            raise BadInput(
                f"Line {line} of '{path}' has {cell!r} under {name!r}, which is not a number."
            ) from None

    columns: dict[str, list[Any]] = {
        name: [number(name, *cell) for cell in cells[name].items()] for name in numbers
    }
    return columns if label is None else columns | {label: [cell or None for cell in cells[label].values()]}


def _table(path: Path, wanted: Sequence[str]) -> tuple[str, list[str], dict[int, list[str]]]:
    """The separator, the first row that has every wanted name, and the rows below it by line number."""
    import charset_normalizer

    try:
        text = charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=1).best()
    except OSError as error:
        raise BadInput(f"Cannot read '{path}': {error.strerror or error}.") from None
    if text is None or path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise BadInput(f"'{path}' is not a text file: save it as 'CSV UTF-8', or pass a DataFrame.")
    spelling, candidates = {name.strip().casefold(): name for name in wanted}, [[""]]
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(str(text), newline=None), delimiter=separator, skipinitialspace=True)
        rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
        with suppress(csv.Error):
            for line, row in rows:
                header = [cell if cell in wanted else spelling.get(cell.casefold(), cell) for cell in row]
                if set(wanted) <= set(header):
                    return separator, header, {line: row for line, row in rows if any(row)}
                candidates.append(header)
                if line > 100:
                    break
    header = max(candidates, key=lambda row: (len(set(wanted) & set(row)), len(row)))
    missing = ", ".join(repr(name) for name in wanted if name not in header)
    raise BadInput(f"'{path}' has no column {missing}. Its header seems to be {header}.")


def _has_decimal_commas(path: Path, separator: str, cells: list[tuple[int, str]]) -> bool:
    """Whether the commas in these numbers are decimal ones. Any that might mark thousands are refused."""
    commas = [(line, cell) for line, cell in cells if re.search(r"\d,\d", cell)]
    has_points = any("." in cell for _, cell in cells)
    if commas and (has_points or (separator != ";" and all(THOUSANDS.fullmatch(cell) for _, cell in commas))):
        line, cell = commas[0]
        raise BadInput(
            f"Line {line} of '{path}' has {cell!r}, whose comma could mark decimals or thousands: "
            "save the numbers with one kind of decimal mark, and no thousands separator."
        )
    return bool(commas)
