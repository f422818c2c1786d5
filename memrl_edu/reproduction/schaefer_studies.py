"""The measurements behind the claims of Schaefer, Udluft and Zimmermann. Each is a function of a seed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from memrl_edu.agents.base import Agent, Policy
from memrl_edu.analysis import car_scores
from memrl_edu.analysis.fewest_steps import quickest_actions
from memrl_edu.experiments import cart_pole, mountain_car
from memrl_edu.experiments.training import Training
from memrl_edu.learners import logs, rcnn, rcnn_control, rcnn_dynamics
from memrl_edu.learners.progress import Progress
from memrl_edu.reproduction.claims import Result
from memrl_edu.settings import choose
from memrl_edu.tasks.mountain_car import MountainCar

OBSERVATIONS = 100_000
HORIZON = {"standard": 300, "simplified": 50}
PATIENCE = 500  # decisions, after which a car counts as never arriving
LOG_SIZES = {"standard": (300, 1000, 3000, 10_000, 30_000, 100_000), "simplified": (100, 300, 1000, 10_000)}


def references(task: MountainCar, seed: int) -> Result:
    """The two columns of Table 1 that involve no learning."""
    return {"trivial": steps(task, car_scores.trivial_policy), "fewest": len(quickest_actions(task))}


def ours(task: MountainCar, seed: int) -> Result:
    """Our recipe under the paper's protocol: its log, its 10 past steps and its horizon."""
    recipe, horizon = mountain_car.recipe(task), HORIZON[task.setting]
    settings = choose(recipe, horizon=horizon, first_horizon=recipe.control.horizon / horizon)
    return {
        "steps": steps(task, _trained(mountain_car.learn(task, paper_log(task, seed), settings, seed)).act)
    }


def published(task: MountainCar, seed: int) -> Result:
    """The RCNN as near the text as can learn, and prioritised sweeping with as many observations."""
    sweeping = mountain_car.sweeping(task, OBSERVATIONS, seed)
    table = steps(task, _trained(iter(sweeping)).act)
    log = sweeping.log if task.setting == "standard" else paper_log(task, seed)
    network = steps(task, _as_published(task, log, seed, discount=0.98**task.hold).act)
    return {"steps": network, "sweeping": table, "lead": _lead(network, table)}


def undiscounted(task: MountainCar, seed: int) -> Result:
    """The same, but with equation 3's plain sum of rewards."""
    return {"steps": steps(task, _as_published(task, paper_log(task, seed), seed, discount=1).act)}


def coarse_sweeping(task: MountainCar, seed: int) -> Result:
    """The paper does not give its grid, and the baseline's strength depends on it."""
    return {
        "steps": steps(task, _trained(iter(mountain_car.sweeping(task, OBSERVATIONS, seed, bins=30))).act)
    }


def position_only(setting: str, seed: int) -> Result:
    """What `memrl train mountain-car --observe 0` does."""
    return {"steps": mountain_car.prepare(seed, setting, observe=[0]).finish().scores["steps"]}


def log_sizes(task: MountainCar, seed: int) -> Result:
    """Our recipe and prioritised sweeping, each given the same number of observations."""
    result: Result = {}
    for size in LOG_SIZES[task.setting]:
        run = mountain_car.learn(
            task, mountain_car.random_log(task, size, seed), mountain_car.recipe(task), seed
        )
        network = steps(task, _trained(run).act)
        table = steps(task, _trained(iter(mountain_car.sweeping(task, size, seed))).act)
        result |= {f"steps {size}": network, f"sweeping {size}": table, f"lead {size}": _lead(network, table)}
    return result


def balancing(setting: str, seed: int) -> Result:
    """Cart-pole from 1,000 random observations."""
    return cart_pole.prepare(seed, setting).finish().scores


def paper_log(task: MountainCar, seed: int) -> logs.Log:
    """Prioritised sweeping's decisions in the standard setting, and random ones in the simplified."""
    if task.setting == "simplified":
        return mountain_car.random_log(task, OBSERVATIONS, seed, hold=task.hold)
    sweeping = mountain_car.sweeping(task, OBSERVATIONS, seed)
    _trained(iter(sweeping))
    return sweeping.log


def steps(task: MountainCar, policy: Policy) -> int | None:
    """Decisions from -0.5 to the goal, or None if the car does not arrive."""
    patient = replace(task, time_limit=PATIENCE)
    (count,) = car_scores.decisions(patient, policy, np.array([car_scores.TABLE_START]))
    return int(count) if np.isfinite(count) else None


def _as_published(task: MountainCar, log: logs.Log, seed: int, discount: float) -> Agent:
    """The plain learners: one network, the same uniform windows in both phases, and every error counted."""
    dynamics = rcnn_dynamics.Settings(
        units=8,
        first_past=0,
        first_iterations=150,
        iterations=10,
        spread=0.5,
        weight_decay=1e-10,
        past_errors=True,
    )
    control = rcnn_control.Settings(
        horizon=HORIZON[task.setting],
        discount=discount,
        iterations=800,
        learning_rate=0.1,
        from_starts=0,
        from_log=128,
        noise=0,
        spread=1.0,
    )
    log, objective = mountain_car.without_crashes(task, log), mountain_car.objective(task, width=0.12)
    return _trained(rcnn.train(log, objective, rcnn.Settings(dynamics, control), seed, ordered=True))


def _lead(network: int | None, table: int | None) -> int:
    """How many decisions sooner the network arrives."""
    return (table or PATIENCE) - (network or PATIENCE)


def _trained(learner: Iterator[Progress]) -> Agent:
    return Training(learner).finish().agent
