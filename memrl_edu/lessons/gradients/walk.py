"""Lesson 01's walk with real numbers for states. The walker moves by up to 1 until it passes -3 or 3."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array

END = 3.0
LEFT_REWARD, RIGHT_REWARD = 0.5, 0.9
DISCOUNT = 0.9


class Steps(NamedTuple):
    """A batch of single steps. An observation is the walker's position."""

    observation: Array  # (batch, 1)
    reward: Array  # (batch,)
    next_observation: Array  # (batch, 1)
    terminated: Array  # (batch,)


def steps(count: int, rng: Generator) -> Steps:
    """Put `count` walkers down anywhere, and let each take one step."""
    before = rng.uniform(-END, END, count)
    after = before + rng.uniform(-1, 1, count)
    reward = LEFT_REWARD * (after < -END) + RIGHT_REWARD * (after > END)
    return Steps(before[:, None], reward, after[:, None], np.abs(after) > END)


def examples(count: int = 40) -> tuple[Array, Array]:
    """Evenly spaced positions, (count, 1), and their true values, (count,)."""
    positions = np.linspace(-END, END, count)
    return positions[:, None], np.interp(positions, *_solved())


@cache
def _solved() -> tuple[Array, Array]:
    """The Bellman equation's solution on a fine grid: the middle of each cell, and its value."""
    middles, width = np.linspace(-END, END, 301, retstep=True)
    middles = middles[:-1] + width / 2
    moves = np.clip(1 + width / 2 - np.abs(middles[:, None] - middles), 0, width) / 2
    leaves_left, leaves_right = np.maximum([1 - END - middles, 1 - END + middles], 0) / 2
    reward = LEFT_REWARD * leaves_left + RIGHT_REWARD * leaves_right
    return middles, np.linalg.solve(np.eye(len(middles)) - DISCOUNT * moves, reward)
