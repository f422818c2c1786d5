"""The RCNN's phase 2: learn a policy inside the frozen model (Schaefer, Udluft and Zimmermann, eq. 3)."""

from collections.abc import Callable, Generator
from dataclasses import asdict, dataclass, replace

import autograd.numpy as anp
import numpy as np
from autograd import make_vjp
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput, TrainingFailed
from memrl_edu.learners.adam import Adam
from memrl_edu.learners.logs import Log
from memrl_edu.learners.progress import Progress
from memrl_edu.learners.rcnn_dynamics import require_usable
from memrl_edu.learners.windows import cut, spread_moments
from memrl_edu.networks import rcnn, rcnn_fused

PHASE = "learning the policy"
REPORT_EVERY = 5  # iterations
TRIALS = 64  # imagined episodes by which the restarts are compared
PRECISION = np.float32

# From observations, (..., entries), and the actions that led to them, (..., action entries), to (...).
Reward = Callable[[Array, Array], Array]


@dataclass(frozen=True, eq=False)
class Objective:
    """What the policy is for. Both functions work in the task's own units.

    `reward` is the paper's c(G h(x)). It is written in `autograd.numpy` and must be smooth, as the policy
    learns from its slope alone. The actions it gets are not rounded, and unordered ones come as shares.
    """

    reward: Reward
    starts: ArrayLike | None = None  # (count, entries): where episodes begin; by default, as in the log
    judge: Callable[[Array], Array] | None = None  # scores imagined episodes, (time, batch, entries)


@dataclass(frozen=True)
class Settings:
    """Several control networks learn side by side, and the one that does best in the model is kept."""

    units: int = 16
    horizon: int = 50
    discount: float = 0.98
    iterations: int = 300
    rate: float = 0.1
    restarts: int = 4
    from_starts: int = 16  # imagined episodes an iteration that begin where real ones do
    from_log: int = 16  # and those that carry on from a logged window, as all of the paper's do
    noise: float = 1.0  # times the model's own errors on the log, added to what it imagines
    floor: float = 0.01
    gradient: str = "fused"

    def __post_init__(self) -> None:
        checks.whole("units", self.units, 1, 1000)
        checks.whole("horizon", self.horizon, 1, 10_000)
        checks.between("discount", self.discount, 0, 1)
        checks.whole("iterations", self.iterations, 1, 1_000_000)
        checks.between("rate", self.rate, 0, 10)
        checks.whole("restarts", self.restarts, 1, 100)
        checks.whole("from_starts", self.from_starts, 0, 10_000)
        checks.whole("from_log", self.from_log, 0 if self.from_starts else 1, 10_000)
        checks.between("noise", self.noise, 0, 100)
        checks.one_of("gradient", self.gradient, rcnn_fused.GRADIENTS)


def optimise(
    agent: Rcnn,
    log: Log,
    objective: Objective,
    settings: Settings,
    rng: np.random.Generator,
    moments: Array | None = None,
) -> Generator[Progress, None, Rcnn]:
    """Give `agent` a new control network, trained from the windows of `log` around `moments`. Returns the result."""
    require_usable(agent, log)
    starts = checked_starts(objective, agent, log)
    moments = spread_moments(log, 1000, rng) if moments is None else moments
    agent = replace(agent, origin={**agent.origin, "control": asdict(settings)})
    states, seen, pre_states, residuals = _presents(agent, log, moments)
    states = np.concatenate([states, agent.first_state(agent.standardise(starts))]).astype(PRECISION)
    seen = np.concatenate([seen, agent.standardise(starts)]).astype(PRECISION)
    noise = (settings.noise * residuals).astype(PRECISION)

    _, imagine = rcnn_fused.choose(agent.cell, settings.gradient)
    frozen = replace(agent, weights=_rounded(agent.weights))
    centre, whiten = _whitening(pre_states, settings.floor)
    discounts = settings.discount ** np.arange(settings.horizon, dtype=PRECISION)[:, None, None]

    def unwhitened(control: Weights) -> Weights:
        E = whiten @ control["E"]
        return {"E": E, "b": control["b"] - centre @ E, "F": control["F"]}

    def returns(control: Weights, rows: Array) -> Array:
        """The mean discounted reward of each restart, (restarts,)."""
        weights = frozen.weights | unwhitened(control)
        disturbances = noise[rng.integers(len(noise), size=(settings.horizon, *rows.shape))]
        predictions, actions = imagine(weights, states[rows], seen[rows], disturbances, agent.ordered)
        rewards = objective.reward(frozen.restore(predictions), agent.code.relax(actions))
        return anp.sum(discounts * rewards, axis=(0, 2)) / rows.shape[1]

    def restart(control: Weights, number: int) -> Rcnn:
        chosen = {name: W[number].astype(float) for name, W in unwhitened(control).items()}
        return replace(agent, weights=agent.weights | chosen)

    fresh = [
        rcnn.initial_control(whiten.shape[1], settings.units, agent.code.size, rng)
        for _ in range(settings.restarts)
    ]
    control = _rounded({name: np.stack([weights[name] for weights in fresh]) for name in rcnn.CONTROL})
    adam = Adam(control)
    for iteration in range(settings.iterations):
        rows = np.concatenate(
            [
                rng.integers(len(moments), size=settings.from_log),
                len(moments) + rng.integers(len(starts), size=settings.from_starts),
            ]
        )
        with np.errstate(all="ignore"):
            backward, earned = make_vjp(returns)(control, np.tile(rows, (settings.restarts, 1)))
            downhill = _unit_length(backward(-np.ones_like(earned)))
        if not np.isfinite(earned).all():
            raise TrainingFailed("Training diverged in phase 2: the imagined reward is not finite.")
        done = iteration / settings.iterations
        if iteration % REPORT_EVERY == 0:
            measures = {"imagined return": float(earned.max())}
            yield Progress(restart(control, int(earned.argmax())), done, iteration, PHASE, measures)
        control = adam.descend(
            control, downhill, dict.fromkeys(control, settings.rate * min(1, 2.1 - 2 * done))
        )

    trials = starts[np.linspace(0, len(starts) - 1, TRIALS).astype(int)]
    candidates = [restart(control, number) for number in range(settings.restarts)]
    best = max(candidates, key=lambda candidate: _merit(candidate, trials, objective, settings))
    yield Progress(best, 1.0, settings.iterations, PHASE, {"imagined return": float(earned.max())})
    return best


def checked_starts(objective: Objective, agent: Rcnn, log: Log) -> Array:
    """The observations from which episodes begin, once the objective has proved fit for the log."""
    given = log.observations[log.first_rows] if objective.starts is None else objective.starts
    starts = checks.finite_array("starts", given, ("count", log.observation_size))
    if not len(starts):
        raise BadInput("starts must hold at least one observation.")
    return starts[:: -(-len(starts) // 1000)]


def _presents(agent: Rcnn, log: Log, moments: Array) -> tuple[Array, Array, Array, Array]:
    """For each window: the state after its past, its present observation and pre-state, and the model's error."""
    seen, actions, targets, _ = cut(log, moments, agent, agent.past, 1)
    states, pre_states = rcnn.recall(agent.cell, agent.weights, seen[:-1], actions[:-1]), []

    def decide(pre_state: Array) -> Array:
        pre_states.append(pre_state)
        return actions[-1]

    _, predictions = agent.cell(agent.weights, states, seen[-1], decide)
    return states, seen[-1], pre_states[0], targets[-1] - predictions


def _whitening(pre_states: Array, floor) -> tuple[Array, Array]:
    """A centre and a matrix that give the pre-state uncorrelated entries of about unit size.

    What matters for control, such as a velocity, may be a faint direction of the pre-state, and would be
    learned slowly. The change is linear, so it folds into E and b, and equation 2 stands as it is.
    """
    centre = pre_states.mean(axis=0, keepdims=True)
    _, sizes, directions = np.linalg.svd((pre_states - centre) / len(pre_states) ** 0.5, full_matrices=False)
    whiten = directions.T / np.hypot(sizes, floor * sizes[0] + 1e-12)
    return centre.astype(PRECISION), whiten.astype(PRECISION)


def _unit_length(gradient: Weights) -> Weights:
    """Scale each restart's gradient to length 1. Over a long horizon its size is wild, and may overflow."""
    squares = sum(np.square(part, dtype=float).sum(axis=(1, 2), keepdims=True) for part in gradient.values())
    return _rounded(
        {name: np.nan_to_num(part / np.sqrt(squares), posinf=0, neginf=0) for name, part in gradient.items()}
    )


def _merit(agent: Rcnn, starts: Array, objective: Objective, settings: Settings) -> float:
    """How well the agent does in its own model, with its actions rounded as they will be in the task."""
    observations, actions = agent.imagine(starts, settings.horizon)
    if objective.judge:
        return float(np.mean(objective.judge(observations)))
    rewards = objective.reward(observations[1:], agent.code.relax(agent.code.encode(actions)))
    return float(np.mean(settings.discount ** np.arange(settings.horizon) @ rewards))


def _rounded(weights: Weights) -> Weights:
    return {name: W.astype(PRECISION) for name, W in weights.items()}
