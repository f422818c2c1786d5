"""The RCNN's phase 1: learn from a log what the actions do (Schaefer, Udluft and Zimmermann, eq. 1)."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice

import autograd.numpy as anp
import numpy as np

from memrl_edu import checks
from memrl_edu.agents.action_code import ActionCode
from memrl_edu.agents.rcnn import MAX_PAST, Rcnn
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput, TrainingFailed
from memrl_edu.learners import least_squares
from memrl_edu.learners.logs import Log
from memrl_edu.learners.progress import Progress
from memrl_edu.learners.windows import Windows, cut, spread_moments
from memrl_edu.networks import rcnn, rcnn_fused
from memrl_edu.tasks.base import Continuous

PHASE = "learning the model"
SMALL_NETWORK = 800  # weights; Levenberg-Marquardt's work grows with their square, so L-BFGS takes the rest
LBFGS_STEPS = 15  # L-BFGS gets this many of its cheaper steps for each iteration
PROBES = 3


@dataclass(frozen=True)
class Settings:
    """The fit has two stages: single steps from a short past, and then the full unfolding."""

    units: int = 12
    past: int = 10
    overshoot: int = 10  # future steps predicted
    iterations: int = 20
    first_past: int = 3  # the first stage's; 0 is enough where an observation hides nothing
    first_iterations: int = 50
    restarts: int = 1  # of the first stage; the closest fit goes on
    windows: int = 1000
    spread: float = 0.1  # of the initial weights
    decay: float = 1e-6  # the cost of a squared weight
    past_errors: bool = False  # the paper also counts errors made before the state has seen the whole past
    gradient: str = "fused"

    def __post_init__(self) -> None:
        checks.whole("units", self.units, 1, 1000)
        for name in "past", "first_past":
            checks.whole(name, getattr(self, name), 0, MAX_PAST)
        for name in "iterations", "first_iterations":
            checks.whole(name, getattr(self, name), 0, 1_000_000)
        checks.whole("overshoot", self.overshoot, 1, 1000)
        checks.whole("restarts", self.restarts, 1, 100)
        checks.whole("windows", self.windows, 1, 100_000)
        checks.between("spread", self.spread, 1e-6, 10)
        checks.between("decay", self.decay, 0, 1)
        checks.one_of("gradient", self.gradient, rcnn_fused.GRADIENTS)


def untrained(log: Log, settings: Settings, rng: np.random.Generator, ordered: bool = False) -> Rcnn:
    """A fresh network for the task of `log`. Its control network has no preference.

    `ordered` says that discrete actions lie along one scale, as continuous ones always do.
    """
    scale = np.sqrt((log.observations.var(axis=0) + log.outcomes.var(axis=0)) / 2)
    mean = log.observations.mean(axis=0)
    constant = scale <= 1e-10 * np.abs(mean)
    if constant.any():
        raise BadInput(f"Observation entry {constant.argmax()} never changes in the log, so leave it out.")
    if not np.isfinite(scale).all():
        raise BadInput(f"Observation entry {np.isfinite(scale).argmin()} is too large to compute with.")
    code = ActionCode(log.space, ordered or isinstance(log.space, Continuous))
    weights = rcnn.initial_dynamics(log.observation_size, code.size, settings.units, settings.spread, rng)
    weights |= rcnn.initial_control(settings.units, 1, code.size, 0, rng)
    weights |= {"mean": mean, "scale": scale}
    return Rcnn(weights, log.observation_size, log.space, code.ordered, settings.past)


def identify(
    agent: Rcnn, log: Log, settings: Settings, rng: np.random.Generator, moments: Array | None = None
) -> Generator[Progress, None, Rcnn]:
    """Fit the dynamics of `agent`, fresh or not, to the windows of `log` around `moments`. Returns the result.

    All weights are fitted but the control network's, so a step function of your own may bring more.
    """
    require_usable(agent, log)
    moments = spread_moments(log, settings.windows, rng) if moments is None else moments
    agent = replace(agent, past=settings.past, origin={**agent.origin, "dynamics": asdict(settings)})
    first = cut(log, moments, agent, min(settings.first_past, settings.past), 1)
    full = cut(log, moments, agent, settings.past, settings.overshoot)
    total, steps = settings.restarts * settings.first_iterations + settings.iterations, 0

    def stage(start: Weights, windows: Windows, iterations: int) -> Generator[Progress, None, tuple]:
        nonlocal steps
        begun, weights, loss = steps, start, np.inf
        for count, weights, loss in _fit(agent.cell, start, windows, iterations, settings, rng):
            if not np.isfinite(loss):
                raise TrainingFailed("Training diverged in phase 1: the prediction error is not finite.")
            steps = begun + count
            fitted = replace(agent, weights=agent.weights | weights)
            yield Progress(fitted, steps / max(total, 1), steps, PHASE, {"log10 error": np.log10(loss) / 2})
        return loss, weights

    fixed = (*rcnn.CONTROL, "mean", "scale")
    start = {name: np.asarray(W, float) for name, W in agent.weights.items() if name not in fixed}
    fits = []
    for restart in range(settings.restarts):
        # Each restart after the first shakes the weights that it starts from.
        shaken = {
            name: W + rng.normal(0, settings.spread * bool(restart), W.shape) for name, W in start.items()
        }
        fits.append((yield from stage(shaken, first, settings.first_iterations)))
    _, weights = yield from stage(min(fits, key=lambda fit: fit[0])[1], full, settings.iterations)
    return replace(agent, weights=agent.weights | weights)


def prediction_error(agent: Rcnn, log: Log, steps: int = 1, windows: int = 5000) -> Array:
    """The root mean square error, (steps, entries), 1 to `steps` steps ahead, in the task's units.

    Pass a log that the model was not fitted to. The error is NaN further ahead than any episode lasts.
    """
    require_usable(agent, log)
    checks.whole("steps", steps, 1, 1000)
    moments = np.unique(np.linspace(0, len(log) - 1, windows).astype(int))
    seen, actions, targets, real = cut(log, moments, agent, agent.past, steps)
    squares = (real * (rcnn.predict(agent.cell, agent.weights, seen, actions) - targets) ** 2).sum(axis=1)
    counts = np.where(real.any(axis=1), real.sum(axis=1), np.nan)
    return np.sqrt(squares / counts)[agent.past :] * agent.weights["scale"]


def require_usable(agent: Rcnn, log: Log) -> None:
    """Refuse a log of another task than the agent's."""
    if (log.observation_size, log.space) != (agent.observation_size, agent.actions):
        raise BadInput(
            f"The log has {log.observation_size} observation entries and the actions {log.space}, "
            f"but the agent has {agent.observation_size} and {agent.actions}."
        )


def _fit(
    cell: rcnn.Cell,
    weights: Weights,
    windows: Windows,
    iterations: int,
    settings: Settings,
    rng: np.random.Generator,
) -> Iterator[tuple[int, Weights, float]]:
    """The iterations done, the weights and their loss, as the fit goes on."""
    predict, _ = rcnn_fused.choose(cell, settings.gradient)
    counted = slice(0 if settings.past_errors else len(windows.observations) - 1, None)

    def errors_of(windows: Windows) -> Callable[[Weights], Array]:
        seen, actions, targets, real = windows
        return lambda weights: (predict(weights, seen, actions)[counted] - targets[counted]) * real[counted]

    if cell is rcnn.step and sum(W.size for W in weights.values()) <= SMALL_NETWORK:
        count = windows.real.shape[1]
        errors = errors_of(Windows(*(part[:, :, None] for part in windows)))  # each window a batch of one

        def by_window(copies: Weights) -> Array:
            return anp.reshape(anp.swapaxes(errors(copies), 0, 1), (count, -1))

        fit = least_squares.levenberg_marquardt(by_window, weights, settings.decay, count, PROBES, rng)
        yield from ((done, *result) for done, result in enumerate(islice(fit, iterations + 1)))
    else:
        errors = errors_of(windows)
        yield 0, weights, float(np.mean(errors(weights) ** 2))
        if iterations:
            yield iterations, *least_squares.lbfgs(errors, weights, settings.decay, LBFGS_STEPS * iterations)
