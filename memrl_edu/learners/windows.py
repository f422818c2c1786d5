"""Windows: the stretches of a log around chosen moments, which the paper calls training patterns."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array
from memrl_edu.learners.logs import Log

CANDIDATES = 20_000  # rows to choose among, so that the work does not grow with the log
REGIONS = 64
EARLY = 5  # an episode's first steps get an eighth more, as every episode passes through them


class Windows(NamedTuple):
    """Time-first arrays, in the network's units."""

    observations: Array  # (past + 1, batch, entries): the past and the present
    actions: Array  # (past + future, batch, action entries)
    targets: Array  # (past + future, batch, entries): what followed each action
    real: Array  # (past + future, batch, 1): False before the episode's start and after its end


def cut(log: Log, moments: Array, agent: Rcnn, past: int, future: int) -> Windows:
    """The windows whose presents are the rows `moments`. None reaches into another episode."""
    rows = moments + np.arange(-past, future)[:, None]
    episode = log.episode[moments]
    inside = rows.clip(log.first_rows[episode], log.last_rows[episode])
    real = (rows == inside)[..., None]
    return Windows(
        agent.standardise(log.observations[inside[: past + 1]]),
        agent.code.encode(log.actions[inside]) * real,
        agent.standardise(log.outcomes[inside]),
        real,
    )


def choose_moments(log: Log, count: int, rng: Generator, balanced: bool = True) -> Array:
    """Up to `count` rows. If `balanced`, rare situations are about as well represented as common ones.

    A log spends most of its time where little happens, and a model fitted to that alone is wrong elsewhere.
    """
    if len(log) <= count:
        return np.arange(len(log))
    rows = rng.choice(len(log), min(len(log), max(count, CANDIDATES)), replace=False)
    if not balanced:
        return rows[:count]
    # The change of an observation stands in for what may be hidden, such as a velocity.
    situations = np.vstack([log.observations[rows].T, (log.outcomes[rows] - log.observations[rows]).T])
    deviations = situations.std(axis=1, keepdims=True)
    region = _regions(situations / np.where(deviations > 0, deviations, 1))
    early = rows - log.first_rows[log.episode[rows]] < EARLY
    rarity = 1 / np.bincount(region)[region] + early * REGIONS / 8 / max(early.sum(), 1)
    return rng.choice(rows, count, replace=False, p=rarity / rarity.sum())


def thinned(rows: Array, most: int) -> Array:
    """Evenly spaced rows, `most` of them or fewer."""
    return rows[:: -(-len(rows) // most)]


def _regions(points: Array) -> Array:
    """Divide points, (entries, count), among centres, each the point farthest from all the earlier ones."""
    region, distance = np.zeros(points.shape[1], int), np.full(points.shape[1], np.inf)
    for number in range(REGIONS):
        to_centre = np.square(points - points[:, [distance.argmax()]]).sum(axis=0)
        region[to_centre < distance] = number
        distance = np.minimum(distance, to_centre)
    return region
