"""The ledger: everything that the instructor has typed, and every version of grades.csv that was written.

grades.csv is only a view of it. So a sheet may be old, partial or deleted, and nothing is lost.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from memrl_edu.errors import BadInput
from memrl_edu.homework.marks import migration
from memrl_edu.storage import atomic_write, digest

FORMAT_VERSION = 2  # of the grades folder


@dataclass
class Entry:
    """A cell that the instructor typed."""

    value: str  # empty if it was cleared again
    since: int  # the first version of the sheet that shows it
    about: str = ""  # for a mark, the fingerprint of the work that it was given for


@dataclass
class WrittenRow:
    """A student's row as it was written, from one version of the sheet until the row next changed."""

    since: int
    cells: dict[str, str]
    work: dict[str, str]  # the fingerprints of the student's work at that time, by question and for `score`
    read: dict[str, str] = field(default_factory=dict)  # typed into copies of this row, and already merged

    @property
    def checksum(self) -> str:
        return digest(self.since, self.cells)[:5]


@dataclass
class Record:
    """All that is known about one student's marks."""

    entries: dict[str, Entry] = field(default_factory=dict)  # by column
    history: list[WrittenRow] = field(default_factory=list)
    listed: bool = True  # False once the instructor has deleted the row

    def typed(self, column: str) -> str:
        """What the instructor has put in a column, if anything."""
        return self.entries[column].value if column in self.entries else ""


@dataclass
class Ledger:
    assignment: str
    version: int = 0  # of the sheet that was written last
    students: dict[str, Record] = field(default_factory=dict)
    sheets: dict[str, str] = field(default_factory=dict)  # each file's digest when last read or written
    own_columns: list[str] = field(default_factory=list)  # those in grades.csv that the instructor added

    def save(self, path: Path) -> None:
        with atomic_write(path) as file:
            file.write(json.dumps({"format": FORMAT_VERSION} | asdict(self)).encode())

    @classmethod
    def load(cls, path: Path) -> "Ledger":
        try:
            saved = json.loads(path.read_bytes())
            if "format" not in saved:
                saved = migration.ledger_from_format_1(saved)
            if saved.pop("format") <= FORMAT_VERSION:
                students = {name: to_record(**record) for name, record in saved["students"].items()}
                return cls(**saved | {"students": students})
        except OSError as error:
            raise BadInput(f"Cannot read '{path}': {error.strerror}.") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise BadInput(
                f"'{path}' is damaged. Grade into a new folder with --out, copy grades.csv there, and "
                "grade again: its marks are then read."
            ) from None
        raise BadInput(f"'{path}' was written by a newer version of memrl: upgrade memrl to open it.")


def to_record(entries: dict[str, Any], history: list[Any], listed: bool) -> Record:
    typed = {column: Entry(**entry) for column, entry in entries.items()}
    return Record(typed, [WrittenRow(**row) for row in history], listed)
