"""`memrl grade` beside `nbgrader autograde`, and how it scales. Run it in a clone.

Fails unless it gives the same points at least three times as fast, in linear time and flat memory.
"""

import argparse
import copy
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import nbformat
import psutil
from nbgrader.api import Gradebook

EXERCISES = Path(__file__).parents[1] / "exercises"
NAME = "hw1_td"


@dataclass
class Cost:
    seconds: float
    megabytes: float  # the peak of the command's own process; the notebooks run in others, one a core


def measure(folder: Path, *command: str) -> Cost:
    started, peak = time.perf_counter(), 0
    quiet = subprocess.DEVNULL
    # nbgrader looks for alembic on the PATH.
    env = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])}
    process = psutil.Popen([sys.executable, *command], cwd=folder, env=env, stdout=quiet, stderr=quiet)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if process.wait():
        sys.exit(f"{' '.join(command)} failed.")
    return Cost(time.perf_counter() - started, peak / 2**20)


def make_class(folder: Path, size: int, light: bool = False) -> None:
    """A course with `size` submissions, each with its own mix of right and blank answers.

    A light course has only the first question, and no Matplotlib.
    """
    master = nbformat.read(EXERCISES / "source" / NAME / f"{NAME}.ipynb", as_version=4)
    if light:
        end = next(index for index, cell in enumerate(master.cells) if cell.id.endswith("_test"))
        master.cells = master.cells[: end + 1]
        for cell in master.cells:
            cell.source = cell.source.replace("import matplotlib.pyplot as plt\n", "")
    (folder / "source" / NAME).mkdir(parents=True)
    nbformat.write(master, folder / "source" / NAME / f"{NAME}.ipynb")
    shutil.copy(EXERCISES / "nbgrader_config.py", folder)
    measure(folder, "-m", "nbgrader", "generate_assignment", NAME)
    edition = nbformat.read(folder / "release" / NAME / f"{NAME}.ipynb", as_version=4)
    answers = [index for index, cell in enumerate(master.cells) if cell.metadata.nbgrader.solution]
    for student in range(size):
        notebook = copy.deepcopy(edition)
        for index in answers:
            if (student + index) % 7:
                notebook.cells[index].source = master.cells[index].source
        home = folder / "submitted" / f"student{student:03}" / NAME
        home.mkdir(parents=True)
        nbformat.write(notebook, home / f"{NAME}.ipynb")


def grade(folder: Path) -> Cost:
    call = f"grade({NAME!r}, 'submitted', 'out', exercises='.')"
    return measure(folder, "-c", f"from memrl_edu.homework.grading import grade; {call}")


def same_points(folder: Path, size: int) -> bool:
    """Whether both graders gave every student the same points for every test."""
    with (folder / "out" / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with Gradebook(f"sqlite:///{folder / 'gradebook.db'}", "memrl") as book:
        return len(rows) == size and all(
            float(row[mark.name.removesuffix("_test")]) == mark.score
            for row in rows
            for mark in book.find_submission_notebook(NAME, NAME, row["student"]).grades
            if mark.name.endswith("_test")
        )


def race(folder: Path, size: int) -> bool:
    make_class(folder, size)
    ours, theirs = grade(folder), measure(folder, "-m", "nbgrader", "autograde", NAME)
    ratio, agree = theirs.seconds / ours.seconds, same_points(folder, size)
    print(
        f"{size} submissions: memrl {ours.seconds:.1f} s, nbgrader {theirs.seconds:.1f} s ({ratio:.1f} times)"
    )
    print(f"The same points: {agree}")
    return agree and ratio >= 3


def scaling(folder: Path, size: int) -> bool:
    costs = []
    for count in (size, 10 * size):
        make_class(folder / str(count), count, light=True)
        costs.append(cost := grade(folder / str(count)))
        print(f"{count} light submissions: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
    return costs[1].seconds <= 12 * costs[0].seconds and costs[1].megabytes <= 1.2 * costs[0].megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--size", type=int, default=30, help="the class; scaling also grades ten times as many"
    )
    size = parser.parse_args().size
    with tempfile.TemporaryDirectory() as folder:
        met = [race(Path(folder, "race"), size), scaling(Path(folder, "scaling"), size)]
    sys.exit(0 if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()
