"""What a learner may assume of a task."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array


@dataclass(frozen=True)
class Discrete:
    """Actions are `count` integers in a row, of shape (batch,). In our own tasks they start at 0."""

    count: int
    start: int = 0

    @property
    def size(self) -> int:
        """How many numbers stand for one action in a network: here, one for each choice."""
        return self.count

    def encode(self, actions: Array) -> Array:
        """One-hot, (batch, size)."""
        return actions[:, None] == np.arange(self.start, self.start + self.count)


@dataclass(frozen=True)
class MultiDiscrete:
    """Actions are integers of shape (batch, entries). Entry i has `counts[i]` choices, from `start[i]` up."""

    counts: tuple[int, ...]
    start: tuple[int, ...] | int = 0

    @property
    def size(self) -> int:
        """One number for each choice of each entry."""
        return sum(self.counts)

    def encode(self, actions: Array) -> Array:
        """Each entry one-hot, side by side, (batch, size)."""
        choices = np.concatenate([np.arange(count) for count in self.counts])
        return np.repeat(actions - self.start, self.counts, axis=1) == choices


@dataclass(frozen=True)
class Continuous:
    """Actions are floats of shape (batch, entries). The task clips each entry to its bounds."""

    low: tuple[float, ...]
    high: tuple[float, ...]

    @property
    def size(self) -> int:
        """One number for each entry."""
        return len(self.low)

    @cached_property
    def span(self) -> tuple[Array, Array]:
        """The centre of each entry's range, and half its width. An unbounded one counts as -1 to 1."""
        low, high = np.array([self.low, self.high], np.float32)
        start, end = np.where(np.isfinite(high - low), [low, high], np.array([[-1], [1]], np.float32))
        return (start + end) / 2, (end - start) / 2

    def encode(self, actions: Array) -> Array:
        """Each entry from -1 to 1, (batch, size)."""
        centre, reach = self.span
        return (actions - centre) / np.maximum(reach, 1e-30)


Actions = Discrete | MultiDiscrete | Continuous


class Step(NamedTuple):
    """What came of one action in each episode of a batch."""

    observation: Array  # (batch, entries): where the action led, even if the episode ended there
    reward: Array  # (batch,)
    terminated: Array  # (batch,): the episode is over, and no reward can follow
    truncated: Array  # (batch,): time ran out first, so more reward could have followed


class Episodes(Protocol):
    """A batch of running episodes. A new one takes the place of each that ends."""

    @property
    def observation(self) -> Array:
        """What to act on next, (batch, entries)."""

    def step(self, actions: Array) -> Step:
        """Take one action in every episode."""

    def restart(self, places: Array) -> None:
        """Begin new episodes at these places in the batch, whether or not the old ones have ended."""


def action_mask(episodes: Episodes) -> Array:
    """Which discrete actions are allowed now, (batch, action size); or (batch, 0) if the task never says."""
    mask = getattr(episodes, "action_mask", None)
    return np.empty((len(episodes.observation), 0), bool) if mask is None else mask


class Task(Protocol):
    """Anything that can start episodes."""

    @property
    def observation_size(self) -> int:
        """How many numbers the agent sees at each step."""

    @property
    def actions(self) -> Actions:
        """What the agent can do."""

    def start(self, count: int, rng: Generator) -> Episodes:
        """Begin `count` episodes side by side."""
