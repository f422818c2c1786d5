"""Two cut-down tasks, each of which shows one part of the rule alone."""

from collections.abc import Callable
from typing import Any

import numpy as np

from memrl_edu.arrays import Array
from memrl_edu.lessons.acting.rule import guarded_actor_target, guarded_td_error
from memrl_edu.plots import style
from memrl_edu.tasks.robot_physics import REWARD
from memrl_edu.widgets import Explorer, slider

BEST_TURN = 0.15
TRIES = 20
DISCOUNT = 0.96
SHOWN_STEPS = 20  # from the goal; robots start up to twice as far away, so no state shown is a special case


def turn_value(turn: Array) -> Array:
    """What one turn of the robot leads to: the reward plus the discounted value of the next state."""
    return 0.3 + 0.5 * np.exp(-(((turn - BEST_TURN) / 0.12) ** 2))


def push_lab(actor_target: Callable[..., Any]) -> Explorer:
    """Where does noise times TD error push the actor?"""
    target = guarded_actor_target(actor_target)
    spread = np.linspace(-1, 1, 2 * TRIES + 1)[1::2]  # stands for uniform noise, with no luck in it
    turns, outputs = np.linspace(-0.6, 0.6, 200), np.linspace(-0.3, 0.3, 61)
    alt = "Left: tries around the actor's output, each with its push. Right: the mean push at every output."
    figure, (hill, mean) = style.figure(2, alt=alt, width_ratios=(3, 2))
    hill.set(xlabel="action", ylabel=r"$r + \gamma V(x_{t+1})$", xlim=(-0.6, 0.6), ylim=(0, 1))
    hill.plot(turns, turn_value(turns), color=style.INK, linewidth=1)
    mean.set(xlabel="actor's output", ylabel="mean push", xlim=(-0.3, 0.3), ylim=(-0.04, 0.04))
    mean.axhline(0, color=style.FAINT)
    dots: dict[str, Any] = {"linestyle": "", "markersize": 7}
    looks: dict[str, Any] = {
        "pushes right": {**dots, "marker": ">", "color": style.ORANGE},
        "pushes left": {**dots, "marker": "<", "color": style.BLUE},
        "actor": {"color": style.PURPLE},
        "critic": {"color": style.GREEN, "linestyle": "--"},
    }
    style.key(figure, looks)

    def pushes(at: Array, size: float, value: float) -> Array:
        """How far the target of each try lies from the output, (len(at), TRIES)."""
        output, noise = np.repeat(at, TRIES)[:, None], np.tile(size * spread, len(at))[:, None]
        error = turn_value(output + noise)[:, 0] - value
        return (target(output, noise, error) - output).reshape(len(at), TRIES)

    def draw(output: float, size: float, value: float) -> str:
        tried, (push,) = output + size * spread, pushes(np.array([output]), size, value)
        hill.axvline(output, **looks["actor"])
        hill.axhline(value, **looks["critic"])
        hill.vlines(tried, value, turn_value(tried), style.FAINT)
        for name, which in {"pushes right": push > 0, "pushes left": push < 0}.items():
            hill.plot(tried[which], turn_value(tried[which]), **looks[name])
        mean.plot(outputs, pushes(outputs, size, value).mean(axis=1), color=style.INK)
        mean.plot(output, push.mean(), "o", **looks["actor"])
        return (
            f"Of {TRIES} tries, {np.sum(push > 0)} push right and {np.sum(push < 0)} left. "
            f"The mean push is {push.mean():+.4f}, with standard deviation {push.std():.4f}."
        )

    controls = {
        "output": slider("actor's output", -0.3, 0.3, 0.05, 0.01),
        "size": slider("noise size", 0.0, 0.3, 0.15, 0.01),
        "value": slider("critic's value", 0.0, 1.0, 0.55, 0.05),
    }
    return Explorer(figure, draw, controls, yours=[target])


def timeout_lab(td_error: Callable[..., Any]) -> Explorer:
    """Where does a table of values settle, if the clock's time-outs are taken for terminations?"""
    error_of = guarded_td_error(td_error)
    shown = np.arange(1, SHOWN_STEPS + 1)
    truth = REWARD * DISCOUNT ** (shown - 1)
    figure, axes = style.figure(alt="The value against the distance to the goal, under both ways of ending.")
    axes.set(xlabel="steps from the goal", ylabel="value", xlim=(0.5, SHOWN_STEPS + 0.5), ylim=(-0.03, 1))
    axes.set_xticks([1, 5, 10, 15, 20])
    truth_look: dict[str, Any] = {"color": style.INK, "marker": "o", "fillstyle": "none", "linestyle": ""}
    axes.plot(shown, truth, **truth_look)
    names = ("terminated", "terminated or truncated")
    style.key(figure, {"true value": truth_look} | {name: style.line(i) for i, name in enumerate(names)})

    def settle(states: Array, over: Array) -> Array:
        values, visits = np.zeros(2 * SHOWN_STEPS + 1), np.maximum(np.bincount(states), 1)
        for _ in shown:
            errors = error_of(REWARD * (states == 1), values[states], values[states - 1], over, DISCOUNT)
            values += np.bincount(states, errors) / visits
        return values[shown]

    def draw(time_limit: int) -> str:
        starts, ages = np.meshgrid(np.arange(1, 2 * SHOWN_STEPS + 1), np.arange(time_limit))
        states, truncated = (starts - ages)[starts > ages], ages[starts > ages] == time_limit - 1
        right, wrong = settle(states, states == 1), settle(states, (states == 1) | truncated)
        axes.plot(shown, right, **style.line(0))
        axes.plot(shown, wrong, **style.line(1))
        return (
            f"Ten steps from the goal the true value is {truth[9]:.2f}. "
            f"Cutting at terminations gives {right[9]:.2f}; cutting at time-outs too gives {wrong[9]:.2f}."
        )

    return Explorer(figure, draw, {"time_limit": slider("time limit", 1, SHOWN_STEPS, 4)}, yours=[error_of])
