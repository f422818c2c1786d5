"""Stochastic policies: how the actor's output gives a random action, and how likely each action is."""

from dataclasses import dataclass

import autograd.numpy as np
from autograd.tracer import getval
from numpy.random import Generator

from memrl_edu.arrays import Array


@dataclass(frozen=True)
class Gaussian:
    """For continuous actions, (..., entries): the mean is the actor's output."""

    std: float

    def sample(self, mean: Array, rng: Generator) -> Array:
        """The mean plus normal noise."""
        return mean + self.std * rng.standard_normal(mean.shape, np.float32)

    def log_probability(self, mean: Array, actions: Array) -> Array:
        """-|a - mean|^2 / (2 std^2), (...). The constant term is left out, as it cancels in any ratio."""
        return np.square(actions - mean) @ np.full(mean.shape[-1], -0.5 / self.std**2, np.float32)


class Categorical:
    """For discrete actions, (...): the probabilities are the softmax of the actor's logits, (..., count)."""

    def sample(self, logits: Array, rng: Generator) -> Array:
        """The Gumbel-max trick: the largest logit, after Gumbel noise is added, has this distribution."""
        return (logits + rng.gumbel(size=logits.shape)).argmax(axis=-1)

    def log_probability(self, logits: Array, actions: Array) -> Array:
        """log p(a), (...)."""
        return np.sum(log_softmax(logits) * (actions[..., None] == np.arange(logits.shape[-1])), axis=-1)

    def entropy(self, logits: Array) -> Array:
        """-sum(p log p), (...)."""
        logs = log_softmax(logits)
        return -np.sum(np.exp(logs) * logs, axis=-1)


Distribution = Gaussian | Categorical


def log_softmax(logits: Array) -> Array:
    """z - log(sum(exp(z))) along the last axis."""
    logits = logits - getval(logits).max(axis=-1, keepdims=True)  # a shift that keeps exp finite
    return logits - np.log(np.sum(np.exp(logits), axis=-1, keepdims=True))
