"""Widgets and checks for lesson 05, "Backpropagation through time"."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import autograd
import numpy as np

from memrl_edu.arrays import Array, Weights
from memrl_edu.lessons.checking import Mistake, check, expect
from memrl_edu.networks import cells, elman, heads
from memrl_edu.plots import diagrams, style
from memrl_edu.plots.elman import backwards
from memrl_edu.widgets import Explorer, Yours, choice, slider

TARGET = 0.4  # what the last output should be in the widgets


def guarded_step(step: Callable[..., Array]) -> Yours:
    """The reader's `step`, or the library's until theirs is written. Autograd can trace it."""
    return Yours(step, fallback=elman.step)


def guarded_errors(drive_errors: Callable[..., Array]) -> Yours:
    """The reader's `drive_errors`, or the course's."""
    return Yours(drive_errors, shape=lambda feedback, states, direct: states.shape, fallback=_drive_errors)


def guarded_gradients(weight_gradients: Callable[..., Weights]) -> Yours:
    """The reader's `weight_gradients`, or the course's."""
    return Yours(weight_gradients, fallback=_weight_gradients)


def guarded_loss(loss: Callable[..., Any]) -> Yours:
    """The reader's `loss`, or the course's. Autograd can trace it."""
    return Yours(loss, fallback=_loss)


def backward_lab() -> Explorer:
    """What happens to the error on its way back through one unrolled neuron?"""
    last = 5
    alt = "One neuron unrolled over six steps. Circles hold its outputs, with the errors found above them."
    figure, axes = diagrams.canvas((8, 2.9), (-1.1, 6.4), (-0.7, 1.85), alt)
    for y, name in [(1.65, "error e"), (1, "output h"), (0, "reading x"), (-0.55, "time t")]:
        axes.text(-1.1, y, name, va="center")
    for t in range(last + 1):
        diagrams.node(axes, (t, 0), str(int(t == 0)), style.INK, size=26)
        diagrams.node(axes, (t, 1), "", style.BLUE)
        diagrams.arrow(axes, (t, 0), (t, 1))
        diagrams.arrow(axes, (t, 1), (t + 1, 1), style.BLUE)
        axes.text(t, -0.55, str(t), ha="center", va="center")
    diagrams.node(axes, (last + 1, 1), "loss", style.GREEN)

    def draw(back: int, feedback: float) -> str:
        weights = {"input": np.array([[1.0], [0.0]]), "feedback": np.array([[feedback]]), "bias": np.zeros(1)}
        states = _unroll(weights, _corridor(last))
        errors = _drive_errors(weights["feedback"], states, _at_the_end(states, states[-1] - TARGET))
        h, e, now = states.ravel(), errors.ravel(), last + 1 - back
        for t in range(last + 1):
            axes.text(t, 1, f"{h[t]:.2f}", ha="center", va="center")
        for t in range(now, last + 1):
            backwards(axes, (t + 1, 1), (t, 1))
            axes.text(t, 1.65, f"{e[t]:.2g}", ha="center", va="center", color=style.ORANGE, weight=700)
        if not back:
            return f"The forward pass is done. The last output is {h[-1]:.3f}, and should be {TARGET}."
        slope = elman.slope(h[now])
        if now == last:
            return (
                f"At t = {now}: slope {slope:.3f} · (output {h[now]:.3f} - target {TARGET}) = {e[now]:.3g}."
            )
        hop = (
            f"At t = {now}: slope {slope:.3f} · feedback {feedback:g} · later error {e[now + 1]:.3g} = "
            f"{e[now]:.3g}. This hop multiplies the error by {slope * feedback:.2f}."
        )
        return hop if now else f"{hop} The reading here is 1, so this is the input weight's gradient."

    controls = {"back": slider("steps back", 0, last + 1, 2), "feedback": _feedback(2.0, 10.0)}
    return Explorer(figure, draw, controls)


def fading_lab(drive_errors: Callable[..., Array]) -> Explorer:
    """How much of an error is left after many steps back?"""
    backward, length, units = guarded_errors(drive_errors), 30, 100
    rng = np.random.default_rng(0)
    start = elman.initial_weights(2, units, rng)
    patterns = {"each neuron to itself": np.eye(units), "random": rng.normal(0, units**-0.5, (units, units))}
    figure, axes = style.figure(alt="The size of the error against the steps back, on a logarithmic scale.")
    axes.set(xlabel="steps back from the junction", ylabel="relative size of the error", yscale="log")
    axes.set(xlim=(0, length), ylim=(1e-10, 1e4))
    style.key(
        figure, {"median neuron, and the middle 80%": style.line(0), "if every slope were 1/4": style.line(1)}
    )
    back = np.arange(length + 1)

    def draw(feedback: float, biases: float, pattern: str) -> str:
        weights = start | {"feedback": feedback * patterns[pattern], "bias": biases * start["bias"]}
        states = _unroll(weights, _corridor(length))
        sizes = np.abs(backward(weights["feedback"], states, _at_the_end(states, 1.0)))[::-1, 0]
        low, median, high = np.quantile(sizes / 0.25, [0.1, 0.5, 0.9], axis=1)
        axes.fill_between(back, low, high, color=style.BLUE, alpha=0.15, linewidth=0)
        axes.plot(back, median, **style.line(0))
        axes.plot(back, (feedback / 4) ** back, **style.line(1))
        return f"At the sign, {length} steps back, the median error has been multiplied by {median[-1]:.2g}."

    controls = {
        "feedback": _feedback(2.0, 12.0),
        "biases": slider("biases up to", 0.0, 1.0, 0.0, 0.05),
        "pattern": choice("wiring", list(patterns)),
    }
    return Explorer(figure, draw, controls, yours=[backward])


def truncation_lab(drive_errors: Callable[..., Array]) -> Explorer:
    """Which part of the gradient does a short window lose?"""
    backward, length = guarded_errors(drive_errors), 12
    start, observations = elman.initial_weights(2, 16, np.random.default_rng(0)), _corridor(length)
    alt = "Left: the error at each step, in or out of the window. Right: how much gradient is found."
    figure, (steps, found) = style.figure(2, alt=alt, width_ratios=(3, 2))
    steps.set(title="Errors (hollow if not computed)", xlabel="time", ylabel="size, relative to the largest")
    steps.set(xlim=(-0.7, length + 0.7), ylim=(0, 1.05))
    steps.set_xticks([0, 4, 8, length], ["sign", "4", "8", "junction"])
    names = ["from the sign", "from the junction", "feedback", "bias"]
    found.set(title="Gradient found", xlabel="share of its full length", xlim=(0, 1.02), ylim=(3.6, -0.6))
    found.set_yticks(range(4), names)

    def draw(window: int, feedback: float) -> str:
        weights = start | {"feedback": feedback * np.eye(16), "bias": np.zeros(16)}
        states = _unroll(weights, observations)
        errors = backward(weights["feedback"], states, _at_the_end(states, states[-1] - TARGET))
        inside = np.arange(length + 1) > length - window

        def lengths(kept: Array) -> Array:
            parts = _weight_gradients(observations, states, kept)
            return np.array([np.linalg.norm(a) for a in (*parts["input"], parts["feedback"], parts["bias"])])

        sizes = np.linalg.norm(errors, axis=(1, 2))
        fills = [style.BLUE if kept else "none" for kept in inside]
        steps.bar(range(length + 1), sizes / (sizes.max() or 1), color=fills, edgecolor=style.BLUE)
        shares = lengths(errors * inside[:, None, None]) / np.maximum(lengths(errors), 1e-300)
        found.barh(range(4), shares, 0.6, color=style.GREEN)
        return (
            f"Found: {', '.join(f'{name} {share:.0%}' for name, share in zip(names, shares, strict=True))}."
        )

    controls = {"window": slider("window", 1, length + 1, 6), "feedback": _feedback(4.0, 6.0)}
    return Explorer(figure, draw, controls, yours=[backward])


def learning_controls() -> dict[str, Any]:
    """The settings of the reader's actor-critic."""
    return {
        "length": slider("length", 1, 20, 8),
        "feedback": _feedback(4.0, 8.0),
        "seed": slider("seed", 0, 9, 0),
    }


def hidden_states(weights: Weights, length: int) -> style.Drawing:
    """Every hidden neuron along a quiet corridor, after each sign."""
    alt = "The output of each hidden neuron at each place, after a sign for left and after one for right."
    figure, both = style.figure(2, size=(8, 2.8), alt=alt, sharey=True)
    for axes, (side, sign) in zip(both, {"left": -1, "right": 1}.items(), strict=True):
        states = _unroll(weights, _corridor(length, sign))[:, 0]
        image = axes.imshow(states.T, cmap=style.SIGNED, vmin=-0.5, vmax=0.5, aspect="auto")
        axes.set(title=f"The sign said {side}", xlabel="place")
    both[0].set(ylabel="neuron", yticks=range(0, states.shape[1], 5))
    figure.colorbar(image, label="output")
    return figure


@check
def check_step(step: Callable[..., Array]) -> str:
    """Check `step(weights, hidden, observation)`."""
    weights, observations, states = _example()
    hidden, seen = states[0], observations[1]

    def using(**changed: Array) -> Array:
        return elman.step(weights | changed, hidden, seen)

    mistakes = {
        "That is the drive. Pass it through the sigmoid.": elman.pre_activation(weights, hidden, seen),
        "The last hidden state is missing from the drive.": using(feedback=np.zeros((3, 3))),
        "The bias is missing from the drive.": using(bias=np.zeros(3)),
        "The feedback is transposed: hidden @ feedback.": using(feedback=weights["feedback"].T),
    }
    expect(step(weights, hidden, seen), using(), "With 2 episodes, 2 sensors and 3 neurons", mistakes)
    _expect_traceable(
        lambda w: step(w, hidden, seen).sum(), lambda w: elman.step(w, hidden, seen).sum(), weights
    )
    return "It is lesson 4's neuron, with matrices for weights."


@check
def check_drive_errors(drive_errors: Callable[..., Array]) -> str:
    """Check `drive_errors(feedback, states, direct)`."""
    weights, _, states = _example()
    feedback, direct = weights["feedback"], np.random.default_rng(1).normal(size=states.shape)
    right = _drive_errors(feedback, states, direct)
    mistakes = {
        "Your gradient stops after one step: hand each error back to the step before.": elman.slope(states)
        * direct,
        "Going backwards, the feedback is transposed.": _drive_errors(feedback.T, states, direct),
        "Add direct[t] at every step, not only at the last.": _drive_errors(
            feedback, states, _at_the_end(states, direct[-1])
        ),
        "The errors are in reverse order: errors[0] belongs to the first step.": right[::-1],
        "Your loop runs forwards. Begin at the last step.": _drive_errors(
            feedback, states[::-1], direct[::-1]
        )[::-1],
        "The sigmoid's slope is missing.": _drive_errors(feedback, states, direct, np.ones_like),
        "h(1 - h) is the slope of the sigmoid from 0 to 1. Ours has 1/4 - h².": _drive_errors(
            feedback, states, direct, lambda h: h * (1 - h)
        ),
    }
    expect(drive_errors(feedback, states, direct), right, "With 4 steps, 2 episodes and 3 neurons", mistakes)
    return "It has the shape of lesson 1's returns: one pass, from the end."


@check
def check_weight_gradients(weight_gradients: Callable[..., Weights]) -> str:
    """Check `weight_gradients(observations, states, errors)`."""
    _, observations, states = _example()
    errors = np.random.default_rng(1).normal(size=states.shape)
    got, right = (
        weight_gradients(observations, states, errors),
        _weight_gradients(observations, states, errors),
    )
    if not isinstance(got, Mapping) or set(got) != set(right):
        raise Mistake('Return a dict with the keys "input", "feedback" and "bias".')
    last_only = _weight_gradients(observations, states, _at_the_end(states, errors[-1]))
    paired = {
        "The error at step t pairs with the state of step t - 1, not with its own.": states,
        "Before the first step the state is 0, but states[-1] is the last one.": np.roll(states, 1, axis=0),
    }
    for name, part in right.items():
        mistakes = {
            "Every step uses the same weights, so add up the shares of all steps.": last_only[name],
            "It is transposed: a row for each sender, and a column for each receiver.": part.T,
        } | {hint: np.einsum("tbi,tbj->ij", sent, errors) for hint, sent in paired.items()}
        expect(got[name], part, f"For {name!r}, with 4 steps, 2 episodes, 2 sensors and 3 neurons", mistakes)
    return "With drive_errors, that is the whole of backpropagation through time."


@check
def check_loss(loss: Callable[..., Any]) -> str:
    """Check `loss(weights, unroll, observations, critic_targets, actor_targets)`."""
    weights, observations, _ = _example()
    rng = np.random.default_rng(1)
    weights |= {name: rng.normal(size=a.shape) for name, a in heads.initial_weights(3, 1).items()}
    critic_targets, actor_targets = rng.uniform(0.1, 0.4, (2, 4, 2))
    states = _unroll(weights, observations)
    values, outputs = heads.critic(weights, states), heads.actor(weights, states)[..., 0]

    def course(w: Weights, critic: Array = critic_targets, actor: Array = actor_targets) -> Any:
        return _loss(w, _unroll, observations, critic, actor)

    def theirs(w: Weights) -> Any:
        return loss(w, _unroll, observations, critic_targets, actor_targets)

    right = course(weights)
    mistakes = {
        "The actor's error is missing.": course(weights, actor=outputs),
        "The critic's error is missing.": course(weights, critic=values),
        "Halve the total, and divide it by the number of episodes: one of the two is missing.": 2 * right,
        "Halve the actor's squared error as well as the critic's.": right + course(weights, critic=values),
        "Sum over time. Only the episodes are averaged.": right / 4,
    }
    expect(theirs(weights), right, "With 4 steps and 2 episodes", mistakes)
    _expect_traceable(theirs, course, weights)
    return "Autograd takes it from here."


def _expect_traceable(theirs: Callable[..., Any], course: Callable[..., Any], weights: Weights) -> None:
    try:
        gradient = autograd.grad(theirs)(weights)
    except Exception as error:
        raise Mistake(
            "The value is right, but autograd cannot follow it. Use @ and autograd's np."
        ) from error
    for name, part in autograd.grad(course)(weights).items():
        cut = {"Something has cut the path from these weights to the result.": np.zeros_like(part)}
        expect(gradient[name], part, f"For the gradient by {name!r}", cut)


def _example() -> tuple[Weights, Array, Array]:
    """Weights with no symmetry to hide a mistake, and observations and states of 4 steps in 2 episodes."""
    rng = np.random.default_rng(0)
    weights = elman.initial_weights(2, 3, rng) | {"feedback": rng.normal(0, 2, (3, 3))}
    observations = rng.normal(size=(4, 2, 2))
    return weights, observations, _unroll(weights, observations)


def _corridor(length: int, sign: int = 1) -> Array:
    """The observations of one episode in a quiet maze, (time, 1, 2)."""
    observations = np.zeros((length + 1, 1, 2))
    observations[0, 0, 0], observations[-1, 0, 1] = sign, 1
    return observations


def _unroll(weights: Weights, observations: Array) -> Array:
    steps, episodes, _ = observations.shape
    blank = np.zeros((episodes, len(weights["bias"])))
    return cells.unroll(elman.step, weights, blank, observations, np.ones((steps, episodes)))


def _at_the_end(states: Array, last: Array | float) -> Array:
    """The direct derivatives of a loss that reads only the last state."""
    direct = np.zeros_like(states)
    direct[-1] = last
    return direct


def _drive_errors(
    feedback: Array, states: Array, direct: Array, slope: Callable[..., Array] = elman.slope
) -> Array:
    errors, handed_back = np.zeros_like(states), 0.0
    for t in reversed(range(len(states))):
        errors[t] = slope(states[t]) * (direct[t] + handed_back)
        handed_back = errors[t] @ feedback.T
    return errors


def _weight_gradients(observations: Array, states: Array, errors: Array) -> Weights:
    summed = partial(np.tensordot, axes=([0, 1], [0, 1]))
    return {
        "input": summed(observations, errors),
        "feedback": summed(states[:-1], errors[1:]),
        "bias": errors.sum(axis=(0, 1)),
    }


def _loss(
    weights: Weights,
    unroll: Callable[..., Array],
    observations: Array,
    critic_targets: Array,
    actor_targets: Array,
) -> Any:
    states = unroll(weights, observations)
    squares = (heads.critic(weights, states) - critic_targets) ** 2
    squares = squares + (heads.actor(weights, states)[..., 0] - actor_targets) ** 2
    return 0.5 * squares.sum() / observations.shape[1]


def _feedback(value: float, most: float) -> Any:
    return slider("feedback", 0.5, most, value, 0.1)
