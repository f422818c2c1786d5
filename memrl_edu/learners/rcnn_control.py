"""The RCNN's phase 2: learn a policy inside the frozen model (Schaefer, Udluft and Zimmermann, eq. 3)."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

import autograd.numpy as anp
import numpy as np
from autograd import make_vjp
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import TrainingFailed
from memrl_edu.learners.adam import Adam
from memrl_edu.learners.logs import Log
from memrl_edu.learners.objective import Objective
from memrl_edu.learners.progress import Progress
from memrl_edu.learners.rcnn_dynamics import require_usable
from memrl_edu.learners.windows import choose_moments, cut, thinned
from memrl_edu.networks import cells, rcnn, rcnn_fused

PHASE = "learning the policy"
REPORT_EVERY = 2  # iterations
MAX_STARTS = 1000  # more are thinned out evenly
TRIALS = 128  # imagined episodes by which the restarts are compared
RIDGE = 1e-3  # pre-state directions this much weaker than the strongest are the model's own noise
PRECISION = np.float32  # twice as quick, and the policy needs no more


@dataclass(frozen=True)
class Settings:
    """Several control networks learn side by side, and the one that does best in the model is kept."""

    units: int = 16
    horizon: int = 50
    first_horizon: int | None = None  # a shorter one for the first three quarters of the iterations
    discount: float = 0.98
    iterations: int = 200
    rate: float = 0.05  # Adam's; it falls to a tenth over the second half
    restarts: int = 4
    from_starts: int = 16  # imagined episodes an iteration that begin where real ones do
    from_log: int = 16  # and those that carry on from a logged window, as all of the paper's do
    noise: float = 1.0  # times the model's own errors on the log, added to what it imagines
    spread: float = 0.5  # of the initial weights
    faint: float = 0.1  # a direction of the pre-state this much weaker than the strongest is not amplified
    gradient: str = "fused"

    def __post_init__(self) -> None:
        checks.whole("units", self.units, 1, 1000)
        checks.whole("horizon", self.horizon, 1, 10_000)
        if self.first_horizon is not None:
            checks.whole("first_horizon", self.first_horizon, 1, self.horizon)
        checks.between("discount", self.discount, 0, 1)
        checks.whole("iterations", self.iterations, 1, 1_000_000)
        checks.between("rate", self.rate, 0, 10)
        checks.whole("restarts", self.restarts, 1, 100)
        checks.whole("from_starts", self.from_starts, 0, 10_000)
        checks.whole("from_log", self.from_log, 0 if self.from_starts else 1, 10_000)
        checks.between("noise", self.noise, 0, 100)
        checks.between("spread", self.spread, 0, 10)
        checks.between("faint", self.faint, 1e-4, 10)
        checks.one_of("gradient", self.gradient, cells.GRADIENTS)


def optimise(
    agent: Rcnn,
    log: Log,
    objective: Objective,
    settings: Settings,
    rng: Generator,
    moments: Array | None = None,
) -> Iterator[Progress]:
    """Give `agent` a new control network. The windows of `log` around `moments` are its logged starts."""
    require_usable(agent, log)
    objective.require_fit_for(agent, log)
    starts = thinned(objective.first_observations(log), MAX_STARTS)
    moments = choose_moments(log, MAX_STARTS, rng) if moments is None else moments
    agent = replace(agent, origin={**agent.origin, "control": asdict(settings)})
    frozen = replace(agent, weights=_single(agent.weights))
    _, imagine = rcnn_fused.choose(agent.cell, settings.gradient)

    # An imagined episode begins at a row of `states` and `seen`: a logged window's present, or a start.
    states, seen, pre_states, residuals = _presents(agent, log, moments)
    states = np.concatenate([states, agent.first_state(agent.standardise(starts))], dtype=PRECISION)
    seen = np.concatenate([seen, agent.standardise(starts)], dtype=PRECISION)
    noise = (settings.noise * residuals).astype(PRECISION)
    centre, whiten = _whitening(pre_states, log.outcomes[moments] - log.observations[moments], settings.faint)

    def unwhitened(control: Weights) -> Weights:
        E = whiten @ control["E"]
        return {"E": E, "b": control["b"] - centre @ E, "F": control["F"]}

    def returns(control: Weights, horizon: int) -> Array:
        """Each restart's mean discounted reward, (restarts,), over one batch that they all share."""
        logged = rng.integers(len(moments), size=settings.from_log)
        rows = np.append(logged, len(moments) + _stratified(len(starts), settings.from_starts, rng))
        disturbances = noise[rng.integers(len(noise), size=(horizon, 1, len(rows)))]
        rows, disturbances = np.tile(rows, (settings.restarts, 1)), disturbances.repeat(settings.restarts, 1)
        weights = frozen.weights | unwhitened(control)
        predictions, actions = imagine(weights, states[rows], seen[rows], disturbances, agent.ordered)
        rewards = objective.reward(frozen.restore(predictions), agent.code.relax(actions))
        discounts = settings.discount ** np.arange(horizon, dtype=PRECISION)
        return anp.dot(discounts, anp.sum(rewards, axis=-1)) / rows.shape[1]

    def restart(control: Weights, number: int) -> Rcnn:
        chosen = {name: W[number].astype(float) for name, W in unwhitened(control).items()}
        return replace(agent, weights=agent.weights | chosen)

    shape = whiten.shape[1], settings.units, agent.code.size
    fresh = [rcnn.initial_control(*shape, settings.spread, rng) for _ in range(settings.restarts)]
    control = _single({name: np.stack([weights[name] for weights in fresh]) for name in rcnn.CONTROL})
    adam, moved = Adam(control), False
    for iteration in range(settings.iterations):
        done = iteration / settings.iterations
        horizon = settings.first_horizon if settings.first_horizon and done < 0.75 else settings.horizon
        with np.errstate(all="ignore"):  # an overflow is dealt with below
            backward, earned = make_vjp(returns)(control, horizon)
            downhill = _unit_length(backward(-np.ones_like(earned)))
        if not np.isfinite(earned).all():
            raise TrainingFailed("Training diverged in phase 2: the imagined reward is no longer finite.")
        moved = moved or any(part.any() for part in downhill.values())
        measures = {"imagined return": float(earned.max())}
        if iteration % REPORT_EVERY == 0:
            yield Progress(restart(control, int(earned.argmax())), done, iteration, PHASE, measures)
        rate = settings.rate * min(1, 1.9 - 1.8 * done)
        control = adam.descend(control, downhill, dict.fromkeys(control, rate))
    if not moved:  # a gradient that dies away later is no failure: full throttle may be the best policy
        raise TrainingFailed("Phase 2 learned nothing: the reward's gradient was always 0 or NaN.")

    trials = thinned(starts, TRIALS)
    candidates = (restart(control, number) for number in range(settings.restarts))
    best = max(candidates, key=lambda one: objective.merit(one, trials, settings.horizon, settings.discount))
    yield Progress(best, 1.0, settings.iterations, PHASE, measures)


def _presents(agent: Rcnn, log: Log, moments: Array) -> tuple[Array, Array, Array, Array]:
    """Of each window: the state after its past, the present observation and pre-state, the model's error."""
    seen, actions, targets, _ = cut(log, moments, agent, agent.past, 1)
    states, pre_states = rcnn.recall(agent.cell, agent.weights, seen[:-1], actions[:-1]), []

    def decide(pre_state: Array) -> Array:
        pre_states.append(pre_state)
        return actions[-1]

    _, predictions = agent.cell(agent.weights, states, seen[-1], decide)
    return states, seen[-1], pre_states[0], targets[-1] - predictions


def _whitening(pre_states: Array, changes: Array, faint: float) -> tuple[Array, Array]:
    """A centre and a matrix that turn the pre-state into features of about unit size.

    They are its principal components, and its best linear guess at how the observation is about to change:
    a hidden velocity is a faint direction of the pre-state, from which a policy would learn too slowly. All
    this is linear, so it folds into E and b, and equation 2 stands as it is.
    """
    centre = pre_states.mean(axis=0, keepdims=True)
    patterns, sizes, directions = np.linalg.svd(pre_states - centre, full_matrices=False)
    sizes, strongest = sizes / len(pre_states) ** 0.5, sizes[0] / len(pre_states) ** 0.5 + 1e-6
    components = directions.T / np.hypot(sizes, faint * strongest)
    changes = changes / np.maximum(np.linalg.norm(changes, axis=0), 1e-12)
    guesses = directions.T * sizes / (sizes**2 + (RIDGE * strongest) ** 2) @ patterns.T @ changes
    return centre.astype(PRECISION), np.hstack([components, guesses], dtype=PRECISION)


def _unit_length(gradient: Weights) -> Weights:
    """Scale each restart's gradient to length 1, as its size is wild. One that overflowed becomes 0."""
    squares = sum(np.square(part, dtype=float).sum(axis=(1, 2), keepdims=True) for part in gradient.values())
    return _single({name: np.nan_to_num(part / np.sqrt(squares)) for name, part in gradient.items()})


def _stratified(size: int, count: int, rng: Generator) -> Array:
    """One random row from each of `count` equal parts of `size` rows."""
    return ((np.arange(count) + rng.random(count)) * size / count).astype(int)


def _single(weights: Weights) -> Weights:
    return {name: W.astype(PRECISION) for name, W in weights.items()}
