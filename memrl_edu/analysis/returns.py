"""The score that any task has: the total reward of an episode."""

import numpy as np

from memrl_edu import checks
from memrl_edu.agents.base import Policy
from memrl_edu.arrays import Array
from memrl_edu.tasks.base import Task

LONGEST = 10_000  # steps; an episode that has not ended by then is scored on what it has earned


def fresh_generator(seed: int) -> np.random.Generator:
    """Random numbers for measuring, from a stream that no training seed gives."""
    checks.seed(seed)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(1,)))


def episode_returns(
    task: Task, policy: Policy, episodes: int = 100, seed: int = 0, longest: int = LONGEST
) -> Array:
    """The undiscounted return of each of `episodes` episodes, played side by side."""
    checks.whole("episodes", episodes, 1, 100_000)
    start = getattr(task, "start_trial", task.start)  # only the first episode at each place counts
    running = start(episodes, fresh_generator(seed))
    returns, live, memory = np.zeros(episodes), np.ones(episodes, bool), None
    for _ in range(longest):
        actions, memory = policy(running.observation, memory)
        step = running.step(actions)
        returns += step.reward * live
        live &= ~(step.terminated | step.truncated)
        if not live.any():
            break
    return returns


def mean_return(task: Task, policy: Policy, episodes: int = 100, seed: int = 0) -> float:
    """The mean of `episode_returns`."""
    return float(episode_returns(task, policy, episodes, seed).mean())
