"""The record that every learner yields. Progress bars, live plots and tests all read this one stream."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from memrl_edu.agents.base import Agent
from memrl_edu.arrays import Weights
from memrl_edu.errors import TrainingFailed


@dataclass(frozen=True)
class Progress:
    """The state of training after a small, fixed amount of work. Later training does not change it."""

    agent: Agent  # ready to act or be saved
    done: float  # the share of the whole run, from 0 to 1
    steps: int  # the work done, in the learner's own unit; it never falls
    phase: str  # such as "level 2"
    measures: dict[str, float]  # curves to draw, by name; each phase may have its own


class Point(NamedTuple):
    """A `Progress` record without its agent, small enough to keep all of."""

    done: float
    steps: int
    phase: str
    measures: dict[str, float]


def require_finite(weights: Weights, when: str) -> None:
    """Stop a run whose weights have become infinite or NaN, so that they are never taken for a result."""
    for name, array in weights.items():
        if not np.isfinite(array).all():
            raise TrainingFailed(f"Training diverged {when}: the weights {name!r} are no longer finite.")
