"""Run the benchmarks, from the repository's root, after `pip install -e ".[benchmark]"`."""

import argparse
import os
import platform
import subprocess
import sys

PARTS = {
    "results": "the three default runs as whole processes, over 20 seeds",
    "outside": "the batched learner's defaults on five outside tasks, over 10 seeds",
    "search": "memrl train --search on twelve POPGym tasks and one of MiniGrid, over 3 seeds",
    "search_race": "that search beside RecurrentPPO",
    "own_logs": "the RCNN from small logs of Pendulum-v1, mountain car, and plants with a dead time",
    "training": "training beside RecurrentPPO, DQN and JAX",
    "gradients": "scan beside plain autograd, PyTorch and JAX, and a whole run with a cell of one's own",
    "online_rule": "a step of the compiled rule, and what it compiles to for other processors",
    "release": "the default runs beside the last release",
    "processes": "start-up, many seeds on two cores, and BLAS threads",
    "commands": "the everyday commands, as whole processes",
    "scaling": "every feature at its usual size and at ten times that",
    "notebooks": "every lesson's time, memory and controls, and with one size ten times as large",
    "self_checks": "memrl check, on homework of the usual size and of ten times that",
    "widget_latency": "the widgets in real JupyterLab",
    "widget_scaling": "each kind of widget there, at its usual size and at ten times that",
    "grading": "memrl grade beside nbgrader",
}

parser = argparse.ArgumentParser(
    "python -m benchmarks",
    description=__doc__,
    epilog="\n".join(f"{name:16}{text}" for name, text in PARTS.items()),
    formatter_class=argparse.RawTextHelpFormatter,
)
parser.add_argument("parts", nargs="*", metavar="PART", help="all by default")
parts = parser.parse_args().parts or list(PARTS)
if unknown := set(parts) - set(PARTS):
    parser.error(f"there is no part called {unknown.pop()}")

print(f"Python {platform.python_version()} on {platform.platform()}, {os.cpu_count()} cores")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # users have their bytecode cached
failures = 0
for part in parts:
    print(f"\n## {part}: {PARTS[part]}", flush=True)
    failures += bool(subprocess.run([sys.executable, "-m", f"benchmarks.{part}"]).returncode)
sys.exit(failures)
