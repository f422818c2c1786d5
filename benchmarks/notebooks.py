"""Run All on every lesson, each of its sliders, and the self-check of every homework set."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import nbformat
import psutil
from nbclient import NotebookClient

from benchmarks.measuring import ROOT, header, process, row, spread

# A last cell, which moves every slider a quarter of its range and prints the kernel's milliseconds for each.
SLIDERS = """
import json, time, ipywidgets
from memrl_edu.widgets.panel import OPEN

def sliders(widget):
    own = [widget] if isinstance(widget, (ipywidgets.IntSlider, ipywidgets.FloatSlider)) else []
    return own + [slider for child in getattr(widget, "children", ()) for slider in sliders(child)]

times = []
for slider in [slider for panel in OPEN for slider in sliders(panel)]:
    quarter, began = max((slider.max - slider.min) / 4, slider.step), time.perf_counter()
    slider.value += quarter if slider.value + quarter <= slider.max else -quarter
    times.append(1000 * (time.perf_counter() - began))
print(json.dumps(times))
"""


def megabytes() -> float:
    """Of every process that this one has started."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += child.memory_info().rss
    return total / 2**20


def measure(path: Path) -> None:
    """One lesson's line. Its time includes starting the kernel."""
    notebook, reached, peak = nbformat.read(path, 4), [], 0.0
    notebook.cells.append(nbformat.v4.new_code_cell(SLIDERS))
    with TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        client = NotebookClient(notebook, resources={"metadata": {"path": folder}})
        client.on_cell_start = lambda **_: reached.append(time.perf_counter())
        began, running = time.perf_counter(), pool.submit(client.execute, stderr=DEVNULL)
        while not running.done():
            peak = max(peak, megabytes())
            time.sleep(0.1)
        running.result()
    moves = json.loads(notebook.cells[-1].outputs[-1].text)
    row(path.stem, f"{reached[-1] - began:.1f}", f"{peak:.0f}", spread(map(round, moves), 4) if moves else "")


if __name__ == "__main__":
    header("Notebook", "Run All, seconds", "Peak MB", "A slider's move, ms")
    for path in sorted(ROOT.glob("notebooks/*.ipynb")):
        measure(path)
    checks = [process("-m", "memrl_edu", "check", path) for path in ROOT.glob("exercises/source/*/*.ipynb")]
    print(f"\n`memrl check` on a finished set: {spread((check.seconds for check in checks), 2)} seconds")
