"""Reading a notebook into plain cells, each with the role that its nbgrader metadata gives it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from memrl_edu.errors import BadInput

MAX_NOTEBOOK = 50 * 2**20  # bytes; a homework with every plot saved in it has about one megabyte
MAX_CELLS = 2000
MAX_CODE = 1_000_000  # characters

# given: the instructor's code. answer: the student's code. test: marked by running it. written: marked by
# the instructor. text: prose. own: a cell that the student added.
Role = Literal["given", "answer", "test", "written", "text", "own"]


@dataclass(frozen=True)
class Cell:
    source: str
    is_code: bool
    role: Role
    name: str = ""  # nbgrader's grade_id
    id: str = ""  # Jupyter's own
    points: float = 0
    checksum: str = ""  # of the cell as it was released

    @property
    def is_graded(self) -> bool:
        return self.role in ("test", "written")

    @property
    def question(self) -> str:
        """The question that an answer, a test or a written cell belongs to."""
        return self.name.removesuffix("_test")


def read(path: Path) -> list[Cell]:
    """The cells of the notebook at `path`."""
    try:
        with path.open("rb") as file:
            return parse(file.read(MAX_NOTEBOOK + 1))
    except OSError as error:
        raise BadInput(f"Cannot read '{path}': {error.strerror}.") from None
    except BadInput as error:
        raise BadInput(f"Cannot read '{path}': {error}.") from None


def parse(data: bytes) -> list[Cell]:
    """The cells in a notebook's bytes. Outputs and kernel names are ignored, and no schema is enforced."""
    if len(data) > MAX_NOTEBOOK:
        raise BadInput(f"the file is larger than {MAX_NOTEBOOK // 2**20} MB")
    if not data.strip():
        raise BadInput("the file is empty")
    try:
        cells = json.loads(data)["cells"]
        parsed = [to_cell(cell) for cell in cells[: MAX_CELLS + 1]]
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        raise BadInput("the file is corrupt or is not a Jupyter notebook") from None
    if len(parsed) > MAX_CELLS:
        raise BadInput(f"the notebook has more than {MAX_CELLS:,} cells")
    if sum(len(cell.source) for cell in parsed if cell.is_code) > MAX_CODE:
        raise BadInput(f"the notebook has more than {MAX_CODE:,} characters of code")
    return parsed


def to_cell(raw: dict[str, Any]) -> Cell:
    """One cell of a notebook's JSON. Colab keeps a cell's id in its metadata."""
    metadata = raw.get("metadata") or {}
    marks = metadata.get("nbgrader") or {}
    is_code = raw["cell_type"] == "code"
    role: Role
    if marks.get("task") or (marks.get("grade") and marks.get("solution")):
        role = "written"
    elif marks.get("grade"):
        role = "test"
    elif marks.get("solution"):
        role = "answer"
    elif marks.get("locked"):
        role = "given" if is_code else "text"
    else:
        role = "own"
    source = "".join(raw.get("source") or "").replace("\r\n", "\n").encode(errors="replace").decode()
    return Cell(
        source,
        is_code,
        role,
        name=str(marks.get("grade_id") or ""),
        id=str(raw.get("id") or metadata.get("id") or ""),
        points=float(marks.get("points") or 0),
        checksum=str(marks.get("checksum") or ""),
    )
