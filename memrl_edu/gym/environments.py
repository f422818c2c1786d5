"""Our tasks behind Gymnasium's two interfaces. Both call the task's own three functions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.tasks.base import Discrete
from memrl_edu.tasks.mountain_car import MountainCar
from memrl_edu.tasks.one_goal import OneGoalRobot
from memrl_edu.tasks.robot import Robot
from memrl_edu.tasks.t_maze import TMaze

TASKS: dict[str, Any] = {
    "memrl_edu/Robot-v0": Robot,
    "memrl_edu/OneGoalRobot-v0": OneGoalRobot,
    "memrl_edu/MountainCar-v0": MountainCar,
    "memrl_edu/SimplifiedMountainCar-v0": partial(MountainCar, setting="simplified"),
    "memrl_edu/TMaze-v0": TMaze,
}
Maker = str | Callable[..., Any]  # a name in `TASKS`, or a class of task
METADATA = {"render_modes": ["rgb_array"], "render_fps": 15}


class _Adapter:
    """What the two share: the task, its spaces, and the states of a batch of episodes."""

    def __init__(self, task: Maker, render_mode: str | None, options: dict[str, Any]) -> None:
        checks.one_of("render_mode", render_mode, (None, "rgb_array"))
        if "time_limit" in options:  # the wrapper that `gymnasium.make` adds would overrule it
            raise BadInput(
                f"Gymnasium keeps the time limit: pass max_episode_steps={options['time_limit']} instead."
            )
        self.task, self.render_mode = (TASKS[task] if isinstance(task, str) else task)(**options), render_mode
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

    def __init__(self, task: Maker, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(task, render_mode, options)
        self.observation_space, self.action_space = self.single_observation_space, self.single_action_space

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Array, dict]:
        """Begin an episode."""
        super().reset(seed=seed)
        self.state = self.task.draw(1, self.np_random)
        return self.observations()[0], self._info()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict]:
        """Take one action."""
        self.state, reward, terminated = self.task.advance(self.state, np.asarray(action)[None])
        return self.observations()[0], float(reward[0]), bool(terminated[0]), False, self._info()

    def render(self) -> Any:
        """A picture, if `render_mode` is "rgb_array"."""
        return self.pictures()[0] if self.render_mode else None

    def _info(self) -> dict[str, Any]:
        return {name: values.item(0) for name, values in self.task.labels(self.state).items()}


class VectorEnvironment(_Adapter, VectorEnv):
    """Many episodes as arrays, from `gymnasium.make_vec`.

    Autoreset is Gymnasium's default: the step after an episode's end ignores its action and begins anew.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        task: Maker,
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
        self.state = self.state.repeat(num_envs, axis=0)
        self.age, self.ended = np.zeros(num_envs, int), np.zeros(num_envs, bool)

    def reset(self, *, seed: Any = None, options: dict | None = None) -> tuple[Array, dict]:
        """Begin every episode, or those in `options["reset_mask"]`. `seed` may list one for each."""
        mask = (options or {}).get("reset_mask", np.ones(self.num_envs))
        places = np.flatnonzero(checks.finite_array("reset_mask", mask, (self.num_envs,)))
        seeds = list(seed) if isinstance(seed, list | tuple | np.ndarray) else []
        if np.ndim(seed) and len(seeds) != self.num_envs:
            raise BadInput(f"A list of seeds needs one for each of the {self.num_envs} environments.")
        given = {place: int(seeds[place]) for place in places if seeds and seeds[place] is not None}
        super().reset(seed=next(iter(given.values()), None) if seeds else seed)
        starts = self.task.draw(len(places), self.np_random)
        self.state[places], self.age[places], self.ended[places] = starts, 0, False
        for place, own in given.items():  # the same start as a single environment has with that seed
            self.state[place] = self.task.draw(1, np.random.default_rng(own))[0]
        return self.observations(), self._info()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict]:
        """Take one action in every episode."""
        self.state, reward, terminated = self.task.advance(self.state, np.asarray(actions))
        running = ~self.ended
        if self.ended.any():
            self.state[self.ended] = self.task.draw(self.ended.sum(), self.np_random)
        self.age = (self.age + 1) * running
        terminated, truncated = terminated & running, self.age >= self.max_episode_steps
        self.ended = terminated | truncated
        return self.observations(), reward * running, terminated, truncated, self._info()

    def render(self) -> Any:
        """A picture of each episode, if `render_mode` is "rgb_array"."""
        return self.pictures() if self.render_mode else None

    def _info(self) -> dict[str, Array]:
        labels = {name: values.copy() for name, values in self.task.labels(self.state).items()}
        return labels | {f"_{name}": np.ones(self.num_envs, bool) for name in labels}
