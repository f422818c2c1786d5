"""The RCNN's two phases, one after the other: a log and an objective in, a model and a policy out."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from memrl_edu import checks
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Weights
from memrl_edu.learners import rcnn_control, rcnn_dynamics
from memrl_edu.learners.logs import Log
from memrl_edu.learners.progress import Progress
from memrl_edu.learners.rcnn_control import Objective
from memrl_edu.learners.windows import spread_moments
from memrl_edu.networks import rcnn

MODEL_SHARE = 0.3  # of the progress bar

Run = Generator[Progress, None, Rcnn]  # yields progress, and returns the trained agent


@dataclass(frozen=True)
class Settings:
    """Those of phase 1 and of phase 2."""

    dynamics: rcnn_dynamics.Settings = field(default_factory=rcnn_dynamics.Settings)
    control: rcnn_control.Settings = field(default_factory=rcnn_control.Settings)


def train(
    log: Log,
    objective: Objective,
    settings: Settings | None = None,
    seed: int = 0,
    ordered: bool = False,
    cell: rcnn.Cell = rcnn.step,
    weights: Weights | None = None,
) -> Run:
    """Check everything now, and train as the result is iterated over. Both phases use the same windows.

    `ordered` says that discrete actions lie along one scale, such as left, coast, right. A `cell` of your own
    takes the place of `networks.rcnn.step`, and `weights` gives the first values of any weights that it adds.
    """
    checks.seed(seed)
    settings, rng = settings or Settings(), np.random.default_rng(seed)
    fresh = rcnn_dynamics.untrained(log, settings.dynamics, rng, ordered)
    origin = {"learner": "rcnn", "seed": seed, "decisions": len(log)}
    fresh = replace(fresh, weights=fresh.weights | (weights or {}), cell=cell, origin=origin)
    rcnn_dynamics.require_usable(fresh, log)
    rcnn_control.checked_starts(objective, fresh, log)

    def phases() -> Run:
        moments = spread_moments(log, settings.dynamics.windows, rng)
        for progress in rcnn_dynamics.identify(fresh, log, settings.dynamics, rng, moments):
            yield replace(progress, done=MODEL_SHARE * progress.done)
        model, steps = cast(Rcnn, progress.agent), progress.steps
        for progress in rcnn_control.optimise(model, log, objective, settings.control, rng, moments):
            done = MODEL_SHARE + (1 - MODEL_SHARE) * progress.done
            yield replace(progress, done=done, steps=steps + progress.steps)
        return cast(Rcnn, progress.agent)

    return phases()
