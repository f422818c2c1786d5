"""An agent that looks its actions up in a table, as prioritised sweeping makes it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput


@dataclass(frozen=True)
class Grid:
    """Each observation entry, from `low` to `high`, cut into `bins` equal parts."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    bins: int

    def __post_init__(self) -> None:
        low = checks.finite_array("low", self.low, ("entries",))
        if not (low < checks.finite_array("high", self.high, low.shape)).all():
            raise BadInput(f"A grid's low, {self.low}, must lie below its high, {self.high}.")
        checks.whole("bins", self.bins, 1, 1_000_000)
        checks.whole("The number of cells in a grid", self.size, 1, 1_000_000)

    @property
    def size(self) -> int:
        """The number of cells."""
        return int(self.bins) ** len(self.low)

    def cells(self, observations: Array) -> Array:
        """The number of each observation's cell, (batch,). One beyond the grid gets the nearest."""
        parts = (observations - self.low) / np.subtract(self.high, self.low) * self.bins
        return np.ravel_multi_index(tuple(parts.T.astype(int)), (self.bins,) * len(self.low), mode="clip")


@dataclass(frozen=True, eq=False)
class Table:
    """Its weights are "q", (cells, actions). It has no memory."""

    weights: Weights = field(repr=False)
    grid: Grid
    origin: dict[str, Any] = field(default_factory=dict, repr=False)

    def act(self, observations: ArrayLike, state: Array | None = None) -> tuple[Array, Array]:
        """The action with the best Q-value in each observation's cell, and an empty memory."""
        seen = checks.finite_array("observations", observations, ("batch", len(self.grid.low)))
        return self.weights["q"][self.grid.cells(seen)].argmax(axis=1), np.zeros((len(seen), 0))
