"""Naming every point that may have been lost for a reason outside the answer."""

import re
from collections.abc import Iterator

from memrl_edu.homework.assessing.results import Ran, Result, Section
from memrl_edu.homework.assessing.source import functions
from memrl_edu.homework.assessing.testing import HIDDEN


def notes(result: Result, passed_before: list[str]) -> Iterator[str]:
    """The notes on a result. `passed_before` has the questions whose checks passed for the student."""
    anything_failed = any(cell.role == "test" and outcome.state != "ok" for cell, outcome in result.cells)
    for section in result.sections():
        question, found = section.cell.question, []
        for cell, outcome in [*section.before, (section.cell, section.outcome), *section.after]:
            subject = {"given": "the supplied code", "own": "a cell"}.get(cell.role, cell.question)
            if outcome.state == "stopped":
                found.append(f"{subject} {outcome.diagnosis.partition('.')[0].removeprefix('The code ')}")
            elif outcome.obstacle and (anything_failed or section.cell.role == "written"):
                found.append(f"{subject} {outcome.obstacle}")
        if section.cell.role == "test" and section.outcome.state != "ok":
            if name := defined_too_late(section, result.cells):
                found.append(f"{question} failed, and {name} is defined below its test")
            if question in passed_before and section.outcome.evidence != HIDDEN and not found:
                found.append(f"{question} passed its checks in the student's own run, but not from the top")
        yield from found


def defined_too_late(section: Section, cells: list[Ran]) -> str:
    """A name that a failed question needs, and that a later cell of the student's defines."""
    start = next(index for index, (cell, _) in enumerate(cells) if cell is section.cell)
    later = [cell for cell, _ in cells[start:] if cell.role in ("answer", "own")]
    evidence = " ".join(outcome.evidence for _, outcome in [*section.before, (section.cell, section.outcome)])
    for name in re.findall(r"name '(\w+)' is not defined", evidence):
        binding = re.compile(
            rf"^((def|class|import|from)\b.*\b{name}\b|[\w, ]*\b{name}\b[\w, ]*=)", re.MULTILINE
        )
        if any(binding.search(cell.source) for cell in later):
            return name
    asked = {name for cell, _ in section.before if cell.role == "answer" for name in functions(cell)}
    again = (name for cell in later if cell.role == "own" for name in sorted(functions(cell) & asked))
    return next((f"another {name}" for name in again), "")
