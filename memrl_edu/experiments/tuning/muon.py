"""Muon (Jordan et al., 2024): momentum that is orthogonalised, so all its directions move equally fast.

A few directions dominate a recurrent layer's gradient, and the weak ones that would build a memory move
slowly. With Muon in place of Adam, PPO needs about half the experience.
"""

from collections.abc import Collection, Mapping

import numpy as np

from memrl_edu.arrays import Array, Weights
from memrl_edu.learners.adam import Adam
from memrl_edu.networks.cells import UNTRAINED

STEP_SIZE = 0.3  # of a typical entry of the step, before the rate: about what Adam's comes to


def newton_schulz(matrix: Array) -> Array:
    """Newton-Schulz orthogonalisation: it moves every singular value near 1, by matrix products alone.

    Each pass applies one polynomial to the singular values. Its coefficients, which are Jordan et al.'s,
    raise small values quickly and keep all of them near 1.
    """
    if len(matrix) > matrix.shape[1]:
        return newton_schulz(matrix.T).T
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * square @ square - 4.775 * square) @ matrix
    return matrix


class Muon:
    """Moves the named `matrices`, by default all but the actor's, and leaves every other weight to Adam."""

    def __init__(self, weights: Weights, matrices: Collection[str] | None = None) -> None:
        if matrices is None:
            matrices = [
                name
                for name, array in weights.items()
                if array.ndim == 2 and not name.startswith(("actor", *UNTRAINED))
            ]
        self.momentum = {name: np.zeros_like(weights[name]) for name in matrices}
        self.adam = Adam(self._others(weights))

    def descend(self, weights: Weights, gradient: Weights, rates: Mapping[str, float]) -> Weights:
        """The weights after one step. `rates` has a learning rate for each array."""
        moved = self.adam.descend(self._others(weights), gradient, rates)
        for name, momentum in self.momentum.items():
            momentum += 0.1 * (gradient[name] - momentum)
            size = STEP_SIZE * max(momentum.shape) ** 0.5
            moved[name] = weights[name] - rates[name] * size * newton_schulz(momentum)
        return moved

    def _others(self, weights: Weights) -> Weights:
        return {name: array for name, array in weights.items() if name not in self.momentum}
