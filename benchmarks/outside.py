"""The batched learner's one set of defaults on outside tasks, each from its own package."""

import time
from typing import Any, NamedTuple

import gymnasium
import numpy as np

import memrl_edu
from benchmarks.measuring import FIRST_SEED, header, row, spread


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
    stop_at: float  # to save time, a run is left once its best checkpoint validates at this


OUTSIDE = {
    "cart-pole": Outside("CartPole-v1", (0, 2), 475, 501),
    "repeat-previous": Outside("popgym:popgym-RepeatPreviousEasy-v0", None, 0.9, 0.98),
    "repeat-first": Outside("popgym:popgym-RepeatFirstEasy-v0", None, 0.9, 0.98),
    "memory-length": Outside(MemoryLength, None, 0.9, 0.98),
    "pendulum": Outside("Pendulum-v1", (0, 1), -218, -175),  # RL Zoo's figure for RecurrentPPO
}

SEEDS = range(FIRST_SEED, FIRST_SEED + 10)


def measure(name: str, task: Outside) -> None:
    """One line of the table. The return is that of 100 episodes that played no part in choosing the agent."""
    returns, steps, seconds, episodes = [], [], [], []
    for seed in SEEDS:
        began, MemoryLength.episodes = time.process_time(), 0
        training = memrl_edu.prepare(task.source, seed=seed, observe=task.observe)
        for record in training:
            if record.measures.get("best return", -np.inf) >= task.stop_at:
                break
        seconds.append(time.process_time() - began)
        steps.append(record.steps / 1000)
        episodes.append(MemoryLength.episodes)
        returns.append(training.scores["mean return"])
    passed = sum(mean >= task.mark and count <= 10_000 for mean, count in zip(returns, episodes, strict=True))
    used = f"; {spread(episodes, 5)} episodes" if any(episodes) else ""
    row(name, task.mark, spread(returns), f"{passed} of {len(SEEDS)}", spread(steps) + used, spread(seconds))


if __name__ == "__main__":
    header("Task", "Mark", "Mean return", "Seeds at the mark", "Thousand steps", "Seconds")
    for name, task in OUTSIDE.items():
        measure(name, task)
