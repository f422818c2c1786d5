"""The reader's three functions: their checks, and what stands in for each until it is written."""

from collections.abc import Callable
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import grad

from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput
from memrl_edu.experiments.tuning.normalisation import Moments
from memrl_edu.lessons.checking import Mistake, check, expect
from memrl_edu.widgets import Yours

Function = Callable[..., Any]


def guarded_steer(steer: Function) -> Yours:
    """The reader's `steer`."""

    def ours(position: Array, previous: Array, spring: float, brake: float) -> Array:
        return np.clip(-spring * position - brake * (position - previous), -1, 1)

    return Yours(steer, lambda position, *_: position.shape, ours)


def guarded_cell(leaky: Function) -> Yours:
    """The reader's `leaky`, with no shape to check, so that autograd can trace it."""
    return Yours(leaky, fallback=_leaky)


def guarded_merge(merge: Function) -> Yours:
    """The reader's `merge`."""

    def ours(count: int, mean: float, variance: float, readings: Array) -> tuple[int, Array, Array]:
        moments = Moments()
        moments.count, moments.mean, moments.variance = count, np.array(mean), np.array(variance)
        moments.add(readings)
        return moments.count, moments.mean, moments.variance

    return Yours(merge, (3,), ours)


@check
def check_steer(steer: Function) -> str:
    """Check `steer(position, previous, spring, brake)`."""
    mistakes: dict[str, Any] = {
        "Clip the result to the range from -1 to 1.": [-0.5, 0.2, -2.5],
        "The brake opposes the motion, position - previous: its sign is reversed.": [0.1, 0.2, 1],
        "The brake has not been used.": [-0.2, 0.2, -0.5],
        "The spring pulls towards 0: its sign is reversed.": [-0.1, -0.2, -1],
    }
    position, previous = np.array([0.2, -0.2, 0.5]), np.array([0.05, -0.2, -0.5])
    given = f"With position {position.tolist()}, previous {previous.tolist()}, spring 1 and brake 2"
    expect(steer(position, previous, 1.0, 2.0), [-0.5, 0.2, -1], given, mistakes)
    expect(steer(position, previous, 0.5, 0.0), [-0.1, 0.1, -0.25], "With the same, spring 0.5 and brake 0")
    return "One remembered number is all the memory that this task needs."


@check
def check_leaky(leaky: Function) -> str:
    """Check `leaky(weights, hidden, observation)`, and that autograd can follow it."""
    weights = {
        "input": np.array([[0.5, -1.0]]),
        "feedback": np.array([[0.0, 1.0], [0.5, 0.0]]),
        "bias": np.array([0.1, 0.0]),
        "leak": np.array([0.25, 0.9]),
    }
    hidden, observation = np.array([[0.4, -0.8], [0.0, 0.2], [1.0, 0.0]]), np.array([[1.0], [-1.0], [0.0]])

    def changed(**changes: Array) -> Array:
        return _leaky(weights | changes, hidden, observation)

    mistakes = {
        "That is the proposal. Move only the share `leak` of the way to it.": changed(leak=np.ones(2)),
        "The leak is the share of the proposal, not of the old value.": changed(leak=1 - weights["leak"]),
        "Subtract the old value from the proposal.": changed() + weights["leak"] * hidden,
        'The feedback is transposed: write hidden @ weights["feedback"].': changed(
            feedback=weights["feedback"].T
        ),
        "The feedback is missing.": changed(feedback=np.zeros((2, 2))),
        "The bias is missing.": changed(bias=np.zeros(2)),
    }
    expect(leaky(weights, hidden, observation), changed(), "For a batch of 3 and 2 neurons", mistakes)
    try:
        grad(lambda varied: anp.sum(leaky(varied, hidden, observation)))(weights)
    except BadInput as error:
        raise Mistake("The values are right, but autograd cannot follow: use anp.tanh and @.") from error
    return "The learner needs nothing more of a cell."


@check
def check_merge(merge: Function) -> str:
    """Check `merge(count, mean, variance, readings)`."""
    mistakes: dict[str, Any] = {
        "The gap between the two means adds to the variance.": [8, 3, 3.25],
        "Weigh the two means by their counts.": [8, 4, 6.25],
        "Return the variance, not the deviation.": [8, 3, 2.5],
        "These describe the new readings alone.": [8, 6, 1],
        "Return the new count too, first.": [3, 6.25],
    }
    given = "With count 6, mean 2, variance 4 and readings [5, 7]"
    expect(merge(6, 2.0, 4.0, np.array([5.0, 7.0])), [8, 3, 6.25], given, mistakes)
    expect(merge(0, 0.0, 0.0, np.array([1.0, 3.0])), [2, 2, 1], "With count 0 and readings [1, 3]")
    return "The result is what all the readings together would give, though none was kept."


def _leaky(weights: Weights, hidden: Array, observation: Array) -> Array:
    proposal = anp.tanh(observation @ weights["input"] + hidden @ weights["feedback"] + weights["bias"])
    return hidden + weights["leak"] * (proposal - hidden)
