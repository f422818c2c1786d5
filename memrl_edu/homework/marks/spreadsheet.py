"""CSV that opens correctly in Excel, and that can be read again after Excel has saved it."""

import csv
import io
import itertools
import re
import unicodedata
from pathlib import Path

from memrl_edu.errors import BadInput
from memrl_edu.storage import atomic_write

FORMULA = re.compile(
    r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])"
)  # where the separator is ";", a cell starts there too
NUMERAL = re.compile(r"(?![1-9]\d{0,10}$)\d[\d .,/:eE+%-]*")  # Excel would rewrite 007, 1e5 or 3-4


def text(value: str) -> str:
    """`value`, with an apostrophe wherever a spreadsheet would otherwise run it or change it."""
    return f"'{value}" if NUMERAL.fullmatch(value) else FORMULA.sub(r"\1'", value)


def write(path: Path, columns: list[str], rows: list[dict[str, str]]) -> None:
    """Excel reads accents correctly only after a byte-order mark."""
    table = io.StringIO()
    writer = csv.DictWriter(table, columns, restval="")
    writer.writeheader()
    writer.writerows(rows)
    with atomic_write(path) as file:
        file.write(table.getvalue().encode("utf-8-sig"))


def read(path: Path, columns: list[str]) -> list[dict[str, str]]:
    """The rows below the heading that has `columns`, whichever separator the spreadsheet's language uses."""
    known = {column.casefold(): column for column in columns}
    try:
        content = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
        for separator in ",;\t":
            lines = csv.reader(io.StringIO(content), delimiter=separator, skipinitialspace=True)
            rows = [[cell.strip() for cell in line] for line in lines]
            for number, row in enumerate(rows):
                heading = [known.get(cell.casefold().replace(" ", "_"), cell) for cell in row]
                if set(columns[:2]) <= set(heading):
                    return [named(path, heading, row) for row in rows[number + 1 :] if any(row)]
    except OSError as error:
        raise BadInput(f"Cannot read '{path}': {error.strerror}.") from None
    except (UnicodeDecodeError, csv.Error):
        raise BadInput(f"'{path}' is not in UTF-8: open it and save it again as 'CSV UTF-8'.") from None
    raise BadInput(f"'{path}' has lost its heading: it needs the columns {columns[0]} and {columns[1]}.")


def named(path: Path, heading: list[str], row: list[str]) -> dict[str, str]:
    """A row by column. Anything that could not be written back is refused, so that it is not lost."""
    cells: dict[str, str] = {}
    for column, cell in itertools.zip_longest(heading, row, fillvalue=""):
        if cell and (not column or column in cells):
            raise BadInput(f"In '{path}', the column that holds '{cell}' needs a heading of its own.")
        if column:
            cells.setdefault(column, cell)
    return cells
