"""A recurrent cell is any step function `(weights, hidden, observation) -> hidden`, in `autograd.numpy`."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput
from memrl_edu.fast.scan import Arrays, Scan, scan
from memrl_edu.networks import baselines, elman, gru, heads

Cell = Callable[[Weights, Array, Array], Array]
Initialiser = Callable[[int, int, Generator], Weights]  # of (observation entries, units, rng)

SHIPPED: dict[str, tuple[Cell, Initialiser]] = {
    "gru": (gru.step, gru.initial_weights),
    "frame-stack": (baselines.frame_stack, baselines.frame_stack_weights),
    "feedforward": (baselines.feedforward, baselines.feedforward_weights),
}


def unroll(
    cell: Cell, weights: Weights, hidden: Array, observations: Array, keep: Array, scan: Scan = scan
) -> Array:
    """Every hidden state of an RNN, (time, batch, units): h[t] = cell(weights, keep[t] * h[t - 1], x[t]).

    Its gradient is backpropagation through time (BPTT).

    Args:
        hidden: the state before the first step, (batch, units).
        observations: x, (time, batch, entries).
        keep: 0 at an episode's first step and 1 elsewhere, (time, batch). No gradient crosses a 0.
    """

    def step(weights: Weights, state: Arrays, inputs: Arrays) -> tuple[Arrays, Arrays]:
        (hidden,), (observation, kept) = state, inputs
        hidden = cell(weights, hidden * kept, observation)
        return [hidden], [hidden]

    return scan(step, weights, [hidden], [observations, keep[..., None]])[0]


def usual_initialiser(cell: Cell, otherwise: Initialiser = elman.mixed_weights) -> Initialiser:
    """That of the shipped cell which computes the same as `cell`, so a wrapper changes nothing."""
    rng = np.random.default_rng(0)
    for shipped, initialiser in SHIPPED.values():
        trial = initialiser(2, 12, rng), rng.normal(size=(3, 12)), rng.normal(size=(3, 2))
        with suppress(Exception):  # it needs other weights
            if np.array_equal(cell(*trial), shipped(*trial)):
                return initialiser
    return otherwise


def initialise(
    cell: Cell, initialiser: Initialiser | None, entries: int, units: int, rng: Generator
) -> Weights:
    """A cell's first weights, tried for one step so that a mistake in either shows before training."""
    if not callable(cell):
        raise BadInput(f"cell must be a step function, such as networks.gru.step, not {cell!r}.")
    weights = (initialiser or usual_initialiser(cell))(entries, units, rng)
    if not isinstance(weights, dict) or any(name.startswith(heads.PREFIXES) for name in weights):
        raise BadInput("initial_weights must return a dict of arrays, none named 'actor' or 'critic'.")
    weights = {name: checks.finite_array(f"weights {name!r}", a, np.shape(a)) for name, a in weights.items()}
    try:
        hidden = cell(weights, np.zeros((3, units)), np.zeros((3, entries)))
    except Exception as error:
        raise BadInput(f"The cell fails on its initial weights {list(weights)}, with {error!r}.") from error
    checks.finite_array("The cell's result for a batch of 3", hidden, (3, units))
    return weights
