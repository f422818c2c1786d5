"""A cell is any step function `(weights, hidden, observation) -> hidden`. This module runs one through time."""

from collections.abc import Callable
from functools import partial

import autograd.numpy as np

from memrl_edu import checks
from memrl_edu.arrays import Array, Weights
from memrl_edu.networks import elman, elman_fused

Cell = Callable[[Weights, Array, Array], Array]
Unroll = Callable[[Weights, Array, Array, Array], Array]

GRADIENTS = ("fused", "autograd")


def feedforward(weights: Weights, hidden: Array, observation: Array) -> Array:
    """The Elman network with its feedback cut: a baseline that remembers nothing."""
    return elman.sigmoid(observation @ weights["input"] + weights["bias"])


SHIPPED: dict[str, Cell] = {"elman": elman.step, "feedforward": feedforward}


def unroll(cell: Cell, weights: Weights, hidden: Array, observations: Array, keep: Array) -> Array:
    """Every hidden state, (time, batch, units), from a first one and observations, (time, batch, entries).

    `keep`, (time, batch), is 0 at the first step of an episode and 1 elsewhere. It clears the memory, which
    also stops the gradient from crossing into the episode before.
    """
    states = []
    for observation, kept in zip(observations, keep, strict=True):
        hidden = cell(weights, hidden * kept[:, None], observation)
        states.append(hidden)
    return np.stack(states)


def choose_unroll(cell: Cell, gradient: str) -> Unroll:
    """The fast primitive if it is asked for and `cell` has one, and otherwise plain autograd."""
    checks.one_of("gradient", gradient, GRADIENTS)
    return elman_fused.unroll if gradient == "fused" and cell is elman.step else partial(unroll, cell)
