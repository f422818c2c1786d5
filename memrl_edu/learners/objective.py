"""What a caller tells the RCNN about the task, beside the log: a reward, and perhaps where episodes begin."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import autograd.numpy as anp
import numpy as np
from autograd import grad
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.learners.logs import Log, thinned


@dataclass(frozen=True, eq=False)
class Objective:
    """What the policy is for, in the task's own units.

    `reward` is the paper's c(G h(x)). From observations, (..., entries), and the actions that led to them,
    (..., action entries), it gives rewards, (...). It is written in `autograd.numpy` and must be smooth, as
    the policy learns from its gradient. Actions are not rounded, and unordered ones come as probabilities.

    `judge` chooses among finished policies. From imagined observations, (time, batch, entries), it gives
    scores, (batch,). It need not be smooth. By default it is the discounted reward.
    """

    reward: Callable[[Array, Array], Array]
    starts: ArrayLike | None = None  # (count, entries): first observations; by default, those of the log
    judge: Callable[[Array], Array] | None = None

    def first_observations(self, log: Log) -> Array:
        """Where episodes begin, (count, entries)."""
        given = log.observations[log.first_rows] if self.starts is None else self.starts
        starts = checks.finite_array("starts", given, ("count", log.observation_size))
        if not len(starts):
            raise BadInput("starts must hold at least one observation.")
        return starts

    def require_fit_for(self, agent: Rcnn, log: Log) -> None:
        """Find out before any training whether there is something to learn from."""
        self.first_observations(log)
        rows = thinned(np.arange(len(log)), 10_000)[None, None]  # as in training: (time, restarts, batch)
        sample = log.outcomes[rows], agent.code.relax(agent.code.encode(log.actions[rows]))
        try:
            rewards = self.reward(*sample)
        except (IndexError, TypeError, ValueError) as error:
            shapes = " and ".join(str(part.shape) for part in sample)
            raise BadInput(
                f"The reward fails on observations and actions of shapes {shapes}: {error}"
            ) from error
        checks.finite_array("The reward's result", rewards, rows.shape)
        try:
            with warnings.catch_warnings(action="ignore"):  # autograd's own note on a flat function
                slopes = grad(lambda both: anp.sum(1.0 * self.reward(*both)))(sample)
        except (AttributeError, NotImplementedError, TypeError, ValueError) as error:
            raise BadInput(
                "autograd cannot differentiate the reward: write it with autograd.numpy."
            ) from error
        if not any(np.nan_to_num(slope).any() for slope in slopes):
            raise BadInput("The reward is flat all over the log, but the policy learns from its gradient.")

    def merit(self, agent: Rcnn, starts: Array, horizon: int, discount: float) -> float:
        """How well `agent` does in its own model, with its actions rounded as they will be in the task."""
        observations, actions = agent.imagine(starts, horizon)
        if self.judge:
            scores = self.judge(observations)
        else:
            rewards = self.reward(observations[1:], agent.code.relax(agent.code.encode(actions)))
            scores = discount ** np.arange(horizon) @ rewards
        return float(checks.finite_array("The scores of imagined episodes", scores, (len(starts),)).mean())
