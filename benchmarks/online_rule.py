"""A step of the compiled online rule beside the last release's, as compiled for several processors.

numba compiles for the processor that two variables name. Run this on one that has AVX-512, to time all.
"""

import os
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.measuring import ROOT, header, process, row
from benchmarks.release import unpack

PROCESSORS = {"Zen 3": "znver3", "Zen 5": "znver5", "Skylake": "skylake", "AVX-512 Xeon": "skylake-avx512"}
MEASURE = """
import re, statistics, sys, time
from memrl_edu.experiments.robot import ONLINE_LEVELS
from memrl_edu.learners import online
import {module} as compiled
stream = online.train(ONLINE_LEVELS, online.Settings(), 1, compiled.Learner)
next(stream), next(stream)
times = []
for _ in range(60):
    began = time.process_time()
    next(stream)
    times.append((time.process_time() - began) / compiled.Learner.STEPS_PER_REPORT)
code = "".join(compiled._entry.inspect_asm().values())
print(statistics.median(times) * 1e6, len(re.findall("vp?(gather|scatter)", code)))
"""


def measure(module: str, folder: Path) -> tuple[float, float]:
    """Microseconds a step, and the gather and scatter instructions, which are slow. NaN if it cannot run."""
    with TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        run = process("-c", MEASURE.format(module=module), folder=folder, check=False)
    microseconds, gathers = map(float, run.output.split() or ["nan", "nan"])
    return microseconds, gathers


if __name__ == "__main__":
    header(
        "Compiled for",
        "Microseconds a step",
        "Gathers and scatters",
        "Version 0.1.1",
        "Its gathers and scatters",
    )
    with TemporaryDirectory() as old:
        unpack(Path(old))
        versions = [("memrl_edu.fast.online_rule", ROOT), ("memrl_edu.learners.online_compiled", Path(old))]
        for label, name in PROCESSORS.items():
            os.environ |= {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": ""}
            turns = [[figure for version in versions for figure in measure(*version)] for _ in range(3)]
            row(label, *(f"{median(column):.3g}" for column in zip(*turns, strict=True)))
