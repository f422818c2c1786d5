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


@dataclass(frozen=True)
class MultiCategorical:
    """For several discrete choices at once, (..., entries). Each has `counts[i]` logits of its own."""

    counts: tuple[int, ...]

    def sample(self, logits: Array, rng: Generator) -> Array:
        """Each entry independently."""
        return self.most_likely(logits + rng.gumbel(size=logits.shape))

    def most_likely(self, logits: Array) -> Array:
        """The largest logit of each entry."""
        return np.stack([part.argmax(axis=-1) for part in self._split(logits)], axis=-1)

    def log_probability(self, logits: Array, actions: Array) -> Array:
        """The sum over the entries, (...)."""
        parts = enumerate(self._split(logits))
        return np.sum(np.stack([Categorical().log_probability(z, actions[..., n]) for n, z in parts]), axis=0)

    def entropy(self, logits: Array) -> Array:
        """The sum over the entries, (...)."""
        return np.sum(np.stack([Categorical().entropy(z) for z in self._split(logits)]), axis=0)

    def _split(self, logits: Array) -> list[Array]:
        return list(np.split(logits, np.cumsum(self.counts[:-1], dtype=int), axis=-1))


Distribution = Gaussian | Categorical | MultiCategorical


def masked(logits: Array, allowed: Array) -> Array:
    """Logits that give no chance to an action that is not `allowed`. An empty mask allows everything."""
    return logits + np.where(allowed, np.float32(0), np.float32(-1e9)) if allowed.size else logits


def log_softmax(logits: Array) -> Array:
    """z - log(sum(exp(z))) along the last axis."""
    logits = logits - getval(logits).max(axis=-1, keepdims=True)  # a shift that keeps exp finite
    return logits - np.log(np.sum(np.exp(logits), axis=-1, keepdims=True))
