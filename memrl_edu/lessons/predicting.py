"""Widgets and checks for lesson 01, "Learning to predict"."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from memrl_edu.arrays import Array
from memrl_edu.learners import td
from memrl_edu.lessons.checking import Mistake, check, expect
from memrl_edu.plots import style
from memrl_edu.tasks.random_walk import RandomWalk, Walk
from memrl_edu.widgets import Explorer, Yours, log_slider, slider

TASK = RandomWalk()
NAMES = ("left end", *"ABCDE", "right end")
INNER = np.arange(1, 6)
GUESS = np.pad(np.full(5, 0.5), 1)


def diagram() -> style.Drawing:
    """The five states between the two ends."""
    alt = "States A to E in a row between two ends. Walks start at C. Only reaching the right end pays."
    figure, axes = style.figure(size=(8, 1.4), alt=alt)
    axes.set(xlim=(-0.5, 6.5), ylim=(-0.6, 0.5))
    axes.set_axis_off()
    axes.scatter(INNER, np.zeros(5), 1100, color=(style.BLUE, 0.2), edgecolor=style.BLUE, linewidth=2)
    axes.scatter([0, 6], [0, 0], 1100, marker="s", color=style.FAINT, edgecolor=style.INK)
    for state, name in enumerate(NAMES):
        axes.text(state, 0, name.split()[-1], ha="center", va="center", fontsize=12)
    for left, heads in enumerate(["<|-", *["<|-|>"] * 4, "-|>"]):
        axes.annotate(
            "", (left + 0.77, 0), (left + 0.23, 0), arrowprops={"arrowstyle": heads, "color": style.INK}
        )
        axes.text(left + 0.5, 0.15, f"r = {int(left == 5)}", ha="center", weight=700 if left == 5 else 400)
    axes.text(3, -0.48, "start", ha="center")
    return figure


def walk_lab() -> Explorer:
    """What does the average of many returns settle on?"""
    walks = TASK.walks(300, np.random.default_rng(1))
    alt = "Left: the path of the latest walk. Right: the return of each walk, and their running average."
    figure, (path, average) = style.figure(2, alt=alt)
    longest = max(len(walk.rewards) for walk in walks)
    path.set(title="The latest walk", xlabel="step", xlim=(-1, longest + 1), ylim=(-0.4, 6.4))
    path.set_yticks(range(7), NAMES)
    path.grid(axis="y")
    average.set(title="Returns from C", xlabel="walk", ylabel="return", xlim=(0.8, 330), ylim=(-0.05, 1.05))
    average.set_xscale("log")
    average.set_xticks([1, 10, 100], ["1", "10", "100"])
    dots: dict[str, Any] = {"color": style.ORANGE, "marker": ".", "linestyle": "", "alpha": 0.6}
    style.key(figure, {"one return": dots, "average so far": style.line(0)})

    def draw(count: int, discount: float) -> str:
        path.plot(walks[count - 1].states, ".-", color=style.PURPLE)
        seen = np.array([td.returns(walk.rewards, discount)[0] for walk in walks[:count]])
        numbers = np.arange(1, count + 1)
        average.plot(numbers, seen, **dots)
        average.plot(numbers, seen.cumsum() / numbers, **style.line(0))
        steps = len(walks[count - 1].rewards)
        return (
            f"Walk {count} took {steps} steps and returned {seen[-1]:.3f}. The average is {seen.mean():.3f}."
        )

    return Explorer(figure, draw, {"count": slider("walks", 1, 300, 10), "discount": _discount()})


def sweep_lab(backup: Callable[..., Any]) -> Explorer:
    """Where do repeated Bellman backups lead, and does the first guess matter?"""
    sweep = Yours(backup, shape=(7,), fallback=_backup)
    figure, axes = style.figure(
        alt="The values of states A to E after each sweep, closing on the true values."
    )
    _value_axes(figure, axes)

    def draw(sweeps: int, guess: float, discount: float) -> str:
        values = np.pad(np.full(5, guess), 1)
        for _ in range(sweeps):
            axes.plot(INNER, values[INNER], color=style.INK, alpha=0.5, linewidth=0.8)
            values = sweep(values, discount)
        return _draw_values(axes, values, discount)

    controls = {"sweeps": slider("sweeps", 0, 40, 3), "guess": slider("first guess", 0.0, 1.0, 0.0, 0.05)}
    return Explorer(figure, draw, {**controls, "discount": _discount()}, yours=[sweep])


def update_lab(td_update: Callable[..., float]) -> Explorer:
    """Which value does one step change, and by how much?"""
    update = guarded_update(td_update)
    walks = TASK.walks(200, np.random.default_rng(2))
    moves = [move for walk in walks for move in zip(walk.states, walk.rewards, walk.states[1:], strict=False)]
    ends = np.cumsum([len(walk.rewards) for walk in walks])
    taken = 0
    figure, axes = style.figure(
        alt="The estimated and true values of states A to E, with the latest TD update."
    )
    target_look: dict[str, Any] = {
        "color": style.ORANGE,
        "marker": "x",
        "linestyle": "",
        "markersize": 10,
        "mew": 2,
    }
    _value_axes(figure, axes, {"latest target": target_look})

    def go_to(steps: int) -> None:
        nonlocal taken
        taken = min(steps, len(moves))

    def finish(count: int) -> None:
        go_to(ends[min(int(np.searchsorted(ends, taken, "right")) + count, len(ends)) - 1])

    def draw(step_size: float, discount: float) -> str:
        values = GUESS.copy()
        if not taken:
            axes.plot(3, 0.02, "^", color=style.PURPLE, markersize=12)
            return f"The walker (▲) stands on C. Press One step.\n{_draw_values(axes, values, discount)}"
        for state, reward, after in moves[:taken]:
            old = values[state]
            values[state] = update(old, reward, values[after], step_size, discount)
        target = reward + discount * values[after]
        axes.plot([state, after], [0.02, 0.02], "-^", color=style.PURPLE, markersize=12, markevery=[1])
        axes.plot([state, state], [old, target], ":", color=style.ORANGE)
        axes.plot(state, target, **target_look)
        return (
            f"Walk {np.searchsorted(ends, taken) + 1} of {len(ends)}: {NAMES[state]} → {NAMES[after]}. "
            f"Target {reward:g} + {discount:g} · {values[after]:.3f} = {target:.3f}, "
            f"δ = {target - old:+.3f}. "
            f"V({NAMES[state]}): {old:.3f} → {values[state]:.3f}.\n{_draw_values(axes, values, discount)}"
        )

    buttons = {
        "One step": lambda: go_to(taken + 1),
        "Finish the walk": lambda: finish(1),
        "Ten walks": lambda: finish(10),
        "Reset": lambda: go_to(0),
    }
    controls = {"step_size": slider("step size", 0.0, 1.0, 0.1), "discount": _discount()}
    return Explorer(figure, draw, controls, buttons, yours=[update])


def race_lab() -> Explorer:
    """Which rule learns more from the same walks, and at what step size?"""
    rng = np.random.default_rng(3)
    runs = [TASK.walks(100, rng) for _ in range(20)]
    rules: dict[str, Any] = {"TD(0)": td.td_learning, "Monte Carlo": td.monte_carlo}
    alt = "The error of TD(0) and of Monte Carlo over 100 walks, as the mean of 20 runs."
    figure, axes = style.figure(alt=alt)
    axes.set(xlabel="walks", ylabel="RMS error (mean of 20 runs)", xlim=(0, 100), ylim=(0, 0.5))
    style.key(figure, {name: style.line(index) for index, name in enumerate(rules)})

    def draw(step_size: float, discount: float) -> str:
        last = []
        for index, (name, rule) in enumerate(rules.items()):
            errors = rms_error(
                np.array([rule(GUESS, walks, step_size, discount) for walks in runs]), discount
            )
            band = np.quantile(errors, [0.25, 0.75], axis=0)
            axes.fill_between(range(101), *band, color=style.COLOURS[index], alpha=0.15, linewidth=0)
            axes.plot(errors.mean(axis=0), **style.line(index))
            last.append(f"{name} {errors[:, -1].mean():.3f}")
        return f"Error after 100 walks: {', '.join(last)}. Each band holds the middle half of the runs."

    return Explorer(
        figure, draw, {"step_size": log_slider("step size", 0.01, 1, 0.1), "discount": _discount()}
    )


def ends_lab() -> Explorer:
    """What does TD learn if the table's entries for the two ends are not 0?"""
    walks: list[Walk] = TASK.walks(1000, np.random.default_rng(4))
    figure, axes = style.figure(alt="The values that TD(0) learns in 1,000 walks, beside the true values.")
    _value_axes(figure, axes)
    axes.set_ylim(-0.1, 2)

    def draw(end: float, discount: float) -> str:
        first = np.pad(GUESS[INNER], 1, constant_values=end)
        axes.plot([0, 6], [end, end], "s", color=style.BLUE)
        return _draw_values(axes, td.td_learning(first, walks, 0.02, discount)[-1], discount)

    return Explorer(
        figure, draw, {"end": slider("entry for the ends", 0.0, 1.0, 0.5, 0.05), "discount": _discount()}
    )


def rms_error(values: Array, discount: float) -> Array:
    """The root mean square distance from the truth over A to E, of tables (..., 7)."""
    return np.sqrt(np.mean((values - TASK.true_values(discount))[..., INNER] ** 2, axis=-1))


def guarded_update(td_update: Callable[..., float]) -> Yours:
    """The reader's `td_update`, or the library's until theirs is written."""
    return Yours(td_update, shape=(), fallback=td.td_update)


@check
def check_returns(returns: Callable[..., Any]) -> str:
    """Check `returns(rewards, discount)`."""
    mistakes: dict[str, Any] = {
        "Give a return for every step, not only for the first.": 2.0,
        "Leave out the return from the end itself, which is always 0.": [2, 2, 4, 0],
        "The order is reversed: the return of the first step comes first.": [4, 2, 2],
        "The discount has not been used.": [5, 4, 4],
        "A step's own reward is not discounted: only what follows it is.": [1, 1, 2],
        "A return sums the rewards still to come, not those already received.": [1, 0.5, 4.25],
        "Count the powers of the discount from step t, not from the episode's start.": [2, 1, 1],
    }
    expect(returns([1.0, 0.0, 4.0], 0.5), [2, 2, 4], "With rewards [1, 0, 4] and discount 0.5", mistakes)
    whole = {"An array of integers drops the fractions: start from np.zeros(len(rewards)).": [0, 0, 0, 1]}
    expect(
        returns([0, 0, 0, 1], 0.9), [0.729, 0.81, 0.9, 1], "With rewards [0, 0, 0, 1] and discount 0.9", whole
    )
    return "Each return is one reward plus the discounted return after it."


@check
def check_backup(backup: Callable[..., Any]) -> str:
    """Check `backup(values, discount)`."""
    values = np.array([0, 0.2, 0.4, 0.4, 0.8, 0.6, 0])
    right, reward = _backup(values, 0.5), 0.5 * np.eye(7)[5]
    in_place = values.copy()
    for state in INNER:
        in_place[state] = _backup(in_place, 0.5)[state]
    mistakes = {
        "The step from E to the right end pays 1.": right - reward,
        "E's reward comes only half of the time.": right + reward,
        "The discount multiplies the next value, but not the reward.": right - reward / 2,
        "The discount has not been used.": _backup(values, 1),
        "Each neighbour is reached with probability 1/2.": 2 * right,
        "Read from the old table and write to a new one, so that every state sees the same values.": in_place,
        "The right end is worth 0: its reward is paid on the way in.": right + np.eye(7)[6],
        "Return the whole table, with the two ends.": right[INNER],
    }
    expect(backup(values, 0.5), right, f"With values {values.tolist()} and discount 0.5", mistakes)
    truth = TASK.true_values(0.9)
    expect(backup(truth, 0.9), truth, "With the true values for discount 0.9")
    return "The true values come back unchanged, as the Bellman equation says."


@check
def check_td_update(td_update: Callable[..., float]) -> str:
    """Check `td_update(value, reward, next_value, step_size, discount)`."""
    mistakes = {
        "That is the TD error. Return the new value.": 1.2,
        "That is the change. Add it to the old value.": 0.12,
        "That is the target. Move only step_size of the way towards it.": 1.4,
        "The sign is reversed: the error is the target minus the value.": 0.08,
        "The discount has not been used.": 0.36,
        "The reward is missing from the target.": 0.22,
        "Subtract the old value from the target before you scale it.": 0.34,
        "The discount multiplies next_value only.": 0.27,
        "The discount multiplies next_value, not its difference from value.": 0.33,
    }
    given = "With value 0.2, reward 1, next_value 0.8, step_size 0.1 and discount 0.5"
    expect(td_update(0.2, 1.0, 0.8, 0.1, 0.5), 0.32, given, mistakes)
    if not np.isclose(td_update(0.9, 0.0, 0.5, 1.0, 0.8), 0.4):
        raise Mistake("With step_size 1 the new value should be the target itself, whatever the old one was.")
    return "The widgets now run your rule."


def _backup(values: Array, discount: float) -> Array:
    return np.pad((discount * (values[:-2] + values[2:]) + (INNER == 5)) / 2, 1)


def _discount() -> Any:
    return slider("discount", 0.0, 1.0, 1.0)


_ESTIMATE: dict[str, Any] = {"color": style.BLUE, "marker": "o"}
_TRUTH: dict[str, Any] = {"color": style.INK, "linestyle": "--", "linewidth": 1.5}


def _value_axes(figure: style.Drawing, axes: Axes, more: dict[str, Any] | None = None) -> None:
    axes.set(xlabel="state", ylabel="value", xlim=(-0.4, 6.4), ylim=(-0.05, 1.05))
    axes.set_xticks(range(7), NAMES)
    style.key(figure, {"estimate": _ESTIMATE, "true value": _TRUTH, **(more or {})})


def _draw_values(axes: Axes, values: Array, discount: float) -> str:
    axes.plot(INNER, TASK.true_values(discount)[INNER], **_TRUTH)
    axes.plot(INNER, values[INNER], **_ESTIMATE)
    return f"RMS error {rms_error(values, discount):.3f}."
