"""Reading the ledger of a grades folder in format 1, which has no version number."""

from typing import Any

from memrl_edu.homework.columns import ADJUSTMENT, LEADING, SCORE, VERSION
from memrl_edu.homework.marks.spreadsheet import number, shown, unprotect


def ledger_from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """The same marks in format 2. The last sheet that was written becomes version 0."""
    students = {name: record_from_format_1(**record) for name, record in saved["students"].items()}
    return {"format": 2, "assignment": saved["assignment"], "students": students}


def record_from_format_1(
    written: dict[str, str],
    marks: dict[str, float],
    extra: dict[str, str],
    answers: dict[str, str],
    marked: dict[str, str],
) -> dict[str, Any]:
    """A score that was set by hand becomes the adjustment that gives the same score."""
    cells = {column: unprotect(cell) for column, cell in (written | extra).items()}
    questions = [column for column in written if column not in LEADING]
    points = {name: number(written[name]) or 0 for name in questions} | marks
    typed = {
        name: (shown(mark), marked.get(name) or "points") for name, mark in marks.items() if name != SCORE
    }
    for column, cell in extra.items():  # a column of the instructor's own must not start to count
        typed[f"own_{column}" if column in (ADJUSTMENT, VERSION) else column] = unprotect(cell), ""
    # Format 1 does not say which of these points were automatic, so it counts as one state of the work.
    work = {name: answers.get(name) or "points" for name in questions} | {
        SCORE: "graded" if answers else "not graded"
    }
    if SCORE in marks:
        typed[ADJUSTMENT] = shown(points.pop(SCORE) - sum(points.values())), work[SCORE]
        cells.setdefault(ADJUSTMENT, typed[ADJUSTMENT][0])
    entries = {
        column: {"value": value, "since": 0, "about": about}
        for column, (value, about) in typed.items()
        if value
    }
    history = [{"since": 0, "cells": cells, "work": work}] if written else []
    return {"entries": entries, "history": history, "listed": bool(written)}
