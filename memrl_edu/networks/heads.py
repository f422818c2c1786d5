"""The output layer of an actor-critic: one critic unit, and the actor's units beside it.

Its weights are "critic" (units,), "critic_bias" (1,), "actor" (units, outputs) and "actor_bias" (outputs,).
The paper's output units are `bounded` by its sigmoid. Otherwise they are linear.
"""

import autograd.numpy as np

from memrl_edu.arrays import Array, Weights
from memrl_edu.networks.elman import sigmoid

PREFIXES = ("actor", "critic")  # of the names of these weights
CRITIC_OFFSET = 0.5  # a sigmoid output of 0 stands for a value of 0.5


def critic(weights: Weights, hidden: Array, bounded: bool = True) -> Array:
    """The value V = h w + b, (batch,), of hidden states, (batch, units). If bounded, it lies in (0, 1)."""
    z = np.dot(hidden, weights["critic"]) + weights["critic_bias"]
    return sigmoid(z) + CRITIC_OFFSET if bounded else z


def actor(weights: Weights, hidden: Array, bounded: bool = True) -> Array:
    """The actor's output, (batch, outputs). If bounded, it lies in (-0.5, 0.5)."""
    z = hidden @ weights["actor"] + weights["actor_bias"]
    return sigmoid(z) if bounded else z


def initial_weights(units: int, outputs: int, critic_bias: float = 0.0) -> Weights:
    """The paper's start, with no preference for any action."""
    return {
        "critic": np.zeros(units),
        "critic_bias": np.array([critic_bias]),
        "actor": np.zeros((units, outputs)),
        "actor_bias": np.zeros(outputs),
    }
