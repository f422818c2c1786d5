"""Each feature at its usual size and at ten times that. Neither time nor memory should outgrow the job."""

import tracemalloc
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import memrl_edu
from benchmarks.measuring import header, row, seconds_per_call
from memrl_edu import pretrained
from memrl_edu.analysis import fewest_steps, lesions, representation, robot_memory, robot_scores
from memrl_edu.experiments import mountain_car, robot
from memrl_edu.fast.online_rule import Learner
from memrl_edu.learners import batched, online
from memrl_edu.networks import elman
from memrl_edu.tasks.mountain_car import MountainCar

Work = Callable[[], object]
AGENT, CAR = pretrained.load("online"), MountainCar()
FOLDER = TemporaryDirectory()


def widened(units: int) -> Any:
    """A robot of any size, after one round of training."""
    return next(batched.train(robot.BATCHED_LEVELS, replace(robot.BATCHED, units=units))).agent


def rounds(**changes: Any) -> Work:
    return lambda: deque(
        islice(robot.learn(robot.BATCHED_LEVELS, replace(robot.BATCHED, **changes), 0, elman.step), 3)
    )


def online_steps(units: int) -> Work:
    settings = online.Settings(units=units, steps=10**9)
    stream = online.train(robot.ONLINE_LEVELS, settings, 0, Learner)
    next(stream), next(stream)  # loads the compiled loop
    return partial(next, stream)


def fixed_points(units: int) -> Work:
    guesses = np.random.default_rng(0).uniform(-0.5, 0.5, (4, units))
    return partial(representation.fixed_points, widened(units), np.zeros(13), guesses)


def loading(units: int) -> Work:
    memrl_edu.save(widened(units), file := Path(FOLDER.name, f"{units}.npz"))
    return partial(memrl_edu.load, file)


def rcnn(units: int = 8, horizon: int = 120) -> Work:
    """Both phases, with few iterations."""
    log, recipe = mountain_car.random_log(CAR, 20_000), mountain_car.recipe(CAR)
    dynamics = replace(recipe.dynamics, units=units, first_iterations=3, iterations=1)
    control = replace(recipe.control, horizon=horizon, iterations=5)
    return lambda: deque(mountain_car.learn(CAR, log, replace(recipe, dynamics=dynamics, control=control)))


# A feature, what grows, its usual size, how much more work ten times that is, and the work for a size.
FEATURES: list[tuple[str, str, int, int, Callable[[int], Work]]] = [
    ("Robot scores", "layouts", 1000, 10, lambda n: partial(robot_scores.score, AGENT.act, n)),
    ("Robot scores", "units", 50, 100, lambda n: partial(robot_scores.score, widened(n).act)),
    (
        "Interventions",
        "layouts",
        1000,
        10,
        lambda n: lambda: lesions.Lab(AGENT.act, robot_scores.layouts(n)).rates(),
    ),
    (
        "Linear probe",
        "layouts",
        1000,
        10,
        lambda n: partial(robot_memory.flag_probe, AGENT.act, robot_scores.layouts(n), range(10)),
    ),
    ("Fixed points", "units", 50, 1000, fixed_points),
    ("Loading", "units", 50, 100, loading),
    ("Three rollouts of PPO", "units", 50, 100, lambda n: rounds(units=n)),
    ("Three rollouts of PPO", "environments", 256, 10, lambda n: rounds(num_envs=n)),
    ("Three rollouts of PPO", "rollout steps", 16, 10, lambda n: rounds(rollout_steps=n)),
    ("10,000 online steps", "units", 50, 100, online_steps),
    (
        "Mountain car, whole run",
        "observations",
        100_000,
        10,
        lambda n: lambda: mountain_car.prepare(observations=n).finish(),
    ),
    ("RCNN, a few iterations", "state units", 8, 100, lambda n: rcnn(units=n)),
    ("RCNN, a few iterations", "horizon", 120, 10, lambda n: rcnn(horizon=n)),
    (
        "Prioritised sweeping",
        "observations",
        100_000,
        10,
        lambda n: lambda: deque(mountain_car.sweeping(CAR, n), 0),
    ),
    (
        "Search for the optimum",
        "bins",
        300,
        10,
        lambda n: partial(fewest_steps.quickest_actions, CAR, bins=n),
    ),
]


def megabytes(work: Work) -> float:
    """The peak of what the work allocates."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


if __name__ == "__main__":
    threadpool_limits(1)
    header("Feature", "Usual size", "Seconds", "At ten times", "MB", "At ten times", "The job grows by")
    for feature, what, size, growth, work_for in FEATURES:
        works = work_for(size), work_for(10 * size)
        figures = *map(seconds_per_call, works), *map(megabytes, works)
        row(feature, f"{size:,} {what}", *(f"{figure:.3g}" for figure in figures), growth)
