"""Any Gymnasium environment as one of our tasks."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.gym import vectorised
from memrl_edu.tasks.base import Actions, Continuous, Discrete, Episodes, Step

Source = str | Callable[[], gymnasium.Env]
Outcome = tuple[Array, float, bool, bool]  # of one copy's step: observation, reward, terminated, truncated

MAX_ENTRIES = 4096  # of an observation or an action: these are small networks, not made for images


class GymTask:
    """An environment, named by its id (`module:id` too) or made by a function of no arguments.

    Observations are flattened as `gymnasium.spaces.flatten` does, so a discrete one becomes one-hot, and
    `observed` picks entries from the result. Box actions are flattened too.
    """

    def __init__(self, source: Source, observed: Sequence[int] | None = None) -> None:
        self.source = source
        self.name = source if isinstance(source, str) else getattr(source, "__name__", "the environment")
        with self.make() as environment:
            self.observation_space = environment.observation_space
            self.action_space, self.spec = environment.action_space, environment.spec
        size = self._flat_size()
        if observed is not None:
            checks.entries(observed, size)
        self.observed = None if observed is None else [int(entry) for entry in observed]
        self.observation_size = len(self.observed) if self.observed else size
        self.actions = self._our_actions()
        self._size = size

    def make(self, **options: Any) -> gymnasium.Env:
        """One more copy of the environment. We check its outputs ourselves, on every step."""
        try:
            if isinstance(self.source, str):
                environment = gymnasium.make(self.source, disable_env_checker=True, **options)
            else:
                environment = self.source(**options)
        except Exception as error:
            raise BadInput(f"Cannot make {self.name}: {one_line(error)}") from error
        if not isinstance(environment, gymnasium.Env):
            raise BadInput(
                f"{self.name} must give a single gymnasium.Env, not a {type(environment).__name__}."
            )
        return environment

    def start(self, count: int, rng: Generator, first_only: bool = False) -> Episodes:
        """Begin `count` episodes, each in its own copy of the environment, or as arrays if it is ours."""
        environments = [self.make() for _ in range(count)]
        simulation = vectorised.unwrap(environments, self.observed)
        kind = FirstEpisodes if first_only else GymEpisodes
        return simulation.start(count, rng) if simulation else kind(self, environments, rng)

    def start_trial(self, count: int, rng: Generator) -> vectorised.VectorTrial | Episodes:
        """A quicker `start`, for scoring. Nothing that follows the first episode at a place has meaning."""
        if isinstance(self.source, str) and vectorised.has_vector_form(self.spec):
            return vectorised.VectorTrial(self.source, self.observed, count, rng)
        return self.start(count, rng, first_only=True)

    def flatten(self, observation: Any) -> Array:
        """A copy of an observation as one row of numbers, none of them hidden yet."""
        if isinstance(self.observation_space, spaces.Box):  # the same, but several times quicker
            row = np.array(observation, np.float32).ravel()
        else:
            row = np.array(spaces.flatten(self.observation_space, observation), np.float32)
        if len(row) != self._size:
            raise ValueError(f"its observation has {len(row)} entries, but its space has {self._size}")
        return row

    def their_actions(self, actions: Array) -> Sequence[Any]:
        """A batch of our actions, as the environment's space wants each of them."""
        space = self.action_space
        if isinstance(space, spaces.Discrete):
            return np.asarray(actions).tolist()
        assert isinstance(space, spaces.Box)
        return list(
            np.clip(np.reshape(actions, (-1, *space.shape)), space.low, space.high).astype(space.dtype)
        )

    def _flat_size(self) -> int:
        try:
            size = spaces.flatdim(self.observation_space)
        except (ValueError, NotImplementedError):
            kind = type(self.observation_space).__name__
            raise BadInput(
                f"{self.name} has {kind} observations, which do not flatten to a fixed size."
            ) from None
        checks.whole(f"The number of entries in an observation of {self.name}", size, 1, MAX_ENTRIES)
        return size

    def _our_actions(self) -> Actions:
        space = self.action_space
        if isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.floating):
            actions: Actions = Continuous(
                tuple(space.low.ravel().tolist()), tuple(space.high.ravel().tolist())
            )
        elif isinstance(space, spaces.Discrete):
            actions = Discrete(int(space.n), int(space.start))
        else:
            raise BadInput(
                f"{self.name} has the actions {space}, but only Discrete or a Box of floats will do."
            )
        checks.whole(f"The number of action entries of {self.name}", spaces.flatdim(space), 1, MAX_ENTRIES)
        return actions


class GymEpisodes:
    """Steps copies of an environment in turn, and resets each as soon as its episode ends.

    That is Gymnasium's same-step autoreset: a `Step` holds the final observation, and `observation` the
    first one of the new episode.
    """

    def __init__(self, task: GymTask, environments: list[gymnasium.Env], rng: Generator) -> None:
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

    def __init__(self, task: GymTask, environments: list[gymnasium.Env], rng: Generator) -> None:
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
