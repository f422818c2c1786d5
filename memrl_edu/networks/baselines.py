"""Two cells that learn no memory: one remembers nothing, the other a fixed number of observations."""

import autograd.numpy as np
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.arrays import Array, Weights
from memrl_edu.networks.elman import sigmoid


def feedforward(weights: Weights, hidden: Array, observation: Array) -> Array:
    """The Elman network without recurrent weights: f(x U + b)."""
    return sigmoid(observation @ weights["input"] + weights["bias"])


def feedforward_weights(entries: int, units: int, rng: Generator) -> Weights:
    """Random weights, smaller the more entries there are."""
    return {"input": rng.normal(0, 2 / entries**0.5, (entries, units)), "bias": rng.uniform(-1, 1, units)}


def frame_stack(weights: Weights, hidden: Array, observation: Array) -> Array:
    """A feed-forward network on the last few observations. The hidden state's tail carries them along."""
    neurons = len(weights["bias"])
    frames = np.concatenate([observation, hidden[:, neurons:]], axis=1)
    return np.concatenate([feedforward(weights, hidden, frames), frames[:, : -observation.shape[1]]], axis=1)


def frame_stack_weights(entries: int, units: int, rng: Generator, frames: int = 4) -> Weights:
    """Weights for `frames` observations. Carrying all but the newest takes up some of the `units`."""
    checks.whole("frames", frames, 1, 1000)
    carried = (frames - 1) * entries
    checks.whole(f"units, to stack {frames} frames of {entries} entries,", units, carried + 1, 10**6)
    return feedforward_weights(frames * entries, units - carried, rng)
