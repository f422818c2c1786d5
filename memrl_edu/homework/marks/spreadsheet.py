"""Tables as spreadsheet programs save them, and CSV that those programs open without changing it."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
from python_calamine import CalamineError, CalamineWorkbook

from memrl_edu.errors import BadInput

MAX_SHEET = 50 * 2**20  # bytes
TEXT_FILES = (".csv", ".tsv", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# What Excel and LibreOffice write. The first that fits is taken, as a few accents are too little to judge by.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)")
STABLE_NUMBER = re.compile(r"-?(0|[1-9]\d{0,10})([.,]\d+)?")
NUMERAL = re.compile(r"\d[\d .,/:eE+%-]*")  # Excel would rewrite 007, 1e5 or 3-4
CELL_START, FORMULA = r"(^|[;\t\r\n])", r'(?=[ \xa0"]*[=+\-@])'  # another separator starts a cell too


@dataclass
class Table:
    rows: list[list[str]]
    separator: str = ","
    encoding: str = "utf_8"
    has_percentages: bool = False  # a workbook stores 10% as 0.1, and its reader does not say where


def load(path: Path) -> bytes:
    """The bytes of a spreadsheet's file."""
    try:
        if path.stat().st_size > MAX_SHEET:
            raise BadInput(f"Cannot read '{path}': it is larger than {MAX_SHEET // 2**20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read '{path}': {error.strerror}.") from None


def readings(path: Path, data: bytes, padded: bool = True) -> Iterator[Table]:
    """The tables that a file may hold: one for each worksheet, or for each separator that CSV may have.

    If it may be `padded`, spaces after a separator are dropped.
    """
    if path.suffix.lower() in WORKBOOKS:
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            worksheets = [
                book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
            ]
        except CalamineError as error:
            raise BadInput(f"Cannot read '{path}' ({error}): save it as 'CSV UTF-8'.") from None
        for cells in worksheets:
            rows = [[shown(c) if isinstance(c, float) else str(c) for c in row] for row in cells]
            yield Table(rows, has_percentages=uses_percentages(data))
        return
    matches = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1)
    text = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if text is None:
        raise BadInput(f"Cannot tell the encoding of '{path}': open it and save it as 'CSV UTF-8'.")
    for separator in ",;\t":
        lines = io.StringIO(str(text), newline=None)
        with suppress(csv.Error):  # strict, because a quotation mark left open would swallow the rows below
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True))
            yield Table(rows, separator, text.encoding)


def uses_percentages(workbook: bytes) -> bool:
    """Whether an .xlsx or .ods file has a cell that is formatted as a percentage."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        for name in {"xl/styles.xml", "content.xml"}.intersection(archive.namelist()):
            text = re.sub(rb"<cellStyleXfs.*?</cellStyleXfs>", b"", archive.read(name), flags=re.DOTALL)
            return bool(re.search(rb'numFmtId="(9|10)"|formatCode="[^"]*%|value-type="percentage"', text))
    return False


def as_csv(table: Table) -> bytes:
    """A table in UTF-8, with the byte-order mark that Excel needs.

    A cell that holds any of the three separators is quoted, because LibreOffice splits at all of them.
    """

    def quoted(cell: str) -> str:
        return '"' + cell.replace('"', '""') + '"' if re.search(r'[,;\t"\r\n]', cell) else cell

    return "".join(table.separator.join(map(quoted, row)) + "\r\n" for row in table.rows).encode("utf-8-sig")


def protect(value: str) -> str:
    """`value`, with an apostrophe wherever a spreadsheet would otherwise run it or change it."""
    if STABLE_NUMBER.fullmatch(value):
        return value
    return f"'{value}" if NUMERAL.fullmatch(value) else re.sub(CELL_START + FORMULA, r"\1'", value)


def unprotect(cell: str) -> str:
    """The value that `protect` was given."""
    if cell.startswith("'") and NUMERAL.fullmatch(cell[1:]):
        return cell[1:]
    return re.sub(f"{CELL_START}'{FORMULA}", r"\1", cell)


def number(cell: str) -> float | None:
    """A number with a decimal point or comma, or None for anything else."""
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else None


def shown(value: float) -> str:
    """A number as a cell, without the noise of floating-point sums."""
    return f"{round(value, 6) + 0.0:.15g}"
