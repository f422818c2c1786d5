"""What `memrl train` reaches with its defaults, on seeds that it was not tuned on."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium
import numpy as np

import memrl_edu
from benchmarks.measuring import FIRST_SEED, header, process, row, spread
from memrl_edu.agents.base import Agent
from memrl_edu.analysis import robot_scores

SEEDS = range(FIRST_SEED, FIRST_SEED + 20)


def drive_in_gymnasium(agent: Agent, hold: int) -> dict[str, float]:
    """Decisions to the goal in MountainCar-v0 itself: from -0.5, and the mean of 100 evenly spaced starts."""
    starts = np.append(-0.5, np.linspace(-0.599, -0.401, 100))
    cars = [gymnasium.make("MountainCar-v0").unwrapped for _ in starts]
    seen = np.array(
        [car.reset(options={"low": x, "high": x})[0] for car, x in zip(cars, starts, strict=True)]
    )
    decisions, memory = np.full(len(cars), np.inf), None
    for decision in range(1, 200 // hold + 1):
        actions, memory = agent.act(seen, memory)
        for index in np.flatnonzero(np.isinf(decisions)):
            for _ in range(hold):
                seen[index], _, arrived, _, _ = cars[index].step(int(actions[index]))
                if arrived:
                    decisions[index] = decision
                    break
    return {"decisions": decisions[0], "mean": decisions[1:].mean()}


def measure(command: str, score: Callable[[Agent], dict[str, float]], passes: Callable[..., bool]) -> None:
    """One line of the table."""
    runs, scores = [], []
    for seed in SEEDS:
        with TemporaryDirectory() as folder:
            file = Path(folder, "agent.npz")
            runs.append(
                process("-m", "memrl_edu", *command.split(), "--seed", seed, "--out", file, check=False)
            )
            if runs[-1].succeeded:
                scores.append(score(memrl_edu.load(file)))
    row(
        f"`memrl {command}`",
        "; ".join(f"{name} {spread((s[name] for s in scores), 4)}" for name in scores[0]),
        f"{sum(passes(*s.values()) for s in scores)} of {len(SEEDS)}",
        spread(run.seconds for run in runs),
        f"{max(run.megabytes for run in runs):.0f}",
    )


if __name__ == "__main__":
    header("Command", "Scores", "Seeds at the mark", "Seconds", "Peak MB")
    measure(
        "train robot",
        lambda agent: robot_scores.score(agent.act),
        lambda success, first_goal, teleport: success >= 0.99 and first_goal >= 0.93 and teleport >= 0.85,
    )
    measure(
        "train mountain-car",
        lambda agent: drive_in_gymnasium(agent, hold=1),
        lambda decisions, mean: decisions <= 104 and mean <= 99,
    )
    measure(
        "train mountain-car --setting simplified",
        lambda agent: drive_in_gymnasium(agent, hold=5),
        lambda decisions, mean: decisions <= 21 and mean <= 20.5,
    )
