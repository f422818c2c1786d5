"""How an actor's output becomes a random action, and how likely each action was."""

from dataclasses import dataclass

import autograd.numpy as np
from autograd.tracer import getval
from numpy.random import Generator

from memrl_edu.arrays import Array


@dataclass(frozen=True)
class Gaussian:
    """For continuous actions: the output plus normal noise."""

    deviation: float

    def sample(self, output: Array, rng: Generator) -> Array:
        """Actions, (batch, entries)."""
        return output + self.deviation * rng.standard_normal(output.shape, np.float32)

    def log_probability(self, output: Array, actions: Array) -> Array:
        """Of each action, up to a constant that cancels in any ratio."""
        return np.dot(
            np.square(actions - output), np.full(actions.shape[-1], -0.5 / self.deviation**2, np.float32)
        )


@dataclass(frozen=True)
class Softmax:
    """For discrete actions: each is chosen in proportion to exp(its output)."""

    def sample(self, output: Array, rng: Generator) -> Array:
        """Actions, (batch,). The largest output after adding Gumbel noise has just that distribution."""
        return (output + rng.gumbel(size=output.shape)).argmax(axis=-1)

    def log_probability(self, output: Array, actions: Array) -> Array:
        """Of each action."""
        chosen = actions[..., None] == np.arange(output.shape[-1])
        return np.sum(_log_softmax(output) * chosen, axis=-1)

    def entropy(self, output: Array) -> Array:
        """How undecided each choice is."""
        logs = _log_softmax(output)
        return -np.sum(np.exp(logs) * logs, axis=-1)


Exploration = Gaussian | Softmax


def _log_softmax(output: Array) -> Array:
    output = output - getval(output).max(axis=-1, keepdims=True)  # a shift that keeps exp finite
    return output - np.log(np.sum(np.exp(output), axis=-1, keepdims=True))
