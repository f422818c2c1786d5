"""Widgets and checks for lesson 09, "Mountain car"."""

from collections.abc import Callable
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from scipy import sparse

from memrl_edu.agents.base import Policy
from memrl_edu.agents.table import Grid
from memrl_edu.analysis import car_scores
from memrl_edu.analysis.fewest_steps import quickest_actions
from memrl_edu.analysis.playback import play
from memrl_edu.arrays import Array
from memrl_edu.experiments.mountain_car import random_log
from memrl_edu.learners import logs
from memrl_edu.lessons.checking import Mistake, check, expect
from memrl_edu.plots import car, style
from memrl_edu.tasks import mountain_car
from memrl_edu.tasks.mountain_car import LEFT_WALL, MAX_SPEED, RIGHT_END, MountainCar, at_rest
from memrl_edu.widgets import CarScene, Explorer, Yours, choice, slider

TASK = MountainCar()
LOW, HIGH = (LEFT_WALL, -MAX_SPEED), (RIGHT_END, MAX_SPEED)
GRID = Grid(LOW, HIGH, 20)
SHADES = LinearSegmentedColormap.from_list("shades", [(style.BLUE, 0.08), (style.BLUE, 1.0)])
PUSHES: dict[str, dict[str, Any]] = {
    "left": {"marker": "<", "color": style.BLUE, "linestyle": "", "mew": 0},
    "coast": {"marker": ".", "color": style.INK, "linestyle": "", "mew": 0},
    "right": {"marker": ">", "color": style.ORANGE, "linestyle": "", "mew": 0},
}


def quickest(task: MountainCar, start: float = car_scores.TABLE_START) -> Policy:
    """A driver who replays the quickest actions that the search finds from `start`."""
    actions = quickest_actions(task, start)
    return lambda observations, time: (actions[[time or 0]], (time or 0) + 1)


def driving_lab() -> CarScene:
    """Can you get home as soon as the quickest known run?"""
    return CarScene({"You": "keyboard", "Quickest known": quickest(TASK)}, car_scores.TABLE_START, steps=600)


def flow_lab(roll: Callable[..., Any]) -> Explorer:
    """Where does one constant push take the car?"""
    move = Yours(roll, shape=(2,), fallback=mountain_car.roll)
    alt = "The hill, and the phase plane with arrows that circle the valley and the path of one car."
    figure, (hill, plane) = style.figure(2, alt=alt, width_ratios=[2, 3])
    car.draw_hill(hill)
    car.draw_phase_plane(plane)
    points = np.mgrid[-1.12:0.52:13j, -0.06:0.06:9j].reshape(2, -1).T

    def draw(push: int, position: float, steps: int) -> str:
        changes = np.array([move(*point, push) for point in points]) - points
        plane.quiver(*points.T, *changes.T, angles="xy", scale_units="xy", scale=0.55, color=style.INK)
        path = np.array([[position, 0.0]] * (steps + 1))
        for t in range(steps):
            path[t + 1] = move(*path[t], push)
        plane.plot(*path.T, "-o", color=style.BLUE, markevery=[-1])
        hill.plot(path[-1, 0], mountain_car.height(path[-1, 0]) + 0.05, "o", color=style.BLUE, markersize=10)
        return f"So far the car has been between {path[:, 0].min():.2f} and {path[:, 0].max():.2f}."

    controls = {
        "push": choice("push", {"left": -1, "none": 0, "right": 1}, 1),
        "position": slider("released at", -1.2, 0.45, -0.5, 0.05),
        "steps": slider("steps", 0, 150, 60),
    }
    return Explorer(figure, draw, controls, yours=[move])


def rule_lab(rule: Callable[..., int]) -> CarScene:
    """Where does a rule lose time to the quickest known run?"""
    push = Yours(rule, shape=(), fallback=lambda position, velocity: 1 if velocity >= 0 else -1)
    return CarScene(
        lambda start: {"Your rule": _policy(push), "Quickest known": quickest(TASK, start)}, yours=[push]
    )


def coverage_lab() -> Explorer:
    """Which states does a log of random driving show?"""
    alt = "How often a log of random driving visits each part of the phase plane."
    figure, plane = style.figure(alt=alt)
    car.draw_phase_plane(plane)
    shading: dict[str, Any] = {"cmap": SHADES, "norm": LogNorm(1, 1000)}
    figure.colorbar(plane.scatter([], [], c=[], **shading), label="visits")

    @cache
    def log(hold: int) -> logs.Log:
        rng = np.random.default_rng(0)
        behaviour = logs.random_behaviour(TASK.actions, rng, hold)
        return logs.collect(MountainCar(time_limit=1000), 100_000, rng, behaviour, 100)

    def draw(hold: int, size: int) -> str:
        states = log(hold).outcomes[:size]
        visits = np.bincount(Grid(LOW, HIGH, 50).cells(states), minlength=2500).reshape(50, 50)
        _shade(plane, visits, **shading)
        arrivals = np.count_nonzero(states[:, 0] >= TASK.goal)
        return f"The log visits {np.count_nonzero(visits):,} of 2,500 cells. Arrivals: {arrivals}."

    controls = {
        "hold": choice("steps between draws", [1, 5, 20, 100]),
        "size": slider("decisions", 1000, 100_000, 20_000, 1000),
    }
    return Explorer(figure, draw, controls)


def sweeping_lab(sweeper: Any, settled: Array) -> Explorer:
    """Does the order of updates matter? `sweeper` has seen the log, and `settled` is where it should end."""
    visited = np.random.default_rng(0).permutation(np.flatnonzero(sweeper.tries.any(axis=1)))
    orders: dict[str, Callable[[Any, int], int]] = {
        "Most urgent first": lambda planner, count: planner.most_urgent(),
        "In turn, in a shuffled order": lambda planner, count: visited[count % len(visited)],
    }
    alt = "The value of each cell of the phase plane as news of the goal spreads, under two orders of update."
    figure, planes = style.figure(2, alt=alt, sharey=True)
    shading: dict[str, Any] = {"cmap": SHADES, "norm": Normalize(0, 1)}
    films = []
    for plane, (title, order) in zip(planes, orders.items(), strict=True):
        car.draw_phase_plane(plane)
        plane.set_title(title)
        plane.label_outer()
        planner, film = deepcopy(sweeper), []
        for count in range(1501):
            if count % 25 == 0:
                film.append(planner.q.max(axis=1))
            planner.pass_on(order(planner, count))
        films.append(film)
    figure.colorbar(planes[1].scatter([], [], c=[], **shading), label="best Q-value")

    def draw(updates: int) -> str:
        errors = []
        for plane, film in zip(planes, films, strict=True):
            values = film[updates // 25]
            _shade(plane, np.ma.masked_equal(values, 0).reshape(GRID.bins, -1), **shading)
            errors.append(np.abs(values - settled.max(axis=1))[visited].mean())
        return f"Mean distance from the settled values: {errors[0]:.4f} by urgency, {errors[1]:.4f} in turn."

    return Explorer(figure, draw, {"updates": slider("cells passed on", 0, 1500, 200, 25)})


def grid_lab() -> Explorer:
    """What does the table promise on each grid, and what does its car do?"""
    log, discount = random_log(TASK, 100_000, seed=0), 0.98
    arrived = log.outcomes[:, 0] >= TASK.goal
    alt = "The greedy push in each cell of the phase plane, and the path of a car that follows them."
    figure, plane = style.figure(size=(8, 3.8), alt=alt)
    car.draw_phase_plane(plane)
    style.key(figure, {**PUSHES, "the car's path": {"color": style.GREEN}})

    def draw(positions: int, velocities: int) -> str:
        bins = np.array([positions, velocities])
        widths, size = np.subtract(HIGH, LOW) / bins, positions * velocities

        def cells(states: Array) -> Array:
            return np.ravel_multi_index(((states - LOW) / widths).astype(int).T, bins, mode="clip")

        pairs = 3 * cells(log.observations) + log.actions
        tries = np.bincount(pairs, minlength=3 * size)
        paid = np.bincount(pairs, arrived / tries[pairs], 3 * size)
        onward = sparse.csr_array((~arrived / tries[pairs], (pairs, cells(log.outcomes))), (3 * size, size))
        q = np.zeros((size, 3))
        for _ in range(250):
            q = (paid + discount * (onward @ np.maximum.reduce(list(q.T)))).reshape(size, 3)

        centres = LOW + widths * (np.indices((positions, velocities)).reshape(2, -1).T + 0.5)
        for action, look in enumerate(PUSHES.values()):
            chosen = q.any(axis=1) & (q.argmax(axis=1) == action)
            plane.plot(*centres[chosen].T, markersize=min(9, 260 / bins.max()), **look)
        start = at_rest([car_scores.TABLE_START])
        run = play(TASK, lambda seen, _: (q[cells(seen)].argmax(axis=1), None), start, 300)
        plane.plot(*run.states[:, 0].T, color=style.GREEN)
        promise = q[cells(start)].max()
        promised = "nothing"
        if promise > 0:
            promised = (
                f"{promise:.2f}, as for an arrival in {1 + np.log(promise) / np.log(discount):.0f} steps"
            )
        ending = "home in" if run.terminated[0] else "not home after"
        return f"At the start the table promises {promised}. The car is {ending} {run.lengths[0]} steps."

    controls = {
        "positions": slider("ranges of position", 5, 120, 30, 5),
        "velocities": slider("ranges of velocity", 1, 120, 1),
    }
    return Explorer(figure, draw, controls)


def guarded_chances(action_chances: Callable[..., Any]) -> Yours:
    """The reader's `action_chances`, or the course's until theirs is written."""
    return Yours(action_chances, shape=(3,), fallback=_chances)


@check
def check_roll(roll: Callable[..., Any]) -> str:
    """Check `roll(position, velocity, push)`."""
    mistakes = {
        "Move the car by its new velocity, not its old one.": [0.01, 0.0085],
        "Gravity's term is subtracted.": [0.0135, 0.0135],
        "The push is missing.": [0.0075, 0.0075],
        "The change in velocity is added to the old velocity.": [-0.0015, -0.0015],
    }
    expect(roll(0.0, 0.01, 1), [0.0085, 0.0085], "From position 0 at velocity 0.01, pushing right", mistakes)
    mistakes = {
        "Gravity goes with the cosine of 3 times the position.": [0.2 - 0.00345017, -0.00345017],
        "Return the position first.": [-0.00306334, 0.19693666],
    }
    expect(roll(0.2, 0.0, -1), mountain_car.roll(*np.array([0.2, 0, -1])), "From rest at 0.2", mistakes)
    for sign in 1, -1:
        state = np.array([-0.5, 0.07 * sign, sign])
        given = f"At the speed limit, {0.07 * sign}, which must hold before the car is moved"
        expect(roll(*state), mountain_car.roll(*state), given)
    mistakes = {"The wall also sets the velocity to 0.": [-1.2, -0.04772580]}
    expect(roll(-1.19, -0.05, 0), [-1.2, 0], "Coasting into the left wall", mistakes)
    expect(roll(0.59, 0.05, 0), mountain_car.roll(*np.array([0.59, 0.05, 0])), "At the right end, 0.6")
    return "It agrees with the library's simulator."


@check
def check_rule(rule: Yours) -> str:
    """Check that `rule(position, velocity)` gets the car home."""
    rule.shape = ()
    starts = np.array([car_scores.TABLE_START, *mountain_car.START_RANGE])
    counts = car_scores.decisions(TASK, _policy(rule), starts)
    if np.isinf(counts).any():
        raise Mistake(
            f"From {starts[counts.argmax()]} the car is not home after {TASK.time_limit} steps. "
            "When should you push someone on a swing?"
        )
    return f"Home from -0.5 in {counts[0]:.0f} steps. The fewest known are {len(quickest_actions(TASK))}."


@check
def check_action_chances(action_chances: Callable[..., Any]) -> str:
    """Check `action_chances(q, epsilon)`."""
    mistakes: dict[str, Any] = {
        "The random draw may pick the best action too.": [0.15, 0.7, 0.15],
        "The chances must add up to 1: the best action gets its share of epsilon as well.": [0.1, 0.7, 0.1],
        "epsilon is the chance of a random action, not of the best one.": [0.7 / 3, 0.3 + 0.7 / 3, 0.7 / 3],
        "The best action has the largest Q-value.": [0.8, 0.1, 0.1],
    }
    given = "With Q-values [0.2, 0.5, 0.4] and epsilon 0.3"
    expect(action_chances(np.array([0.2, 0.5, 0.4]), 0.3), [0.1, 0.8, 0.1], given, mistakes)
    mistakes = {
        "argmax always takes the first of a tie, so a new table would always push left.": [0.8, 0.1, 0.1],
        "Tied actions share 1 - epsilon between them.": [0.8, 0.1, 0.8],
    }
    given = "With Q-values [0.5, 0.1, 0.5] and epsilon 0.3"
    expect(action_chances(np.array([0.5, 0.1, 0.5]), 0.3), [0.45, 0.1, 0.45], given, mistakes)
    expect(action_chances(np.zeros(3), 0.0), [1 / 3] * 3, "With equal Q-values and epsilon 0")
    return "Run the next cell to explore with it."


def _chances(q: Array, epsilon: float) -> Array:
    best = q == q.max()
    return epsilon / len(q) + (1 - epsilon) * best / best.sum()


def _policy(rule: Callable[..., Any]) -> Policy:
    def policy(observations: Array, memory: None) -> tuple[Array, None]:
        pushes = [rule(*observation) for observation in observations]
        if wrong := set(pushes) - {-1, 0, 1}:
            raise Mistake(f"A push must be -1, 0 or 1, not {wrong.pop()}.")
        return np.array(pushes, int) + 1, None

    return policy


def _shade(plane: Axes, values: Array, **shading: Any) -> None:
    """Colour the phase plane by `values`, (positions, velocities)."""
    extent = LEFT_WALL, RIGHT_END, -MAX_SPEED, MAX_SPEED
    plane.imshow(values.T, origin="lower", extent=extent, aspect="auto", interpolation="nearest", **shading)
