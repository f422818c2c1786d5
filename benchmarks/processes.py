"""Start-up, many seeds on two cores, and whether BLAS threads slow kernels that run side by side."""

import os
import subprocess
import sys
import time

from benchmarks.measuring import FIRST_SEED, process, race, race_header
from memrl_edu import prepare, sweep

THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


def start_up() -> None:
    """At most twice as slow as importing NumPy."""
    programs = {
        "`memrl --help`": ("-m", "memrl_edu", "--help"),
        "`import memrl_edu`": ("-c", "import memrl_edu"),
    }
    for name, arguments in programs.items():
        pairs = [(process(*arguments).seconds, process("-c", "import numpy").seconds) for _ in range(7)]
        race(name, [ours for ours, _ in pairs], "`import numpy`", [theirs for _, theirs in pairs], 0.5)


def sweep_seconds(workers: int) -> float:
    """By the wall clock, the workers' start-up included."""
    prepare("robot")  # this process's own imports are off the clock
    began = time.perf_counter()
    sweep("robot", seeds=range(FIRST_SEED, FIRST_SEED + 8), workers=workers, progress=False)
    return time.perf_counter() - began


def kernels_seconds(limit: dict[str, str]) -> float:
    """By the wall clock: one process a core trains the robot from Python, as several notebooks would."""
    environment = {name: value for name, value in os.environ.items() if name not in THREAD_VARIABLES} | limit
    command = [sys.executable, "-c", "import memrl_edu; memrl_edu.prepare('robot').finish().scores"]
    began = time.perf_counter()
    for kernel in [subprocess.Popen(command, env=environment) for _ in os.sched_getaffinity(0)]:
        kernel.wait()
    return time.perf_counter() - began


if __name__ == "__main__":
    race_header()
    start_up()
    race("Eight robot seeds on two cores", [sweep_seconds(2)], "one core", [sweep_seconds(1)], 1.8)
    limited = kernels_seconds(dict.fromkeys(THREAD_VARIABLES, "1"))
    race(
        "A kernel on every core, default settings",
        [kernels_seconds({})],
        "BLAS held to one thread",
        [limited],
        0.9,
    )
