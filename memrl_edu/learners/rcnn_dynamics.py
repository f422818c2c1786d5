"""The RCNN's phase 1, system identification (Schaefer, Udluft and Zimmermann, eq. 1).

It fits the dynamics weights to offline data, by least squares on the predictions of the unfolded network.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import autograd.numpy as anp
import numpy as np
from autograd import value_and_grad
from autograd.misc import flatten
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from memrl_edu import checks
from memrl_edu.agents.action_code import ActionCode
from memrl_edu.agents.rcnn import MAX_PAST, Rcnn
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput, TrainingFailed
from memrl_edu.fast.scan import SCANS
from memrl_edu.learners.logs import Log, thinned
from memrl_edu.learners.progress import Progress
from memrl_edu.networks import rcnn
from memrl_edu.settings import Checked, Count, Fraction, Gradient, describe
from memrl_edu.tasks.base import Continuous

PHASE = "learning the model"


class Windows(NamedTuple):
    """The paper's training patterns: the steps of a log around chosen moments, in the network's units."""

    observations: Array  # (past + 1, batch, entries): the past and the present
    actions: Array  # (past + future, batch, action entries)
    targets: Array  # (past + future, batch, entries): what followed each action
    real: Array  # (past + future, batch, 1): False before the episode's start and after its end


def cut(log: Log, moments: Array, agent: Rcnn, past: int, future: int) -> Windows:
    """The windows whose presents are the rows `moments`. None reaches into another episode."""
    rows, episode = moments + np.arange(-past, future)[:, None], log.episode[moments]
    inside = rows.clip(log.first_rows[episode], log.last_rows[episode])
    real = (rows == inside)[..., None]
    seen = agent.standardise(log.observations[inside[: past + 1]])
    targets = agent.standardise(log.outcomes[inside])
    return Windows(seen, agent.code.encode(log.actions[inside]) * real, targets, real)


def uniform_moments(log: Log, count: int, rng: Generator) -> Array:
    """Up to `count` rows of the log, all equally likely."""
    return np.arange(len(log)) if len(log) <= count else rng.choice(len(log), count, replace=False)


def full_moments(log: Log, future: int) -> Array:
    """Up to 2,000 evenly spaced rows whose episodes go on for `future` decisions."""
    return thinned(np.flatnonzero(np.arange(len(log)) + future - 1 <= log.last_rows[log.episode]), 2000)


Errors = Callable[[Weights, Windows], Array]  # predictions minus targets, (time, batch, entries)
Fit = Iterator[tuple[int, Weights, float]]  # the iterations done, the weights and their loss


def lbfgs(
    errors: Errors, weights: Weights, windows: Windows, iterations: int, decay: float, rng: Generator
) -> Fit:
    """Minimise mean(errors^2) + decay * |weights|^2 by SciPy's L-BFGS, with 15 of its steps an iteration.

    Adam's noisy steps would leave the model too inexact to plan in.
    """
    from scipy.optimize import minimize  # slow to import

    start, unflatten = flatten(weights)

    def log_loss(flat: Array) -> float:
        return anp.log(anp.mean(errors(unflatten(flat), windows) ** 2) + decay * anp.sum(flat**2) + 1e-30)

    yield 0, weights, float(np.exp(log_loss(start)))
    options = {"maxiter": 15 * iterations, "maxcor": 50, "ftol": 0, "gtol": 0}
    with threadpool_limits(1):  # SciPy has a BLAS of its own, which may only just have been loaded
        fit = minimize(value_and_grad(log_loss), start, jac=True, method="L-BFGS-B", options=options)
    yield iterations, unflatten(fit.x), float(np.exp(fit.fun))


@dataclass(frozen=True)
class Settings(Checked):
    """The fit has two stages: teacher forcing first, and then the full unfolding with overshooting."""

    units: Annotated[int, 1, 1000] = 12
    past: Annotated[int, 0, MAX_PAST] = 10  # steps unfolded before the present
    overshoot: Annotated[int, 1, 1000] = 10  # steps predicted after it
    iterations: Count = 20
    first_past: Annotated[int, 0, MAX_PAST] = 3  # the first stage's; 0 will do if nothing is hidden
    first_iterations: Count = 50
    windows: Annotated[int, 1, 100_000] = 1000
    span: Annotated[float, 0.01, 100] = 1.0  # an input is divided by this many standard deviations
    spread: Annotated[float, 1e-6, 10] = 0.1  # the standard deviation of the initial weights
    weight_decay: Fraction = 1e-6
    past_errors: bool = False  # the paper also counts the errors of the past, while the state is still empty
    gradient: Gradient = "fast"
    sampler: Callable[[Log, int, Generator], Array] = uniform_moments
    optimiser: Callable[..., Fit] = lbfgs

    @property
    def length(self) -> int:
        """The decisions that one episode at least must have, for the past and for the future."""
        return max(self.past + 1, self.overshoot)


def untrained(log: Log, settings: Settings, rng: Generator, ordered: bool = False) -> Rcnn:
    """A new network for the task of `log`. `ordered` says that discrete actions lie along a scale."""
    log.require_variety()
    code = ActionCode(log.space, ordered or isinstance(log.space, Continuous))
    checks.whole("The number of entries in a coded action", code.size, 1, 4096)
    weights = rcnn.initial_dynamics(log.observation_size, code.size, settings.units, settings.spread, rng)
    weights |= {name: weights[name] / settings.span for name in ("D", "theta")}  # as weak as the observations
    weights |= rcnn.initial_control(settings.units, 1, code.size, 0, rng)
    weights |= {"mean": log.outcomes.mean(axis=0), "scale": settings.span * log.std}
    return Rcnn(weights, log.observation_size, log.space, code.ordered, settings.past)


def identify(
    agent: Rcnn, log: Log, settings: Settings, rng: Generator, moments: Array | None = None
) -> Iterator[Progress]:
    """Fit the dynamics of `agent`, new or already trained, to the windows of `log` around `moments`.

    All weights are fitted but the control network's, so a step function of your own may bring more. Any
    policy is cleared, because the pre-state that it read will mean something else.
    """
    log = log.without_dead_time(agent.dead_time)
    require_usable(agent, log, settings.length)
    moments = settings.sampler(log, settings.windows, rng) if moments is None else moments
    agent = replace(agent, past=settings.past, origin={**agent.origin, "dynamics": describe(settings)})
    agent = replace(agent, weights=agent.weights | {"F": np.zeros_like(agent.weights["F"])})
    fixed = (*rcnn.CONTROL, "mean", "scale")
    weights = {name: np.asarray(W, float) for name, W in agent.weights.items() if name not in fixed}

    def errors(weights: Weights, windows: Windows) -> Array:
        seen, actions, targets, real = windows
        predictions = rcnn.predict(agent.cell, weights, seen, actions, SCANS[settings.gradient])
        first = 0 if settings.past_errors else len(seen) - 1
        return ((predictions - targets) * real)[first:]

    teacher_forcing = min(settings.first_past, settings.past), 1, 0, settings.first_iterations
    overshooting = settings.past, settings.overshoot, settings.first_iterations, settings.iterations
    for past, future, before, iterations in teacher_forcing, overshooting:
        windows = cut(log, moments, agent, past, future)
        fit = settings.optimiser(errors, weights, windows, iterations, settings.weight_decay, rng)
        for count, weights, loss in fit:
            if not np.isfinite(loss):
                raise TrainingFailed("Training diverged in phase 1: the prediction error is not finite.")
            fitted, steps = replace(agent, weights=agent.weights | weights), before + count
            done = steps / (settings.first_iterations + settings.iterations)
            yield Progress(fitted, done, steps, PHASE, {"log10 of the squared error": float(np.log10(loss))})


def prediction_error(agent: Rcnn, log: Log, steps: int = 1) -> Array:
    """The root mean square error, (steps, entries), from 1 to `steps` steps ahead, in the task's units.

    Pass a log that the model was not fitted to, such as the second that `Log.split` gives.
    """
    checks.whole("steps", steps, 1, 1000)
    log = log.without_dead_time(agent.dead_time)
    require_usable(agent, log, steps)
    seen, actions, targets, _ = cut(log, full_moments(log, steps), agent, agent.past, steps)
    errors = (rcnn.predict(agent.cell, agent.weights, seen, actions) - targets)[agent.past :]
    return np.sqrt(np.mean(errors**2, axis=1)) * agent.weights["scale"]


def require_usable(agent: Rcnn, log: Log, length: int = 1) -> None:
    """Refuse a log of another task than the agent's, or one with no episode of `length` decisions."""
    if (log.observation_size, log.space) != (agent.observation_size, agent.actions):
        raise BadInput(
            f"The log has {log.observation_size} observation entries and the actions {log.space}, "
            f"but the agent has {agent.observation_size} and {agent.actions}."
        )
    lengths = log.last_rows - log.first_rows + 1
    if lengths.max() < length:
        raise BadInput(
            f"The log is too short for the unfolding, which needs {length} decisions in a row: "
            f"the longest episode has {lengths.max()}."
        )
