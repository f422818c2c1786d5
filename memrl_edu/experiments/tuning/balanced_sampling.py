"""A sampler for the RCNN's phase 1 that draws rare situations about as often as common ones."""

import numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array
from memrl_edu.learners.logs import Log
from memrl_edu.learners.rcnn_dynamics import uniform_moments

CANDIDATES = 20_000  # rows to choose among, so that the work does not grow with the log
REGIONS = 64
EARLY = 5  # steps; these get extra weight, because every episode passes through them


def balanced_moments(log: Log, count: int, rng: Generator) -> Array:
    """Up to `count` rows. Most of a log is alike, and a model of that part alone is wrong elsewhere."""
    if len(log) <= count:
        return uniform_moments(log, count, rng)
    rows = rng.choice(len(log), min(len(log), max(count, CANDIDATES)), replace=False)
    # The change of an observation stands in for what may be hidden, such as a velocity.
    situations = np.vstack([log.observations[rows].T, (log.outcomes[rows] - log.observations[rows]).T])
    std = situations.std(axis=1, keepdims=True)
    region = _regions(situations / np.where(std > 0, std, 1))
    early = rows - log.first_rows[log.episode[rows]] < EARLY
    rarity = 1 / np.bincount(region)[region] + early * REGIONS / 8 / max(early.sum(), 1)
    return rng.choice(rows, count, replace=False, p=rarity / rarity.sum())


def _regions(points: Array) -> Array:
    """Farthest-point clustering of points, (entries, count): each one's nearest centre."""
    region, distance = np.zeros(points.shape[1], int), np.full(points.shape[1], np.inf)
    squares = np.square(points).sum(axis=0)
    for number in range(REGIONS):
        centre = distance.argmax()
        to_centre = squares + squares[centre] - 2 * points[:, centre] @ points  # the squared distance
        region[to_centre < distance] = number
        distance = np.minimum(distance, to_centre)
    return region
