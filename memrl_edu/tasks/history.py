"""The previous action and the previous reward as inputs. In a POMDP the belief state depends on both."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array
from memrl_edu.tasks.base import Actions, Step, Task, action_mask


@dataclass(frozen=True)
class WithHistory:
    """A task whose observation is followed by the previous `reward`, and then the previous `action`.

    Both are zeros at an episode's first step.
    """

    task: Task
    action: bool = True
    reward: bool = False

    @property
    def actions(self) -> Actions:
        """The task's own."""
        return self.task.actions

    @property
    def observation_size(self) -> int:
        """The task's own entries, and the added ones."""
        return self.task.observation_size + self.reward + self.action * self.actions.size

    def start(self, count: int, rng: Generator) -> "_Episodes":
        """Begin `count` episodes side by side."""
        return _Episodes(self, count, rng)


class _Episodes:
    def __init__(self, task: WithHistory, count: int, rng: Generator) -> None:
        self.task, self.episodes = task, task.task.start(count, rng)
        self.previous = np.zeros((count, task.observation_size - task.task.observation_size), np.float32)

    @property
    def observation(self) -> Array:
        return np.concatenate([self.episodes.observation, self.previous], axis=1)

    @property
    def action_mask(self) -> Array:
        return action_mask(self.episodes)

    def step(self, actions: Array) -> Step:
        step = self.episodes.step(actions)
        if self.task.reward:
            self.previous[:, 0] = step.reward
        if self.task.action:
            self.previous[:, int(self.task.reward) :] = self.task.actions.encode(actions)
        reached = np.concatenate([step.observation, self.previous], axis=1)
        self.previous[step.terminated | step.truncated] = 0
        return Step(reached, *step[1:])

    def restart(self, places: Array) -> None:
        self.episodes.restart(places)
        self.previous[places] = 0
