"""Between a task's actions and the vectors, each entry from -1 to 1, that the RCNN takes and gives."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.tasks.base import Actions, Continuous, Discrete


@dataclass(frozen=True)
class ActionCode:
    """Continuous actions are scaled, and so are discrete ones that have an order, such as left, coast, right.

    Without an order, each possible action gets an entry, which is 1 if it was taken and 0 if not.
    """

    space: Actions
    ordered: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.space, Actions):
            raise BadInput(f"Actions must be Discrete, MultiDiscrete or Continuous, not {self.space!r}.")
        if not isinstance(self.space, Continuous) and np.any(self.space.start):
            raise BadInput(f"The RCNN needs discrete actions that count from 0, not from {self.space.start}.")
        if isinstance(self.space, Continuous) and not self.ordered:
            raise BadInput("Continuous actions always have an order.")
        if isinstance(self.space, Continuous) and not np.isfinite([self.space.low, self.space.high]).all():
            raise BadInput(f"The RCNN needs finite bounds on its actions, not {self.space}.")

    @property
    def size(self) -> int:
        """The entries of one coded action."""
        return len(self.bounds()[0]) if self.ordered else math.prod(self._counts)

    def bounds(self, precision: DTypeLike = float) -> Array:
        """The least and the greatest value of each entry of an action, (2, action entries)."""
        if isinstance(self.space, Continuous):
            return np.array([self.space.low, self.space.high], precision)
        return np.array([(0, count - 1) for count in self._counts], precision).T

    def checked(self, name: str, actions: ArrayLike, *axes: int | str) -> Array:
        """`actions` as an array, if they are ones that the task takes and their first axes are `axes`."""
        low, high = self.bounds()
        entries = () if isinstance(self.space, Discrete) else (len(low),)
        array = checks.finite_array(name, actions, (*axes, *entries))
        if isinstance(self.space, Continuous):
            slack = 1e-6 * (high - low)  # the bounds and the actions may differ in precision
            wrong, kind = (array < low - slack) | (array > high + slack), "numbers"
        else:
            wrong, kind = (array < low) | (array > high) | (array % 1 != 0), "whole numbers"
        if wrong.any():
            where = tuple(np.argwhere(wrong)[0].tolist())
            entry = where[-1] if entries else 0
            allowed = f"{kind} from {low[entry]:g} to {high[entry]:g}"
            raise BadInput(f"{name} must be {allowed}, but entry {list(where)} is {array[where]}.")
        return array.astype(float if isinstance(self.space, Continuous) else int)

    def encode(self, actions: Array) -> Array:
        """The code, (..., size), of actions as the task takes them."""
        rows = actions[..., None] if isinstance(self.space, Discrete) else actions
        if not self.ordered:
            taken = np.ravel_multi_index(tuple(np.moveaxis(rows, -1, 0)), self._counts)
            return (taken[..., None] == np.arange(self.size)).astype(float)
        low, high = self.bounds()
        return (2 * rows - low - high) / (high - low)

    def relax(self, code: Array) -> Array:
        """A code in the task's units, (..., size), but not rounded, so that autograd can follow it."""
        if not self.ordered:
            return code
        low, high = self.bounds(code.dtype)
        return (low + high) / 2 + (high - low) / 2 * code

    def decode(self, code: Array) -> Array:
        """The nearest action that the task takes: the paper's re-discretisation."""
        if isinstance(self.space, Continuous):
            return self.relax(code).clip(*self.bounds())
        if self.ordered:
            rows = self.relax(code).round().astype(int)
        else:
            rows = np.stack(np.unravel_index(code.argmax(axis=-1), self._counts), axis=-1)
        return rows[..., 0] if isinstance(self.space, Discrete) else rows

    @property
    def _counts(self) -> tuple[int, ...]:
        assert not isinstance(self.space, Continuous)
        return (self.space.count,) if isinstance(self.space, Discrete) else self.space.counts
