"""Canvas's gradebook and zip of feedback: see its gradebook_importer.rb and abstract_assignment.rb."""

import io
import re
import unicodedata
import zipfile
from pathlib import Path

from memrl_edu.errors import BadInput
from memrl_edu.homework.assessing.results import Result
from memrl_edu.homework.assignment import Assignment
from memrl_edu.homework.marks.spreadsheet import Table, number
from memrl_edu.homework.returning.roster import Feedback, Line, Roster
from memrl_edu.homework.submissions import names, systems

ASSIGNMENT = re.compile(r"(?!.*(Current|Final|Override) (Score|Points|Grade))(?P<title>.+) \(\d+\)")
GROUP = re.compile(r"team|gr(o?u|ou?|oe)p|equip")
HOMEWORK = r"\b(hw|homework|assignment|problem set|pset|exercise|sheet)\W*0*"


class Canvas(Roster):
    system = "Canvas"

    def name(self, line: Line) -> str:
        return ", ".join(line[: self.table.rows[0].index("ID")])

    def find(self, result: Result) -> list[Line]:
        if match := download_name(result):
            at = self.table.rows[0].index("ID")
            return [
                line
                for line in self.lines
                if line[at] == match["user"] and may_be_named(self.name(line), match["name"] or "")
            ]
        return self.named(result.student)

    def to_upload(self, filled: list[Line]) -> Table:
        """Only what was filled. Canvas takes every cell as new, so an old one would undo later grading."""
        heading = self.table.rows[0]
        points = [row for row in self.table.rows if row[0].strip() == "Points Possible"]
        rows = [[row[at] for at in (*self.identity, self.column)] for row in [heading, *points, *filled]]
        return Table(rows, self.table.separator)

    def attachment(self, result: Result, line: Line, feedback: Feedback) -> tuple[str, bytes] | None:
        """Canvas finds the student by the numbers, and gives our file the name of the one handed in."""
        match = download_name(result)
        if not (match and match["upload"]):
            return None
        name = f"feedback_{match['user']}_{match['upload']}_feedback"
        if not match["file"].lower().endswith(".zip"):
            return f"{name}.ipynb", feedback.notebook()
        with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("feedback.html", feedback.page())
        return f"{name}.zip", data.getvalue()


def download_name(result: Result) -> re.Match[str] | None:
    """The part of the graded file's path that Canvas named, if the student's row was made from it."""
    found = filter(None, map(systems.CANVAS.fullmatch, result.file.split("/")))
    return next((match for match in found if result.student.endswith(match["user"])), None)


def may_be_named(person: str, in_file: str) -> bool:
    """Whether a file's name fits the person whose number it has. `cs_101_2026_hw1` is not user 101's."""
    person, in_file = (unicodedata.normalize("NFKD", name.casefold()) for name in (person, in_file))
    in_file = re.sub(r"[\W_]", "", in_file)
    words = [re.sub(r"[\W_]", "", word) for word in names.words(person)]
    return not in_file or bool(GROUP.search(in_file)) or any(word and word in in_file for word in words)


def read(path: Path, table: Table, assignment: Assignment, column: str | None) -> Canvas | None:
    """The table as Canvas's gradebook, if it is one."""
    heading = table.rows[0]
    if heading[:2] != ["Student", "ID"] and heading[:3] != ["LastName", "FirstName", "ID"]:
        return None
    titles = {at: match["title"] for at, cell in enumerate(heading) if (match := ASSIGNMENT.fullmatch(cell))}
    points = next((row for row in table.rows if row[0].strip() == "Points Possible"), [""] * len(heading))
    if column:
        fitting = [
            at
            for at, title in titles.items()
            if column.casefold() in (title.casefold(), heading[at].casefold())
        ]
    else:
        same_worth = [at for at in titles if number(points[at]) == sum(assignment.maxima.values())]
        fitting = likely_columns(titles, same_worth, assignment)
    if len(fitting) != 1:
        choices = ", ".join(f"'{heading[at]}'" for at in fitting or titles) or "none"
        raise BadInput(
            f"Cannot tell which column of '{path}' is {column or assignment.name}: name it with --column. "
            f"Its assignments are {choices}."
        )
    lines = [row for row in table.rows[1:] if row[heading.index("ID")].isdigit()]
    identity = range(heading.index("Section") + 1 if "Section" in heading else heading.index("ID") + 1)
    return Canvas(table, lines, fitting[0], number(points[fitting[0]]), identity)


def likely_columns(titles: dict[int, str], same_worth: list[int], assignment: Assignment) -> list[int]:
    """The columns that have the set's name, or else its number: `Homework 1` for hw1_td.

    One with more in its title, such as `Homework 1 Reflection`, must also be worth as much as the set.
    """
    exact = [at for at, title in titles.items() if names.words(title) == names.words(assignment.name)]
    numbered = re.match(r"hw(\d+)", assignment.name)
    if exact or not numbered or (same_worth and len(titles) == 1):
        return exact or (same_worth if len(titles) == 1 else [])
    same_number = re.compile(rf"{HOMEWORK}{int(numbered[1])}(?![.,]?[^\W_])", re.IGNORECASE)
    return [
        at
        for at, title in titles.items()
        if same_number.fullmatch(title) or (same_number.search(title) and at in same_worth)
    ]
