"""The RCNN's two phases, one after the other: a log and an objective in, a model and a policy out."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from memrl_edu import checks
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput
from memrl_edu.learners import rcnn_control, rcnn_dynamics
from memrl_edu.learners.logs import Log
from memrl_edu.learners.objective import Objective
from memrl_edu.learners.progress import Progress
from memrl_edu.networks import rcnn
from memrl_edu.settings import Checked

MODEL_SHARE = 0.4  # of the progress bar


@dataclass(frozen=True)
class Settings(Checked):
    """Those of phase 1 and of phase 2."""

    dynamics: rcnn_dynamics.Settings = field(default_factory=rcnn_dynamics.Settings)
    control: rcnn_control.Settings = field(default_factory=rcnn_control.Settings)


def train(
    log: Log,
    objective: Objective,
    settings: Settings | None = None,
    seed: int = 0,
    ordered: bool = False,
    cell: rcnn.RcnnCell = rcnn.step,
    weights: Weights | None = None,
) -> Iterator[Progress]:
    """Check everything now, and train as the result is iterated over. Both phases use the same windows.

    `ordered` says that discrete actions lie along a scale, such as left, coast, right. A `cell` of your own
    takes the place of `networks.rcnn.step`, and `weights` gives the first values of any weights that it adds.
    """
    checks.seed(seed)
    settings, rng = settings or Settings(), np.random.default_rng(seed)
    fresh = rcnn_dynamics.untrained(log, settings.dynamics, rng, ordered)
    origin = {"learner": "rcnn", "seed": seed, "decisions": len(log)}
    fresh = replace(fresh, weights=fresh.weights | (weights or {}), cell=cell, origin=origin)
    rcnn_dynamics.require_usable(fresh, log, settings.dynamics.length)
    objective.require_fit_for(fresh, log)
    _require_working_cell(fresh)

    def phases() -> Iterator[Progress]:
        moments = settings.dynamics.sampler(log, settings.dynamics.windows, rng)
        for progress in rcnn_dynamics.identify(fresh, log, settings.dynamics, rng, moments):
            yield replace(progress, done=MODEL_SHARE * progress.done)
        model, steps = cast(Rcnn, progress.agent), progress.steps
        for progress in rcnn_control.optimise(model, log, objective, settings.control, rng, moments):
            done = MODEL_SHARE + (1 - MODEL_SHARE) * progress.done
            yield replace(progress, done=done, steps=steps + progress.steps)

    return phases()


def _require_working_cell(agent: Rcnn) -> None:
    """Try the step function as phase 2 will call it, with an axis of restarts in front of the batch."""
    state, seen, action = (
        np.zeros((2, 3, size)) for size in (agent.units, agent.observation_size, agent.code.size)
    )
    pre_states = []

    def decide(pre_state: Array) -> Array:
        pre_states.append(pre_state)
        return action

    try:
        new_state, prediction = agent.cell(agent.weights, state, seen, decide)
    except (LookupError, TypeError, ValueError) as error:
        raise BadInput(f"The step function fails on a state of shape {state.shape}: {error!r}.") from error
    if len(pre_states) != 1:
        raise BadInput(f"The step function must call decide once, not {len(pre_states)} times.")
    checks.finite_array("The step function's pre-state", pre_states[0], state.shape)
    checks.finite_array("The step function's state", new_state, state.shape)
    checks.finite_array("The step function's prediction", prediction, seen.shape)
