"""The output layer of an actor-critic: one critic neuron, and the actor's neurons beside it.

Its weights are "output" (units, 1 + actor outputs) and "output_bias" (1 + actor outputs,).
"""

import autograd.numpy as np

from memrl_edu.arrays import Array, Weights
from memrl_edu.networks.elman import sigmoid

CRITIC_OFFSET = 0.5  # a sigmoid output of 0 stands for a value of 0.5


def read_out(weights: Weights, hidden: Array, bounded: bool = True) -> tuple[Array, Array]:
    """The critic's value, (batch,), and the actor's output, (batch, outputs).

    With the paper's `bounded` neurons, values lie in (0, 1) and outputs in (-0.5, 0.5).
    """
    drive = hidden @ weights["output"] + weights["output_bias"]
    if not bounded:
        return drive[..., 0], drive[..., 1:]
    output = sigmoid(drive)
    return output[..., 0] + CRITIC_OFFSET, output[..., 1:]


def initial_weights(units: int, outputs: int, critic_bias: float = 0.0) -> Weights:
    """The paper's start, with no preference for any action."""
    return {
        "output": np.zeros((units, 1 + outputs)),
        "output_bias": np.array([critic_bias] + [0.0] * outputs),
    }
