"""A task made of three pure functions: draw a start, observe a state, advance it."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array
from memrl_edu.tasks.base import Step


class Simulation(ABC):
    """Subclasses also give `observation_size` and `actions`. A state is an array with a row an episode."""

    time_limit: int

    @abstractmethod
    def draw(self, count: int, rng: Generator) -> Array:
        """The first states of `count` new episodes."""

    @abstractmethod
    def observe(self, state: Array) -> Array:
        """What the agent sees of each state, (batch, observation_size)."""

    @abstractmethod
    def advance(self, state: Array, actions: Array) -> tuple[Array, Array, Array]:
        """The next state (a new array), the reward, and whether the episode terminated."""

    def labels(self, state: Array) -> dict[str, Array]:
        """What an analysis may know of each state, though the agent does not. It is Gymnasium's `info`."""
        return {}

    def start(self, count: int, rng: Generator) -> "SimulatedEpisodes":
        """Begin `count` episodes side by side."""
        return SimulatedEpisodes(self, count, rng)


class SimulatedEpisodes:
    """Keeps the clock for a batch of episodes, and restarts each as it ends."""

    STOCK = 1024  # starts are drawn this many at a time, which is far quicker than one by one

    def __init__(self, task: Simulation, count: int, rng: Generator) -> None:
        self.task, self.rng = task, rng
        self.state = task.draw(count, rng)
        self.observation = task.observe(self.state)
        self.age = np.zeros(count, int)
        self._stock = self.state[:0], self.observation[:0]

    def step(self, actions: Array) -> Step:
        """Take one action in every episode."""
        self.state, reward, terminated = self.task.advance(self.state, actions)
        self.age += 1
        truncated = (self.age >= self.task.time_limit) & ~terminated
        step = Step(self.task.observe(self.state), reward, terminated, truncated)

        self.observation = step.observation
        self.restart(np.flatnonzero(terminated | truncated))
        return step

    def restart(self, places: Array) -> None:
        """Begin new episodes at these places in the batch."""
        self.observation = self.observation.copy()  # the caller may have kept the old array
        self.state[places], self.observation[places] = self._take_starts(len(places))
        self.age[places] = 0

    def _take_starts(self, count: int) -> tuple[Array, Array]:
        states, observations = self._stock
        if len(states) < count:
            states = self.task.draw(max(count, self.STOCK), self.rng)
            observations = self.task.observe(states)
        self._stock = states[count:], observations[count:]
        return states[:count], observations[:count]
