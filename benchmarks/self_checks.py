"""`memrl check` on each finished homework set, as it is and with ten times the cells or the saved output."""

import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat

from benchmarks.measuring import ROOT, header, process, row, spread


def repeated(notebook: Any, times: int) -> Any:
    """The same questions over and over, under new names."""
    longer = copy.deepcopy(notebook)
    for round_number in range(1, times):
        for cell in copy.deepcopy(notebook.cells):
            cell.id = f"again{round_number}_{cell.id}"
            if "nbgrader" in cell.metadata:
                cell.metadata.nbgrader.grade_id = cell.id
            longer.cells.append(cell)
    return longer


def with_output(notebook: Any, megabytes: int) -> Any:
    """As it is saved after a loop has printed far too much."""
    notebook, lines = copy.deepcopy(notebook), f"{'step':99}\n" * 10_000 * megabytes
    cell = next(cell for cell in notebook.cells if cell.cell_type == "code")
    cell.outputs = [nbformat.v4.new_output("stream", text=lines)]
    return notebook


SIZES = {
    "As it is": lambda notebook: notebook,
    "Ten times the questions": lambda notebook: repeated(notebook, 10),
    "1 MB of saved output": lambda notebook: with_output(notebook, 1),
    "10 MB of saved output": lambda notebook: with_output(notebook, 10),
}

if __name__ == "__main__":
    header("Each finished set", "Seconds for `memrl check`", "Peak MB")
    with TemporaryDirectory() as folder:
        for size, change in SIZES.items():
            runs = []
            for master in sorted(ROOT.glob("exercises/source/*/*.ipynb")):
                nbformat.write(change(nbformat.read(master, 4)), file := Path(folder, master.name))
                runs.append(process("-m", "memrl_edu", "check", file))
            row(size, spread(run.seconds for run in runs), spread(run.megabytes for run in runs))
