"""Timing programs and calls on one core, and printing what was found. Needs Linux."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
FIRST_SEED = 2000  # settings were tuned on seeds below 100


class Run(NamedTuple):
    """A whole process. On one otherwise idle core, its CPU seconds are also the time that a user waits."""

    seconds: float
    megabytes: float
    output: str
    succeeded: bool


def process(*arguments: object, check: bool = True, folder: Path = ROOT) -> Run:
    """Run Python with these arguments, held to one core."""
    core = max(os.sched_getaffinity(0))
    with TemporaryFile("w+", encoding="utf-8") as output, TemporaryFile("w+", encoding="utf-8") as errors:
        child = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            stdout=output,
            stderr=errors,
            preexec_fn=lambda: os.sched_setaffinity(0, {core}),
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        output.seek(0)
        errors.seek(0)
        if check and child.returncode:
            sys.exit(f"{arguments} failed:\n{errors.read()}")
        return Run(
            usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read(), not child.returncode
        )


def seconds_per_call(call: Callable[[], object], budget: float = 0.3) -> float:
    """The median CPU time of calls that fill `budget` seconds. A first call that is quick only warms up."""
    times: list[float] = []
    while sum(times) < budget:
        began = time.process_time()
        call()
        times.append(time.process_time() - began)
    return median(times[1:] or times)


def spread(values: Iterable[float], digits: int = 3) -> str:
    """Median (lowest to highest)."""
    ordered = sorted(values)
    low, middle, high = (f"{value:.{digits}g}" for value in (ordered[0], median(ordered), ordered[-1]))
    return middle if low == high else f"{middle} ({low} to {high})"


def header(*cells: str) -> None:
    """Begin a Markdown table."""
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    """One line of it."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def race(work: str, ours: Sequence[float], peer: str, theirs: Sequence[float], target: float | None) -> None:
    """A line that sets our seconds beside a peer's, with the ratio of the medians."""
    ratio = median(theirs) / median(ours)
    verdict = "" if target is None else f"{target:g}: {'met' if ratio >= target else 'NOT MET'}"
    row(work, spread(ours), peer, spread(theirs), f"{ratio:.3g}", verdict)


def race_header() -> None:
    """Begin a table of races."""
    header("Work", "Our seconds", "Beside", "Its seconds", "Times faster", "Target")
