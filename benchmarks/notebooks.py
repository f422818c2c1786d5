"""Run All on every lesson, as it is and with one size ten times as large, and a move of each control."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import nbformat
import psutil
from nbclient import NotebookClient

from benchmarks.measuring import ROOT, header, row, spread

# For each lesson: what a reader might make ten times as large, the code as it stands, and the edit.
TENFOLD = {
    "00": ("the car's log", '"mountain-car", seed=0', '"mountain-car", seed=0, observations=1_000_000'),
    "01": ("walks", "task.walks(100,", "task.walks(1000,"),
    "02": ("batch", "walk.steps(256,", "walk.steps(2560,"),
    "03": ("robots", "count=32,", "count=320,"),
    "04": ("episodes", "hard.start(10,", "hard.start(100,"),
    "05": ("hidden units", "units=16,", "units=160,"),
    "06": ("layouts", "tests = robot_scores.layouts(500)", "tests = robot_scores.layouts(5000)"),
    "07": ("layouts", "starts = robot_scores.layouts(500)", "starts = robot_scores.layouts(5000)"),
    "08": ("robots", "256 * 16,\n    num_envs=256,", "2560 * 16,\n    num_envs=2560,"),
    "09": ("decisions", "decisions=10_000", "decisions=100_000"),
    "10": ("log", "random_log(task, 5000,", "random_log(task, 50_000,"),
    "11": ("horizon", "horizon=25,", "horizon=250,"),
    "12": ("hidden units", "units=16,", "units=160,"),
}

# A last cell, which moves every control to each of its ends and prints the kernel's milliseconds for each.
CONTROLS = f"""
import json, sys, time, ipywidgets
from memrl_edu.widgets.panel import OPEN
sys.path.append({str(ROOT)!r})
from tests.lessons.probe import ends_of, parts

times = []
for control in [control for panel in OPEN for control in parts(panel, ipywidgets.ValueWidget)]:
    trait, ends = ends_of(control)
    home = getattr(control, trait)
    for end in [end for end in ends if end != home]:
        began = time.perf_counter()
        setattr(control, trait, end)
        times.append((1000 * (time.perf_counter() - began), control.description))
    setattr(control, trait, home)
print(json.dumps(times))
"""


class Cost(NamedTuple):
    """Of Run All, with the kernel's start."""

    seconds: float
    megabytes: float


def megabytes() -> float:
    """Of every process that this one has started."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += child.memory_info().rss
    return total / 2**20


def run_all(notebook: Any, last_cell: str = "pass") -> Cost:
    """Run the notebook, and then one more cell off the clock."""
    reached, peak, cells = [], 0.0, notebook.cells
    cells.append(nbformat.v4.new_code_cell(last_cell))
    with TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        client = NotebookClient(notebook, resources={"metadata": {"path": folder}})
        client.on_cell_start = lambda **_: reached.append(time.perf_counter())
        began, running = time.perf_counter(), pool.submit(client.execute, stderr=DEVNULL)
        while not running.done():
            peak = max(peak, megabytes()) if len(reached) < len(cells) else peak
            time.sleep(0.1)
        running.result()
    return Cost(reached[-1] - began, peak)


def edited(path: Path, old: str, new: str) -> Any:
    """A lesson with one edit."""
    notebook = nbformat.read(path, 4)
    cell = next(cell for cell in notebook.cells if cell.cell_type == "code" and old in cell.source)
    cell.source = cell.source.replace(old, new)
    return notebook


def measure(path: Path) -> None:
    """One lesson's line."""
    notebook, (what, *edit) = nbformat.read(path, 4), TENFOLD[path.name[:2]]
    usual, larger = run_all(notebook, CONTROLS), run_all(edited(path, *edit))
    moves = json.loads(notebook.cells[-1].outputs[-1].text)
    costs = (f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB" for cost in (usual, larger))
    row(path.stem, *costs, what, spread((round(wait) for wait, _ in moves), 5), max(moves)[1])


if __name__ == "__main__":
    header("Notebook", "Run All", "At ten times", "What grows", "A control's move, ms", "The slowest control")
    for path in sorted(ROOT.glob("notebooks/*.ipynb")):
        measure(path)
