"""Pictures of a neuron, of the network, and of the network learning the walk's values."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from memrl_edu.arrays import Array, Weights
from memrl_edu.lessons.gradients import network, walk
from memrl_edu.lessons.layers import draw_layers
from memrl_edu.networks import elman
from memrl_edu.plots import style
from memrl_edu.widgets import Explorer, Yours, log_slider, slider
from memrl_edu.widgets.controls import add_play_button

FIT_STEPS = 1000
_TRUTH: dict[str, Any] = {"color": style.INK, "linestyle": ":"}


def values_figure() -> style.Drawing:
    """The curve that the lesson sets out to learn."""
    alt = "The true value against position: a U, lowest near the middle and highest at the right end."
    figure, axes = style.figure(size=(8, 2.6), alt=alt)
    _value_axes(axes)
    axes.set(title="The true values", ylabel="value", ylim=(0, 0.8))
    axes.text(-walk.END, 0.72, f"← leaving pays {walk.LEFT_REWARD}")
    axes.text(walk.END, 0.72, f"leaving pays {walk.RIGHT_REWARD} →", ha="right")
    return figure


def diagram() -> style.Drawing:
    """One input, a hidden layer and one output."""
    alt = "The position feeds every hidden neuron through U. They all feed one output neuron through w."
    figure, axes = style.figure(size=(8, 2.4), alt=alt)
    draw_layers(axes, ["position $x$"], ["value $V$"], ["$U$, $b$", "$w$, $c$"])
    return figure


def neuron_lab() -> Explorer:
    """What do a neuron's weight and bias do, and where can it still learn?"""
    inputs = np.linspace(-walk.END, walk.END, 200)
    alt = "Left: a neuron's output against its input, an S-shaped step. Right: the sigmoid's slope there."
    figure, (outputs, slopes) = style.figure(2, size=(8, 2.8), alt=alt)
    outputs.set(title="Output, f(Ux + b)", xlabel="input x", xlim=(-3, 3), ylim=(-0.55, 0.55))
    slopes.set(title="Slope, f'(Ux + b)", xlabel="input x", xlim=(-3, 3), ylim=(0, 0.27))
    outputs.grid()
    slopes.grid()

    def draw(weight: float, bias: float) -> str:
        output = elman.sigmoid(weight * inputs + bias)
        outputs.plot(inputs, output, color=style.BLUE)
        slopes.plot(inputs, elman.slope(output), color=style.ORANGE)
        flat = np.mean(elman.slope(output) < 0.025)
        return f"The slope is under a tenth of its peak for {flat:.0%} of these inputs."

    controls = {
        "weight": slider("weight U", -8.0, 8.0, 1.0, 0.1),
        "bias": slider("bias b", -8.0, 8.0, 0.0, 0.1),
    }
    return Explorer(figure, draw, controls)


def fit_lab(gradient_by_hand: Callable[..., Any]) -> Explorer:
    """How does gradient descent bend the network into shape, and what limits its rate?"""
    gradient = Yours(gradient_by_hand, fallback=network.gradient)
    positions, truth = walk.examples()
    alt = "The network's values beside the true ones, the output of each hidden neuron, and the error so far."
    figure, (fit, neurons, curve) = style.figure(3, size=(9, 3), alt=alt)
    _value_axes(fit)
    neurons.set(title="Hidden neurons", xlabel="position", xlim=(-3, 3), ylim=(-0.55, 0.55))
    _error_axes(curve, FIT_STEPS)
    style.key(figure, {"network": style.line(0), "true value": _TRUTH})

    @lru_cache(maxsize=1)
    def run(rate: float, units: int, definition: object) -> tuple[list[Weights], list[float]]:
        """The weights and errors of one descent, which `draw` extends as far as it needs."""
        first = network.initial_weights(units)
        return [first], [_rms_error(first, positions, truth)]

    def draw(steps: int, rate: float, units: int) -> str:
        history, errors = run(rate, units, gradient.function)
        while len(history) <= steps:
            weights = history[-1]
            uphill = network.require_shapes(gradient(weights, positions, truth), weights)
            history.append({name: array - rate * uphill[name] for name, array in weights.items()})
            errors.append(_rms_error(history[-1], positions, truth))
        hidden, values = network.forward(history[steps], positions)
        fit.plot(positions, values, **style.line(0))
        neurons.plot(positions, hidden, color=style.PURPLE, linewidth=1)
        curve.plot(errors[: steps + 1], color=style.BLUE, linewidth=1)
        return f"RMS error {errors[steps]:.3f} after {steps} steps."

    controls = {
        "steps": slider("steps", 0, FIT_STEPS, FIT_STEPS, 10),
        "rate": log_slider("rate", 0.1, 300, 10),
        "units": slider("hidden neurons", 1, 16, 8),
    }
    add_play_button(lab := Explorer(figure, draw, controls, yours=[gradient]), "steps")
    return lab


def critic_lab(runs: Mapping[str, Sequence[Weights]]) -> Explorer:
    """How near to the true values does each run come? A run is the weights after each of its steps."""
    positions, truth = walk.examples()
    last = min(map(len, runs.values())) - 1
    errors = {name: [_rms_error(weights, positions, truth) for weights in run] for name, run in runs.items()}
    alt = "Left: the values that each run has learned, beside the true ones. Right: the error so far."
    figure, (fit, curve) = style.figure(2, alt=alt)
    _value_axes(fit)
    _error_axes(curve, last)
    style.key(figure, {name: style.line(index) for index, name in enumerate(runs)} | {"true value": _TRUTH})

    def draw(steps: int) -> str:
        for index, (name, run) in enumerate(runs.items()):
            fit.plot(positions, network.forward(run[steps], positions)[1], **style.line(index))
            curve.plot(errors[name][: steps + 1], linewidth=1, **style.line(index))
        return "RMS error: " + ", ".join(f"{name} {errors[name][steps]:.3f}" for name in runs) + "."

    controls = {"steps": slider("steps", 0, last, last, max(1, last // 100))}
    add_play_button(lab := Explorer(figure, draw, controls), "steps")
    return lab


def _rms_error(weights: Weights, positions: Array, truth: Array) -> float:
    return float(np.sqrt(np.mean((network.forward(weights, positions)[1] - truth) ** 2)))


def _value_axes(axes: Axes) -> None:
    axes.set(title="Values", xlabel="position", xlim=(-3.1, 3.1), ylim=(0, 1))
    axes.plot(*walk.examples(200), **_TRUTH)


def _error_axes(axes: Axes, steps: int) -> None:
    axes.set(title="RMS error", xlabel="steps", xlim=(0, steps), yscale="log", ylim=(0.001, 1))
