"""Momentum and Adam. A rule turns one array's gradient into a direction, with a dict for its memory."""

from collections.abc import Callable
from typing import Any

import numpy as np

from memrl_edu.arrays import Array
from memrl_edu.lessons.checking import check, expect
from memrl_edu.plots import style
from memrl_edu.widgets import Explorer, Yours, log_slider, slider

Memory = dict[str, Any]
Rule = Callable[[Array, Memory], Array]

CURVATURES = np.array([1.0, 50.0])  # along the valley, and across it
VALLEY_STEPS = 100
FAR = 100  # a path that gets this far from the bottom has diverged
_UPHILL = "Leave out the minus sign: the caller subtracts the direction."


def guarded_rules(momentum: Rule, adam: Rule) -> tuple[Yours, Yours]:
    """The reader's two rules, or the course's until theirs are written."""

    def shape(gradient: Array, memory: Memory) -> tuple[int, ...]:
        return gradient.shape

    return Yours(momentum, shape, fallback=_momentum), Yours(adam, shape, fallback=_adam)


def valley_lab(momentum: Rule, adam: Rule) -> Explorer:
    """Which rule gets along a narrow valley, and at what rate?"""
    yours = guarded_rules(momentum, adam)
    rules: dict[str, Rule] = {"plain": lambda gradient, _: gradient, "momentum": yours[0], "Adam": yours[1]}
    alt = "Left: three paths down a long, narrow valley. Right: the loss along each."
    figure, (ground, curve) = style.figure(2, alt=alt, width_ratios=(3, 2))
    ground.set(xlabel="first weight", ylabel="second weight", xlim=(-3.5, 1.5), ylim=(-1.5, 1.5))
    along, across = np.meshgrid(np.linspace(-3.5, 1.5, 101), np.linspace(-1.5, 1.5, 201))
    heights = _loss(np.stack([along, across], axis=-1))
    ground.contour(along, across, heights, [0.1, 0.5, 2, 6, 15, 35], colors=[style.FAINT])
    ground.plot(0, 0, "+", color=style.INK, markersize=14)
    curve.set(xlabel="steps", ylabel="loss", xlim=(0, VALLEY_STEPS), yscale="log", ylim=(1e-5, 1e3))
    style.key(figure, {name: style.line(index) for index, name in enumerate(rules)})

    def draw(rate: float, steps: int) -> str:
        endings = []
        for index, (name, rule) in enumerate(rules.items()):
            path, memory = [np.array([-3.0, 1.0])], _empty_memory()
            while len(path) <= steps and np.abs(path[-1]).max() < FAR:
                path.append(path[-1] - rate * rule(CURVATURES * path[-1], memory))
            losses = _loss(np.array(path))
            ground.plot(*np.transpose(path), linewidth=1.5, **style.line(index))
            ground.plot(*path[-1], "o", color=style.COLOURS[index])
            curve.plot(losses, linewidth=1.5, **style.line(index))
            endings.append(f"{name} {losses[-1]:.2g}" if np.abs(path[-1]).max() < FAR else f"{name} diverged")
        return f"Loss after {steps} steps: {', '.join(endings)}."

    controls = {
        "rate": log_slider("rate", 0.003, 2, 0.03),
        "steps": slider("steps", 1, VALLEY_STEPS, VALLEY_STEPS),
    }
    return Explorer(figure, draw, controls, yours=yours)


@check
def check_momentum(momentum: Rule) -> str:
    """Check `momentum(gradient, memory)`."""
    mistakes: dict[str, Any] = {
        'Store the new mean in memory["mean"], or the next call starts from 0 again.': [1, 2, -1],
        "The new gradient enters with weight 0.1.": [10, 29, 16.1],
        "The weights are swapped: the old mean keeps 0.9.": [9, 18.9, -7.11],
        _UPHILL: [-1, -2.9, -1.61],
        "Return the new mean, not the old one.": [0, 1, 2.9],
    }
    given = "With gradients 10, 20 and -10 in turn"
    expect(_directions(momentum, [10, 20, -10]), [1, 2.9, 1.61], given, mistakes)
    return "One contrary gradient did not turn it round."


@check
def check_adam(adam: Rule) -> str:
    """Check `adam(gradient, memory)`."""
    first: dict[str, Any] = {
        "Correct the mean too: divide it by 1 - 0.9**count.": [0.1],
        "Correct the mean square too: divide it by 1 - 0.99**count.": [10],
        _UPHILL: [-1],
        "Divide by the root of the mean square.": [0.25],
    }
    expect(_directions(adam, [4]), [1], "With a first gradient of 4", first, tolerance=1e-4)
    later: dict[str, Any] = {
        "Store the new mean and square in memory, without their corrections.": [1, 0.69002, 0.39238],
        "Nothing is remembered: store the new count, mean and square in memory.": [1, 1, -1],
        "This course keeps 0.99 of the mean square, not 0.999.": [1, 0.8306, 0.29855],
        "Correct both averages for having started at 0.": [1, 1.12095, 0.47068],
    }
    given = "With gradients 4, 1 and -2 in turn"
    expect(_directions(adam, [4, 1, -2]), _directions(_adam, [4, 1, -2]), given, later, tolerance=1e-4)
    sizes = np.array([1000.0, -0.01, 0.0])
    given = "With a first gradient of [1000, -0.01, 0], where each weight has its own averages"
    expect(adam(sizes, _empty_memory()), [1, -1, 0], given, tolerance=1e-3)
    return "Gradients of 1000 and of 0.01 gave first steps of the same size."


def _loss(points: Array) -> Array:
    return 0.5 * points**2 @ CURVATURES


def _empty_memory() -> Memory:
    return {"mean": 0.0, "square": 0.0, "count": 0}


def _directions(rule: Rule, gradients: list[float]) -> Array:
    memory = _empty_memory()
    return np.ravel([np.array(rule(np.array([float(gradient)]), memory)) for gradient in gradients])


def _momentum(gradient: Array, memory: Memory) -> Array:
    memory["mean"] = 0.9 * memory["mean"] + 0.1 * gradient
    return memory["mean"]


def _adam(gradient: Array, memory: Memory) -> Array:
    memory["count"] += 1
    memory["square"] = 0.99 * memory["square"] + 0.01 * gradient**2
    mean = _momentum(gradient, memory) / (1 - 0.9 ** memory["count"])
    return mean / (np.sqrt(memory["square"] / (1 - 0.99 ** memory["count"])) + 1e-8)
