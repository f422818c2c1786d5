"""Muon (Jordan et al., 2024): momentum, with all directions of a weight matrix moving equally fast.

A recurrent layer's gradient is dominated by a few directions, and the faint ones that would build a memory
wait their turn. Evening them out lets the batched learner manage with about half the experience.
"""

from collections.abc import Collection, Mapping

import numpy as np

from memrl_edu.arrays import Array, Weights
from memrl_edu.learners.adam import Adam

STEP_SIZE = 0.3  # of a typical entry of the step, before the rate: about what Adam's comes to


def even_out(matrix: Array) -> Array:
    """Nearly the same as setting every singular value to 1, but by matrix products alone.

    Each pass applies one polynomial to the singular values. Its coefficients, which are Jordan et al.'s,
    raise small values quickly and keep all of them near 1.
    """
    if len(matrix) > matrix.shape[1]:
        return even_out(matrix.T).T
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * square @ square - 4.775 * square) @ matrix
    return matrix


class Muon:
    """Evens out the momentum of the named matrices, and leaves every other weight to Adam."""

    def __init__(self, weights: Weights, matrices: Collection[str]) -> None:
        self.momentum = {name: np.zeros_like(weights[name]) for name in matrices}
        self.adam = Adam(self._others(weights))

    def descend(self, weights: Weights, gradient: Weights, rates: Mapping[str, float]) -> Weights:
        """New weights, one step downhill, each array at its own rate."""
        moved = self.adam.descend(self._others(weights), gradient, rates)
        for name, momentum in self.momentum.items():
            momentum += 0.1 * (gradient[name] - momentum)
            size = STEP_SIZE * max(momentum.shape) ** 0.5
            moved[name] = weights[name] - rates[name] * size * even_out(momentum)
        return moved

    def _others(self, weights: Weights) -> Weights:
        return {name: array for name, array in weights.items() if name not in self.momentum}
