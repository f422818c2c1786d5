"""Finite differences, as a second opinion on autograd."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from autograd import grad

from memrl_edu.arrays import Array
from memrl_edu.lessons.checking import check, expect
from memrl_edu.plots import style
from memrl_edu.widgets import Explorer, Yours, choice, slider, toggle

Function = Callable[[Array], Any]


def trap_lab(functions: Mapping[str, Function], measured_slopes: Callable[..., Any]) -> Explorer:
    """Is autograd's line the tangent? Each function takes an array of one weight."""
    measure = Yours(measured_slopes, shape=(1,), fallback=_central_differences)
    grid, around = np.linspace(-4, 4, 81), np.array([-1, 1])
    alt = "A function of one weight, with a line at the measured slope and one at autograd's."
    figure, axes = style.figure(alt=alt)
    axes.set(xlabel="weight", ylabel="result", xlim=(-4, 4), ylim=(-2, 2))
    measured_look: dict[str, Any] = {"color": (style.GREEN, 0.45), "linewidth": 7}
    style.key(figure, {"function": style.line(0), "measured slope": measured_look, "autograd": style.line(1)})

    def draw(version: str, weight: int, integer: bool) -> str:
        function, at = functions[version], np.array([float(weight)])
        measured, automatic = measure(function, at), grad(function)(at.astype(int) if integer else at)
        axes.plot(grid, [function(point) for point in grid[:, None]], **style.line(0))
        axes.plot(weight + around, function(at) + measured * around, **measured_look)
        axes.plot(weight + around, function(at) + np.outer(around, automatic), **style.line(1))
        agree = np.shape(automatic) == (1,) and np.allclose(automatic, measured, atol=1e-3)
        verdict = "They agree." if agree else "They disagree, and no error was raised."
        return f"Measured {measured.round(3)}, autograd {np.round(automatic, 3)}. {verdict}"

    controls = {
        "version": choice("version", list(functions)),
        "weight": slider("weight", -3, 3, 1),
        "integer": toggle("store the weight as an integer"),
    }
    return Explorer(figure, draw, controls, yours=[measure])


@check
def check_slopes(measured_slopes: Callable[..., Any]) -> str:
    """Check `measured_slopes(function, point)`."""
    mistakes: dict[str, Any] = {
        "The two points are 2ε apart, so divide by 2ε.": [12, 4],
        "The sign is reversed.": [-6, -2],
        "Copy the point before you move it, and put brackets round 2ε when you divide.": [0, 0],
        "Move one entry at a time, and leave the others where they are.": [8, 8],
        "Return a slope for each entry.": 8,
    }
    slopes = measured_slopes(lambda w: w[0] ** 2 * w[1] + w[1], np.array([1.0, 3.0]))
    expect(slopes, [6, 2], "For w[0]² w[1] + w[1] at [1, 3]", mistakes, tolerance=1e-3)
    return "You can now test any gradient, whoever computed it."


def _central_differences(function: Function, point: Array) -> Array:
    moves = 1e-5 * np.eye(len(point))
    return np.array([function(point + move) - function(point - move) for move in moves]) / 2e-5
