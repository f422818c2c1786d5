"""The outside tasks that the batched learner's one set of defaults is measured on, from their own packages."""

from typing import Any, NamedTuple

import gymnasium
import numpy as np


class MemoryLength(gymnasium.Env):
    """bsuite's memory length 100, behind Gymnasium's interface. The cue comes first, the answer last."""

    observation_space = gymnasium.spaces.Box(-1, 1, (1, 3))
    action_space = gymnasium.spaces.Discrete(2)
    episodes = 0  # begun by all copies together: bsuite allows 10,000

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        from bsuite.environments.memory_chain import MemoryChain

        if seed is not None:
            self.chain = MemoryChain(memory_length=100, num_bits=1, seed=seed)
        MemoryLength.episodes += 1
        return self.chain.reset().observation, {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        step = self.chain.step(action)
        return step.observation, step.reward, step.last(), False, {}


class Outside(NamedTuple):
    """A task, what is hidden of it, and the mean return to reach."""

    source: Any
    observe: tuple[int, ...] | None
    mark: float


OUTSIDE = {
    "cart-pole": Outside("CartPole-v1", (0, 2), 475),
    "repeat-previous": Outside("popgym:popgym-RepeatPreviousEasy-v0", None, 0.9),
    "repeat-first": Outside("popgym:popgym-RepeatFirstEasy-v0", None, 0.9),
    "memory-length": Outside(MemoryLength, None, 0.9),
    "pendulum": Outside("Pendulum-v1", (0, 1), -218),  # RL Zoo's figure for RecurrentPPO
}
