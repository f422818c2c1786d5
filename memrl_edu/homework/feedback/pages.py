"""The HTML that grading writes: feedback for each student, and two pages for the instructor."""

import re
from collections import Counter
from pathlib import Path

import jinja2
from pygments.formatters import HtmlFormatter

from memrl_edu.homework.assessing.results import Results
from memrl_edu.homework.assignment import Assignment
from memrl_edu.homework.feedback import markup
from memrl_edu.homework.marks.rows import Row
from memrl_edu.storage import atomic_write, digest

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("memrl_edu.homework.feedback"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["number"] = "{:g}".format
TEMPLATES.globals["markup"] = markup
TEMPLATES.globals["code_styles"] = lambda style: HtmlFormatter(style=style).get_token_style_defs(".code")
UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)


def write(out: Path, assignment: Assignment, rows: list[Row], results: Results) -> None:
    """Write feedback/STUDENT.html, answers.html and summary.html."""
    links = page_names([row.student for row in rows])
    questions = {question.name: question for question in assignment.questions}
    shared: dict[str, object] = {"assignment": assignment.name, "questions": questions}
    mistakes: Counter[tuple[str, str]] = Counter()
    for row in rows:
        result = results.load(row.student)
        render("feedback.html", out / "feedback" / links[row.student], **shared, row=row, result=result)
        failed = (ran for ran in result.cells if ran[0].role == "test" and ran[1].state != "ok")
        mistakes.update((cell.question, outcome.diagnosis) for cell, outcome in failed)
    shared |= {"rows": rows, "links": links, "load": results.load}
    render("answers.html", out / "answers.html", **shared)
    scored = {
        name: [mark for row in rows if (mark := row.points.get(name)) is not None] for name in questions
    }
    render("summary.html", out / "summary.html", **shared, mistakes=mistakes.most_common(30), scored=scored)


def render(template: str, path: Path, **values: object) -> None:
    with atomic_write(path) as file:
        TEMPLATES.get_template(template).stream(values).dump(file, "utf-8", errors="replace")


def page_names(students: list[str]) -> dict[str, str]:
    """A file name for each student that every system allows, and that differs by more than case."""
    safe = {student: UNSAFE.sub("_", student).encode()[:150].decode(errors="ignore") for student in students}
    uses = Counter(name.casefold() for name in safe.values())
    return {
        student: f"{name}.html" if uses[name.casefold()] == 1 else f"{name}-{digest(student)[:6]}.html"
        for student, name in safe.items()
    }
