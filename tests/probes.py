"""Tiny tasks whose right answers are known."""

from dataclasses import dataclass

import numpy as np

from memrl_edu.tasks.base import Continuous, Discrete
from memrl_edu.tasks.simulation import Simulation


@dataclass(frozen=True)
class Drip(Simulation):
    """One step pays 0.1. Then the episode terminates, or else only runs out of time."""

    terminates: bool
    time_limit = 1
    observation_size = 1
    actions = Continuous((-0.4,), (0.4,))

    def draw(self, count, rng):
        return np.zeros((count, 1))

    def observe(self, state):
        return state.copy()

    def advance(self, state, actions):
        return state.copy(), np.full(len(state), 0.1), np.full(len(state), self.terminates)


@dataclass(frozen=True)
class Recall(Simulation):
    """A cue of -1 or 1 shows at the first step. The last action pays 0.8 if it has the cue's sign."""

    actions: object = Discrete(2)
    delay: int = 3
    time_limit = 100
    observation_size = 2

    def draw(self, count, rng):
        return np.column_stack([rng.choice([-1.0, 1.0], count), np.zeros(count)])

    def observe(self, state):
        cue, age = state.T
        return np.column_stack([cue * (age == 0), age == self.delay])

    def advance(self, state, actions):
        cue, age = state.T
        answer = np.where(actions.reshape(-1) > 0, 1, -1)
        over = age >= self.delay
        return np.column_stack([cue, age + 1]), 0.8 * (over & (answer == cue)), over
