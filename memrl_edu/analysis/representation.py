"""Views of any agent's memory: where it varies, and where it comes to rest."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.agents.base import in_double_precision
from memrl_edu.arrays import Array

NUDGE = 1e-6  # for finite differences


class Components(NamedTuple):
    """The directions in which a cloud of memories varies most."""

    mean: Array  # (units,)
    directions: Array  # (count, units)
    shares: Array  # (count,): of the variance

    def project(self, memories: Array) -> Array:
        """Coordinates, (..., count), of memories, (..., units)."""
        return (memories - self.mean) @ self.directions.T


def principal_components(memories: ArrayLike, count: int = 2) -> Components:
    """The first `count` principal components of memories, (rows, units), such as `run.memories[run.live]`."""
    memories = checks.finite_array("memories", memories, ("rows", "units")).astype(float)
    checks.whole("count", count, 1, min(memories.shape))
    mean = memories.mean(axis=0)
    variances, directions = np.linalg.eigh((memories - mean).T @ (memories - mean))
    shares = variances[::-1][:count] / max(variances.sum(), 1e-300)
    return Components(mean, directions.T[::-1][:count], shares)


class FixedPoint(NamedTuple):
    """A state that the agent maps to itself."""

    hidden: Array  # (state size,)
    growth: float  # the most that a small nudge is multiplied by, a step, in the long run

    @property
    def stable(self) -> bool:
        """Whether nudges die away, so that this state can hold a memory."""
        return self.growth < 1


def fixed_points(agent: Any, observation: ArrayLike, guesses: ArrayLike) -> list[FixedPoint]:
    """The distinct fixed points found from `guesses`, (count, state size), under one unchanging observation.

    An agent that reads its previous action gets its own. Running the network leads only to stable points, so
    we also solve for one straight from each guess. There may be others that no guess is near.
    """
    from scipy.optimize import root  # slow to import, and needed nowhere else here

    seen, act = checks.finite_array("observation", observation, ("entries",)), in_double_precision(agent)
    size = act(seen[None], None)[1].shape[1]
    checks.whole("The size of the agent's state", size, 1, 2000)
    guesses, identity = checks.finite_array("guesses", guesses, ("count", size)).astype(float), np.eye(size)

    def step(hidden: Array) -> Array:
        return act(np.tile(seen, (len(hidden), 1)), hidden)[1]

    def jacobian(hidden: Array) -> Array:
        return (step(hidden + NUDGE * identity) - step(hidden - NUDGE * identity)).T / (2 * NUDGE)

    def movement(hidden: Array) -> Array:
        return step(hidden[None])[0] - hidden

    settled = guesses
    for _ in range(200):
        settled = step(settled)

    points: list[FixedPoint] = []
    for guess in (*settled, *guesses):
        if _is_new(guess, points):
            hidden = root(movement, guess, jac=lambda h: jacobian(h) - identity, options={"maxfev": 100}).x
            if np.abs(movement(hidden)).max() < 1e-7 and _is_new(hidden, points):
                points.append(FixedPoint(hidden, float(np.abs(np.linalg.eigvals(jacobian(hidden))).max())))
    return points


def _is_new(hidden: Array, points: list[FixedPoint]) -> bool:
    return all(np.abs(hidden - point.hidden).max() > 1e-3 for point in points)
