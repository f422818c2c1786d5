"""The agent that the actor-critic learners make: a recurrent cell under an actor and a critic."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.arrays import Array, Weights
from memrl_edu.networks import elman, heads
from memrl_edu.networks.cells import Cell
from memrl_edu.tasks.base import Actions, Discrete


@dataclass(frozen=True, eq=False)
class ActorCritic:
    """Its memory is the cell's hidden state, (batch, units)."""

    weights: Weights = field(repr=False)
    observation_size: int
    actions: Actions
    bounded: bool = True  # whether the output neurons are the paper's sigmoids, or linear
    cell: Cell = field(default=elman.step, repr=False)
    origin: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def units(self) -> int:
        """The number of hidden neurons."""
        return len(self.weights["output"])

    def act(self, observations: ArrayLike, state: Array | None = None) -> tuple[Array, Array]:
        """The actor's choice without noise, and the new hidden state. `state` is None at an episode's start."""
        precision = self.weights["output"].dtype
        seen = checks.finite_array("observations", observations, ("batch", self.observation_size))
        shape = (len(seen), self.units)
        hidden = np.zeros(shape, precision) if state is None else checks.finite_array("state", state, shape)
        hidden = self.cell(self.weights, hidden, seen.astype(precision, copy=False))
        _, output = heads.read_out(self.weights, hidden, self.bounded)
        if isinstance(self.actions, Discrete):
            return output.argmax(axis=-1), hidden
        return output.clip(
            np.array(self.actions.low, precision), np.array(self.actions.high, precision)
        ), hidden

    def value(self, state: Array) -> Array:
        """The critic's estimate of the return, from a hidden state that `act` gave, (..., units)."""
        return heads.read_out(self.weights, state, self.bounded)[0]
