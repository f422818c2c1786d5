"""The agent that the actor-critic learners make: a recurrent cell under an actor and a critic."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput
from memrl_edu.networks import elman, heads
from memrl_edu.networks.cells import Cell
from memrl_edu.tasks.base import Actions, Discrete


@dataclass(frozen=True, eq=False)
class ActorCritic:
    """Its memory is the cell's hidden state, (batch, units).

    Beside those of the cell and the heads, its weights may hold `STATISTICS`, which are measured and not
    learned. They translate between the task's units and the network's.
    """

    STATISTICS = ("observation_mean", "observation_scale", "value_scale")

    weights: Weights = field(repr=False)
    observation_size: int
    actions: Actions
    bounded: bool = True  # whether the output neurons are the paper's sigmoids, or linear
    cell: Cell = field(default=elman.step, repr=False)
    origin: dict[str, Any] = field(default_factory=dict, repr=False)
    space: dict[str, Any] | None = field(
        default=None, repr=False
    )  # an outside task's, from `spaces.describe`

    @property
    def units(self) -> int:
        """The number of hidden neurons."""
        return len(self.weights["actor"])

    def act(self, observations: ArrayLike, state: Array | None = None) -> tuple[Array, Array]:
        """The actor's choice without noise, and the new hidden state. `state` is None to begin with."""
        seen = self._rows(observations)
        shape = (len(seen), self.units)
        hidden = np.zeros(shape, np.float32) if state is None else checks.finite_array("state", state, shape)
        hidden = self.cell(self.weights, hidden, self.normalise(seen))
        output = heads.actor(self.weights, hidden, self.bounded)
        return self.for_task(output.argmax(axis=-1) if isinstance(self.actions, Discrete) else output), hidden

    def value(self, state: Array) -> Array:
        """The critic's estimate of the return, from a hidden state that `act` gave, (..., units)."""
        return heads.critic(self.weights, state, self.bounded) * self.weights.get("value_scale", 1)

    def normalise(self, observations: Array) -> Array:
        """The cell's input: observations in the network's units."""
        if "observation_mean" in self.weights:
            shifted = observations - self.weights["observation_mean"]
            observations = (shifted / self.weights["observation_scale"]).clip(-10, 10)
        return observations.astype(self.weights["actor"].dtype, copy=False)

    def for_task(self, choice: Array) -> Array:
        """The action that the task gets for the actor's choice.

        A bounded neuron's output is the action, as in the paper. A linear one spans the range from -1 to 1.
        """
        if isinstance(self.actions, Discrete):
            return self.actions.start + choice
        low, high, centre, reach = self._range
        return np.minimum(np.maximum(choice if self.bounded else centre + reach * choice, low), high)

    def _rows(self, observations: Any) -> Array:
        """Observations come as rows of numbers, or else in the form that an outside task gives them."""
        shape = ("batch", self.observation_size)
        try:
            return checks.finite_array("observations", observations, shape)
        except BadInput:
            if self.space is None or self.space == {"shape": [self.observation_size]}:
                raise
        from memrl_edu.agents import spaces  # Gymnasium is slow to import

        return checks.finite_array("observations", spaces.flatten(self.space, observations), shape)

    @cached_property
    def _range(self) -> tuple[Array, ...]:
        assert not isinstance(self.actions, Discrete)
        low, high = np.array([self.actions.low, self.actions.high], self.weights["actor"].dtype)
        start, end = np.where(np.isfinite(high - low), [low, high], np.array([[-1], [1]], low.dtype))
        return low, high, (start + end) / 2, (end - start) / 2
