"""How quickly a policy drives the mountain car home."""

import numpy as np

from memrl_edu.agents.base import Policy
from memrl_edu.analysis.playback import play
from memrl_edu.arrays import Array
from memrl_edu.tasks.mountain_car import START_RANGE, MountainCar, at_rest

TABLE_START = -0.5  # where the paper's Table 1 is counted from


def spaced_starts(count: int) -> Array:
    """Positions that stand for the whole range of starts: the middles of `count` equal parts of it."""
    return np.linspace(*START_RANGE, 2 * count + 1)[1::2]


def decisions(task: MountainCar, policy: Policy, positions: Array) -> Array:
    """How many decisions each car takes from rest to the goal; infinite if it has not arrived in time."""
    recording = play(task, policy, at_rest(positions), task.time_limit)
    return np.where(recording.terminated, recording.lengths, np.inf)


def scores(task: MountainCar, policy: Policy) -> dict[str, float]:
    """Decisions from -0.5, their mean over 200 starts, and the share of those that arrive.

    As in Gymnasium, a car that never arrives adds the time limit to the mean.
    """
    counts = decisions(task, policy, np.append(TABLE_START, spaced_starts(200)))
    return {
        "steps": float(counts[0]),
        "mean steps": float(np.minimum(counts[1:], task.time_limit).mean()),
        "arrived": float(np.isfinite(counts[1:]).mean()),
    }


def trivial_policy(observations: Array, memory: None = None) -> tuple[Array, None]:
    """Push the way that the car is already going, and right if it stands still."""
    return np.where(observations[:, 1] >= 0, 2, 0), None
