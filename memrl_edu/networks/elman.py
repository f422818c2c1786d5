"""The Elman network (Elman, 1990) of Utsunomiya and Shibata: an RNN with one layer of sigmoid units.

Its weights are "input" U, (entries, units); the recurrent weights "feedback" W, (units, units); and "bias" b.
"""

import autograd.numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array, Weights

SELF_FEEDBACK = 4.0  # the sigmoid's slope at 0 is 1/4, so a unit with this weight just holds its value


def sigmoid(z: Array) -> Array:
    """The paper's sigmoid, f(z) = 1 / (1 + exp(-z)) - 0.5, which runs from -0.5 to 0.5."""
    return 0.5 * np.tanh(0.5 * z)


def slope(output: Array) -> Array:
    """The sigmoid's derivative, from its output: f'(z) = 0.25 - f(z)^2."""
    return 0.25 - output * output


def pre_activation(weights: Weights, hidden: Array, observation: Array) -> Array:
    """z = x U + h W + b, (batch, units)."""
    return observation @ weights["input"] + hidden @ weights["feedback"] + weights["bias"]


def step(weights: Weights, hidden: Array, observation: Array) -> Array:
    """The next hidden state f(z), from the last one, (batch, units), and an observation, (batch, entries)."""
    return sigmoid(pre_activation(weights, hidden, observation))


def initial_weights(entries: int, units: int, rng: Generator) -> Weights:
    """The paper's initialisation: U and b uniform from -1 to 1, and W = 4 I."""
    return {
        "input": rng.uniform(-1, 1, (entries, units)),
        "feedback": SELF_FEEDBACK * np.eye(units),
        "bias": rng.uniform(-1, 1, units),
    }


def weights_with_latches(entries: int, units: int, rng: Generator) -> Weights:
    """Our initialisation for an unknown task, with two kinds of unit.

    Two thirds have strong inputs and orthogonal recurrent weights, which keep the order of recent inputs. One
    third are latches: they have weak inputs, and a self-feedback from 4 to 12 that holds what they first see.
    """
    latches = units // 3
    others, is_other = units - latches, np.arange(units) < units - latches
    recurrent = np.diag(np.concatenate([np.zeros(others), np.linspace(SELF_FEEDBACK, 12.0, latches)]))
    recurrent[:others, :others] = 2.0 * np.linalg.qr(rng.normal(size=(others, others)))[0]
    return {
        "input": rng.uniform(-1, 1, (entries, units)) * np.where(is_other, 2.4, 0.8) / entries**0.5,
        "feedback": recurrent,
        "bias": rng.uniform(-1, 1, units) * is_other,
    }
