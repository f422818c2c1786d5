"""A robot with one decision, how far to drive. Everything about it can be drawn, and worked out exactly."""

from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import grad
from matplotlib.axes import Axes
from scipy.special import ndtr

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.learners import batched
from memrl_edu.lessons.faster import answers
from memrl_edu.lessons.faster.answers import Function
from memrl_edu.plots import style
from memrl_edu.widgets import Explorer, choice, slider

EDGES = np.array([0.3, 1.3, 1.7])  # of the wrong goal and the right one
PAYS = np.array([0.0, -0.1, 0.9, 0.0])  # before, between and after the edges
MEANS = np.linspace(-0.5, 2.5, 121)
START, BEST = 0.2, 1.5  # means


def reward(actions: Array) -> Array:
    """What driving each distance pays."""
    return PAYS[np.searchsorted(EDGES, actions)]


def chances(means: Any, deviation: float) -> tuple[Array, Array]:
    """The chance of each of `PAYS` under Gaussian noise, and its slope by the mean: both (..., 4)."""
    z = (np.array([-np.inf, *EDGES, np.inf]) - np.asarray(means)[..., None]) / deviation
    return np.diff(ndtr(z)), -np.diff(np.exp(-(z**2) / 2)) / (deviation * np.sqrt(2 * np.pi))


def gradient_lab(policy_gradient: Function) -> Explorer:
    """How good is a slope that is estimated from a few noisy tries?"""
    estimate = answers.guarded_gradient(policy_gradient)
    noise = np.random.default_rng(0).standard_normal((300, 256))
    alt = (
        "Left: the reward of each distance, and one batch of tries. Right: the slopes that 300 batches give."
    )
    figure, (world, spread) = style.figure(2, alt=alt)
    _draw_world(world)
    spread.set(xlabel="estimated slope of J", ylabel="share of 300 batches", xlim=(-3, 3), ylim=(0, 1))
    style.key(
        figure,
        {"reward": _REWARD, "its expectation J": style.line(0), "one batch": _TRIES, "true slope": _TRUTH},
    )
    bins = np.linspace(-3, 3, 32)

    def draw(mean: float, deviation: float, batch: int, baseline: float) -> str:
        actions = mean + deviation * noise[:, :batch]
        slopes = np.array([estimate(row, reward(row), mean, deviation, baseline) for row in actions])
        expected, slope = (part @ PAYS for part in chances(mean, deviation))
        world.plot(MEANS, chances(MEANS, deviation)[0] @ PAYS, **style.line(0))
        world.plot(actions[0], reward(actions[0]), **_TRIES)
        world.plot(mean, expected, "o", color=style.BLUE)
        shares = np.histogram(slopes.clip(-3, 3), bins)[0] / len(slopes)
        spread.stairs(shares, bins, fill=True, color=style.ORANGE, alpha=0.7)
        spread.plot([slope, slope], [0, 1], **_TRUTH)
        return (
            f"J is {expected:.2f} and its true slope {slope:+.2f}. Estimates average {slopes.mean():+.2f}, "
            f"with deviation {slopes.std():.2f}; {np.mean(slopes * slope <= 0):.0%} do not point uphill."
        )

    controls = {
        "mean": slider("mean μ", 0.0, 2.0, 1.2, 0.05),
        "deviation": slider("deviation", 0.1, 0.8, 0.4, 0.05),
        "batch": choice("tries in a batch", [1, 4, 16, 64, 256], 16),
        "baseline": slider("baseline b", -1.0, 1.0, -1.0, 0.05),
    }
    return Explorer(figure, draw, controls, yours=[estimate])


def clip_lab(clipped_objective: Function) -> Explorer:
    """How far does one small batch drag the actor, if it is used again and again?"""
    objective = answers.guarded_objective(clipped_objective)
    deviation, updates, ratios = 0.3, 40, np.linspace(0, 2, 101)
    actions = BEST + deviation * np.random.default_rng(1).standard_normal((20, 4))
    advantages = reward(actions) - chances(BEST, deviation)[0] @ PAYS

    def follow(rule: Function, clip: float) -> Array:
        """The mean after each update, (updates + 1, batches)."""

        def total(means: Array) -> Array:
            logs = ((actions - BEST) ** 2 - (actions - means[:, None]) ** 2) / (2 * deviation**2)
            return anp.sum(rule(anp.exp(logs), advantages, clip)) / actions.shape[1]

        path = [np.full(len(actions), BEST)]
        for _ in range(updates):
            path.append(path[-1] + 0.05 * grad(total)(path[-1]))
        return np.array(path)

    alt = "Left: the objective against the ratio. Right: where 20 small batches drag the actor's mean."
    figure, (shape, drift) = style.figure(2, alt=alt)
    shape.set(xlabel="ratio", ylabel="objective", xlim=(0, 2), ylim=(-2, 2))
    shape.axvline(1, color=style.FAINT)
    drift.set(xlabel="updates on the same 4 tries", ylabel="mean μ", xlim=(0, updates), ylim=(1.1, 2.2))
    free = follow(batched.clipped_objective, np.inf)
    drift.plot(free, **_UNCLIPPED)
    signs = {"advantage +1": style.line(0), "advantage \N{MINUS SIGN}1": style.line(1)}
    style.key(figure, signs | {"not clipped": _UNCLIPPED, "clipped": _CLIPPED})

    def draw(clip: float) -> str:
        for index, sign in enumerate([1, -1]):
            values = objective(ratios, np.full_like(ratios, sign), clip)
            checks.finite_array(f"The result of {objective.name}", values, ratios.shape)
            shape.plot(ratios, values, **style.line(index))
        held = follow(objective, clip)
        drift.plot(held, **_CLIPPED)
        before, clipped, unclipped = (
            np.mean(chances(means, deviation)[0] @ PAYS) for means in (BEST, held[-1], free[-1])
        )
        return f"Expected reward: {before:.2f} before, {clipped:.2f} clipped, {unclipped:.2f} not clipped."

    return Explorer(figure, draw, {"clip": slider("clip ε", 0.05, 1.0, 0.2, 0.05)}, yours=[objective])


def optimism_lab(optimistic: Function) -> Explorer:
    """Which way is an actor pushed, when the penalty is nearer than the reward?"""
    hopeful = answers.guarded_optimistic(optimistic)
    alt = "Left: the reward and the critic's value at each mean. Right: the push on the actor at each mean."
    figure, (world, pushes) = style.figure(2, alt=alt)
    _draw_world(world)
    style.key(figure, {"reward": _REWARD, "where the critic settles": style.line(0), "push": _PUSH})
    pushes.set(xlabel="mean μ", ylabel="push on μ (positive: drive further)", xlim=(-0.5, 2.5), ylim=(-3, 3))
    pushes.axhline(0, color=style.FAINT)
    pushes.axvline(START, **_TRUTH)
    pushes.text(START, -2.8, " start")

    def draw(optimism: float, deviation: float) -> str:
        shares, slopes = chances(MEANS, deviation)
        value, reach = np.zeros(len(MEANS)), 0.5
        for _ in range(30):  # by bisection, the value at which the critic's errors average 0
            advantages = hopeful(PAYS - value[:, None], optimism)
            value, reach = value + reach * np.sign(np.sum(shares * advantages, axis=1)), reach / 2
        spread = np.sqrt(np.sum(shares * advantages**2, axis=1))
        push = np.sum(slopes * advantages, axis=1) / (spread + 1e-8)
        world.plot(MEANS, value, **style.line(0))
        pushes.plot(MEANS, push, **_PUSH)
        pushes.fill_between(MEANS, push, where=push > 0, color=style.PURPLE, alpha=0.2, linewidth=0)
        first = np.interp(START, MEANS, push)
        return f"At the start the push is {first:+.2f}: the actor {'advances' if first > 0 else 'retreats'}."

    controls = {
        "optimism": slider("optimism", 0.0, 0.98, 0.0, 0.02),
        "deviation": slider("deviation", 0.3, 0.8, 0.4, 0.05),
    }
    return Explorer(figure, draw, controls, yours=[hopeful])


_REWARD: dict[str, Any] = {"color": style.INK, "linewidth": 1}
_PUSH: dict[str, Any] = {"color": style.PURPLE}
_TRIES: dict[str, Any] = {"color": style.ORANGE, "marker": "x", "linestyle": ""}
_TRUTH: dict[str, Any] = {"color": style.INK, "linestyle": "--", "linewidth": 1.5}
_CLIPPED: dict[str, Any] = {"color": style.GREEN, "linewidth": 1.2}
_UNCLIPPED: dict[str, Any] = {"color": style.INK, "linestyle": ":", "linewidth": 1}


def _draw_world(axes: Axes) -> None:
    axes.set(xlabel="distance driven, or its mean μ", ylabel="reward", xlim=(-0.5, 2.5), ylim=(-0.2, 1))
    axes.stairs(PAYS, [-0.5, *EDGES, 2.5], baseline=None, **_REWARD)
