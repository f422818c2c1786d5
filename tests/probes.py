"""Tiny tasks whose right answers are known, and a check on gradients."""

from dataclasses import dataclass

import numpy as np
from autograd import value_and_grad
from autograd.misc import flatten
from numpy.testing import assert_allclose

from memrl_edu.fast.scan import plain_scan, scan
from memrl_edu.tasks.base import Continuous, Discrete
from memrl_edu.tasks.simulation import Simulation


@dataclass(frozen=True)
class Drip(Simulation):
    """One step pays `reward`. Then the episode terminates, or else only runs out of time."""

    terminates: bool
    reward: float = 0.1
    time_limit = 1
    observation_size = 1
    actions = Continuous((-0.4,), (0.4,))

    def draw(self, count, rng):
        return np.zeros((count, 1))

    def observe(self, state):
        return state.copy()

    def advance(self, state, actions):
        return state.copy(), np.full(len(state), self.reward), np.full(len(state), self.terminates)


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


def assert_right_gradient(loss, point, atol=1e-7):
    """Hold `loss(point, scan)` to the same with `plain_scan`, and both to central differences."""
    flat, unflatten = flatten(point)
    (value, fast), (plain_value, plain) = (value_and_grad(loss)(point, each) for each in (scan, plain_scan))
    assert_allclose(value, plain_value, rtol=1e-12)
    fast, plain = flatten(fast)[0], flatten(plain)[0]
    assert_allclose(fast, plain, rtol=1e-10, atol=1e-12)
    differences = [
        (loss(unflatten(flat + nudge), scan) - loss(unflatten(flat - nudge), scan)) / 2e-6
        for nudge in 1e-6 * np.eye(len(flat))
    ]
    assert_allclose(fast, differences, atol=atol)
    assert np.abs(fast).max() > 0.1
