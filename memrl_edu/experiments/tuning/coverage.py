"""Whether a log covers where a policy goes. Elsewhere the model is a guess, and phase 2 exploits guesses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array
from memrl_edu.learners.logs import Log, thinned

LOGGED, TRIED = 20_000, 2000  # decisions that are compared, at most
EPISODES = 20
NEAR = 1.0  # standard deviations: a decision this close to a logged one is covered, however dense the log
TOLERATED = 0.2  # the share of a policy's decisions that may be uncovered


class CoverageWarning(UserWarning):
    """The policy relies on the model where the log taught it nothing."""


class Coverage(NamedTuple):
    """How far a policy strays from a log."""

    uncovered: float  # the share of its imagined decisions that are unlike any logged one
    furthest: str  # what differs most in those, such as "observation entry 2"

    @property
    def enough(self) -> bool:
        """Whether the policy keeps to what the log shows."""
        return self.uncovered <= TOLERATED

    def __str__(self) -> str:
        share = f"{self.uncovered:.0%} of the policy's imagined decisions are unlike any that was logged"
        if self.enough:
            return f"{share}."
        return (
            f"The log does not cover where the policy goes: {share}, above all in {self.furthest}. "
            "The model can only guess there, so the policy may fail. Log more varied episodes, "
            "or some under this policy, and train again."
        )


def measure(
    agent: Rcnn, log: Log, held_out: Log, starts: Array, steps: int, names: Sequence[str]
) -> Coverage:
    """Imagine `steps` steps from `starts`, and look for each decision's nearest neighbour in `log`.

    A decision is its observation, its action and the change that followed, all standardised. It is uncovered
    if the distance to its neighbour is above `NEAR`, and above nine in ten such distances of `held_out`.
    """
    from scipy.spatial import KDTree  # slow to import

    def described(seen: Array, actions: Array, outcomes: Array, most: int) -> Array:
        rows = thinned(np.arange(len(seen)), most)
        return np.hstack([seen[rows], outcomes[rows] - seen[rows], agent.code.encode(actions[rows])])

    path, taken = agent.imagine(thinned(starts, EPISODES), steps)
    imagined = described(np.concatenate(path[:-1]), np.concatenate(taken), np.concatenate(path[1:]), TRIED)
    usual = described(held_out.observations, held_out.actions, held_out.outcomes, TRIED)
    logged = described(log.observations, log.actions, log.outcomes, LOGGED)
    scale = np.maximum(logged.std(axis=0), 1e-12)

    tree = KDTree(logged / scale)
    distances, neighbours = tree.query(imagined / scale)
    far = distances > max(NEAR, np.quantile(tree.query(usual / scale)[0], 0.9))
    gaps = np.abs(imagined - logged[neighbours])[far] / scale
    parts = [*names, *(f"the change of {name}" for name in names), *["the action"] * agent.code.size]
    return Coverage(float(far.mean()), parts[gaps.sum(axis=0).argmax()])
