"""The RCNN's phase 1: learn from a log what the actions do (Schaefer, Udluft and Zimmermann, eq. 1)."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice

import autograd.numpy as anp
import numpy as np
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.agents.action_code import ActionCode
from memrl_edu.agents.rcnn import MAX_PAST, Rcnn
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput, TrainingFailed
from memrl_edu.learners import least_squares
from memrl_edu.learners.logs import Log
from memrl_edu.learners.progress import Progress
from memrl_edu.learners.windows import Windows, choose_moments, cut, thinned
from memrl_edu.networks import cells, rcnn, rcnn_fused
from memrl_edu.tasks.base import Continuous

PHASE = "learning the model"
# Levenberg-Marquardt holds a row of all weights for each window. L-BFGS takes over where that is too much.
FEW_WEIGHTS, FEW_WINDOWS = 800, 4000
LBFGS_STEPS = 15  # of its cheaper steps, for each of our iterations


@dataclass(frozen=True)
class Settings:
    """The fit has two stages: one step ahead, and then with the full unfolding and overshooting."""

    units: int = 12
    past: int = 10  # steps unfolded before the present
    overshoot: int = 10  # steps predicted after it
    iterations: int = 20
    first_past: int = 3  # the first stage's; 0 is enough, and quicker, where an observation hides nothing
    first_iterations: int = 50
    windows: int = 1000
    balanced: bool = True  # whether rare situations get as many of the windows as common ones
    span: float = 1.0  # deviations of an observation entry to an input of 1; more favours a linear model
    spread: float = 0.1  # of the initial weights
    decay: float = 1e-6  # the cost of a squared weight
    past_errors: bool = False  # the paper also counts the errors made while the state is still filling
    gradient: str = "fused"

    def __post_init__(self) -> None:
        checks.whole("units", self.units, 1, 1000)
        for name in "past", "first_past":
            checks.whole(name, getattr(self, name), 0, MAX_PAST)
        for name in "iterations", "first_iterations":
            checks.whole(name, getattr(self, name), 1, 1_000_000)
        checks.whole("overshoot", self.overshoot, 1, 1000)
        checks.whole("windows", self.windows, 1, 100_000)
        checks.between("span", self.span, 0.01, 100)
        checks.between("spread", self.spread, 1e-6, 10)
        checks.between("decay", self.decay, 0, 1)
        checks.one_of("gradient", self.gradient, cells.GRADIENTS)

    @property
    def length(self) -> int:
        """How long one episode at least must be, so that the past and the future are each seen in full."""
        return max(self.past + 1, self.overshoot)


def untrained(log: Log, settings: Settings, rng: Generator, ordered: bool = False) -> Rcnn:
    """A fresh network for the task of `log`, whose control network has no preference.

    `ordered` says that discrete actions lie along a scale, as continuous ones always do.
    """
    log.require_variety()
    code = ActionCode(log.space, ordered or isinstance(log.space, Continuous))
    checks.whole("The number of entries in a coded action", code.size, 1, 4096)
    weights = rcnn.initial_dynamics(log.observation_size, code.size, settings.units, settings.spread, rng)
    weights |= {name: weights[name] / settings.span for name in ("D", "theta")}  # as weak as the observations
    weights |= rcnn.initial_control(settings.units, 1, code.size, 0, rng)
    weights |= {"mean": log.outcomes.mean(axis=0), "scale": settings.span * log.deviations}
    return Rcnn(weights, log.observation_size, log.space, code.ordered, settings.past)


def identify(
    agent: Rcnn, log: Log, settings: Settings, rng: Generator, moments: Array | None = None
) -> Iterator[Progress]:
    """Fit the dynamics of `agent`, fresh or already trained, to the windows of `log` around `moments`.

    All weights are fitted but the control network's, so a step function of your own may bring more. Any
    policy is cleared, because the pre-state that it read will mean something else.
    """
    require_usable(agent, log, settings.length)
    moments = choose_moments(log, settings.windows, rng, settings.balanced) if moments is None else moments
    agent = replace(agent, past=settings.past, origin={**agent.origin, "dynamics": asdict(settings)})
    agent = replace(agent, weights=agent.weights | {"F": np.zeros_like(agent.weights["F"])})
    fixed = (*rcnn.CONTROL, "mean", "scale")
    weights = {name: np.asarray(W, float) for name, W in agent.weights.items() if name not in fixed}
    stages = (
        (min(settings.first_past, settings.past), 1, 0, settings.first_iterations),
        (settings.past, settings.overshoot, settings.first_iterations, settings.iterations),
    )
    for past, future, before, iterations in stages:
        fit = _fit(agent.cell, weights, cut(log, moments, agent, past, future), iterations, settings, rng)
        for count, weights, loss in fit:
            if not np.isfinite(loss):
                raise TrainingFailed(
                    "Training diverged in phase 1: the prediction error is no longer finite."
                )
            fitted, steps = replace(agent, weights=agent.weights | weights), before + count
            done = steps / (settings.first_iterations + settings.iterations)
            yield Progress(fitted, done, steps, PHASE, {"log10 of the squared error": float(np.log10(loss))})


def prediction_error(agent: Rcnn, log: Log, steps: int = 1) -> Array:
    """The root mean square error, (steps, entries), from 1 to `steps` steps ahead, in the task's units.

    Pass a log that the model was not fitted to, such as the second that `Log.split` gives.
    """
    checks.whole("steps", steps, 1, 1000)
    require_usable(agent, log, steps)
    moments = np.flatnonzero(np.arange(len(log)) + steps - 1 <= log.last_rows[log.episode])
    seen, actions, targets, _ = cut(log, thinned(moments, 2000), agent, agent.past, steps)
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
            f"the longest episode, number {lengths.argmax()}, has {lengths.max()}."
        )


def _fit(
    cell: rcnn.Cell, weights: Weights, windows: Windows, iterations: int, settings: Settings, rng: Generator
) -> Iterator[tuple[int, Weights, float]]:
    """The iterations done, the weights and their loss, as the fit goes on."""
    predict, _ = rcnn_fused.choose(cell, settings.gradient)
    counted = slice(0 if settings.past_errors else len(windows.observations) - 1, None)
    count = windows.real.shape[1]

    def errors_on(windows: Windows) -> Callable[[Weights], Array]:
        seen, actions, targets, real = windows
        return lambda weights: (predict(weights, seen, actions)[counted] - targets[counted]) * real[counted]

    if cell is rcnn.step and sum(W.size for W in weights.values()) <= FEW_WEIGHTS and count <= FEW_WINDOWS:
        errors = errors_on(Windows(*(part[:, :, None] for part in windows)))  # each window a batch of one

        def by_window(copies: Weights) -> Array:
            return anp.reshape(anp.swapaxes(errors(copies), 0, 1), (count, -1))

        fit = least_squares.levenberg_marquardt(by_window, weights, settings.decay, count, rng)
        yield from ((done, *result) for done, result in enumerate(islice(fit, iterations + 1)))
    else:
        errors = errors_on(windows)
        yield 0, weights, float(np.mean(errors(weights) ** 2))
        yield iterations, *least_squares.lbfgs(errors, weights, settings.decay, LBFGS_STEPS * iterations)
