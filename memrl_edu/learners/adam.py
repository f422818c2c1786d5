"""Adam (Kingma and Ba, 2015) and gradient-norm clipping, for weights held in a dict."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from memrl_edu.arrays import Weights

Optimiser = Callable[[Weights], Any]  # from the first weights to something with `descend`, as `Adam` is


class Adam:
    """w -= rate * m / sqrt(v), where m and v are moving averages of the gradient and of its square."""

    def __init__(self, weights: Weights, decays: tuple[float, float] = (0.9, 0.99)) -> None:
        self.decays, self.count = decays, 0
        self.mean = {name: np.zeros_like(array) for name, array in weights.items()}
        self.square = {name: np.zeros_like(array) for name, array in weights.items()}

    def descend(self, weights: Weights, gradient: Weights, rates: Mapping[str, float]) -> Weights:
        """The weights after one step. `rates` has a learning rate for each array."""
        self.count += 1
        mean_decay, square_decay = self.decays
        # Bias correction: both averages start at 0, and so are too small at first.
        correction = (1 - square_decay**self.count) ** 0.5 / (1 - mean_decay**self.count)
        moved = {}
        for name, array in weights.items():
            mean, square = self.mean[name], self.square[name]
            mean += (1 - mean_decay) * (gradient[name] - mean)
            square += (1 - square_decay) * (gradient[name] ** 2 - square)
            moved[name] = array - rates[name] * correction * mean / (np.sqrt(square) + 1e-8)
        return moved


def clip_gradient_norm(gradient: Weights, limit: float) -> Weights:
    """g * min(1, limit / |g|), where |g| is the norm of all the arrays together."""
    norm = sum(float(np.square(part, dtype=float).sum()) for part in gradient.values()) ** 0.5
    return gradient if norm <= limit else {name: part * (limit / norm) for name, part in gradient.items()}


def annealed(done: float) -> float:
    """A factor for the learning rate: 1 in the first half of a run, and then down to 0.1 at its end."""
    return min(1, 0.1 + 1.8 * (1 - done))
