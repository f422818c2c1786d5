"""Optional feed-forward layers around a cell: an encoder before it, and a deeper head after it."""

from itertools import count, takewhile

import autograd.numpy as np
from autograd.tracer import getval
from numpy.random import Generator

from memrl_edu.arrays import Array, Weights

PREFIXES = ("encoder/", "head/")  # of the names of these weights


def encode(weights: Weights, observation: Array) -> Array:
    """The cell's input: tanh(x W + b), or x itself without an encoder."""
    if "encoder/weight" not in weights:
        return observation
    return np.tanh(np.dot(observation, weights["encoder/weight"]) + weights["encoder/bias"])


def features(weights: Weights, hidden: Array) -> Array:
    """What the actor and the critic read: the hidden state after each layer max(0, h W + b) of the head."""
    for name in head_layers(weights):
        z = np.dot(hidden, weights[f"{name}/weight"]) + weights[f"{name}/bias"]
        hidden = z * (getval(z) > 0)  # autograd's `maximum` would be slower
    return hidden


def head_layers(weights: Weights) -> list[str]:
    """The names of the head's layers, in order."""
    return list(takewhile(lambda name: f"{name}/weight" in weights, map("head/{}".format, count())))


def initial_weights(name: str, inputs: int, outputs: int, rng: Generator) -> Weights:
    """One layer, with random weights that keep the size of its input."""
    return {
        f"{name}/weight": rng.normal(0, inputs**-0.5, (inputs, outputs)),
        f"{name}/bias": np.zeros(outputs),
    }
