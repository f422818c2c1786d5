"""Train the shipped robots again: `python -m memrl_edu.pretrained [DIR]`.

They come from the runs of `memrl reproduce --only robot --out DIR`, and reuse any that are there.
"""

import sys
from dataclasses import replace
from pathlib import Path

from memrl_edu.agents import files
from memrl_edu.networks import baselines
from memrl_edu.pretrained import FOLDER, NAMES
from memrl_edu.reproduction import runner, utsunomiya


def remake(folder: Path) -> None:
    """Pick a network from each robot study, and save it with the figures of all its fellows."""
    online = replace(utsunomiya.ONLINE, seeds=10)  # the lessons list every one
    studies = [online, utsunomiya.BATCHED, utsunomiya.NO_RECURRENCE, utsunomiya.FLAGS_ALIKE]
    results = runner.run(studies, folder / "runs", seeds=None, workers=-1, progress=True)
    for name, study in zip(NAMES, studies, strict=True):
        runs = results[study.name]
        if study is online:
            result, chosen = (
                utsunomiya.showcase(runs),
                f"Selected from {len(runs)} seeds as {utsunomiya.SELECTION}.",
            )
        else:
            result, chosen = next(filter(None, runs), None), "The first seed that finished."
        if result is None:
            sys.exit(f"Every run of {study.name} failed.")
        figures = [run and {key: run[key] for key in run if key not in ("weights", "origin")} for run in runs]
        agent = utsunomiya.agent_of(result)
        cell = baselines.feedforward if study is utsunomiya.NO_RECURRENCE else agent.cell
        origin = {**agent.origin, "chosen": chosen, "all seeds": figures}
        files.save(replace(agent, cell=cell, origin=origin), FOLDER / f"{name}.npz")
        print(f"{name}: seed {origin['seed']}. {chosen}")


if __name__ == "__main__":
    remake(Path(sys.argv[1] if len(sys.argv) > 1 else "reproduction"))
