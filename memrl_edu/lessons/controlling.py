"""Widgets and checks for lesson 11, "Control through the model"."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, cast

import autograd.numpy as anp
import numpy as np
from autograd import grad

from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.analysis.car_scores import TABLE_START, trivial_policy
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput
from memrl_edu.experiments import mountain_car
from memrl_edu.experiments.training import Training
from memrl_edu.learners import logs, rcnn_control, rcnn_dynamics
from memrl_edu.learners.objective import Objective
from memrl_edu.learners.progress import Progress
from memrl_edu.lessons.checking import Mistake, check, expect
from memrl_edu.lessons.modelling import PAST, require_differentiable
from memrl_edu.networks import rcnn
from memrl_edu.plots import style
from memrl_edu.tasks.mountain_car import MountainCar, at_rest
from memrl_edu.widgets import CarScene, Explorer, Yours, choice, slider, toggle
from memrl_edu.widgets.progress_bar import ProgressBar

TASK = MountainCar("simplified")
BLIND = MountainCar("simplified", observed=(0,))
STEPS = 50  # decisions shown in a scene

MODEL = replace(
    mountain_car.recipe(TASK).dynamics,
    past=PAST,
    overshoot=8,
    first_iterations=100,
    iterations=6,
    windows=400,
)
WITH_MEMORY = replace(MODEL, first_past=PAST, spread=0.3)
WITHOUT_MEMORY = replace(MODEL, past=0, overshoot=1, first_iterations=20, iterations=1)


def fit_model(log: logs.Log, settings: rcnn_dynamics.Settings = MODEL, seed: int = 0) -> Rcnn:
    """Phase 1 by the library, with the settings of lesson 10."""
    return cast(Rcnn, Training(_identify(log, settings, seed)).finish().agent)


def slope_lab(model: Rcnn) -> Explorer:
    """How does the final position depend on each earlier push?"""
    seen = model.standardise(at_rest([TABLE_START]))
    first = model.first_state(seen)

    def positions(pushes: Array) -> Array:
        state, observation, path = first, seen, []
        for push in pushes:
            state, observation = rcnn.step(model.weights, state, observation, rcnn.logged(push))
            path.append(model.restore(observation)[0, 0])
        return anp.array(path)

    alt = (
        "Left: the slope of the final position by each push, a wave. Right: the imagined position over time."
    )
    figure, (slopes, path) = style.figure(2, alt=alt)
    slopes.set(xlabel="decision", ylabel="slope of the final position", xlim=(-1, 25), ylim=(-0.08, 0.08))
    slopes.axhline(0, color=style.FAINT)
    path.set(xlabel="decision", ylabel="imagined position", xlim=(0, 25), ylim=(-1.3, 0.8))
    path.axhline(TASK.goal, color=style.RED, alpha=0.4)
    path.text(0.5, TASK.goal + 0.05, "goal")
    style.key(figure, {"coasting": style.line(0), "pushing by the slopes' signs": style.line(1)})

    def draw(horizon: int, follow: bool) -> str:
        coasting = np.zeros((horizon, 1, 1))
        slope = grad(lambda pushes: positions(pushes)[-1])(coasting)
        slopes.vlines(range(horizon), 0, slope.ravel(), color=style.BLUE, linewidth=5)
        for index, pushes in enumerate([coasting, np.sign(slope)][: 1 + follow]):
            imagined = [TABLE_START, *positions(pushes)]
            path.plot(imagined, **style.line(index))
        return f"The imagined car ends at {imagined[-1]:.2f}."

    controls = {"horizon": slider("horizon", 1, 24, 5), "follow": toggle("push by the signs")}
    return Explorer(figure, draw, controls)


def imagined_and_real(agent: Rcnn, start: float) -> dict[str, Any]:
    """Two cars for a `CarScene`: the agent in its own model, and in the simulator."""
    states = agent.imagine(at_rest([start])[:, : agent.observation_size], STEPS)[0][:, 0]
    if agent.observation_size == 1:  # for the picture's sake, a velocity from the change in position
        states = np.hstack([states, np.diff(states, axis=0, prepend=start) / TASK.hold])
    return {"Imagined": states.clip(*TASK.observation_bounds), "Real": agent}  # kept inside the picture


def comparison_lab(agent: Rcnn) -> CarScene:
    """Does the real car do what the model imagines?"""
    return CarScene(lambda start: imagined_and_real(agent, start), task=TASK, steps=STEPS)


def reward_lab(reward: Callable[..., Any], model: Rcnn, log: logs.Log) -> CarScene:
    """Which driver does each reward, horizon and discount train?"""
    yours, bar = guarded_reward(reward), ProgressBar()
    rewards: dict[str, Callable[..., Any]] = {"your reward": yours, "the position": lambda position: position}

    @lru_cache(32)
    def driver(name: str, horizon: int, discount: float, definition: object) -> Rcnn:
        objective = Objective(
            lambda seen, _: rewards[name](seen[..., 0]), mountain_car.objective(TASK).starts
        )
        return cast(Rcnn, bar.train(_optimise(model, log, objective, horizon=horizon, discount=discount)))

    def runs(start: float, name: str, horizon: int, discount: float) -> dict[str, Any]:
        return imagined_and_real(driver(name, horizon, discount, yours.function), start)

    controls = {
        "name": choice("reward", list(rewards)),
        "horizon": choice("horizon", [10, 25, 50], 25),
        "discount": choice("discount", [0.7, 0.9, 1.0], 0.9),
    }
    scene = CarScene(runs, TABLE_START, task=TASK, steps=STEPS, controls=controls, yours=[yours])
    bar.add_to(scene)
    return scene


def exploit_lab() -> CarScene:
    """What does a driver learn from a model that has mistaken a sign for a cause?"""
    bar = ProgressBar()

    @cache
    def driver(epsilon: float, memory: bool) -> Rcnn:
        return cast(Rcnn, bar.train(learn_blind(epsilon, memory)))

    def runs(start: float, epsilon: float, memory: bool) -> dict[str, Any]:
        return imagined_and_real(driver(epsilon, memory), start)

    controls = {
        "epsilon": choice("random actions in the log", {"none": 0.0, "a fifth": 0.2, "all": 1.0}),
        "memory": toggle("the model has memory"),
    }
    scene = CarScene(runs, TABLE_START, task=BLIND, steps=STEPS, controls=controls)
    bar.add_to(scene)
    return scene


def learn_blind(epsilon: float, memory: bool, seed: int = 0) -> Iterator[Progress]:
    """Both phases on the positions of a car that followed the trivial policy, epsilon-greedily."""
    rng = np.random.default_rng(seed)

    def behaviour(seen: Array) -> Array:
        return np.where(
            rng.random(len(seen)) < epsilon, rng.integers(3, size=len(seen)), trivial_policy(seen)[0]
        )

    log = mountain_car.without_crashes(TASK, logs.collect(TASK, 3000, rng, behaviour, 15)).observing([0])
    for progress in _identify(log, WITH_MEMORY if memory else WITHOUT_MEMORY, seed):
        yield progress
    yield from _optimise(cast(Rcnn, progress.agent), log, mountain_car.objective(BLIND))


def guarded_control(control: Callable[..., Any]) -> Yours:
    """The reader's `control`, or the library's until theirs is written."""
    return Yours(control, fallback=rcnn.control)


def guarded_reward(reward: Callable[..., Any]) -> Yours:
    """The reader's `reward`, or the course's until theirs is written."""
    return Yours(reward, fallback=lambda position: 0.5 + 0.5 * anp.tanh((position - TASK.goal) / 0.14))


@check
def check_control(control: Callable[..., Any]) -> str:
    """Check `control(weights, pre_state)`."""
    rng = np.random.default_rng(0)
    weights: Weights = {
        "E": rng.normal(size=(3, 3)),
        "b": rng.normal(size=(1, 3)),
        "F": rng.normal(size=(3, 1)),
    }
    pre_state = rng.normal(size=(2, 3))
    drive, right = pre_state @ weights["E"] + weights["b"], rcnn.control(weights, pre_state)
    mistakes = {
        "The outer tanh, which keeps the push between -1 and 1, is missing.": np.arctanh(right),
        "The hidden layer's tanh is missing.": np.tanh(drive @ weights["F"]),
        "The bias b is missing.": rcnn.control(weights | {"b": np.zeros(3)}, pre_state),
        "Do not round here: a rounded push has no slope.": right.round(),
    }
    expect(control(weights, pre_state), right, "For two pre-states of a small random network", mistakes)
    several = {name: np.stack([W, -W]) for name, W in weights.items()}
    given = "With two networks side by side, which works if every product is an @"
    expect(control(several, pre_state), rcnn.control(several, pre_state), given)
    require_differentiable(lambda weights: control(weights, pre_state), weights)
    return "Run the next cell to put it in the driver's seat."


@check
def check_reward(reward: Callable[..., Any]) -> str:
    """Check that `reward(position)` is a smooth step at the goal."""
    positions = np.linspace(-1.2, 0.8, 21)
    try:
        values = np.asarray(reward(positions), float)
    except BadInput as error:
        raise Mistake(f"{error}\nIt must take a whole array of positions, so do without `if`.") from None
    if values.shape != positions.shape:
        raise Mistake(f"Give one reward for each position: shape {positions.shape}, not {values.shape}.")
    if values[7] < -0.4 and 0.3 < values[-1] <= 0.5:
        raise Mistake("That is the robot's sigmoid, from -0.5 to 0.5. This one runs from 0 to 1.")
    if values[7] > 0.05 or values[7] < 0 or not 0.8 < values[-1] <= 1:
        raise Mistake(
            f"The reward should be about 0 in the valley and about 1 well past the goal, but it is "
            f"{values[7]:.2f} at -0.5 and {values[-1]:.2f} at 0.8."
        )
    if not (reward(positions + 1e-3) > values)[5:18].all():
        raise Mistake("The reward is flat or falling somewhere before the goal: it must rise all the way.")
    require_differentiable(reward, positions)
    return "It is a smooth step at the goal."


def _identify(log: logs.Log, settings: rcnn_dynamics.Settings, seed: int) -> Iterator[Progress]:
    rng = np.random.default_rng(seed)
    fresh = rcnn_dynamics.untrained(log, settings, rng, ordered=True)
    return rcnn_dynamics.identify(fresh, log, settings, rng)


def _optimise(model: Rcnn, log: logs.Log, objective: Objective, **changes: Any) -> Iterator[Progress]:
    settings, rng = replace(mountain_car.recipe(TASK).control, **changes), np.random.default_rng(0)
    moments = MODEL.sampler(log, rcnn_control.MAX_STARTS, rng)
    return rcnn_control.optimise(model, log, objective, settings, rng, moments)
