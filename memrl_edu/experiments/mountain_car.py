"""Mountain car by the RCNN, with our recipe: how the log is made, what is rewarded, and the settings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import autograd.numpy as anp
import numpy as np

from memrl_edu import checks
from memrl_edu.agents.base import Agent
from memrl_edu.agents.table import Grid
from memrl_edu.analysis import car_scores
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput, TrainingFailed
from memrl_edu.experiments.training import Training
from memrl_edu.experiments.tuning.balanced_sampling import balanced_moments
from memrl_edu.experiments.tuning.levenberg_marquardt import levenberg_marquardt
from memrl_edu.experiments.tuning.restarts import Restarts
from memrl_edu.learners import logs, prioritised_sweeping, rcnn, rcnn_control, rcnn_dynamics, rcnn_rounds
from memrl_edu.learners.objective import Objective
from memrl_edu.learners.prioritised_sweeping import PrioritisedSweeping
from memrl_edu.learners.progress import Progress
from memrl_edu.settings import Changes, Gradient, choose
from memrl_edu.tasks.mountain_car import LEFT_WALL, MAX_SPEED, RIGHT_END, MountainCar, at_rest

OBSERVATIONS = 100_000
HORIZON = {"standard": 120, "simplified": 25}  # decisions: enough to arrive, with a little to spare
LOGGED_EPISODE = 1000  # the time limit while logging: 200 steps seldom take a random car out of the valley
NOTE = (
    "The network is the RCNN of Schaefer, Udluft and Zimmermann. "
    "The fast recipe that trains it is ours, and not the paper's."
)


def prepare(
    seed: int = 0,
    setting: str = "standard",
    observations: int | None = None,
    observe: Sequence[int] | None = None,
    goal: float = 0.5,
    gradient: Gradient | None = None,
    rounds: int | None = None,
    settings: rcnn.Settings | Changes | None = None,
) -> Training:
    """A run that logs `observations` random decisions, and learns to drive from that log alone.

    `observe=[0]` hides the velocity. With `rounds` the learner gathers the log itself, where its model is
    poorest, and `observations` is 5,000 by default instead of 100,000.
    """
    checks.seed(seed)
    if observations is None:
        observations = OBSERVATIONS if rounds is None else rcnn_rounds.Settings.decisions
    checks.whole("observations", observations, 100, logs.MAX_DECISIONS)
    checks.entries((0, 1) if observe is None else observe, 2)
    task = MountainCar(setting, goal, (0, 1) if observe is None else tuple(map(int, observe)))
    if 0 not in task.observed:
        raise BadInput("observe must include entry 0, the position, because the reward depends on it.")
    chosen = choose(recipe(task), settings, gradient=gradient)
    gathered = None if rounds is None else learn_in_rounds(task, observations, rounds, chosen, seed)

    def run() -> Iterator[Progress]:
        for progress in gathered or learn(task, random_log(task, observations, seed), chosen, seed):
            yield progress
        require_arrival(task, progress.agent)

    return Training(
        run(),
        lambda agent: car_scores.scores(task, agent.act),
        NOTE,
        task="mountain-car",
        setting=setting,
        goal=goal,
        observe=list(task.observed),
        observations=observations,
        rounds=rounds,
    )


def recipe(task: MountainCar) -> rcnn.Settings:
    """Our settings for both phases. The log is free of noise, so the model is fitted as closely as may be."""
    dynamics = rcnn_dynamics.Settings(
        units=8, windows=500, weight_decay=1e-10, sampler=balanced_moments, optimiser=levenberg_marquardt
    )
    if 1 in task.observed:
        dynamics = replace(dynamics, spread=0.5, first_past=0, first_iterations=60, iterations=4)
    else:  # the state has to work the velocity out from the past, which takes a longer fit
        dynamics = replace(
            dynamics, spread=0.3, first_past=10, first_iterations=120, iterations=120 // task.hold + 20
        )
    control = rcnn_control.Settings(
        units=8,
        horizon=HORIZON[task.setting],
        discount=0.98**task.hold,
        iterations=120,
        learning_rate=0.3,
        from_starts=12,
        from_log=0,
        noise=0,
        spread=1.0,
        search=Restarts(8 if 1 in task.observed else 16, whitening_floor=0.2),  # some swing the wrong way
    )
    return rcnn.Settings(dynamics, control)


def random_log(task: MountainCar, observations: int, seed: int = 0, hold: int = 20) -> logs.Log:
    """Random pushes, each kept for `hold` simulator steps on average. Long ones rock the car far uphill."""
    rng = np.random.default_rng([seed, 1])  # not the learner's stream
    behaviour = logs.random_behaviour(task.actions, rng, max(1, hold / task.hold))
    cars = max(1, observations * task.hold // LOGGED_EPISODE)
    return logs.collect(replace(task, time_limit=LOGGED_EPISODE), observations, rng, behaviour, cars)


def sweeping(task: MountainCar, observations: int, seed: int = 0, bins: int = 50) -> PrioritisedSweeping:
    """The paper's baseline, with its epsilon of 0.5, on a grid of `bins` positions by `bins` velocities."""
    checks.whole("observations", observations, 1, logs.MAX_DECISIONS)
    grid = Grid((LEFT_WALL, -MAX_SPEED), (RIGHT_END, MAX_SPEED), bins)
    batch = math.gcd(observations, max(1, min(20, observations * task.hold // LOGGED_EPISODE)))
    settings = prioritised_sweeping.Settings(epsilon=0.5, discount=0.99**task.hold, num_envs=batch)
    return PrioritisedSweeping(replace(task, time_limit=LOGGED_EPISODE), grid, observations, settings, seed)


def learn(
    task: MountainCar, log: logs.Log, settings: rcnn.Settings, seed: int = 0, **own: Any
) -> Iterator[Progress]:
    """Both phases on any log of `task`. `own` may give `rcnn.train` a `cell` and its `weights`."""
    return rcnn.train(without_crashes(task, log), objective(task), settings, seed, ordered=True, **own)


def learn_in_rounds(
    task: MountainCar, observations: int, rounds: int, settings: rcnn.Settings, seed: int = 0
) -> Iterator[Progress]:
    """Collect, fit, repeat. A plan lasts 200 simulator steps, and keeps each push for 20 on average."""
    loop = rcnn_rounds.Settings(observations, rounds, length=200 // task.hold, hold=20 / task.hold)
    usable = partial(without_crashes, task)
    return rcnn_rounds.train(task, objective(task), loop, settings, seed, ordered=True, usable=usable)


def without_crashes(task: MountainCar, log: logs.Log) -> logs.Log:
    """Leave out the decisions that the wall or the goal cut short: a smooth model cannot follow those."""
    position = log.outcomes[:, task.observed.index(0)]
    if task.hold == 1:
        return log.where(position > LEFT_WALL)
    return log.where((position > LEFT_WALL + 0.04) & (position < task.goal))  # it rolls back off the wall


def objective(task: MountainCar, width: float = 0.07) -> Objective:
    """The paper's reward, 1 at the goal and 0 elsewhere, smoothed into a sigmoid `width` wide."""
    entry = task.observed.index(0)

    def reward(observations: Array, actions: Array) -> Array:
        return 0.5 + 0.5 * anp.tanh((observations[..., entry] - task.goal) / (2 * width))

    def promptness(observations: Array) -> Array:
        """The steps that are left when each car arrives."""
        return np.logical_or.accumulate(observations[..., entry] >= task.goal).sum(axis=0)

    return Objective(reward, task.observe(at_rest(car_scores.spaced_starts(256))), promptness)


def require_arrival(task: MountainCar, agent: Agent) -> None:
    """Fail a finished run whose car does not get home. This is the policy's first time in the simulator."""
    if np.isinf(car_scores.decisions(task, agent.act, np.array([car_scores.TABLE_START]))).any():
        raise TrainingFailed(
            f"The trained car does not reach the goal in {task.time_limit} decisions, most likely because "
            "the log shows too little of the hill: try more observations or another seed."
        )
