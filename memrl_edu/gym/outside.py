"""Any Gymnasium environment as one of our tasks."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.agents.spaces import describe, flatten
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput, one_line
from memrl_edu.gym import vectorised
from memrl_edu.gym.stepping import FirstEpisodes, GymEpisodes
from memrl_edu.tasks.base import Actions, Continuous, Discrete, Episodes, MultiDiscrete

Source = str | EnvSpec | Callable[..., gymnasium.Env]

MAX_ENTRIES = 4096  # of an observation or an action: these are small networks, not made for images


def portable(source: Any) -> Any:
    """A registered id as its specification, which also works in a process that has not registered it."""
    return gymnasium.registry.get(source, source) if isinstance(source, str) else source


def draw_seeds(count: int, rng: Generator) -> list[int]:
    """A seed for each of `count` environments."""
    return rng.integers(2**31, size=count).tolist()


class GymTask:
    """An environment, named by its id (`module:id` too) or made by a function. Either gets the `options`.

    Observations are flattened as `gymnasium.spaces.flatten` does, so a discrete one becomes one-hot, and
    `observed` picks entries from the result. Actions are flattened too. With `action_masks`, agents obey
    `info["action_mask"]` if the environment gives it.
    """

    def __init__(
        self,
        source: Source,
        observed: Sequence[int] | None = None,
        options: Mapping[str, Any] | None = None,
        action_masks: bool = True,
    ) -> None:
        if isinstance(source, gymnasium.Env):
            raise BadInput(
                "Training needs many copies of an environment, so pass its id or a function that makes it, "
                "such as `lambda: MyEnv()`, and not one that is already made."
            )
        if not isinstance(options or {}, Mapping):
            raise BadInput(f"env must be a dict of the environment's options, not {options!r}.")
        self.source, self.options = portable(source), dict(options or {})
        self.id = source if isinstance(source, str) else source.id if isinstance(source, EnvSpec) else None
        self.name = self.id or getattr(source, "__name__", "the environment")
        with self.make() as environment:
            self.observation_space = self._flattenable(environment.observation_space)
            self.action_space, self.spec = environment.action_space, environment.spec
        size = spaces.flatdim(self.observation_space)
        checks.whole(f"The number of entries in an observation of {self.name}", size, 1, MAX_ENTRIES)
        if observed is not None:
            checks.entries(observed, size)
        self.observed = None if observed is None else [int(entry) for entry in observed]
        self.observation_size = len(self.observed) if self.observed else size
        self.description = describe(self.observation_space)
        self.actions = self._our_actions()
        checks.whole(f"The number of action entries of {self.name}", self.actions.size, 1, MAX_ENTRIES)
        self.action_masks = action_masks and not isinstance(self.actions, Continuous)

    @property
    def patience(self) -> int:
        """Steps after which a checkpoint's trial is cut off, since a poor policy may never end an episode."""
        return (self.spec and self.spec.max_episode_steps) or 1000

    @property
    def reward_threshold(self) -> float:
        """The mean return at which the environment counts as solved, or infinity if it names none."""
        return np.inf if not self.spec or self.spec.reward_threshold is None else self.spec.reward_threshold

    def make(self, **options: Any) -> gymnasium.Env:
        """One more copy of the environment. We check its outputs ourselves, on every step."""
        try:
            if isinstance(self.source, str | EnvSpec):
                environment = gymnasium.make(self.source, disable_env_checker=True, **self.options | options)
            else:
                environment = self.source(**self.options | options)
        except Exception as error:
            given = f" with {self.options | options}" if self.options | options else ""
            raise BadInput(f"Cannot make {self.name}{given}: {one_line(error)}") from error
        if not isinstance(environment, gymnasium.Env):
            raise BadInput(
                f"{self.name} must give a single gymnasium.Env, not a {type(environment).__name__}."
            )
        return environment

    def start(self, count: int, rng: Generator, first_only: bool = False) -> Episodes:
        """Begin `count` episodes, each in its own copy of the environment, or as arrays if it is ours."""
        environments = [self.make() for _ in range(count)]
        if simulation := vectorised.unwrap(environments, self.observed):
            return simulation.start(count, rng)
        return (FirstEpisodes if first_only else GymEpisodes)(self, environments, draw_seeds(count, rng))

    def start_from(self, seeds: Sequence[int], **options: Any) -> FirstEpisodes:
        """One episode from each seed, with its `info` at hand."""
        seeds = checks.finite_array("The episodes' seeds", seeds, ("episodes",)).tolist()
        checks.whole("The number of episodes", len(seeds), 1, 100_000)
        for seed in seeds:
            checks.seed(seed)
        return FirstEpisodes(self, [self.make(**options) for _ in seeds], list(seeds))

    def start_trial(self, count: int, rng: Generator) -> vectorised.VectorTrial | Episodes:
        """A quicker `start`, for scoring. Nothing that follows the first episode at a place has meaning."""
        if self.id and vectorised.has_vector_form(self.spec):
            return vectorised.VectorTrial(self.spec, self.observed, count, rng)
        return self.start(count, rng, first_only=True)

    def flatten(self, observations: Sequence[Any]) -> Array:
        """Observations as rows of numbers, (batch, entries), with only the `observed` entries."""
        if self.description:
            rows = flatten(self.description, observations)
        else:
            rows = np.array(
                [spaces.flatten(self.observation_space, each) for each in observations], np.float32
            )
        rows = rows.take(self.observed, axis=1) if self.observed else rows
        if not np.isfinite(rows).all():
            row, column = np.argwhere(~np.isfinite(rows))[0]
            entry = self.observed[column] if self.observed else column
            raise ValueError(f"entry {entry} of its observation is {rows[row, column]}")
        return rows

    def their_actions(self, actions: Array) -> Sequence[Any]:
        """A batch of our actions, as the environment's space wants each of them."""
        space: Any = self.action_space
        if isinstance(space, spaces.Discrete):
            return np.asarray(actions).tolist()
        actions = np.reshape(actions, (-1, *space.shape))
        if isinstance(space, spaces.Box):
            actions = np.clip(actions, space.low, space.high)
        return list(actions.astype(space.dtype))

    def _flattenable(self, space: spaces.Space) -> spaces.Space:
        """The space, without any keys of a dict that have no fixed size, such as MiniGrid's mission."""
        parts = space.spaces if isinstance(space, spaces.Dict) else {}
        kept = [(key, part) for key, part in parts.items() if _has_size(part)]
        if 0 < len(kept) < len(parts):
            left_out = ", ".join(repr(key) for key, part in parts.items() if not _has_size(part))
            warnings.warn(
                f"The agent will not see {left_out} in the observations of {self.name}, which cannot be made "
                "into numbers. If it is needed, convert it with gymnasium.wrappers.TransformObservation.",
                stacklevel=1,
            )
            return spaces.Dict(kept)
        if not _has_size(space):
            raise BadInput(f"{self.name} has the observations {space}, which do not flatten to a fixed size.")
        return space

    def _our_actions(self) -> Actions:
        match space := self.action_space:
            case spaces.Box() if np.issubdtype(space.dtype, np.floating):
                return Continuous(tuple(space.low.ravel().tolist()), tuple(space.high.ravel().tolist()))
            case spaces.Discrete():
                return Discrete(int(space.n), int(space.start))
            case spaces.MultiDiscrete():
                start = tuple(space.start.ravel().tolist())
                return MultiDiscrete(tuple(space.nvec.ravel().tolist()), start if any(start) else 0)
            case spaces.MultiBinary():
                return MultiDiscrete((2,) * spaces.flatdim(space))
        raise BadInput(
            f"{self.name} has the actions {space}, but only Discrete, MultiDiscrete, MultiBinary or a Box of "
            "floats will do."
        )


def _has_size(space: spaces.Space) -> bool:
    try:
        spaces.flatdim(space)
    except (ValueError, NotImplementedError):
        return False
    return True
