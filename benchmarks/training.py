"""Training beside the peers, seed by seed and turn about."""

import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

import memrl_edu
from benchmarks import marks
from benchmarks.measuring import FIRST_SEED, Run, process, race, race_header, spread
from memrl_edu.errors import FellShort
from memrl_edu.experiments.gym_ppo import Recipe
from memrl_edu.experiments.training import Training
from memrl_edu.gym import TASKS
from memrl_edu.gym.outside import GymTask

SEEDS = range(FIRST_SEED, FIRST_SEED + 9)


def peer(task: str, seed: int) -> Run:
    """Stable-Baselines3."""
    return process("-m", "benchmarks.peers.baselines3", task, seed)


def command(task: str, seed: int) -> Run:
    """`memrl train`, scores and all."""
    with TemporaryDirectory() as folder:
        return process("-m", "memrl_edu", "train", task, "--seed", seed, "--out", Path(folder, "agent.npz"))


def seconds_to_mark(task: str, seed: int) -> float:
    """Our learner's defaults, on the peer's stopwatch."""
    if task == "robot":
        training = memrl_edu.prepare("robot", seed=seed)
    else:
        training = Training(Recipe().train(GymTask("CartPole-v1", (0, 2)), seed))
    watch = marks.stopwatch(task)
    passed = any(watch.finished(record.agent.act, record.steps) for record in training)
    return watch.seconds if passed else marks.PATIENCE


def online_seconds(seed: int) -> float:
    """The whole curriculum under the paper's rule, compiled beforehand. A failure counts as a peer's does."""
    with suppress(FellShort):
        memrl_edu.prepare("robot", learner="online", steps=1).finish()
    began = time.process_time()
    try:
        memrl_edu.prepare("robot", learner="online", seed=seed).finish()
    except FellShort:
        return marks.PATIENCE
    return time.process_time() - began


def robot() -> None:
    """Against RecurrentPPO and against JAX."""
    runs = [(seconds_to_mark("robot", s), online_seconds(s), float(peer("robot", s).output)) for s in SEEDS]
    ours, online, theirs = zip(*runs, strict=True)
    race("Robot, to success 0.99 and first goal 0.93", ours, "RecurrentPPO", theirs, 10)
    race("The paper's rule, whole curriculum", online, "RecurrentPPO, as above", theirs, 2.5)

    pairs = [(command("robot", s), process("-m", "benchmarks.peers.jitted", s)) for s in SEEDS[:5]]
    whole, figures = (
        [run.seconds for run, _ in pairs],
        [list(map(float, run.output.split())) for _, run in pairs],
    )
    name = f"JAX, whole process (teleport {median(figure[-1] for figure in figures):.2f})"
    race("`memrl train robot`, whole process", whole, name, [run.seconds for _, run in pairs], 2.5)
    race("The same", whole, "JAX, its compiled run alone", [figure[0] for figure in figures], 1)


def cart_pole() -> None:
    """Against RecurrentPPO."""
    ours, theirs = zip(
        *((seconds_to_mark("cart-pole", s), float(peer("cart-pole", s).output)) for s in SEEDS), strict=True
    )
    race("CartPole without velocities, to 475", ours, "RecurrentPPO", theirs, 20)


def mountain_car() -> None:
    """Against DQN, which takes minutes, and so gets three seeds."""
    ours, theirs = zip(
        *((command("mountain-car", s), peer("mountain-car", s)) for s in SEEDS[:3]), strict=True
    )
    our_means = spread(float(run.output.split("mean steps:")[1].split()[0]) for run in ours)
    race(
        f"`memrl train mountain-car`, whole process (mean steps {our_means})",
        [run.seconds for run in ours],
        f"DQN (mean steps {spread(float(run.output) for run in theirs)})",
        [run.seconds for run in theirs],
        40,
    )


if __name__ == "__main__":
    threadpool_limits(1)  # or BLAS threads that the judging woke would spin on, and count as training time
    race_header()
    robot()
    cart_pole()
    mountain_car()
    print(
        f"\nPPO trains on {peer('registered', 0).output.strip()} of our {len(TASKS)} registered environments."
    )
