"""Any Gymnasium environment as one of our tasks."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.gym import short_cuts
from memrl_edu.gym.copies import FirstEpisodes, GymEpisodes, one_line
from memrl_edu.tasks.base import Actions, Continuous, Discrete, Episodes

Source = str | Callable[[], gymnasium.Env]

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
            self.observation_space, self.action_space = (
                environment.observation_space,
                environment.action_space,
            )
            self.spec = environment.spec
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

    def start(self, count: int, rng: Generator, kind: type[GymEpisodes] = GymEpisodes) -> Episodes:
        """Begin `count` episodes, each in its own copy of the environment, or as arrays if it is ours."""
        environments = [self.make() for _ in range(count)]
        ours = short_cuts.unwrap(environments, self.observed)
        return ours.start(count, rng) if ours else kind(self, environments, rng)

    def start_trial(self, count: int, rng: Generator) -> short_cuts.VectorTrial | Episodes:
        """A quicker `start`, for scoring. Nothing that follows the first episode at a place has meaning."""
        if isinstance(self.source, str) and short_cuts.has_vector_form(self.spec):
            return short_cuts.VectorTrial(self.source, self.observed, count, rng)
        return self.start(count, rng, FirstEpisodes)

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
