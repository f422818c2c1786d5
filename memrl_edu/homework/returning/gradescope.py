"""Grading one submission on Gradescope, into the results.json of its autograder specification."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memrl_edu.errors import BadInput
from memrl_edu.homework.assessing.assessor import Assessor
from memrl_edu.homework.assessing.results import Result
from memrl_edu.homework.assessing.testing import HIDDEN
from memrl_edu.homework.assignment import Assignment
from memrl_edu.homework.running.process import Limits, Setting
from memrl_edu.homework.submissions.files import open_files
from memrl_edu.homework.submissions.owners import Submission

# Within Gradescope's defaults of 768 MB and 600 seconds, with room for this process and one last cell.
MEGABYTES, SECONDS = 640, 450
NOBODY = 65534


def main(root: Path) -> None:
    assignment = Assignment.from_json((root / "source" / "assignment.json").read_bytes())
    user = NOBODY if sys.platform != "win32" and os.geteuid() == 0 else None
    setting = Setting(Limits(memory=MEGABYTES), files=assignment.files, seconds=SECONDS, user=user)
    try:
        with open_files(root / "submission") as files:
            result = Assessor(assignment, setting).assess("", Submission(files), Result(""))
    except BadInput as error:
        result = Result("", [str(error)])
    report = {
        "score": sum(filter(None, result.points().values())),
        "output": "\n".join([*visible_checks(result), *notes_to_show(result)]),
        "output_format": "text",
        "tests": list(tests(assignment, result)),
    }
    (root / "results" / "results.json").write_text(json.dumps(report, indent=1), encoding="utf-8")


def visible_checks(result: Result) -> Iterator[str]:
    """What a student sees at once. It says nothing of the hidden tests, which could be probed otherwise."""
    if not result.cells:
        yield "This submission could not be graded."
    for cell, outcome in result.cells:
        if cell.role == "test":
            passed = outcome.state == "ok" or outcome.evidence == HIDDEN
            yield f"{cell.question}: {'The visible checks pass.' if passed else outcome.diagnosis}"


def notes_to_show(result: Result) -> Iterator[str]:
    """The notes, but for those on a question that failed only its hidden tests."""
    hidden = {cell.question for cell, outcome in result.cells if outcome.evidence == HIDDEN}
    return (note for note in result.notes if note.partition(" ")[0] not in hidden)


def tests(assignment: Assignment, result: Result) -> Iterator[dict[str, Any]]:
    """The points of each coded question, shown once the grades are published."""
    outcomes = {cell.question: outcome for cell, outcome in result.cells if cell.role == "test"}
    for question in assignment.questions:
        if question.graded.role == "test":
            outcome = outcomes.get(question.name)
            yield {
                "name": f"{question.title} [{question.name}]",
                "score": result.points().get(question.name, 0),
                "max_score": question.graded.points,
                "output": f"{outcome.diagnosis}\n{outcome.evidence}".strip() if outcome else "Not graded.",
                "visibility": "after_published",
            }
    for flag in result.flags:
        yield {"name": "For the instructor", "status": "failed", "output": flag, "visibility": "hidden"}


if __name__ == "__main__":
    main(Path(sys.argv[1]))
