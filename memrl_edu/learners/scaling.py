"""Running statistics that bring any task's observations and rewards to a size of about 1."""

import numpy as np

from memrl_edu.arrays import Array, Weights
from memrl_edu.learners.experience import Experience


class Moments:
    """The mean and the deviation of all the rows seen so far."""

    def __init__(self) -> None:
        self.count, self.mean, self.variance = 0, np.zeros(()), np.zeros(())

    def add(self, rows: Array) -> None:
        """Take in more rows, (count, ...)."""
        self.count += len(rows)
        share, shift = len(rows) / self.count, rows.mean(axis=0, dtype=float) - self.mean
        self.mean = self.mean + share * shift
        self.variance = (1 - share) * (self.variance + share * shift**2) + share * rows.var(
            axis=0, dtype=float
        )

    @property
    def deviation(self) -> Array:
        """The standard deviation, or 1 for an entry that has never changed by more than rounding."""
        return np.where(self.variance > (1e-7 * self.mean) ** 2, np.sqrt(self.variance), 1.0)

    @property
    def size(self) -> Array:
        """The root mean square, or 1 for an entry that has always been 0."""
        square = self.variance + self.mean**2
        return np.where(square > 0, np.sqrt(square), 1.0)


class Scaling:
    """Keeps the entries of an agent's weights that are measured, not learned."""

    def __init__(self, discount: float) -> None:
        self.discount, self.observations, self.sums = discount, Moments(), Moments()
        self._sum = np.zeros(())

    def update(self, experience: Experience) -> Weights:
        """The scales, given one more stretch. Rewards are measured by their running discounted sums."""
        self.observations.add(np.concatenate(experience.observations))
        sums = []
        for reward, keep in zip(experience.rewards, experience.keep, strict=True):
            self._sum = reward + self.discount * keep * self._sum
            sums.append(self._sum)
        self.sums.add(np.concatenate(sums))
        scales = {
            "observation_mean": self.observations.mean,
            "observation_scale": self.observations.deviation,
            "value_scale": self.sums.size,
        }
        return {name: np.asarray(array, np.float32) for name, array in scales.items()}
