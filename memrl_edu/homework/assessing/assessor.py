"""One student's result: choose the notebook, run it if anything has changed, and note what needs a look."""

import sys
from dataclasses import replace
from pathlib import Path

from memrl_edu import __version__
from memrl_edu.homework.assessing import fairness, testing
from memrl_edu.homework.assessing.choosing import choose
from memrl_edu.homework.assessing.copying import Solutions
from memrl_edu.homework.assessing.results import Result
from memrl_edu.homework.assignment import Assignment
from memrl_edu.homework.running.process import GaveUp, Setting
from memrl_edu.homework.submissions.files import File
from memrl_edu.homework.submissions.owners import Submission
from memrl_edu.storage import digest


class Assessor:
    def __init__(self, assignment: Assignment, setting: Setting) -> None:
        self.assignment, self.setting = assignment, setting
        self.solutions = Solutions(assignment)
        self.key = digest(
            environment(), bool(setting.confinement), setting.limits, assignment.tests, assignment.files
        )

    def assess(self, student: str, submission: Submission, earlier: Result) -> Result:
        """A student's result. The outcomes in `earlier` are used again if the same code would run."""
        choice = choose(self.assignment.edition, submission.files)
        notes, work = [*choice.notes, "late"] if choice.file.late else choice.notes, choice.work
        result = Result(student, notes, choice.file.path, doubts=submission.doubts, other_files=choice.others)
        note_older_attempt(result, max(submission.files, key=lambda file: file.attempt), earlier)
        if work is None:
            return result
        key = digest(self.key, [(cell.role, cell.name, cell.is_code and cell.source) for cell in work.cells])
        try:
            outcomes = [outcome for _, outcome in earlier.cells]
            if earlier.key != key:
                outcomes = testing.run(self.assignment, work.cells, self.setting)
        except GaveUp as error:
            return replace(result, notes=[*notes, f"not graded: {error}"])
        result.key, result.blank = key, work.blank
        result.cells = [  # the student's own outputs are kept only where ours may be missing
            (cell if outcome.state in ("error", "stopped") else replace(cell, saved=[]), outcome)
            for cell, outcome in zip(work.cells, outcomes, strict=True)
        ]
        notes += [*fairness.notes(result, work.passed_before), *work.all_notes()]
        result.notes = list(dict.fromkeys(notes))
        if copied := dict.fromkeys(self.solutions.copied(work.cells)):
            result.flags.append(f"may be copied from the published solution: {', '.join(copied)}")
        return result


def note_older_attempt(result: Result, latest: File, earlier: Result) -> None:
    """Grading an older download again must not quietly undo a resubmission."""
    result.latest_attempt, result.latest_file = list(latest.attempt), latest.path
    if earlier.latest_attempt > result.latest_attempt:
        result.latest_attempt, result.latest_file = earlier.latest_attempt, earlier.latest_file
        doubt = f"a later attempt was graded before ({earlier.latest_file}): put it back, or pass --rerun"
        result.doubts = [*result.doubts, doubt]


def environment() -> object:
    """Something that changes with Python or with any package. A package's folder is named by its version."""
    packages = {
        path.name for folder in sys.path if folder.endswith("-packages") for path in Path(folder).glob("*")
    }
    return __version__, sys.version, sorted(packages - {"__pycache__"})
