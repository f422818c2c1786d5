"""The random walk of Sutton and Barto's example 6.2: nothing to decide, only something to predict."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.arrays import Array


class Walk(NamedTuple):
    """One episode. Step t leads from states[t] to states[t + 1], and pays rewards[t]."""

    states: list[int]
    rewards: list[float]


@dataclass(frozen=True)
class RandomWalk:
    """States 1 to `size` lie in a row between two ends, 0 and `size + 1`. Reaching the right end pays 1."""

    size: int = 5

    def __post_init__(self) -> None:
        checks.whole("size", self.size, 1, 1_000)

    def walk(self, rng: Generator) -> Walk:
        """Start in the middle, and step left or right at the toss of a coin until an end is reached."""
        states = [(self.size + 1) // 2]
        while 0 < states[-1] <= self.size:
            states.append(states[-1] + (1 if rng.random() < 0.5 else -1))
        return Walk(states, [float(state > self.size) for state in states[1:]])

    def walks(self, count: int, rng: Generator) -> list[Walk]:
        """`count` episodes."""
        checks.whole("count", count, 0, 1_000_000)
        return [self.walk(rng) for _ in range(count)]

    def true_values(self, discount: float = 1.0) -> Array:
        """The solution of the Bellman equation, (size + 2,). Both ends are worth 0."""
        checks.between("discount", discount, 0, 1)
        moves = (np.eye(self.size, k=1) + np.eye(self.size, k=-1)) / 2
        expected_reward = np.zeros(self.size)
        expected_reward[-1] = 0.5
        return np.pad(np.linalg.solve(np.eye(self.size) - discount * moves, expected_reward), 1)
