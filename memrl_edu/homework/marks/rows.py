"""A student's row: the instructor's entries over the automatic points."""

from dataclasses import dataclass

from memrl_edu.homework.assessing.results import Standing
from memrl_edu.homework.columns import ADJUSTMENT, AWAITING, COMMENT, MAX_SCORE, SCORE, STATUS, STUDENT
from memrl_edu.homework.marks.ledger import Record
from memrl_edu.homework.marks.spreadsheet import shown


@dataclass
class Row:
    student: str
    score: float | None  # None if the submission could not be graded
    max_score: float
    points: dict[str, float | None]  # None while awaiting a mark
    adjustment: float
    comment: str
    notes: list[str]
    doubts: list[str]  # the notes that keep the score from being final

    @property
    def awaiting(self) -> int:
        return list(self.points.values()).count(None)

    @property
    def status(self) -> str:
        return "; ".join([*self.notes, AWAITING] if self.awaiting else self.notes) or "ok"

    def cells(self) -> dict[str, str]:
        """The row as grades.csv shows it, without the instructor's own columns."""
        return {
            STUDENT: self.student,
            SCORE: "" if self.score is None else shown(self.score),
            MAX_SCORE: shown(self.max_score),
            STATUS: self.status,
            **{name: AWAITING if value is None else shown(value) for name, value in self.points.items()},
            ADJUSTMENT: shown(self.adjustment) if self.adjustment else "",
            COMMENT: self.comment,
        }


def fingerprints(standing: Standing, maxima: dict[str, float]) -> dict[str, str]:
    """For each column that takes a mark, a text that changes when the mark should be looked at again."""
    coded = [points for name, points in standing.points.items() if name not in standing.answers]
    score = f"graded: {coded}" if standing.points else "not graded"
    by_question = {
        name: standing.answers.get(name, f"points: {standing.points.get(name)};") for name in maxima
    }
    return by_question | {SCORE: score}


def combine(student: str, standing: Standing, record: Record, maxima: dict[str, float]) -> Row:
    """Add up a student's points, and note every entry that may no longer fit the work."""
    work, earned = fingerprints(standing, maxima), standing.points
    marks = {name: float(record.typed(name)) for name in maxima if record.typed(name)}
    points = {name: (earned | marks)[name] for name in maxima if name in earned or name in marks}
    notes, doubts = list(standing.notes), list(standing.doubts)

    def is_outdated(column: str, fingerprint: str) -> bool:
        about = record.entries[column].about
        return not (about and fingerprint.startswith(about))  # an entry may know only the first part

    for name, mark in marks.items():
        if mark > maxima[name]:
            doubts.append(f"the mark of {mark:g} for {name} is above its {maxima[name]:g} points")
        if name in standing.answers and is_outdated(name, work[name]):
            doubts.append(f"the answer to {name} has changed since it was marked")
        elif name not in standing.answers and mark != earned.get(name, mark):
            if is_outdated(name, work[name]):
                doubts.append(f"the automatic points for {name} have changed since they were set by hand")
            else:
                notes.append(f"{name} was set by hand")
    adjustment = float(record.typed(ADJUSTMENT) or 0)
    score_was_typed = bool(record.typed(ADJUSTMENT) and record.entries[ADJUSTMENT].about)
    if score_was_typed and is_outdated(ADJUSTMENT, work[SCORE]):
        doubts.append("the automatic points have changed since the score was set by hand")
    elif score_was_typed:
        notes.append(f"score was set by hand, as an adjustment of {adjustment:+g}")
    score, most = None, sum(maxima.values())
    if earned or score_was_typed or len(points) == len(maxima):
        score = round(sum(filter(None, points.values())) + adjustment, 6)
        if score < 0 and None not in points.values():
            doubts.append("the adjustment takes the score below 0")
        if score > most and score_was_typed:
            doubts.append("marks that came after the typed score take it above the maximum")
    return Row(student, score, most, points, adjustment, record.typed(COMMENT), notes + doubts, doubts)
