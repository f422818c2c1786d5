"""`memrl grade`: from a class's submissions to grades, feedback and a summary."""

import ast
import inspect
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import joblib
from tqdm.auto import tqdm

from memrl_edu import __version__, checks
from memrl_edu.errors import BadInput
from memrl_edu.homework import comparing, notebooks, selfcheck, traps
from memrl_edu.homework.assessing.aligning import Work, align
from memrl_edu.homework.assessing.results import Ran, Result, Results, digest
from memrl_edu.homework.feedback import pages
from memrl_edu.homework.marks.gradebook import Gradebook, Row
from memrl_edu.homework.notebooks import Cell
from memrl_edu.homework.release import EXERCISES, master_path, student_edition
from memrl_edu.homework.running import interpreter, sandbox, session
from memrl_edu.homework.running.interpreter import Outcome
from memrl_edu.homework.running.session import Limits, Session, Setting, Step
from memrl_edu.homework.submissions.files import MAX_NOTEBOOKS, File, notebooks_in, open_submissions
from memrl_edu.storage import cannot_write

HIDDEN = "The visible checks pass, but a hidden one, on other inputs, does not."


@dataclass
class Report:
    """The rows of grades.csv, and where everything went."""

    rows: list[Row]
    out: Path

    def __str__(self) -> str:
        graded = sum(row.score is not None for row in self.rows)
        lines = [f"{row.student}: {'; '.join(row.notes)}" for row in self.rows if row.notes]
        lines = ["".join(filter(str.isprintable, line)) for line in lines]  # no escape codes from file names
        lines.append(f"Graded {graded} of {len(self.rows)}. See grades.csv and summary.html in '{self.out}'.")
        if waiting := sum(row.awaiting for row in self.rows):
            lines.append(
                f"Written answers awaiting a mark: {waiting}. Read them in answers.html, type each "
                "mark into grades.csv, save it, and run this command again."
            )
        return "\n".join(lines)


class Assignment:
    """A set as grading needs it."""

    def __init__(self, exercises: Path, name: str) -> None:
        self.master = notebooks.read(master_path(exercises, name))
        self.files = student_edition(exercises, name)
        self.edition = notebooks.parse(self.files.pop(f"{name}.ipynb"))
        self.questions = [cell for cell in self.master if cell.is_graded]
        self.tests = {cell.name: cell.source for cell in self.master if cell.role == "test"}
        self.key = digest(__version__, self.tests, self.files)
        sources = [cell.source for cell in self.master if cell.is_code]
        sources += map(inspect.getsource, (comparing, interpreter, session, selfcheck, traps))
        self.diagnoses = {sentence for source in sources for sentence in sentences(source)}


def grade(
    assignment: str,
    submissions: str | PathLike[str],
    out: str | PathLike[str],
    *,
    exercises: str | PathLike[str] = EXERCISES,
    timeout: float = Limits.timeout,
    memory: int = Limits.memory,
    jobs: int | None = None,
    unconfined: bool = False,
    rerun: bool = False,
) -> Report:
    """Grade a class into the folder `out`. Run it again to resume, or to take in marks typed into grades.csv.

    Only submissions that have changed are run again, or all of them with `rerun`.
    """
    submissions, out, exercises = (Path(path).expanduser() for path in (submissions, out, exercises))
    limits, jobs = Limits(timeout, memory), joblib.cpu_count() if jobs is None else jobs
    checks.whole("jobs", jobs, 1, 1024)
    master_path(exercises, assignment)
    if out.resolve().is_relative_to(submissions.resolve()):
        raise BadInput(f"--out must be outside '{submissions}', which is never written to.")
    confinement = [] if unconfined else sandbox.confinement([exercises, submissions, out])
    with open_submissions(submissions, assignment) as students:
        homework = Assignment(exercises, assignment)
        Gradebook(out, assignment, homework.questions)  # a slip in grades.csv is refused before the long part
        results = Results(out / ".memrl" / "results")
        try:
            results.folder.mkdir(parents=True, exist_ok=True)
            (out / "feedback").mkdir(exist_ok=True)
        except OSError as error:
            raise cannot_write(out, error) from None
        setting = Setting(limits, confinement, homework.files)

        def grade_one(student: str) -> None:
            earlier = Result(student, []) if rerun else results.load(student)
            try:
                result = assess(homework, student, students[student], setting, earlier)
            except Exception as error:  # whatever is in one student's file, the class goes on
                result = Result(student, [f"not graded: {str(error) or type(error).__name__}"])
            if result != earlier and not setting.cancelled.is_set():
                results.save(result)

        with ThreadPoolExecutor(jobs) as pool:  # each thread only waits for a process
            try:
                done = as_completed([pool.submit(grade_one, student) for student in students])
                for job in tqdm(done, total=len(students), desc="Grading", unit="student", disable=None):
                    job.result()
            finally:
                setting.cancelled.set()
                pool.shutdown(cancel_futures=True)
    rows = Gradebook(out, assignment, homework.questions).update(list(students), results)
    pages.write(out, assignment, homework.questions, rows, results)
    return Report(rows, out)


def assess(
    homework: Assignment, student: str, files: list[File], setting: Setting, earlier: Result
) -> Result:
    """One student's result, from `earlier` if nothing that matters has changed."""
    chosen, notes = choose(homework.edition, files)
    notes += ["late"] * any(file.late for file in files)
    if chosen is None:
        return Result(student, notes)
    file, work = chosen
    key = digest(homework.key, work.cells, setting.limits)
    cells = earlier.cells if earlier.key == key else run(homework, work.cells, setting)
    for cell, outcome in cells:
        if outcome.state == "stopped":
            cause = outcome.diagnosis.partition(".")[0].removeprefix("The code ")
            notes.append(f"{cell.question if cell.role in ('answer', 'test') else 'a cell'} {cause}")
    return Result(student, list(dict.fromkeys(notes + work.notes)), file.path, cells, key)


def choose(edition: list[Cell], files: list[File]) -> tuple[tuple[File, Work] | None, list[str]]:
    """The latest of a student's notebooks that attempts this assignment, and notes on the choice."""
    candidates: list[File] = []
    unreadable: list[str] = []
    others: list[str] = []  # readable, but of another assignment
    for file in files:
        try:
            candidates += notebooks_in(file)
        except BadInput as error:
            unreadable.append(f"{error} ({file.parts[-1]})")
    if len(candidates) > MAX_NOTEBOOKS:
        return None, [f"more than {MAX_NOTEBOOKS} notebooks were handed in"]
    chosen, versions = None, set()
    for file in sorted(candidates, key=lambda file: file.recency):
        cells = None
        try:
            cells = notebooks.parse(file.read())
            work = align(edition, cells)
        except BadInput as error:
            (unreadable if cells is None else others).append(f"{error} ({file.parts[-1]})")
            continue
        if work.attempted:
            versions.add(digest(work.cells))
        if work.attempted or not versions:
            chosen = file, work
    if chosen is None:
        names = ", ".join([file.parts[-1] for file in files if file.parts[-1]][:3])
        return None, (unreadable + others)[:3] or [f"no notebook was handed in{names and ', only '}{names}"]
    if len(versions) > 1:
        unreadable.append(
            f"{len(versions)} different versions, of which the latest counts ({chosen[0].path})"
        )
    return chosen, unreadable + ["nothing was answered"] * (not versions)


def run(homework: Assignment, cells: list[Cell], setting: Setting) -> list[Ran]:
    """Run the cells and visible tests, and only then the hidden tests.

    So nothing that feedback shows was made after a hidden test entered the process. Of a hidden failure it
    shows one sentence, and only if that is the master's or ours.
    """
    ran = []
    with closing(Session(setting)) as runner:
        for index, cell in enumerate(cells):
            leads_to = next((later.role for later in cells[index:] if later.is_graded), None)
            figures = cell.role in ("answer", "own") or leads_to == "written"
            step = Step(cell.source, cell.role, cell.name, figures)
            ran.append((cell, runner.run(step) if cell.is_code else Outcome()))
        for index, (cell, visible) in enumerate(ran):
            if cell.role == "test" and visible.state == "ok" and homework.tests[cell.name] != cell.source:
                hidden = runner.run(Step(homework.tests[cell.name], "test", cell.name, rewind=True))
                if hidden.state != "ok":
                    diagnosis = (
                        hidden.diagnosis if hidden.diagnosis in homework.diagnoses else comparing.WRONG
                    )
                    state: interpreter.State = "stopped" if hidden.state == "stopped" else "wrong"
                    ran[index] = cell, Outcome(state, diagnosis, HIDDEN)
    return ran


def sentences(source: str) -> set[str]:
    """The string literals in some code that could be diagnoses."""
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError:  # a cell with a magic
        return set()
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return {text for text in texts if " " in text and text.endswith((".", "?"))}
