"""What every agent offers."""

from collections.abc import Callable
from typing import Any, Protocol

from numpy.typing import ArrayLike

from memrl_edu.arrays import Array, Weights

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
