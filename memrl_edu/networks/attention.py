"""One head of attention (Vaswani et al., 2017) over a window of the latest steps."""

import autograd.numpy as np
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.arrays import Array, Weights
from memrl_edu.networks.distributions import log_softmax

State = tuple[Array, Array, Array]


def step(weights: Weights, state: State, observation: Array) -> State:
    """h' = tanh(x U + softmax(q K^T / sqrt(d) + p) V W + b), where p is a learned score for each age.

    The state is h, (batch, units), and the keys K and values V, each (batch, window, d), newest first.
    Places from before the episode's start hold zeros.
    """
    _, keys, values = state
    query, key, value = ((observation @ weights[name])[:, None] for name in ("query", "key", "value"))
    keys = np.concatenate([key, keys[:, :-1]], axis=1)
    values = np.concatenate([value, values[:, :-1]], axis=1)
    scores = query @ np.swapaxes(keys, -1, -2) / keys.shape[-1] ** 0.5 + weights["position"]
    recalled = (np.exp(log_softmax(scores)) @ values)[:, 0]
    hidden = np.tanh(observation @ weights["input"] + recalled @ weights["output"] + weights["bias"])
    return hidden, keys, values


def initial_weights(entries: int, units: int, rng: Generator, window: int = 32, size: int = 8) -> Weights:
    """Weights for `window` steps, the present one included. Each key and each value has `size` numbers."""
    checks.whole("window", window, 1, 1000)
    checks.whole("size", size, 1, 1000)
    weights = {name: rng.normal(0, 1 / entries**0.5, (entries, size)) for name in ("query", "key", "value")}
    return weights | {
        "position": np.zeros(window),
        "input": rng.normal(0, 1 / entries**0.5, (entries, units)),
        "output": rng.normal(0, 1 / size**0.5, (size, units)),
        "bias": np.zeros(units),
        "state/keys": np.zeros((window, size)),
        "state/values": np.zeros((window, size)),
    }
