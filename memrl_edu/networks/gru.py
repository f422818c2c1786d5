"""The gated recurrent unit (Cho et al., 2014), as an example of a cell of one's own.

It is nothing but a step function and its first weights. Plain autograd does the rest.
"""

import autograd.numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array, Weights


def step(weights: Weights, hidden: Array, observation: Array) -> Array:
    """Each neuron blends its old value with a proposal, in a proportion that it chooses itself."""

    def drive(name: str, memory: Array) -> Array:
        return np.concatenate([observation, memory], axis=1) @ weights[name] + weights[f"{name}_bias"]

    update = _gate(drive("update", hidden))
    reset = _gate(drive("reset", hidden))
    proposal = np.tanh(drive("proposal", reset * hidden))
    return hidden + update * (proposal - hidden)


def initial_weights(entries: int, units: int, rng: Generator) -> Weights:
    """Small random weights. The update gates range from half open to nearly shut, for every time span."""
    weights: Weights = {}
    for name in ("update", "reset", "proposal"):
        from_input = rng.normal(0, 1 / entries**0.5, (entries, units))
        from_memory = rng.normal(0, 0.5 / units**0.5, (units, units))
        weights |= {name: np.vstack([from_input, from_memory]), f"{name}_bias": np.zeros(units)}
    return weights | {"update_bias": np.linspace(0, -5, units)}


def _gate(drive: Array) -> Array:
    """The logistic function, from 0 to 1."""
    return 0.5 + 0.5 * np.tanh(0.5 * drive)
