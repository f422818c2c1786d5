"""What every agent offers."""

from collections.abc import Callable
from dataclasses import astuple, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput
from memrl_edu.tasks.base import Continuous, Task

# Anything that maps (observations, memory) to (actions, memory), such as an agent's `act`.
Policy = Callable[[Array, Any], tuple[Array, Any]]


class Agent(Protocol):
    """A trained network that acts without noise. Every agent is a frozen dataclass."""

    @property
    def weights(self) -> Weights:
        """All that was learned."""

    @property
    def origin(self) -> dict[str, Any]:
        """How it was trained: at least the learner, its settings and the seed."""

    def act(self, observations: ArrayLike, state: Array | None = None) -> tuple[Array, Array]:
        """Actions for observations, (batch, entries), and the memory to pass back in at the next step.

        `state` is None at the start of an episode.
        """


def in_double_precision(agent: Any) -> Policy:
    """The agent's `act`, for exact analysis. If it reads the previous reward, that is always 0."""
    agent = replace(agent, weights={name: array.astype(float) for name, array in agent.weights.items()})
    if getattr(agent, "previous_reward", False):
        return lambda observations, state: agent.act(observations, state, np.zeros(len(observations)))
    return agent.act


def require_fit(agent: Any, task: Task) -> None:
    """Refuse a task whose observations or actions are not the agent's."""
    size = getattr(agent, "observation_size", task.observation_size)
    actions, theirs = getattr(agent, "actions", task.actions), task.actions
    fits = actions == theirs
    if isinstance(actions, Continuous) and isinstance(theirs, Continuous) and actions.size == theirs.size:
        ours, bounds = (np.array(astuple(space), np.float32) for space in (actions, theirs))  # rounded alike
        is_from_a_log = hasattr(agent, "code")  # then it knows only the range that the log showed
        fits = np.array_equal(ours, ours.clip(*bounds) if is_from_a_log else bounds)
    if size != task.observation_size or not fits:
        raise BadInput(
            f"The agent sees {size} entries and has the actions {actions}, "
            f"but the task shows {task.observation_size} and takes {theirs}."
        )
