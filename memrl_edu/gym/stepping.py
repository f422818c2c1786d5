"""Stepping copies of an environment in turn.

Gymnasium's `SyncVectorEnv` takes up to 40% longer on quick environments, and cannot say which episode failed.
"""

import math
import weakref
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np

from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput, one_line
from memrl_edu.tasks.base import Step

OLD_INTERFACE = (
    "it has Gym's old interface. In Gymnasium's, reset(seed=None, options=None) returns (observation, info), "
    "and step returns (observation, reward, terminated, truncated, info)"
)


class GymEpisodes:
    """The episodes of a `GymTask`. Each copy is reset as soon as its episode ends, and closed after use.

    That is Gymnasium's same-step autoreset: a `Step` holds the final observation, and `observation` the
    first one of the new episode.
    """

    def __init__(self, task: Any, environments: list[gymnasium.Env], seeds: list[int]) -> None:
        self.task, self.environments, count = task, environments, len(environments)
        self.close = weakref.finalize(self, _close, environments)  # also runs when nothing refers to `self`
        if len({id(environment.unwrapped) for environment in environments}) < count:
            raise BadInput(f"{task.name} must make a new environment each time it is called.")
        self.begun, self.numbers, self.ages = 0, [0] * count, [0] * count  # episodes, for error messages
        self.infos: list[dict[str, Any]] = [{}] * count  # what came with each `observation`
        self.observation = self._rows([self._reset(*pair) for pair in enumerate(seeds)], range(count))
        self.has_masks = task.action_masks and "action_mask" in self.infos[0]

    @property
    def action_mask(self) -> Array | None:
        """Which actions are allowed, (batch, action size), if the environment says so."""
        if not self.has_masks:
            return None
        return self._checked(self._masks, self.infos, range(len(self.infos)))

    def step(self, actions: Array) -> Step:
        """Take one action in every episode."""
        outcomes = [self._step(*pair) for pair in enumerate(self.task.their_actions(actions))]
        seen, rewards, terminations, time_outs = zip(*outcomes, strict=True)
        self.observation, terminated = self._rows(seen, range(len(seen))), np.array(terminations)
        step = Step(self.observation, np.array(rewards), terminated, np.array(time_outs) & ~terminated)
        if any(terminations) or any(time_outs):
            self.restart(np.flatnonzero(step.terminated | step.truncated))
        return step

    def restart(self, places: Array) -> None:
        """Begin new episodes in these copies."""
        self.observation = self.observation.copy()  # the caller may have kept the old array
        self.observation[places] = self._rows([self._reset(copy) for copy in places], places)

    def _reset(self, copy: int, seed: int | None = None) -> Any:
        self.begun += 1
        self.numbers[copy], self.ages[copy] = self.begun, 0
        try:
            result = self.environments[copy].reset(seed=seed)
        except Exception as error:
            is_old = isinstance(error, TypeError) and "unexpected keyword argument" in str(error)
            raise self._fault(copy, ValueError(f"{error}: {OLD_INTERFACE}") if is_old else error) from error
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
            raise self._fault(copy, ValueError(OLD_INTERFACE))
        observation, self.infos[copy] = result
        return observation

    def _step(self, copy: int, action: Any) -> tuple[Any, float, bool, bool]:
        self.ages[copy] += 1
        try:
            observation, reward, terminated, truncated, self.infos[copy] = self.environments[copy].step(
                action
            )
            if not math.isfinite(reward := float(reward)):
                raise ValueError(f"its reward is {reward}")
            return observation, reward, bool(terminated), bool(truncated)
        except Exception as error:
            raise self._fault(
                copy, ValueError(OLD_INTERFACE) if "5, got 4" in str(error) else error
            ) from error

    def _rows(self, observations: Sequence[Any], copies: Any) -> Array:
        return self._checked(self.task.flatten, observations, copies)

    def _masks(self, infos: Sequence[dict[str, Any]]) -> Array:
        counts = getattr(self.task.actions, "counts", [self.task.actions.size])
        masks = [info.get("action_mask", np.ones(sum(counts))) for info in infos]
        rows = np.array([np.hstack(mask) if isinstance(mask, tuple) else np.ravel(mask) for mask in masks])
        if rows.shape[1] != sum(counts) or ((rows != 0) & (rows != 1)).any():
            raise ValueError(
                f"its action_mask must be {sum(counts)} zeros and ones, with 1 for an allowed action, not "
                f"{masks[0]}. To ignore it, pass action_masks=False (--no-action-masks)"
            )
        rows = rows.astype(bool)
        if not np.logical_or.reduceat(rows, np.cumsum(counts) - counts, axis=1).all():
            raise ValueError("its action_mask allows no action")
        return rows

    def _checked(self, convert: Callable[[Sequence[Any]], Array], items: Sequence[Any], copies: Any) -> Array:
        """Convert all copies' items at once. If that fails, find the copy that is at fault."""
        try:
            return convert(items)
        except Exception:
            for copy, item in zip(copies, items, strict=True):
                try:
                    convert([item])
                except Exception as error:
                    raise self._fault(copy, error) from error
            raise

    def _fault(self, copy: int, error: Exception) -> BadInput:
        self.close()
        where = f"step {self.ages[copy]} of episode {self.numbers[copy]}"
        return BadInput(f"{self.task.name} failed at {where}: {one_line(error)}")


class FirstEpisodes(GymEpisodes):
    """For scoring and recording: each copy plays one episode, and then rests at its last observation."""

    def __init__(self, task: Any, environments: list[gymnasium.Env], seeds: list[int]) -> None:
        super().__init__(task, environments, seeds)
        self.resting: dict[int, tuple[Any, float, bool, bool]] = {}

    @property
    def action_mask(self) -> Array | None:
        """As before, but an episode that is over allows everything."""
        if not self.has_masks:
            return None
        mask = np.ones((len(self.infos), self.task.actions.size), bool)
        if live := [copy for copy in range(len(mask)) if copy not in self.resting]:
            mask[live] = self._checked(self._masks, [self.infos[copy] for copy in live], live)
        return mask

    def labels(self) -> list[dict[str, Any]]:
        """A copy of each `info`, since an environment may change its own in place."""
        return [{key: _copied(value) for key, value in info.items()} for info in self.infos]

    def restart(self, places: Array) -> None:
        """Begin nothing."""

    def _step(self, copy: int, action: Any) -> tuple[Any, float, bool, bool]:
        if copy in self.resting:
            return self.resting[copy]
        observation, _, terminated, truncated = outcome = super()._step(copy, action)
        if terminated or truncated:
            self.resting[copy] = observation, 0.0, terminated, truncated
        return outcome


def _copied(value: Any) -> Any:
    try:
        return deepcopy(value)
    except TypeError:  # such as an open file
        return value


def _close(environments: list[gymnasium.Env]) -> None:
    for environment in environments:
        environment.close()
