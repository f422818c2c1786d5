"""Two kinds of environment whose episodes can be stepped as arrays, many times faster than copy by copy."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit
from numpy.random import Generator

from memrl_edu.arrays import Array
from memrl_edu.gym.environments import Environment
from memrl_edu.tasks.base import Step
from memrl_edu.tasks.simulation import Simulation


@dataclass(frozen=True)
class Unwrapped(Simulation):
    """One of our own tasks, taken back out of its environment."""

    task: Simulation
    time_limit: int
    observed: list[int] | None

    def draw(self, count: int, rng: Generator) -> Array:
        """The task's own."""
        return self.task.draw(count, rng)

    def observe(self, state: Array) -> Array:
        """The task's own, without the hidden entries."""
        return _visible(self.task.observe(state), self.observed)

    def advance(self, state: Array, actions: Array) -> tuple[Array, Array, Array]:
        """The task's own."""
        return self.task.advance(state, actions)


def unwrap(environments: list[gymnasium.Env], observed: list[int] | None) -> Unwrapped | None:
    """The task inside, if every copy holds the same one of ours, just as `gymnasium.make` wraps it."""
    found = []
    for environment in environments:
        limits = []
        while type(environment) in (TimeLimit, OrderEnforcing, PassiveEnvChecker):
            limits += [environment._max_episode_steps] if isinstance(environment, TimeLimit) else []
            environment = environment.env  # type: ignore[attr-defined]
        if type(environment) is not Environment or not limits:
            return None
        if not type(environment.task).__module__.startswith("memrl_edu."):  # another may keep a state
            return None
        found.append(Unwrapped(environment.task, min(limits), observed))
    return found[0] if found.count(found[0]) == len(found) else None


def has_vector_form(spec: EnvSpec | None) -> bool:
    """Whether Gymnasium itself has written the environment for arrays too, as it has CartPole.

    Another package's vector form is left alone, since it may differ from the single one.
    """
    entries = [spec.entry_point, spec.vector_entry_point] if spec and not spec.additional_wrappers else [None]
    return all(str(entry).startswith("gymnasium.envs.classic_control.") for entry in entries)


class VectorTrial:
    """Episodes for scoring. A vector form spends a step on each reset, so it cannot serve for training."""

    def __init__(self, spec: Any, observed: list[int] | None, count: int, rng: Generator) -> None:
        self.vector, self.observed = gymnasium.make_vec(spec, count), observed
        self.observation = _visible(self.vector.reset(seed=int(rng.integers(2**31)))[0], observed)

    def step(self, actions: Array) -> Step:
        """Take one action in every episode."""
        observations, rewards, terminated, truncated, _ = self.vector.step(np.asarray(actions))
        self.observation = _visible(observations, self.observed)
        return Step(self.observation, rewards, terminated, truncated & ~terminated)


def _visible(observations: Array, observed: list[int] | None) -> Array:
    return np.array(observations[:, observed] if observed else observations, np.float32)
