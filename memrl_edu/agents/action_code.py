"""Between a task's actions and the vectors, each entry from -1 to 1, that the RCNN takes and gives."""

from dataclasses import dataclass

import numpy as np

from memrl_edu.arrays import Array
from memrl_edu.tasks.base import Actions, Continuous, Discrete


@dataclass(frozen=True)
class ActionCode:
    """Continuous actions are scaled, and so are discrete ones that have an order, such as left, coast, right.

    Discrete actions without an order get an entry each, which is 1 for the action taken and 0 for the rest.
    """

    actions: Actions
    ordered: bool

    @property
    def size(self) -> int:
        """The entries of one coded action."""
        if isinstance(self.actions, Continuous):
            return len(self.actions.low)
        return 1 if self.ordered else self.actions.count

    def encode(self, actions: Array) -> Array:
        """The code, (..., size), of actions as the task takes them."""
        if isinstance(self.actions, Discrete):
            if not self.ordered:
                return (actions[..., None] == np.arange(self.size)).astype(float)
            actions = actions[..., None]
        middle, reach = self._range(float)
        return (actions - middle) / np.where(reach > 0, reach, 1)

    def relax(self, code: Array) -> Array:
        """A code in the task's units, (..., size), but not rounded, so that autograd can follow it."""
        if not self.ordered:
            return code
        middle, reach = self._range(code.dtype)
        return middle + reach * code

    def decode(self, code: Array) -> Array:
        """The nearest action that the task takes: the paper's re-discretisation."""
        if isinstance(self.actions, Continuous):
            return self.relax(code).clip(self.actions.low, self.actions.high)
        return self.relax(code)[..., 0].round().astype(int) if self.ordered else code.argmax(axis=-1)

    def _range(self, precision: type | np.dtype) -> tuple[Array, Array]:
        if isinstance(self.actions, Continuous):
            low, high = np.array([self.actions.low, self.actions.high], precision)
        else:
            low, high = np.array([[0], [self.actions.count - 1]], precision)
        return (high + low) / 2, (high - low) / 2
