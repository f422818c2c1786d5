"""A cell is any step function `(weights, hidden, observation) -> hidden`. Here it runs through time."""

from collections.abc import Callable
from functools import partial

import autograd.numpy as np
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput
from memrl_edu.networks import baselines, elman, elman_fused, gru

Cell = Callable[[Weights, Array, Array], Array]
Initialiser = Callable[[int, int, Generator], Weights]  # of (observation entries, units, rng)
Unroll = Callable[[Weights, Array, Array, Array], Array]

GRADIENTS = ("fused", "autograd")

SHIPPED: dict[str, Cell] = {
    "elman": elman.step,
    "gru": gru.step,
    "feedforward": baselines.feedforward,
    "frame-stack": baselines.frame_stack,
}
INITIALISERS: dict[Cell, Initialiser] = {  # any other cell begins with the Elman network's weights
    gru.step: gru.initial_weights,
    baselines.feedforward: baselines.feedforward_weights,
    baselines.frame_stack: baselines.frame_stack_weights,
}


def begin(cell: Cell, initialiser: Initialiser | None, entries: int, units: int, rng: Generator) -> Weights:
    """A cell's first weights, tried for one step so that a mistake in either shows before training."""
    if not callable(cell):
        raise BadInput(f"cell must be a step function, such as those in cells.SHIPPED, not {cell!r}.")
    weights = (initialiser or INITIALISERS.get(cell, elman.mixed_weights))(entries, units, rng)
    if not isinstance(weights, dict) or any(name.startswith(("actor", "critic")) for name in weights):
        raise BadInput("initial_weights must return a dict of arrays, none named 'actor' or 'critic'.")
    weights = {name: checks.finite_array(f"weights {name!r}", a, np.shape(a)) for name, a in weights.items()}
    try:
        hidden = cell(weights, np.zeros((3, units)), np.zeros((3, entries)))
    except Exception as error:
        raise BadInput(f"The cell fails on its initial weights {list(weights)}, with {error!r}.") from error
    checks.finite_array("The cell's result for a batch of 3", hidden, (3, units))
    return weights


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
