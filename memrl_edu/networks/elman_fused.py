"""The Elman network's whole unroll as one autograd primitive, with backpropagation through time by hand.

Plain autograd records several operations for every time step. Here it records one, and we supply its
derivative. The tests hold both to the same values and gradients.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from autograd.builtins import dict as traced_dict
from autograd.extend import defvjp_argnums, primitive

from memrl_edu.arrays import Array, Weights
from memrl_edu.networks.elman import slope


def unroll(weights: Weights, hidden: Array, observations: Array, keep: Array) -> Array:
    """What `cells.unroll` gives for `elman.step`, only faster."""
    # A primitive sees only traced arguments, so a plain dict, which may hide traced arrays, is traced whole.
    return _forward(traced_dict(weights) if type(weights) is dict else weights, hidden, observations, keep)


@primitive
def _forward(weights: Weights, hidden: Array, observations: Array, keep: Array) -> Array:
    # The sigmoid is tanh(drive / 2) / 2. Both halves are folded into the weights, so the loop is left with
    # tanh alone. The observations' share of the drive needs no loop at all.
    states = _flat(observations) @ (0.5 * weights["input"])
    states += 0.5 * weights["bias"]
    states = states.reshape(*keep.shape, -1)
    feedback, hidden = 0.25 * weights["feedback"], 2 * hidden
    for state, kept in zip(states, _masks(keep), strict=True):
        state += (hidden if kept is None else hidden * kept).dot(feedback)
        hidden = np.tanh(state, state)  # in place
    states *= 0.5
    return states


def _backward(
    wanted: tuple[int, ...], states: Array, arguments: tuple[Any, ...], _: dict
) -> Callable[[Array], tuple[Any, ...]]:
    weights, hidden, observations, keep = arguments

    def gradients(d_states: Array) -> tuple[Any, ...]:
        """From the loss's derivative by each hidden state, find its derivative by each wanted argument."""
        d_states = d_states.astype(states.dtype, copy=False)
        d_drive = slope(states)  # so far, only the sigmoid's slope
        d_hidden = np.zeros_like(states[0])  # what the later steps hand back to this one
        backwards = np.ascontiguousarray(weights["feedback"].T)
        for d_now, d_direct, kept in zip(d_drive[::-1], d_states[::-1], _masks(keep)[::-1], strict=True):
            d_hidden += d_direct
            d_now *= d_hidden  # in place, so this row of d_drive is now complete
            d_hidden = d_now.dot(backwards)
            if kept is not None:
                d_hidden *= kept

        previous = np.concatenate([hidden[None], states[:-1]])
        previous[keep == 0] = 0
        d_weights = {name: np.zeros_like(array) for name, array in weights.items()}  # the heads' stay 0
        d_weights["input"] = _flat(observations).T @ _flat(d_drive)
        d_weights["feedback"] = _flat(previous).T @ _flat(d_drive)
        d_weights["bias"] = np.ones(keep.size, d_drive.dtype) @ _flat(d_drive)
        by_argument = (d_weights, d_hidden, d_drive @ weights["input"].T if 2 in wanted else None)
        return tuple(by_argument[position] for position in wanted)

    return gradients


def _masks(keep: Array) -> list[Array | None]:
    """Each step's `keep` as a column, or None where it is 1 throughout and multiplying would waste time."""
    return [None if whole else keep[time, :, None] for time, whole in enumerate((keep == 1).all(axis=1))]


def _flat(sequence: Array) -> Array:
    """Merge time and batch, so that one matrix product serves every step."""
    return sequence.reshape(-1, sequence.shape[-1])


defvjp_argnums(_forward, _backward)
