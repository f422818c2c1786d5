"""Widgets and checks for lesson 10, "Learning a model"."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import grad

from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput
from memrl_edu.learners.logs import Log
from memrl_edu.learners.rcnn_dynamics import cut, prediction_error
from memrl_edu.lessons.checking import Mistake, check, expect
from memrl_edu.networks import rcnn
from memrl_edu.plots import style
from memrl_edu.tasks.mountain_car import LEFT_WALL, RIGHT_END, MountainCar
from memrl_edu.widgets import Explorer, Yours, choice, log_slider, slider

PAST = 4
FURTHEST = 30  # steps ahead that the widgets predict


def as_agent(weights: Weights, mean: Array, scale: Array) -> Rcnn:
    """The library's agent around a model. `mean` and `scale` standardise the position and the velocity."""
    entries = len(weights["B"])
    units = {"mean": mean[:entries], "scale": scale[:entries]}
    return Rcnn(weights | units, entries, MountainCar.actions, past=PAST)


def damping_lab(damped_step: Callable[..., Any]) -> Explorer:
    """How does the damping change the way down a narrow valley?"""
    change = guarded_damped_step(damped_step)

    def errors(w: Array) -> Array:
        return np.array([10 * (w[1] - w[0] ** 2), 1 - w[0]])

    alt = "Contours of a loss with a narrow, curved valley, and the path of twenty damped steps along it."
    figure, axes = style.figure(alt=alt)
    plane = np.mgrid[-1.5:1.5:200j, -1.6:1.6:200j]
    axes.contour(*plane, np.square(errors(plane)).sum(axis=0), [0.1, 1, 4, 16, 64, 256], colors=[style.FAINT])
    axes.plot(1, 1, "*", color=style.ORANGE, markersize=16)
    axes.set(xlabel="first weight", ylabel="second weight", xlim=(-1.5, 1.5), ylim=(-1.6, 1.6))

    def draw(damping: float) -> str:
        path = [np.array([-0.5, 1.2])]
        for _ in range(20):
            w = path[-1]
            path.append(w + change(np.array([[-20 * w[0], 10], [-1, 0]]), errors(w), damping))
        axes.plot(*np.transpose(path), ".-", color=style.BLUE, linewidth=1.5)
        losses = np.array([np.square(errors(w)).sum() for w in path])
        rises = np.count_nonzero(np.diff(losses) > 1e-9)
        return f"The loss goes from {losses[0]:.0f} to {losses[-1]:.2g}. Steps that raised it: {rises}."

    return Explorer(figure, draw, {"damping": log_slider("damping λ", 0.001, 1000, 100)}, yours=[change])


def prediction_lab(step: Callable[..., Any], models: Mapping[str, Rcnn], log: Log) -> Explorer:
    """For how long does each model stay with the truth, on a log that it has not seen?"""
    yours = guarded_step(step)

    def cell(weights: Weights, state: Array, observation: Array, decide: rcnn.Decide) -> tuple[Array, Array]:
        return yours(weights, state, observation, decide(state))  # logged actions ignore the pre-state

    agents = {name: replace(model, cell=cell) for name, model in models.items()}
    runs = _widest_runs(log, 8)
    alt = (
        "Left: the true and the predicted position in one run. Right: each model's error against steps ahead."
    )
    figure, (run_axes, error_axes) = style.figure(2, size=(8, 3.4), alt=alt, width_ratios=[3, 2])
    run_axes.set(title="One run", xlabel="decisions ahead", ylabel="position")
    run_axes.set(xlim=(-PAST, FURTHEST), ylim=(LEFT_WALL - 0.1, RIGHT_END + 0.1))
    run_axes.axvspan(-PAST, 0, color=style.FAINT, linewidth=0)
    error_axes.set(title="All runs", xlabel="decisions ahead", ylabel="RMS error of position", yscale="log")
    error_axes.set(xlim=(0, FURTHEST), ylim=(1e-5, 2))
    truth: dict[str, Any] = {"color": style.INK, "marker": "o", "mfc": "none", "linestyle": ""}
    style.key(figure, {"truth": truth, **{name: style.line(index) for index, name in enumerate(agents)}})

    @lru_cache(1)
    def errors(definition: object) -> list[Array]:
        return [prediction_error(agent, log, FURTHEST)[:, 0] for agent in agents.values()]

    def draw(ahead: int, run: int) -> str:
        moment, said = runs[run - 1], []
        run_axes.plot(
            range(-PAST, ahead + 1), log.observations[moment - PAST : moment + ahead + 1, 0], **truth
        )
        for index, ((name, agent), error) in enumerate(
            zip(agents.items(), errors(yours.function), strict=True)
        ):
            seen, actions, *_ = cut(log, np.array([moment]), agent, PAST, ahead)
            predicted = agent.restore(rcnn.predict(cell, agent.weights, seen, actions))[PAST:, 0, 0]
            run_axes.plot([log.observations[moment, 0], *predicted], **style.line(index))
            error_axes.plot(
                range(1, ahead + 1), error[:ahead], marker="o", markevery=[-1], **style.line(index)
            )
            said.append(f"{name} {error[ahead - 1]:.2g}")
        return f"RMS error at {ahead} ahead: {'; '.join(said)}."

    controls = {"ahead": slider("decisions ahead", 1, FURTHEST, 25), "run": slider("run", 1, len(runs), 1)}
    return Explorer(figure, draw, controls, yours=[yours])


def velocity_lab(models: Mapping[str, Rcnn], log: Log) -> Explorer:
    """Is the velocity in the pre-state of a model that never saw one? `log` has both entries."""
    moments = np.flatnonzero(np.arange(len(log)) - log.first_rows[log.episode] >= PAST)[::3]
    velocity, half = log.observations[moments, 1], len(moments) // 2
    alt = "The velocity read from the pre-state against the true one. With two positions they form a line."
    figure, axes = style.figure(size=(5, 3.6), alt=alt)
    limits = -0.075, 0.075
    axes.plot(limits, limits, "--", color=style.INK, linewidth=1)
    axes.set(xlabel="true velocity", ylabel="read from the pre-state", xlim=limits, ylim=limits)

    def draw(name: str, positions: int) -> str:
        agent = models[name]
        seen, actions, *_ = cut(log.observing([0]), moments, agent, positions - 1, 1)
        state = rcnn.recall(rcnn.step, agent.weights, seen[:-1], actions[:-1])
        pre_states = state @ agent.weights["A"] + seen[-1] @ agent.weights["B"]
        features = np.column_stack([pre_states, np.ones(len(moments))])
        read = features[half:] @ np.linalg.lstsq(features[:half], velocity[:half])[0]
        axes.plot(velocity[half:], read, ".", color=style.BLUE, alpha=0.5)
        explained = 1 - np.mean((read - velocity[half:]) ** 2) / velocity[half:].var()
        return f"The read-out explains {max(explained, 0):.1%} of the velocity's variance."

    controls = {"name": choice("model", list(models)), "positions": slider("positions seen", 1, PAST + 1, 3)}
    return Explorer(figure, draw, controls)


def guarded_step(step: Callable[..., Any]) -> Yours:
    """The reader's `step`, or the library's until theirs is written. Its result is checked for shape."""
    return _PairOfArrays(step, fallback=_step)


def guarded_damped_step(damped_step: Callable[..., Any]) -> Yours:
    """The reader's `damped_step`, or the course's until theirs is written."""
    return Yours(damped_step, shape=lambda J, errors, damping: J.shape[1:], fallback=_damped_step)


def require_differentiable(function: Callable[[Any], Any], at: Any) -> None:
    """Raise a `Mistake` unless autograd can follow `function`, whose values are already known to be right."""
    try:
        grad(lambda varied: anp.sum(function(varied)))(at)
    except BadInput:
        raise Mistake(
            "The values are right, but autograd cannot follow them. Use this notebook's np, which is "
            "autograd.numpy, keep to functions that have a derivative, and do not assign into an array."
        ) from None


@check
def check_step(step: Yours) -> str:
    """Check `step(weights, state, observation, action)`."""
    step, rng = guarded_step(step.function), np.random.default_rng(0)
    step.fallback = None
    weights = {
        name: rng.normal(0, 0.5, W.shape) for name, W in rcnn.initial_dynamics(2, 1, 3, 1, rng).items()
    }
    inputs = tuple(rng.normal(size=(1, size)) for size in (3, 2, 1))
    (state, prediction), (right, _) = step(weights, *inputs), _step(weights, *inputs)
    mistakes = {
        f"The term with {name} is missing.": _step(weights | {name: 0 * weights[name]}, *inputs)[0]
        for name in ("A", "B", "D", "theta")
    }
    mistakes["The tanh is missing."] = np.arctanh(right)
    mistakes["Vectors are rows: write state @ A."] = _step(weights | {"A": weights["A"].T}, *inputs)[0]
    expect(state, right, "For the new state of a small random network", mistakes)
    mistakes = {
        "Predict from the new state, not the old one.": inputs[0] @ weights["C"],
        "The prediction has no tanh: observations may lie beyond 1.": np.tanh(right @ weights["C"]),
    }
    expect(prediction, right @ weights["C"], "For the prediction", mistakes)
    try:
        step({name: np.stack([W, W]) for name, W in weights.items()}, *(np.stack([x, x]) for x in inputs))
    except BadInput:
        raise Mistake(
            "Use @ for every product: unlike np.dot, it can run several networks side by side."
        ) from None
    require_differentiable(lambda weights: step(weights, *inputs)[1], weights)
    return "Run the next cell to unfold it."


@check
def check_damped_step(damped_step: Callable[..., Any]) -> str:
    """Check `damped_step(J, errors, damping)`."""
    J, errors = np.array([[1.0, 0], [1, 1], [0, 2]]), np.array([1.0, 2, -1])
    right = np.array([-21, 3]) / 27
    mistakes = {
        "That step leads uphill: mind the minus sign.": -right,
        "The damping has not been used.": _damped_step(J, errors, 0),
        "Add the damping to the diagonal only, with np.eye.": -np.linalg.solve(J.T @ J + 2, J.T @ errors),
        "Solve the equations with np.linalg.solve: dividing by the diagonal is not enough.": [-0.75, 0],
    }
    given = f"With J = {J.tolist()}, errors {errors.tolist()} and damping 2"
    expect(damped_step(J, errors, 2.0), right, given, mistakes)
    J = np.array([[1.0, 2, 3]])
    expect(damped_step(J, errors[:1], 1.0), -J[0] / 15, "With one error and three weights")
    return "The widget now takes your steps."


class _PairOfArrays(Yours):
    """A step function, which autograd may be tracing: its result is only looked at, never converted."""

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        result = super().__call__(*arguments, **named)
        shapes = [anp.shape(part) for part in result] if isinstance(result, tuple | list) else "one array"
        wanted = [anp.shape(part) for part in arguments[1:3]]
        if shapes != wanted:
            raise BadInput(
                f"{self.name} must return a state and a prediction, of shapes {wanted}, not {shapes}."
            )
        return result


def _step(weights: Weights, state: Array, observation: Array, action: Array) -> tuple[Array, Array]:
    return rcnn.step(weights, state, observation, rcnn.logged(action))


def _damped_step(J: Array, errors: Array, damping: float) -> Array:
    return -np.linalg.solve(J.T @ J + damping * np.eye(J.shape[1]), J.T @ errors)


def _widest_runs(log: Log, count: int) -> list[int]:
    """The present of a late window in each of the episodes that swing furthest."""
    ends = log.last_rows[log.last_rows - log.first_rows >= PAST + FURTHEST]
    spreads = [log.observations[end - FURTHEST : end, 0].std() for end in ends]
    return (ends[np.argsort(spreads)[::-1][:count]] - FURTHEST).tolist()
