"""The RCNN's phase 2, model-based policy learning (Schaefer, Udluft and Zimmermann, eq. 3).

It freezes the model, and trains the control network by gradient ascent on the return that the model predicts.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import autograd.numpy as anp
import numpy as np
from autograd import make_vjp
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array, Weights, as_float32
from memrl_edu.errors import TrainingFailed
from memrl_edu.fast.scan import SCANS
from memrl_edu.learners.adam import Adam, Optimiser, annealed
from memrl_edu.learners.logs import Log, thinned
from memrl_edu.learners.objective import Objective
from memrl_edu.learners.progress import Progress
from memrl_edu.learners.rcnn_dynamics import cut, require_usable, uniform_moments
from memrl_edu.networks import rcnn
from memrl_edu.settings import Checked, Count, Fraction, Gradient, describe

PHASE = "learning the policy"
MAX_STARTS = 1000  # more are thinned out evenly
MAX_OFFSET = 100  # times an entry's spread; further from 0, float32 would blur what the reward is given

Ascent = Iterator[tuple[Weights, Array]]  # a control network and its imagined return, at each iteration


class Imagination:
    """Episodes inside the frozen model. Each begins at a logged window's present, or at a start."""

    def __init__(
        self,
        agent: Rcnn,
        log: Log,
        objective: Objective,
        settings: "Settings",
        rng: Generator,
        moments: Array,
    ) -> None:
        self.agent, self.objective, self.settings, self.rng = agent, objective, settings, rng
        self.frozen = replace(agent, weights=as_float32(agent.weights))
        low, high = agent.code.bounds()
        offsets = np.append(agent.weights["mean"] / agent.weights["scale"], low / (high - low))
        self.needs_float64 = np.abs(offsets).max() > MAX_OFFSET
        self.starts = thinned(objective.first_observations(log), MAX_STARTS)
        seen, actions, targets, _ = cut(log, moments, agent, agent.past, 1)
        states = rcnn.recall(agent.cell, agent.weights, seen[:-1], actions[:-1])

        def decide(pre_states: Array) -> Array:
            self.pre_states = pre_states  # what the control network would read at each window's present
            return actions[-1]

        _, predictions = agent.cell(agent.weights, states, seen[-1], decide)
        self.changes = log.outcomes[moments] - log.observations[moments]
        self.noise = (settings.noise * (targets[-1] - predictions)).astype(np.float32)
        first = agent.standardise(self.starts)
        self.states = np.concatenate([states, agent.first_state(first)[:, : agent.units]], dtype=np.float32)
        self.seen = np.concatenate([seen[-1], first], dtype=np.float32)

    def mean_return(self, control: Weights, horizon: int | None = None) -> Array:
        """Equation 3 with a discount: the mean of sum(discount^t * reward[t]) over a new batch of episodes.

        Control weights with an axis in front are several networks, and give one value each.
        """
        settings, rng, windows = self.settings, self.rng, len(self.noise)
        horizon, count = horizon or settings.horizon, settings.from_starts
        logged = rng.integers(windows, size=settings.from_log)
        stratified = ((np.arange(count) + rng.random(count)) * len(self.starts) / count).astype(int)
        rows = np.append(logged, windows + stratified)
        networks = control["F"].shape[:-2]  # all get the same episodes and the same noise
        noise = self.noise[rng.integers(windows, size=(horizon, *(1 for _ in networks), len(rows)))]
        rows = np.tile(rows, (*networks, 1))

        agent, scan = self.frozen, SCANS[settings.gradient]
        weights, state, seen = agent.weights | dict(control), self.states[rows], self.seen[rows]
        predictions, actions = rcnn.imagine(agent.cell, weights, state, seen, noise, agent.ordered, scan)
        if self.needs_float64:
            agent, actions = self.agent, actions * np.float64(1)
        rewards = self.objective.reward(agent.restore(predictions), agent.code.relax(actions))
        discounts = settings.discount ** np.arange(horizon, dtype=np.float32)
        return anp.dot(discounts, anp.sum(rewards, axis=-1)) / rows.shape[-1]

    def agent_with(self, control: Weights) -> Rcnn:
        """The model, with a control network inside it."""
        return replace(
            self.agent, weights=self.agent.weights | {n: W.astype(float) for n, W in control.items()}
        )


def gradient_ascent(
    mean_return: Callable[[Weights], Array], control: Weights, settings: "Settings"
) -> Ascent:
    """Climb along the gradient, scaled to a norm of 1 because its size varies wildly over a long horizon."""
    optimiser, has_moved = settings.optimiser(control), False
    for iteration in range(settings.iterations):
        with np.errstate(all="ignore"):  # a gradient that overflows becomes 0
            backward, value = make_vjp(mean_return)(control)
            gradient = backward(-np.ones_like(value))  # of minus the return, as an optimiser descends
            squares = sum(
                np.square(g, dtype=float).sum(axis=(-2, -1), keepdims=True) for g in gradient.values()
            )
            gradient = as_float32({name: np.nan_to_num(g / np.sqrt(squares)) for name, g in gradient.items()})
        if not np.isfinite(value).all():
            raise TrainingFailed("Training diverged in phase 2: the imagined reward is no longer finite.")
        yield control, value
        rate = settings.learning_rate * annealed(iteration / settings.iterations)
        control = optimiser.descend(control, gradient, dict.fromkeys(control, rate))
        has_moved = has_moved or any(part.any() for part in gradient.values())
    if not has_moved:  # a gradient that vanishes later is no failure: full throttle may be the best policy
        raise TrainingFailed("Phase 2 learned nothing: the reward's gradient was always 0 or NaN.")
    yield control, value


def one_network(imagination: Imagination) -> Ascent:
    """The paper's search: one control network, from random weights."""
    agent, settings = imagination.agent, imagination.settings
    control = rcnn.initial_control(
        agent.units, settings.units, agent.code.size, settings.spread, imagination.rng
    )
    return gradient_ascent(imagination.mean_return, as_float32(control), settings)


@dataclass(frozen=True)
class Settings(Checked):
    """Of the control network, and of the episodes that are imagined in each iteration."""

    units: Annotated[int, 1, 1000] = 16
    horizon: Annotated[int, 1, 10_000] = 50
    discount: Fraction = 0.98
    iterations: Count = 600
    learning_rate: Annotated[float, 0, 10] = 0.05
    from_starts: Annotated[int, 0, 10_000] = 16  # episodes that begin where real ones do
    from_log: Annotated[int, 0, 10_000] = 112  # those that go on from a logged window, as the paper's all do
    noise: Annotated[float, 0, 100] = 3.0  # times the model's errors on the log, added to its predictions
    spread: Annotated[float, 0, 10] = 0.5  # the standard deviation of the initial weights
    gradient: Gradient = "fast"
    optimiser: Optimiser = Adam
    search: Callable[[Imagination], Ascent] = one_network

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("from_starts + from_log", self.from_starts + self.from_log, 1, 20_000)


def optimise(
    agent: Rcnn,
    log: Log,
    objective: Objective,
    settings: Settings,
    rng: Generator,
    moments: Array | None = None,
) -> Iterator[Progress]:
    """Give `agent` a new control network. Imagined episodes go on from the windows around `moments`."""
    log = log.without_dead_time(agent.dead_time)
    require_usable(agent, log)
    objective.require_fit_for(agent, log)
    moments = uniform_moments(log, MAX_STARTS, rng) if moments is None else moments
    agent = replace(agent, origin={**agent.origin, "control": describe(settings)})
    imagination = Imagination(agent, log, objective, settings, rng, moments)
    for iteration, (control, value) in enumerate(settings.search(imagination)):
        if iteration % 2 == 0 or iteration == settings.iterations:
            done, measures = iteration / settings.iterations, {"imagined return": float(value)}
            yield Progress(imagination.agent_with(control), done, iteration, PHASE, measures)
