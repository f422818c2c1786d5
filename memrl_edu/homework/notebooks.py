"""Reading a notebook into plain cells, each with the role that its nbgrader metadata gives it."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from memrl_edu.errors import BadInput
from memrl_edu.homework.outputs import Output, Outputs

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
    is_task: bool = False  # nbgrader's kind of written question whose text is not an answer
    checksum: str = ""  # of the cell as it was released
    untouched: bool = False  # it still has that checksum
    pictures: dict[str, str] = field(default_factory=dict)  # pasted into it: each name, and a data: URL
    saved: list[Output] = field(default_factory=list)  # what it showed when its author last ran it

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
    """The cells in a notebook's bytes. The kernel's name is ignored, and no schema is enforced."""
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
        is_task=bool(marks.get("task")),
        checksum=str(marks.get("checksum") or ""),
        untouched=marks.get("checksum") == checksum(source, raw["cell_type"], marks),
        pictures=pictures(raw),
        saved=saved_outputs(raw),
    )


def checksum(source: str, cell_type: str, marks: dict[str, Any]) -> str:
    """nbgrader's checksum of a cell. It is worked out here, because students do not install nbgrader."""
    grade, solution = bool(marks.get("grade")), bool(marks.get("solution"))
    locked = not solution and (grade or bool(marks.get("locked")))
    points = float(marks.get("points") or 0) if grade else ""
    text = f"{source}{cell_type}{grade}{solution}{locked}{marks.get('grade_id')}{points}"
    return hashlib.md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest()


def pictures(raw: dict[str, Any]) -> dict[str, str]:
    """A cell's attachments. Like its outputs, they cost no points if they are damaged."""
    try:
        attached = (raw.get("attachments") or {}).items()
        return {name: f"data:{kind};base64,{''.join(data[kind])}" for name, data in attached for kind in data}
    except (TypeError, AttributeError):
        return {}


def saved_outputs(raw: dict[str, Any]) -> list[Output]:
    outputs = Outputs()
    with suppress(TypeError, AttributeError):
        for output in raw.get("outputs") or []:
            outputs.write("".join(output.get("text", "")))
            outputs.show(output.get("data", {}))
    return outputs.kept
