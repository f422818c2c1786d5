"""Running statistics that bring any task's observations and rewards to a size of about 1."""

import numpy as np

from memrl_edu.arrays import Array, Weights, as_float32
from memrl_edu.learners.batched import Rollout


class Moments:
    """The mean and the variance of all the rows seen so far."""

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
    def std(self) -> Array:
        """The standard deviation, or 1 for an entry that has never changed by more than rounding."""
        return np.where(self.variance > (1e-7 * self.mean) ** 2, np.sqrt(self.variance), 1.0)

    @property
    def rms(self) -> Array:
        """The root mean square, or 1 for an entry that has always been 0."""
        square = self.variance + self.mean**2
        return np.where(square > 0, np.sqrt(square), 1.0)


class Normaliser:
    """Measures the `STATISTICS` of an actor-critic, as Gymnasium's normalising wrappers do."""

    def __init__(self, discount: float) -> None:
        self.discount, self.observations, self.sums = discount, Moments(), Moments()
        self._sum = np.zeros(())

    def __call__(self, rollout: Rollout) -> Weights:
        """The scales, given one more rollout. Rewards are measured by their running discounted sums."""
        self.observations.add(np.concatenate(rollout.observations))
        sums = []
        for reward, keep in zip(rollout.rewards, rollout.keep, strict=True):
            self._sum = reward + self.discount * keep * self._sum
            sums.append(self._sum)
        self.sums.add(np.concatenate(sums))
        scales = {
            "observation_mean": self.observations.mean,
            "observation_scale": self.observations.std,
            "value_scale": self.sums.rms,
        }
        return as_float32(scales)
