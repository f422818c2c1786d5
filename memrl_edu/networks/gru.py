"""The gated recurrent unit (GRU) of Cho et al. (2014). Copy this file to start a cell of your own."""

import autograd.numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array, Weights


def step(weights: Weights, hidden: Array, observation: Array) -> Array:
    """h' = h + z * (tanh([x, r * h] W + b) - h), where the gates z and r are sigmoids of [x, h].

    h is (batch, units), x is (batch, entries), and each matrix is (entries + units, units).
    """

    def layer(name: str, hidden: Array) -> Array:
        return np.concatenate([observation, hidden], axis=1) @ weights[name] + weights[f"{name}_bias"]

    update = logistic(layer("update", hidden))
    reset = logistic(layer("reset", hidden))
    candidate = np.tanh(layer("proposal", reset * hidden))
    return hidden + update * (candidate - hidden)


def initial_weights(entries: int, units: int, rng: Generator) -> Weights:
    """Small random weights. The update gates range from half open to nearly shut."""
    weights = layer_weights(("update", "reset", "proposal"), entries, units, rng)
    return weights | {"update_bias": -time_scales(units)}


def layer_weights(names: tuple[str, ...], entries: int, units: int, rng: Generator) -> Weights:
    """For each name, a random matrix that reads [x, h], and a bias of 0."""
    weights: Weights = {}
    for name in names:
        from_input = rng.normal(0, 1 / entries**0.5, (entries, units))
        recurrent = rng.normal(0, 0.5 / units**0.5, (units, units))
        weights |= {name: np.vstack([from_input, recurrent]), f"{name}_bias": np.zeros(units)}
    return weights


def time_scales(units: int) -> Array:
    """Biases for a gate that keeps the state: with them, the units remember for 2 to 150 steps."""
    return np.linspace(0, 5, units)


def logistic(z: Array) -> Array:
    """1 / (1 + exp(-z)), in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * z)
