"""Running statistics that bring any task's observations and rewards to a size of about 1."""

import numpy as np
from numpy.typing import ArrayLike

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

    def __init__(self, discount: float, last_scales: ArrayLike = ()) -> None:
        """The last entries of an observation are not measured, but only divided by `last_scales`."""
        self.last_scales = np.asarray(last_scales, float)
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
        measured = slice(len(self.observations.mean) - len(self.last_scales))
        scales = {
            "observation_mean": np.append(self.observations.mean[measured], 0 * self.last_scales),
            "observation_scale": np.append(self.observations.std[measured], self.last_scales),
            "value_scale": self.sums.rms,
        }
        return as_float32(scales)

    def carry_on(self, weights: Weights, steps: int) -> None:
        """Begin from a trained agent's statistics, as if from `steps` steps, so that they do not jump."""
        self.observations.count = self.sums.count = steps
        self.observations.mean = weights["observation_mean"].astype(float)
        self.observations.variance = weights["observation_scale"].astype(float) ** 2
        self.last_scales = weights["observation_scale"][len(self.observations.mean) - len(self.last_scales) :]
        self.sums.variance = weights["value_scale"].astype(float) ** 2
