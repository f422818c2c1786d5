"""Start-up, many seeds on two cores, and whether BLAS threads slow kernels that run side by side."""

import os
import subprocess
import sys
import time

from benchmarks.measuring import FIRST_SEED, process, race, race_header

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
    """By the wall clock, in a new process whose own imports are off it, but not its workers' start-up."""
    program = f"""
import time, memrl_edu
memrl_edu.prepare("robot"), memrl_edu.sweep
began = time.perf_counter()
memrl_edu.sweep("robot", seeds=range({FIRST_SEED}, {FIRST_SEED + 8}), workers={workers}, progress=False)
print(time.perf_counter() - began)"""
    return float(subprocess.check_output([sys.executable, "-c", program]))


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
    two, one = zip(*((sweep_seconds(2), sweep_seconds(1)) for _ in range(3)), strict=True)
    race("Eight robot seeds on two cores", two, "one core", one, 1.8)
    limit = dict.fromkeys(THREAD_VARIABLES, "1")
    default, limited = zip(*((kernels_seconds({}), kernels_seconds(limit)) for _ in range(3)), strict=True)
    race("A kernel on every core, default settings", default, "BLAS held to one thread", limited, 0.9)
