"""`memrl train --search` on POPGym and MiniGrid. Name some tasks to run only those."""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import memrl_edu
from benchmarks.measuring import FIRST_SEED, header, process, row, spread
from memrl_edu.analysis import returns
from memrl_edu.gym.outside import GymTask

# The best of 13 memory models in Morad et al. (2023). The candidates were chosen on these tasks.
RECORDS = {
    "RepeatPreviousMedium": 0.789,
    "RepeatPreviousHard": 0.191,
    "RepeatFirstMedium": 1.0,
    "CountRecallEasy": 0.509,
    "MultiarmedBanditEasy": 0.631,
    "AutoencodeEasy": -0.283,
    "HigherLowerEasy": 0.529,
    "NoisyPositionOnlyCartPoleEasy": 0.995,
}
UNSEEN = ["MineSweeperEasy", "BattleshipEasy", "ConcentrationEasy", "PositionOnlyPendulumEasy", "MemoryS7"]
MARGIN, STEPS, EPISODES = 0.03, 5_000_000, 1000
SEEDS = range(FIRST_SEED, FIRST_SEED + 3)


def environment(name: str) -> str:
    """A task's Gymnasium id."""
    return "minigrid:MiniGrid-MemoryS7-v0" if name == "MemoryS7" else f"popgym:popgym-{name}-v0"


def measure(name: str) -> None:
    """One line of the table. Each run is a whole process on one core, so the runners take turns."""
    runs, means, winners, task = [], [], [], GymTask(environment(name))
    for seed in SEEDS:
        with TemporaryDirectory() as folder:
            options = "--search", "--steps", STEPS, "--seed", seed, "--out", Path(folder, "agent.npz")
            runs.append(process("-m", "memrl_edu", "train", task.id, *options))
            agent = memrl_edu.load(options[-1])
        means.append(returns.mean_return(task, agent.act, EPISODES, seed))
        winners.append(agent.origin["search"]["winner"])
    chance = returns.mean_return(task, returns.random_policy(task.actions), EPISODES // 4)
    verdict = ""
    if name in RECORDS:
        verdict = f"{RECORDS[name]:.3f}: {'met' if median(means) >= RECORDS[name] - MARGIN else 'NOT MET'}"
    scores = ", ".join(f"{mean:.3f}" for mean in means)
    seconds, megabytes = spread(run.seconds for run in runs), f"{max(run.megabytes for run in runs):.0f}"
    row(name, f"{chance:.2f}", scores, verdict, "; ".join(dict.fromkeys(winners)), seconds, megabytes)


if __name__ == "__main__":
    header("Task", "Random", "Each seed", "The paper's best", "Winners", "Seconds", "MB")
    for name in sys.argv[1:] or [*RECORDS, *UNSEEN]:
        measure(name)
