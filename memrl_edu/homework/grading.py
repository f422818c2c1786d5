"""`memrl grade`: from a class's submissions to grades, feedback and a summary."""

from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path

import joblib
from tqdm.auto import tqdm

from memrl_edu import checks
from memrl_edu.errors import BadInput
from memrl_edu.homework.assessing.assessor import Assessor
from memrl_edu.homework.assessing.choosing import attempts
from memrl_edu.homework.assessing.results import Result, Results, Standing
from memrl_edu.homework.assignment import Assignment
from memrl_edu.homework.editions import EXERCISES, master_path
from memrl_edu.homework.feedback import pages
from memrl_edu.homework.marks.gradebook import Gradebook
from memrl_edu.homework.marks.rows import Row
from memrl_edu.homework.returning.upload import Upload, read_roster
from memrl_edu.homework.running import sandbox
from memrl_edu.homework.running.process import Limits, Setting
from memrl_edu.homework.submissions.files import open_files
from memrl_edu.homework.submissions.owners import Submission, group_by_student
from memrl_edu.storage import make_folder


@dataclass
class Report:
    """The rows of grades.csv, where everything went, and what else the instructor should know."""

    rows: list[Row]
    out: Path
    messages: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        graded = sum(row.score is not None for row in self.rows)
        lines = [f"{row.student}: {'; '.join(row.notes)}" for row in self.rows if row.notes]
        lines.append(f"Graded {graded} of {len(self.rows)}. See grades.csv and summary.html in '{self.out}'.")
        lines += self.messages
        if waiting := sum(row.awaiting for row in self.rows):
            lines.append(
                f"Written answers awaiting a mark: {waiting}. Read them in answers.html, type each "
                "mark into grades.csv, save it, and run this command again."
            )
        return "\n".join("".join(filter(str.isprintable, line)) for line in lines)  # no escape codes


def grade(
    assignment: str,
    submissions: str | PathLike[str],
    out: str | PathLike[str],
    *,
    gradebook: str | PathLike[str] | None = None,
    column: str | None = None,
    overrule: bool = False,
    exercises: str | PathLike[str] = EXERCISES,
    timeout: float = Limits.timeout,
    memory: int = Limits.memory,
    jobs: int | None = None,
    unconfined: bool = False,
    rerun: bool = False,
) -> Report:
    """Grade a class into the folder `out`. Run it again to resume, or to take in marks typed into grades.csv.

    Only submissions that have changed are run again, or all of them with `rerun`. `gradebook` is a sheet from
    Canvas or Moodle, whose `column` is filled in a copy. With `overrule`, a saved sheet wins its conflicts.
    """
    submissions, out, exercises = (Path(path).expanduser() for path in (submissions, out, exercises))
    limits, jobs = Limits(timeout, memory), joblib.cpu_count() if jobs is None else jobs
    checks.whole("jobs", jobs, 1, 1024)
    master_path(exercises, assignment)
    if out.resolve().is_relative_to(submissions.resolve()):
        raise BadInput(f"--out must be outside '{submissions}', which is never written to.")
    if column and not gradebook:
        raise BadInput("--column names a column of the sheet that --gradebook gives: pass that too.")
    confinement = [] if unconfined else sandbox.confinement([exercises, submissions, out])
    results = Results(out / ".memrl" / "results")
    with open_files(submissions) as files:
        homework = Assignment.load(exercises, assignment)
        # A mistake in either sheet is refused before the long part.
        roster = read_roster(Path(gradebook).expanduser(), homework, column) if gradebook else None
        marks = Gradebook(out, assignment, homework.maxima, overrule)
        download = group_by_student(
            files, submissions.resolve().name, assignment, partial(attempts, homework.edition)
        )
        make_folder(results.folder)
        make_folder(out / "feedback")
        assessor = Assessor(homework, Setting(limits, confinement, homework.files))
        assess_all(assessor, download.students, results, jobs, rerun)

    everyone = [*download.students, *sorted(marks.ledger.students.keys() - download.students.keys())]
    standings = {
        student: results.load(student).standing(student in download.students) for student in everyone
    }
    rows = marks.write(standings, new_names(standings, download.students, marks.ledger.students))
    pages.write(out, homework, rows, results)

    messages = [
        f"Passed over {file.path}, which is feedback and not a submission." for file in download.passed_over
    ]
    messages += marks.messages
    if roster:
        messages += Upload(roster, homework, out, results).write(rows)
    elif (out / "upload").exists():
        messages.append("The files in upload/ are from an earlier run: pass --gradebook to make them again.")
    return Report(rows, out, messages)


def new_names(
    standings: dict[str, Standing], students: dict[str, Submission], known: Collection[str]
) -> dict[str, str]:
    """For each student who is gone, the name that now has the same file, or alone has the same work."""
    owners = {file.path: student for student, handed in students.items() for file in handed.files}
    copies = Counter(standing.content for standing in standings.values())
    newcomers = {standings[student].content: student for student in students if student not in known}
    found = {}
    for name, gone in standings.items():
        if not gone.is_current and gone.file in owners:
            found[name] = owners[gone.file]
        elif not gone.is_current and gone.content and gone.content in newcomers and copies[gone.content] == 2:
            found[name] = newcomers[gone.content]
    return found


def assess_all(
    assessor: Assessor, students: dict[str, Submission], results: Results, jobs: int, rerun: bool
) -> None:
    """Bring every student's saved result up to date. After an interrupt, the finished ones are kept."""
    cancelled = assessor.setting.cancelled

    def assess(student: str) -> None:
        earlier = Result(student) if rerun else results.load(student)
        try:
            result = assessor.assess(student, students[student], earlier)
        except Exception as error:  # whatever is in one student's file, the class goes on
            result = Result(student, [f"not graded: {str(error) or type(error).__name__}"])
        if result != earlier and not cancelled.is_set():
            results.save(result)

    with ThreadPoolExecutor(jobs) as pool:  # each thread only waits for a process
        try:
            done = as_completed([pool.submit(assess, student) for student in students])
            for job in tqdm(done, total=len(students), desc="Grading", unit="student", disable=None):
                job.result()
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
