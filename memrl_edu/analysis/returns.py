"""The score that any task has: the total reward of an episode, beside that of a random policy."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from memrl_edu import checks
from memrl_edu.agents.base import Policy
from memrl_edu.analysis.playback import LONGEST, follow
from memrl_edu.arrays import Array
from memrl_edu.networks.distributions import MultiCategorical, masked
from memrl_edu.tasks.base import Actions, Continuous, Discrete, Task

SCORING, VALIDATION, RANDOM_ACTIONS = 1, 2, 3  # each purpose has random numbers of its own
MARGIN = 3  # standard errors: a policy that is no better passes by luck about once in 700 runs
BETTER = "better than random"  # the name of a score that is 1 or 0
NO_BETTER = "The agent did no better than a random policy, within the noise."


def fresh_generator(seed: int, purpose: int = SCORING) -> np.random.Generator:
    """Random numbers for measuring, from a stream that no training seed gives."""
    checks.seed(seed)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose,)))


def episode_returns(
    task: Task,
    policy: Policy,
    episodes: int = 100,
    seed: int = 0,
    longest: int = LONGEST,
    purpose: int = SCORING,
) -> Array:
    """The undiscounted return of each of `episodes` episodes, played side by side."""
    checks.whole("episodes", episodes, 1, 100_000)
    start = getattr(task, "start_trial", task.start)  # only the first episode at each place counts
    turns = follow(start(episodes, fresh_generator(seed, purpose)), policy, longest)
    return sum((turn.step.reward * turn.live for turn in turns), np.zeros(episodes))


def mean_return(task: Task, policy: Policy, episodes: int = 100, seed: int = 0) -> float:
    """The mean of `episode_returns`."""
    return float(episode_returns(task, policy, episodes, seed).mean())


def random_policy(actions: Actions, seed: int = 0) -> Policy:
    """Uniform over the allowed actions. An unbounded entry runs from -1 to 1."""
    rng = fresh_generator(seed, RANDOM_ACTIONS)

    def act(observations: Array, memory: Any, action_mask: Array | None = None) -> tuple[Array, None]:
        noise = rng.uniform(-1, 1, (len(observations), actions.size))
        if isinstance(actions, Continuous):
            return actions.span[0] + actions.span[1] * noise, None
        noise = noise if action_mask is None else masked(noise, action_mask)
        if isinstance(actions, Discrete):
            return actions.start + noise.argmax(axis=1), None
        return MultiCategorical(actions.counts).most_likely(noise) + actions.start, None

    return act


def scores(task: Task, policy: Policy, episodes: int = 100, seed: int = 0) -> dict[str, float]:
    """The return without noise, and whether it clearly beats random actions from the same starts."""
    own = episode_returns(task, policy, episodes, seed)
    chance = episode_returns(task, random_policy(task.actions, seed), episodes, seed)
    gain = own - chance
    return {
        "mean return": float(own.mean()),
        "standard deviation": float(own.std()),
        "random policy's mean return": float(chance.mean()),
        BETTER: float(gain.mean() > MARGIN * gain.std() / episodes**0.5),
    }


def in_words(scores: Mapping[str, float]) -> list[str]:
    """A line for each score, and a sentence if the agent did no better than random."""
    lines = [f"{name}: {round(value, 3) or value:g}" for name, value in scores.items() if name != BETTER]
    return lines + [NO_BETTER] * (scores.get(BETTER) == 0)
