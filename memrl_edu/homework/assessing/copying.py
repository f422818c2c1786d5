"""Flagging an answer that follows the master's solution too closely to be chance.

Texts are compared by their *shingles*: every run of a few tokens. Only the shingles of a solution that the
student edition lacks are evidence, so starting from supplied code is never held against a student.
"""

import keyword
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from memrl_edu.homework.assignment import Assignment
from memrl_edu.homework.leaks import MARKER, RUBRIC
from memrl_edu.homework.notebooks import Cell

REMARKS = re.compile(r'""".*?"""|#[^\n]*', re.DOTALL)


def code_tokens(text: str) -> list[str]:
    return re.findall(r"\.?\w+|\S", REMARKS.sub("", text))


def code_shape(text: str) -> list[str]:
    """The tokens with every variable's name left out, so that renaming changes nothing."""
    return ["_" if t.isidentifier() and not keyword.iskeyword(t) else t for t in code_tokens(text)]


def words(text: str) -> list[str]:
    return re.findall(r"\w+", RUBRIC.split(text)[0].casefold())


@dataclass(frozen=True)
class Comparison:
    tokens: Callable[[str], list[str]]
    length: int  # of a shingle
    least: int  # shingles that the solution must have: a short one is what many would write
    share: float  # of them, that make a copy

    def shingles(self, cells: list[Cell]) -> set[tuple[str, ...]]:
        texts = (self.tokens(cell.source) for cell in cells)
        return {tuple(t[at : at + self.length]) for t in texts for at in range(len(t) - self.length + 1)}


# Independent right answers share up to 60% of a solution's tokens, and all of the shape of a short one.
CODE = Comparison(code_tokens, 6, 25, 0.8), Comparison(code_shape, 12, 65, 0.95)
PROSE = (Comparison(words, 6, 10, 0.4),)


class Solutions:
    """The solutions that a student may have seen: the master's, and those that come with the course."""

    def __init__(self, assignment: Assignment) -> None:
        supplied = {way: way.shingles(assignment.edition) for way in CODE + PROSE}
        self.evidence = [
            (cell.question, way, telling)
            for cell in assignment.master + assignment.published
            for way in (CODE if cell.is_code else PROSE)
            if cell.role in ("answer", "written")
            if len(telling := way.shingles([cell]) - supplied[way]) >= way.least
        ]

    def copied(self, cells: list[Cell]) -> Iterator[str]:
        """The questions whose answers among `cells` look copied."""
        own = [cell for cell in cells if cell.role in ("answer", "written", "own")]
        found = {way: way.shingles(own) for way in CODE + PROSE}
        for cell in own:
            if cell.role != "own" and (MARKER.search(cell.source) or "**Rubric.**" in cell.source):
                yield cell.question
        for question, way, telling in self.evidence:
            if len(telling & found[way]) >= way.share * len(telling):
                yield question
