"""The Legendre memory unit (Voelker et al., 2019), in the feed-forward form of Chilkuri and Eliasmith (2021).

A fixed linear recurrence describes the last `window` steps of a few signals by Legendre polynomials. Learning
only chooses the signals, and how to read the result.
"""

import autograd.numpy as np
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.arrays import Array, Weights


def step(weights: Weights, state: tuple[Array, Array], observation: Array) -> tuple[Array, Array]:
    """m' = m A + (x U) B for each signal, and h' = tanh(x V + m' W + b).

    The state is h, (batch, units), and the memory m, (batch, signals, order).
    """
    signals = observation @ weights["signals"]
    memory = state[1] @ weights["fixed/A"] + signals[..., None] @ weights["fixed/B"]
    from_memory = np.reshape(memory, (len(memory), -1)) @ weights["memory"]
    return np.tanh(observation @ weights["input"] + from_memory + weights["bias"]), memory


def initial_weights(
    entries: int, units: int, rng: Generator, window: int = 96, order: int = 64, signals: int = 4
) -> Weights:
    """Weights for a memory of `order` polynomials for each of the `signals`."""
    for name, size in {"window": window, "order": order, "signals": signals}.items():
        checks.whole(name, size, 1, 1000)
    transition, entrance = dynamics(window, order)
    return {
        "signals": rng.normal(0, 1 / entries**0.5, (entries, signals)),
        "fixed/A": transition,
        "fixed/B": entrance,
        "memory": rng.normal(0, 0.5 / (signals * order) ** 0.5, (signals * order, units)),
        "input": rng.normal(0, 1 / entries**0.5, (entries, units)),
        "bias": np.zeros(units),
        "state/memory": np.zeros((signals, order)),
    }


def dynamics(window: int, order: int) -> tuple[Array, Array]:
    """A, (order, order), and B, (1, order): Voelker et al.'s equation 2, solved over one step.

    Here the polynomials are orthonormal over the window's steps, so that white noise gives every coefficient
    about its own variance.
    """
    from scipy.linalg import expm  # slow to import

    n = np.arange(order)
    scale = np.sqrt(2 * n + 1)
    a = np.where(n[:, None] > n, -1, (-1.0) ** (n - n[:, None] + 1)) * np.outer(scale, scale) / window
    b = (-1.0) ** n * scale / window**0.5
    transition = expm(a)
    return transition, (b @ np.linalg.solve(a, transition - np.eye(order)))[None]
