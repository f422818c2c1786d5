"""A linear recurrence: the gated linear recurrent unit of De et al. (2024), with its forget gate alone.

The new state is linear in the old one, as in a state-space model. Its decay is below 1, so no gradient can
explode through time.
"""

import autograd.numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array, Weights
from memrl_edu.networks.gru import logistic, time_scales


def step(weights: Weights, hidden: Array, observation: Array) -> Array:
    """h' = a * h + sqrt(1 - a^2) * (x U + b), where the decay a is a sigmoid of x alone.

    The square root gives slow units the same variance as fast ones. h is (batch, units).
    """
    decay = 0.9999 * logistic(observation @ weights["decay"] + weights["decay_bias"])  # the root needs a < 1
    return decay * hidden + np.sqrt(1 - decay * decay) * (observation @ weights["input"] + weights["bias"])


def initial_weights(entries: int, units: int, rng: Generator) -> Weights:
    """Small random input weights, and decays that give the GRU's time scales."""
    return {
        "input": rng.normal(0, 0.5 / entries**0.5, (entries, units)),
        "bias": np.zeros(units),
        "decay": np.zeros((entries, units)),
        "decay_bias": time_scales(units),
    }
