"""A recurrent cell is any step function `(weights, state, observation) -> state`, in `autograd.numpy`.

The state is the hidden state h, (batch, units), or a tuple of h and further parts. The cell's weights declare
each further part, in order: "state/NAME" holds zeros in its shape, without the batch axis. Outside the cell,
the parts lie side by side in one array. Weights named "fixed/NAME" are not trained.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from autograd import make_vjp
from autograd.tracer import getval
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput
from memrl_edu.fast.scan import Arrays, Scan, scan
from memrl_edu.networks import attention, baselines, elman, gru, heads, layers, legendre, linear, lstm

Cell = Callable[[Weights, Any, Array], Any]
Initialiser = Callable[[int, int, Generator], Weights]  # of (observation entries, units, rng)

SHIPPED: dict[str, tuple[Cell, Initialiser]] = {
    "elman": (elman.step, elman.weights_with_latches),
    "gru": (gru.step, gru.initial_weights),
    "lstm": (lstm.step, lstm.initial_weights),
    "linear": (linear.step, linear.initial_weights),
    "legendre": (legendre.step, legendre.initial_weights),
    "attention": (attention.step, attention.initial_weights),
    "frame-stack": (baselines.frame_stack, baselines.frame_stack_weights),
    "feedforward": (baselines.feedforward, baselines.feedforward_weights),
}
UNTRAINED = ("state/", "fixed/")
RESERVED = (*heads.PREFIXES, *layers.PREFIXES)  # for the weights around the cell


def further_parts(weights: Weights) -> dict[str, Array]:
    """The zeros that declare each part of the state after h, by the part's name."""
    return {name.removeprefix("state/"): weights[name] for name in weights if name.startswith("state/")}


def state_size(weights: Weights, units: int) -> int:
    """The width of all the parts together."""
    return units + sum(part.size for part in further_parts(weights).values())


def split(weights: Weights, state: Array) -> list[Array]:
    """The parts of a state, (batch, state size), each in its own shape."""
    parts: list[Array] = []
    for like in reversed(further_parts(weights).values()):
        state, part = state[:, : -like.size], state[:, -like.size :]
        parts.insert(0, part.reshape(len(part), *like.shape))
    return [state, *parts]


def advance(cell: Cell, weights: Weights, state: Array, observation: Array) -> Array:
    """One step of a cell, on a state whose parts lie side by side, (batch, state size)."""
    parts = _call(cell, weights, split(weights, state), observation)
    return np.concatenate([part.reshape(len(state), -1) for part in parts], axis=1) if parts[1:] else parts[0]


def unroll(
    cell: Cell, weights: Weights, hidden: Array, observations: Array, keep: Array, scan: Scan = scan
) -> Array:
    """Every hidden state of an RNN, (time, batch, units): h[t] = cell(weights, keep[t] * h[t - 1], x[t]).

    Its gradient is backpropagation through time (BPTT).

    Args:
        hidden: the state before the first step, (batch, state size).
        observations: x, (time, batch, entries).
        keep: 0 at an episode's first step and 1 elsewhere, (time, batch). No gradient crosses a 0.
    """

    def step(weights: Weights, state: Arrays, inputs: Arrays) -> tuple[Arrays, Arrays]:
        observation, kept = inputs
        state = [
            part * (kept if part.ndim == 2 else kept.reshape(-1, *[1] * (part.ndim - 1))) for part in state
        ]
        state = _call(cell, weights, state, observation)
        return state, state[:1]

    weights = {
        name: getval(weights[name]) if name.startswith(UNTRAINED) else weights[name] for name in weights
    }
    return scan(step, weights, split(weights, hidden), [observations, keep[..., None]])[0]


def identify(cell: Cell) -> str | None:
    """The name of the shipped cell that computes the same as `cell`, so that a wrapper changes nothing."""
    rng = np.random.default_rng(0)
    for name, (shipped, initialiser) in SHIPPED.items():
        weights = initialiser(2, 12, rng)
        trial = weights, rng.normal(size=(3, state_size(weights, 12))), rng.normal(size=(3, 2))
        with suppress(Exception):  # it needs other weights
            if np.array_equal(advance(cell, *trial), advance(shipped, *trial)):
                return name
    return None


def usual_initialiser(cell: Cell, for_elman: Initialiser = elman.weights_with_latches) -> Initialiser:
    """A shipped cell's own. Any other cell gets the Elman network's."""
    name = identify(cell) or "elman"
    return for_elman if name == "elman" else SHIPPED[name][1]


def initialise(
    cell: Cell, initialiser: Initialiser | None, entries: int, units: int, rng: Generator
) -> Weights:
    """A cell's first weights, tried for one step so that a mistake in either shows before training."""
    if not callable(cell):
        raise BadInput(f"cell must be a step function, such as networks.gru.step, not {cell!r}.")
    weights = (initialiser or usual_initialiser(cell))(entries, units, rng)
    if not isinstance(weights, dict) or any(name.startswith(RESERVED) for name in weights):
        raise BadInput(
            f"initial_weights must return a dict of arrays, with no name that starts with {RESERVED}."
        )
    weights = {
        name: 1.0 * checks.finite_array(f"weights {name!r}", a, np.shape(a)) for name, a in weights.items()
    }
    state, seen = split(weights, np.zeros((3, state_size(weights, units)))), np.zeros((3, entries))
    advice = (
        'Each part of a state after the first needs zeros of its shape among the weights, as "state/NAME".'
    )
    try:
        results = _call(cell, weights, state, seen)
    except Exception as error:
        raise BadInput(
            f"The cell fails on its initial weights {list(weights)} and an input of {entries} entries, "
            f"with {error!r}. {advice if 'unpack' in str(error) else ''}".strip()
        ) from error
    if len(results) != len(state) or isinstance(results[0], tuple):
        raise BadInput(f"The cell must return a state of {len(state)} part(s), as it was given. {advice}")
    for name, result, part in zip(["h", *further_parts(weights)], results, state, strict=True):
        checks.finite_array(f"The cell's result {name!r}, for a batch of 3,", result, part.shape)
    try:
        with warnings.catch_warnings(action="ignore"):  # of a cell that reads no weights
            make_vjp(lambda traced: _call(cell, dict(traced[0]), list(traced[1]), seen)[0])((weights, state))
    except (TypeError, ValueError) as error:
        raise BadInput(
            f"autograd cannot follow the cell: write it in autograd.numpy, not numpy ({error})."
        ) from error
    return weights


def is_recurrent(cell: Cell, initialiser: Initialiser | None, entries: int, units: int) -> bool:
    """Whether a cell reads its state. A frame stack does not count, because it only carries observations."""
    if name := identify(cell):
        return name not in ("frame-stack", "feedforward")
    rng = np.random.default_rng(0)
    weights = initialise(cell, initialiser, entries, units, rng)
    weights = {name: array + rng.normal(0, 0.1, array.shape) for name, array in weights.items()}  # no zeros
    states, seen = rng.normal(size=(2, 3, state_size(weights, units))), rng.normal(size=(3, entries))
    return not np.array_equal(
        advance(cell, weights, states[0], seen), advance(cell, weights, states[1], seen)
    )


def _call(cell: Cell, weights: Weights, parts: Arrays, observation: Array) -> list[Array]:
    if len(parts) == 1:
        return [cell(weights, parts[0], observation)]
    return list(cell(weights, tuple(parts), observation))
