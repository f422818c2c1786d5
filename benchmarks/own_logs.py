"""The RCNN from little data: its defaults on Pendulum-v1, and collect, fit, repeat on mountain car."""

import time
import warnings
from collections.abc import Callable
from functools import partial

import memrl_edu
from benchmarks.measuring import FIRST_SEED, header, row, spread
from memrl_edu import rewards
from memrl_edu.analysis import car_scores
from memrl_edu.experiments import mountain_car
from memrl_edu.experiments.training import Training
from memrl_edu.experiments.tuning.coverage import CoverageWarning
from memrl_edu.tasks.mountain_car import MountainCar

SEEDS = range(FIRST_SEED, FIRST_SEED + 10)


def pendulum(seed: int) -> float:
    """The mean return of 100 episodes, after a log of 1,000 random decisions."""
    training = memrl_edu.prepare("Pendulum-v1", learner="rcnn", reward=rewards.pendulum, seed=seed)
    return training.finish().scores["mean return"]


def car(seed: int, observations: int, rounds: int | None) -> float:
    """The mean steps over 200 starts. A car that `memrl train` would call a failure is scored too."""
    task = MountainCar()
    settings = mountain_car.recipe(task)
    if rounds:
        learner = mountain_car.learn_in_rounds(task, observations, rounds, settings, seed)
    else:
        learner = mountain_car.learn(task, mountain_car.random_log(task, observations, seed), settings, seed)
    return car_scores.scores(task, Training(learner).finish().agent.act)["mean steps"]


def measure(name: str, run: Callable[[int], float], mark: int, higher_is_better: bool = False) -> None:
    """One line of the table."""
    scores, seconds = [], []
    with warnings.catch_warnings(record=True, action="always", category=CoverageWarning) as caught:
        for seed in SEEDS:
            began = time.process_time()
            scores.append(run(seed))
            seconds.append(time.process_time() - began)
    passed = sum(score >= mark if higher_is_better else score <= mark for score in scores)
    warned = sum(warning.category is CoverageWarning for warning in caught)
    remark = f"; {warned} warned of coverage" if warned else ""
    row(name, mark, spread(scores, 4), f"{passed} of {len(SEEDS)}{remark}", spread(seconds, 2))


if __name__ == "__main__":
    header("Run", "Mark", "Score", "Seeds at the mark", "Seconds")
    measure("Pendulum-v1, 1,000 random decisions", pendulum, -160, higher_is_better=True)
    measure("Mountain car, 5,000 in five rounds", partial(car, observations=5000, rounds=5), 99)
    measure("Mountain car, 5,000 held random pushes", partial(car, observations=5000, rounds=None), 99)
