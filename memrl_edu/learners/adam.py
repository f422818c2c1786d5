"""Adam (Kingma and Ba, 2015), for weights held in a dict."""

from collections.abc import Mapping

import numpy as np

from memrl_edu.arrays import Weights


def limit_length(gradient: Weights, limit: float) -> Weights:
    """Shrink a gradient, as one long vector, to a length of at most `limit`."""
    length = sum(float(np.square(part, dtype=float).sum()) for part in gradient.values()) ** 0.5
    return gradient if length <= limit else {name: part * (limit / length) for name, part in gradient.items()}


class Adam:
    """Moves each weight by its running mean gradient, divided by that gradient's running size."""

    def __init__(self, weights: Weights, decays: tuple[float, float] = (0.9, 0.99)) -> None:
        self.decays = decays
        self.mean = {name: np.zeros_like(array) for name, array in weights.items()}
        self.square = {name: np.zeros_like(array) for name, array in weights.items()}
        self.count = 0

    def descend(self, weights: Weights, gradient: Weights, rates: Mapping[str, float]) -> Weights:
        """New weights, one step downhill, each array at its own rate."""
        self.count += 1
        mean_decay, square_decay = self.decays
        # Both averages start at 0, and so are too small at first.
        correction = (1 - square_decay**self.count) ** 0.5 / (1 - mean_decay**self.count)
        moved = {}
        for name, array in weights.items():
            mean, square = self.mean[name], self.square[name]
            mean += (1 - mean_decay) * (gradient[name] - mean)
            square += (1 - square_decay) * (gradient[name] ** 2 - square)
            moved[name] = array - rates[name] * correction * mean / (np.sqrt(square) + 1e-8)
        return moved
