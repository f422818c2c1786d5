"""Our tasks behind Gymnasium's two interfaces. Both call the task's own three functions."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.tasks.base import Discrete

METADATA = {"render_modes": ["rgb_array"], "render_fps": 15}


class _Adapter:
    """What the two share: the task, its spaces, and the states of a batch of episodes."""

    def __init__(self, task: Callable[..., Any], render_mode: str | None, options: dict[str, Any]) -> None:
        checks.one_of("render_mode", render_mode, (None, "rgb_array"))
        self.task, self.render_mode = task(**options), render_mode
        self.state: Array = self.task.draw(1, np.random.default_rng(0))
        actions, (low, high) = self.task.actions, np.array(self.task.observation_bounds, np.float32)
        self.single_observation_space: spaces.Space = spaces.Box(low, high)
        self.single_action_space: spaces.Space = (
            spaces.Discrete(actions.count)
            if isinstance(actions, Discrete)
            else spaces.Box(np.array(actions.low, np.float32), np.array(actions.high, np.float32))
        )

    def observations(self) -> Array:
        """What each episode's agent sees."""
        return np.array(self.task.observe(self.state), np.float32, order="C")

    def pictures(self) -> tuple[Array, ...]:
        """An RGB picture of each episode."""
        from memrl_edu.plots import frames  # matplotlib is slow to import

        return tuple(frames.picture(self.task, state[None]) for state in self.state)


class Environment(_Adapter, gymnasium.Env):
    """One episode at a time. `gymnasium.make` adds the time limit, and passes other options to the task."""

    metadata = METADATA

    def __init__(self, task: Callable[..., Any], render_mode: str | None = None, **options: Any) -> None:
        super().__init__(task, render_mode, options)
        self.observation_space, self.action_space = self.single_observation_space, self.single_action_space

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Array, dict]:
        """Begin an episode."""
        super().reset(seed=seed)
        self.state = self.task.draw(1, self.np_random)
        return self.observations()[0], {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict]:
        """Take one action."""
        self.state, reward, terminated = self.task.advance(self.state, np.asarray(action)[None])
        return self.observations()[0], float(reward[0]), bool(terminated[0]), False, {}

    def render(self) -> Any:
        """A picture, if `render_mode` is "rgb_array"."""
        return self.pictures()[0] if self.render_mode else None


class VectorEnvironment(_Adapter, VectorEnv):
    """Many episodes as arrays, from `gymnasium.make_vec`.

    Autoreset is Gymnasium's default: the step after an episode's end ignores its action and begins anew.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        task: Callable[..., Any],
        max_episode_steps: int,
        num_envs: int = 1,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(task, render_mode, options)
        checks.whole("num_envs", num_envs, 1, 1_000_000)
        self.num_envs, self.max_episode_steps = num_envs, max_episode_steps
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Array, dict]:
        """Begin every episode."""
        super().reset(seed=seed)
        self.state = self.task.draw(self.num_envs, self.np_random)
        self.age, self.ended = np.zeros(self.num_envs, int), np.zeros(self.num_envs, bool)
        return self.observations(), {}

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict]:
        """Take one action in every episode."""
        self.state, reward, terminated = self.task.advance(self.state, np.asarray(actions))
        running = ~self.ended
        if self.ended.any():
            self.state[self.ended] = self.task.draw(self.ended.sum(), self.np_random)
        self.age = (self.age + 1) * running
        terminated, truncated = terminated & running, self.age >= self.max_episode_steps
        self.ended = terminated | truncated
        return self.observations(), reward * running, terminated, truncated, {}

    def render(self) -> Any:
        """A picture of each episode, if `render_mode` is "rgb_array"."""
        return self.pictures() if self.render_mode else None
