"""The Elman network of Utsunomiya and Shibata: one hidden layer that is fed its own last output.

Its weights are "input" (entries, units), "feedback" (units, units) and "bias" (units,).
"""

import autograd.numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array, Weights

SELF_FEEDBACK = 4.0  # the sigmoid's slope at 0 is 1/4, so a neuron begins by just holding its value


def sigmoid(drive: Array) -> Array:
    """The paper's sigmoid, which runs from -0.5 to 0.5. It equals 1 / (1 + exp(-drive)) - 0.5."""
    return 0.5 * np.tanh(0.5 * drive)


def slope(output: Array) -> Array:
    """The sigmoid's derivative, from its output."""
    return 0.25 - output * output


def drive(weights: Weights, hidden: Array, observation: Array) -> Array:
    """The weighted sum that reaches each hidden neuron."""
    return observation @ weights["input"] + hidden @ weights["feedback"] + weights["bias"]


def step(weights: Weights, hidden: Array, observation: Array) -> Array:
    """The next hidden state, (batch, units), from the last one and an observation, (batch, entries)."""
    return sigmoid(drive(weights, hidden, observation))


def initial_weights(entries: int, units: int, rng: Generator) -> Weights:
    """The paper's start: random inputs, and each neuron fed back to itself alone."""
    return {
        "input": rng.uniform(-1, 1, (entries, units)),
        "feedback": SELF_FEEDBACK * np.eye(units),
        "bias": rng.uniform(-1, 1, units),
    }


def mixed_weights(entries: int, units: int, rng: Generator) -> Weights:
    """Our start for an unknown task, with two kinds of neuron.

    Most respond strongly and pass their values round among themselves, fading, which keeps the order of
    recent inputs. A third respond weakly and feed back to themselves, from the paper's 4.0 up to a strength
    that latches the first thing they see.
    """
    latches = units // 3
    others, quick = units - latches, np.arange(units) < units - latches
    feedback = np.diag(np.concatenate([np.zeros(others), np.linspace(SELF_FEEDBACK, 12.0, latches)]))
    feedback[:others, :others] = 2.0 * np.linalg.qr(rng.normal(size=(others, others)))[0]
    return {
        "input": rng.uniform(-1, 1, (entries, units)) * np.where(quick, 2.4, 0.8) / entries**0.5,
        "feedback": feedback,
        "bias": rng.uniform(-1, 1, units) * quick,
    }
