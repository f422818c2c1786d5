"""The RCNN from little data: Pendulum-v1, mountain car, and plants with a dead time."""

import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import memrl_edu
from benchmarks import plants
from benchmarks.measuring import FIRST_SEED, header, row, spread
from memrl_edu import rewards
from memrl_edu.analysis import car_scores
from memrl_edu.arrays import Array
from memrl_edu.errors import FellShort
from memrl_edu.experiments import mountain_car
from memrl_edu.experiments.own_logs import FailedChecks
from memrl_edu.experiments.training import Training
from memrl_edu.experiments.tuning.coverage import CoverageWarning
from memrl_edu.tasks.mountain_car import MountainCar

SEEDS = range(FIRST_SEED, FIRST_SEED + 10)


class Result(NamedTuple):
    """Of one seed. A policy that was refused is scored too."""

    score: float
    refused: bool = False


def gymnasium_task(seed: int, task: str, reward: rewards.Reward, **options: Any) -> Result:
    """The mean return of 100 episodes, after a log of random decisions."""
    training = memrl_edu.prepare(task, learner="rcnn", reward=reward, seed=seed, **options)
    with suppress(FellShort):
        training.finish()
    return Result(training.scores["mean return"], not training.finished)


def near_the_top(seen: Array) -> Array:
    """From the pendulum's cosine and sine."""
    return -((seen[..., 0] - 1) ** 2) - seen[..., 1] ** 2


def upright(seen: Array) -> Array:
    """From the cart's position and the pole's angle."""
    return 1 / (1 + (seen[..., 0] / 0.3) ** 2 + (seen[..., 1] / 0.1) ** 2)


def hold(seed: int, plant: plants.Plant, dead_time: int | None = None) -> Result:
    """The greatest distance from the target, once the plant has had time to settle."""
    try:
        learned = memrl_edu.learn_from_logs(*plant.log(seed), plant.reward, seed=seed, dead_time=dead_time)
    except FailedChecks as error:
        learned = error.learned
    return Result(plant.worst_error(learned.agent, seed), bool(learned.faults))


def car(seed: int, observations: int, rounds: int | None) -> Result:
    """The mean steps over 200 starts. A car that `memrl train` would call a failure is scored too."""
    task = MountainCar()
    settings = mountain_car.recipe(task)
    if rounds:
        learner = mountain_car.learn_in_rounds(task, observations, rounds, settings, seed)
    else:
        learner = mountain_car.learn(task, mountain_car.random_log(task, observations, seed), settings, seed)
    return Result(car_scores.scores(task, Training(learner).finish().agent.act)["mean steps"])


def measure(name: str, run: Callable[[int], Result], mark: int, higher_is_better: bool = False) -> None:
    """One line of the table."""
    results, seconds = [], []
    with warnings.catch_warnings(record=True, action="always", category=CoverageWarning) as caught:
        for seed in SEEDS:
            began = time.process_time()
            results.append(run(seed))
            seconds.append(time.process_time() - began)
    good = [one for one in results if (one.score >= mark if higher_is_better else one.score <= mark)]
    poor = [one for one in results if one not in good]
    refused = (f"{sum(one.refused for one in part)} of {len(part)}" for part in (good, poor))
    missed = [one.score for one in poor if not one.refused]
    warned = sum(warning.category is CoverageWarning for warning in caught)
    scores = spread((one.score for one in results), 4 if abs(mark) > 1 else 2)
    row(
        name,
        mark,
        scores,
        len(good),
        *refused,
        spread(missed, 4) if missed else "",
        warned,
        spread(seconds, 2),
    )


if __name__ == "__main__":
    refusals = "Refused at the mark", "Refused short of it", "Score if short and not refused"
    header("Run", "Mark", "Score", "Seeds at the mark", *refusals, "Coverage warnings", "Seconds")
    pendulum = partial(gymnasium_task, task="Pendulum-v1", reward=rewards.pendulum)
    hidden = partial(pendulum, reward=near_the_top, observe=[0, 1])
    pole = partial(gymnasium_task, task="CartPole-v1", reward=upright, observe=[0, 2], observations=2000)
    measure("Pendulum-v1, 1,000 random decisions", pendulum, -160, higher_is_better=True)
    measure("The same, velocity hidden", hidden, -160, higher_is_better=True)
    measure("CartPole-v1, velocities hidden, 2,000", pole, 475, higher_is_better=True)
    measure("Mountain car, 5,000 in five rounds", partial(car, observations=5000, rounds=5), 99)
    measure("Mountain car, 5,000 held random pushes", partial(car, observations=5000, rounds=None), 99)
    for steps, plant in plants.HEATERS.items():
        measure(f"Heater, dead time {steps}", partial(hold, plant=plant), 1)
    for name, plant in plants.OTHERS.items():
        measure(name, partial(hold, plant=plant), 1)
    for steps in 5, 10, 15, 20:
        ignored = partial(hold, plant=plants.HEATERS[steps], dead_time=0)
        measure(f"Heater, dead time {steps}, told that it has none", ignored, 1)
