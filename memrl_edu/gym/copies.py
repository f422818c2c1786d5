"""A batch of episodes in any Gymnasium environment: one copy of it for each."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.tasks.base import Step

if TYPE_CHECKING:
    from memrl_edu.gym.outside import GymTask

Outcome = tuple[Array, float, bool, bool]  # of one copy's step: observation, reward, terminated, truncated


class GymEpisodes:
    """Steps copies of an environment in turn, and resets each as soon as its episode ends.

    That is Gymnasium's same-step autoreset: a `Step` holds the final observation, and `observation` the
    first one of the new episode.
    """

    def __init__(self, task: "GymTask", environments: list[gymnasium.Env], rng: Generator) -> None:
        self.task, self.environments = task, environments
        if len({id(environment.unwrapped) for environment in environments}) < len(environments):
            raise BadInput(f"{task.name} must make a new environment each time it is called.")
        self.begun = 0  # episodes, in all copies together
        self.numbers, self.ages = [0] * len(environments), [0] * len(environments)
        seeds = rng.integers(2**31, size=len(environments)).tolist()
        self.observation = self._visible([self._reset(copy, seed) for copy, seed in enumerate(seeds)])

    def step(self, actions: Array) -> Step:
        """Take one action in every episode."""
        outcomes = [self._step(copy, action) for copy, action in enumerate(self.task.their_actions(actions))]
        rows, rewards, terminations, time_outs = zip(*outcomes, strict=True)
        terminated = np.array(terminations)
        step = Step(self._visible(rows), np.array(rewards), terminated, np.array(time_outs) & ~terminated)

        self.observation = step.observation
        self.restart(np.flatnonzero(step.terminated | step.truncated))
        return step

    def restart(self, places: Array) -> None:
        """Begin new episodes in these copies."""
        self.observation = self.observation.copy()  # the caller may have kept the old array
        if len(places):
            self.observation[places] = self._visible([self._reset(copy) for copy in places], places)

    def _reset(self, copy: int, seed: int | None = None) -> Array:
        self.begun += 1
        self.numbers[copy], self.ages[copy] = self.begun, 0
        try:
            observation, _ = self.environments[copy].reset(seed=seed)
            return self.task.flatten(observation)
        except Exception as error:
            raise self._fault(copy, one_line(error)) from error

    def _step(self, copy: int, action: Any) -> Outcome:
        self.ages[copy] += 1
        try:
            observation, reward, terminated, truncated, _ = self.environments[copy].step(action)
            if not math.isfinite(reward := float(reward)):
                raise ValueError(f"its reward is {reward}")
            return self.task.flatten(observation), reward, bool(terminated), bool(truncated)
        except Exception as error:
            raise self._fault(copy, one_line(error)) from error

    def _visible(self, rows: Sequence[Array], copies: Array | None = None) -> Array:
        observations = np.array(rows)
        if self.task.observed:
            observations = observations.take(self.task.observed, axis=1)
        if not np.isfinite(observations).all():
            row, column = np.argwhere(~np.isfinite(observations))[0]
            entry = self.task.observed[column] if self.task.observed else column
            raise self._fault(
                row if copies is None else copies[row],
                f"entry {entry} of its observation is {observations[row, column]}.",
            )
        return observations

    def _fault(self, copy: int, cause: str) -> BadInput:
        return BadInput(
            f"{self.task.name} failed at step {self.ages[copy]} of episode {self.numbers[copy]}: {cause}"
        )


class FirstEpisodes(GymEpisodes):
    """For scoring: each copy plays one episode, and then rests."""

    def __init__(self, task: "GymTask", environments: list[gymnasium.Env], rng: Generator) -> None:
        super().__init__(task, environments, rng)
        self.resting: dict[int, Outcome] = {}

    def restart(self, places: Array) -> None:
        """Begin nothing."""

    def _step(self, copy: int, action: Any) -> Outcome:
        if copy in self.resting:
            return self.resting[copy]
        row, _, terminated, truncated = outcome = super()._step(copy, action)
        if terminated or truncated:
            self.resting[copy] = row, 0.0, terminated, truncated
        return outcome


def one_line(error: Exception) -> str:
    """An error's message, as a sentence."""
    text = " ".join(str(error).split()) or type(error).__name__
    return text if text.endswith((".", "?")) else f"{text}."
