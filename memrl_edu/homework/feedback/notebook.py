"""A student's feedback as a notebook, for Canvas, which returns it under the name of the file handed in."""

import json
from collections.abc import Iterator
from textwrap import indent
from typing import Any

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from memrl_edu.homework.assessing.results import Ran, Result
from memrl_edu.homework.assignment import Assignment, Question
from memrl_edu.homework.marks.rows import Row
from memrl_edu.homework.notebooks import Cell
from memrl_edu.homework.running.interpreter import Outcome


def write(assignment: Assignment, row: Row, result: Result) -> bytes:
    """What feedback.html shows, for a row whose marks are all in. Jupyter sanitises it when it opens."""
    questions = {question.name: question for question in assignment.questions if question.name in row.points}

    def heading(question: Question) -> str:
        return f"{question.title}: {row.points[question.name]:g} of {question.graded.points:g}"

    lines = [f"- {heading(question).replace('.', '&#46;', 1)}" for question in questions.values()]
    if row.adjustment:
        lines.append(f"- Adjustment by your instructor: {row.adjustment:+g}")
    parts = [
        f"# Feedback on {assignment.name}",
        f"**{row.score:g} of {row.max_score:g} points.**",
        "\n".join(lines),
    ]
    if result.notes:
        parts.append(indent("\n".join(result.notes), " " * 4))
    if row.comment:
        parts.append(f"### From your instructor\n\n{row.comment}")
    cells = [new_markdown_cell("\n\n".join(parts))]
    for section in result.sections():
        if question := questions.get(section.cell.question):
            cells += [new_markdown_cell(f"## {heading(question)}"), *map(prose, question.text)]
            cells += work(section.before)
            if section.cell.role == "test":
                cells.append(verdict(section.outcome))
            else:
                cells += (
                    work([(section.cell, section.outcome)]) if section.cell.is_code else [prose(section.cell)]
                )
            cells += work(section.after)
    return json.dumps(new_notebook(cells=cells), indent=1).encode()


def work(cells: list[Ran]) -> Iterator[Any]:
    for cell, outcome in cells:
        outputs = [new_output("display_data", data=output) for output in cell.saved or outcome.outputs]
        yield new_code_cell(cell.source, outputs=outputs)
        if outcome.state not in ("ok", "unanswered"):
            yield verdict(outcome)


def verdict(outcome: Outcome) -> Any:
    if outcome.state == "ok":
        return new_markdown_cell("**All checks pass.**")
    return new_markdown_cell("**Check:**\n\n" + indent(f"{outcome.diagnosis}\n{outcome.evidence}", " " * 4))


def prose(cell: Cell) -> Any:
    pictures = {name: url.removeprefix("data:").partition(";base64,") for name, url in cell.pictures.items()}
    attachments = {name: {kind: data} for name, (kind, _, data) in pictures.items()}
    return new_markdown_cell(cell.source or "*The answer box is empty.*", attachments=attachments)
