"""Run All on every lesson, by the wall clock, with the peak memory of the kernel and its workers."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from tempfile import TemporaryDirectory

import nbformat
import psutil
from nbclient import NotebookClient

from benchmarks.measuring import ROOT, header, row


def megabytes() -> float:
    """Of every process that this one has started."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += child.memory_info().rss
    return total / 2**20


if __name__ == "__main__":
    header("Notebook", "Seconds", "Peak MB")
    for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
        with TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
            client = NotebookClient(nbformat.read(path, 4), resources={"metadata": {"path": folder}})
            began, peak, running = time.perf_counter(), 0.0, pool.submit(client.execute)
            while not running.done():
                peak = max(peak, megabytes())
                time.sleep(0.1)
            running.result()
            row(path.stem, f"{time.perf_counter() - began:.1f}", f"{peak:.0f}")
