"""The default runs as whole processes, beside those of a released commit, turn about."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import FIRST_SEED, ROOT, process, race, race_header

RELEASE = "ae6abcb"  # version 0.1.1


def unpack(folder: Path) -> None:
    """Put the release's package into `folder`."""
    archive = subprocess.run(
        ["git", "archive", RELEASE, "memrl_edu"], cwd=ROOT, capture_output=True, check=True
    )
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)


if __name__ == "__main__":
    race_header()
    with TemporaryDirectory() as name:
        unpack(old := Path(name))
        for task in "robot", "mountain-car":
            command = ["-m", "memrl_edu", "train", task, "--out", old / "agent.npz", "--seed"]
            seeds = [0, *range(FIRST_SEED, FIRST_SEED + 15)]  # the first only caches the bytecode
            pairs = [
                [process(*command, seed, folder=folder).seconds for folder in (ROOT, old)] for seed in seeds
            ]
            ours, theirs = zip(*pairs[1:], strict=True)
            race(f"`memrl train {task}`", ours, "version 0.1.1", theirs, 1)
