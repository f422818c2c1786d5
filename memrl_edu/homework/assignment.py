"""A homework set as grading needs it."""

import base64
import json
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from memrl_edu.errors import BadInput
from memrl_edu.homework import leaks, notebooks
from memrl_edu.homework.columns import FIXED
from memrl_edu.homework.editions import master_path, student_edition
from memrl_edu.homework.notebooks import Cell

PUBLISHED = Path(__file__).parents[2] / "exercises" / "source"  # is there in a clone of the course


@dataclass(frozen=True)
class Question:
    name: str  # heads its column of grades.csv
    title: str  # its heading, with its number
    text: list[Cell]  # the prose from that heading to its answer
    graded: Cell  # its test, or its model answer and rubric


@dataclass
class Assignment:
    name: str
    master: list[Cell]
    edition: list[Cell]
    files: dict[str, bytes] = field(default_factory=dict)  # that students get beside the notebook
    published: list[Cell] = field(default_factory=list)  # the course's own master of the same name

    @classmethod
    def load(cls, exercises: Path, name: str) -> "Assignment":
        master, files = notebooks.read(master_path(exercises, name)), student_edition(exercises, name)
        edition, hidden = notebooks.parse(files.pop(f"{name}.ipynb")), leaks.secrets(master)
        # Students' code can read these files, and show them in its feedback.
        files = {file: data for file, data in files.items() if not leaks.in_file(file, data, name, hidden)}
        public = PUBLISHED / name / f"{name}.ipynb"
        return cls(name, master, edition, files, notebooks.read(public) if public.exists() else [])

    def to_json(self) -> bytes:
        """For a machine that has no nbgrader to make the edition with."""
        files = {name: base64.b64encode(data).decode() for name, data in self.files.items()}
        return json.dumps(asdict(self) | {"files": files}).encode()

    @classmethod
    def from_json(cls, data: bytes) -> "Assignment":
        saved = json.loads(data)
        master, edition, public = (
            [Cell(**c) for c in saved[key]] for key in ("master", "edition", "published")
        )
        files = {name: base64.b64decode(text) for name, text in saved["files"].items()}
        return cls(saved["name"], master, edition, files, public)

    def __post_init__(self) -> None:
        self.tests = {cell.name: cell.source for cell in self.master if cell.role == "test"}
        self.questions = find_questions(self.master)
        self.maxima = {question.name: question.graded.points for question in self.questions}
        for name, count in Counter(question.name for question in self.questions).items():
            if name in FIXED:
                raise BadInput(
                    f"In {self.name}, the ID {name} is also a column of grades.csv: change the ID."
                )
            if count > 1:
                raise BadInput(f"In {self.name}, both {name} and {name}_test are graded: change one ID.")


def find_questions(master: list[Cell]) -> list[Question]:
    """Each graded cell, under the last heading above it."""
    questions: list[Question] = []
    text: list[Cell] = []
    title = ""
    for cell in master:
        if cell.is_graded:
            questions.append(Question(cell.question, title or cell.question, text, cell))
            text = []
        elif not cell.is_code and cell.role != "answer":
            *_, heading = [None, *leaks.HEADING.finditer(cell.source)]
            if heading and (heading[2][0].isdigit() or not (text and title[:1].isdigit())):
                title = leaks.POINTS.sub("", heading[2]).strip()
                text = [replace(cell, source=cell.source[heading.end() :])]
            else:  # a heading without a number does not end a question that has one
                text.append(cell)
    return questions
