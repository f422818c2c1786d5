"""Views of any agent's memory: what can be read from it, where it varies, and where it comes to rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from autograd import make_vjp
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.analysis.interventions import store
from memrl_edu.analysis.playback import Recording
from memrl_edu.arrays import Array

FEWEST_EPISODES = 20  # for a linear probe to be fitted and tested


def linear_probe(memories: ArrayLike, labels: ArrayLike) -> float:
    """How well a linear probe tells true labels from false: its accuracy on rows that it has not seen.

    It is a ridge regression, fitted to the first half of `memories`, (rows, units), and tested on the second.
    """
    memories = checks.finite_array("memories", memories, ("rows", "units"))
    signs = np.where(checks.finite_array("labels", labels, (len(memories),)), 1.0, -1.0)
    checks.whole("the number of memories", len(memories), 2, 10**8)
    inputs, half = np.column_stack([memories, np.ones(len(memories))]), len(memories) // 2
    fitted = inputs[:half]
    weights = np.linalg.solve(fitted.T @ fitted + 0.1 * np.eye(inputs.shape[1]), fitted.T @ signs[:half])
    return float(np.mean(np.sign(inputs[half:] @ weights) == signs[half:]))


def probe_through_time(run: Recording, labels: Array, event: Array, offsets: Sequence[int]) -> Array:
    """`linear_probe` at each offset from an event's time, or NaN where too few episodes reach that far."""
    accuracies = np.full(len(offsets), np.nan)
    for index, offset in enumerate(offsets):
        when = event + offset
        present = (when >= 0) & (when < run.lengths)
        if present.sum() >= FEWEST_EPISODES:
            accuracies[index] = linear_probe(store(run, np.maximum(when, 0))[present], labels[present])
    return accuracies


class Components(NamedTuple):
    """The directions in which a cloud of memories varies most."""

    mean: Array  # (units,)
    directions: Array  # (count, units)
    shares: Array  # (count,): of the variance

    def project(self, memories: Array) -> Array:
        """Coordinates, (..., count), of memories, (..., units)."""
        return (memories - self.mean) @ self.directions.T


def principal_components(memories: ArrayLike, count: int = 2) -> Components:
    """The first `count` principal components of memories, (rows, units)."""
    memories = checks.finite_array("memories", memories, ("rows", "units")).astype(float)
    checks.whole("count", count, 1, min(memories.shape))
    mean = memories.mean(axis=0)
    variances, directions = np.linalg.eigh((memories - mean).T @ (memories - mean))
    shares = variances[::-1][:count] / max(variances.sum(), 1e-300)
    return Components(mean, directions.T[::-1][:count], shares)


class FixedPoint(NamedTuple):
    """A hidden state that the cell maps to itself."""

    hidden: Array  # (units,)
    growth: float  # the most that a small nudge is multiplied by, a step, in the long run

    @property
    def stable(self) -> bool:
        """Whether nudges die away, so that this state can hold a memory."""
        return self.growth < 1


def fixed_points(agent: ActorCritic, observation: ArrayLike, guesses: ArrayLike) -> list[FixedPoint]:
    """The distinct fixed points found from `guesses`, (count, units), while the agent sees one observation.

    Running the cell leads only to stable points, so we also solve for one straight from each guess. There
    may be others that no guess is near.
    """
    from scipy.optimize import root  # slow to import, and needed nowhere else here

    seen = agent.normalise(checks.finite_array("observation", observation, (agent.observation_size,)))
    guesses = checks.finite_array("guesses", guesses, ("count", agent.units)).astype(float)
    weights, identity = {name: a.astype(float) for name, a in agent.weights.items()}, np.eye(agent.units)

    def step(hidden: Array) -> Array:
        return agent.cell(weights, hidden, np.tile(seen, (len(hidden), 1)))

    def jacobian(hidden: Array) -> Array:
        """One copy of the state for each neuron, so that one backward pass gives every row."""
        return make_vjp(step)(np.tile(hidden, (agent.units, 1)))[0](identity)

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
