"""What a learner may assume of a task."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from numpy.random import Generator

from memrl_edu.arrays import Array


@dataclass(frozen=True)
class Discrete:
    """Actions are `count` integers in a row, of shape (batch,). In our own tasks they start at 0."""

    count: int
    start: int = 0


@dataclass(frozen=True)
class Continuous:
    """Actions are floats of shape (batch, entries). The task clips each entry to its bounds."""

    low: tuple[float, ...]
    high: tuple[float, ...]


Actions = Discrete | Continuous


class Step(NamedTuple):
    """What came of one action in each episode of a batch."""

    observation: Array  # (batch, entries): where the action led, even if the episode ended there
    reward: Array  # (batch,)
    terminated: Array  # (batch,): the episode is over, and no reward can follow
    truncated: Array  # (batch,): time ran out first, so more reward could have followed


class Episodes(Protocol):
    """A batch of running episodes. A new one takes the place of each that ends."""

    observation: Array  # (batch, entries): what to act on next

    def step(self, actions: Array) -> Step:
        """Take one action in every episode."""

    def restart(self, places: Array) -> None:
        """Begin new episodes at these places in the batch, whether or not the old ones have ended."""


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
