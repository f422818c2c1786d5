"""Pictures of the crane, whose equations are in the notebook, and of the learners' results on it."""

from collections.abc import Mapping

import numpy as np

from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.analysis.sweep_results import Sweep
from memrl_edu.arrays import Array
from memrl_edu.learners.logs import Log
from memrl_edu.lessons.own_problem import answers
from memrl_edu.lessons.own_problem.answers import Function
from memrl_edu.networks import elman
from memrl_edu.plots import bands, style
from memrl_edu.widgets import Explorer, Yours, log_slider, slider, toggle

STEPS = 30  # of an episode


def diagram() -> style.Drawing:
    """The trolley, the load and the target."""
    alt = (
        "A load hangs from a trolley on a rail. It swings past a target on the ground, and a camera sees it."
    )
    figure, axes = style.figure(size=(8, 2.3), alt=alt)
    axes.set(xlim=(-2.4, 2.4), ylim=(-0.45, 2.5))
    axes.set_axis_off()
    axes.hlines([0, 2], -1.5, 1.5, color=style.INK)
    axes.plot([-0.2, 0.8], [2, 0.7], color=style.INK, linewidth=1)
    axes.plot(-0.2, 2, "s", color=style.BLUE, markersize=16)
    axes.plot(0.8, 0.7, "o", color=style.ORANGE, markersize=22)
    axes.plot([0, 0], [0, 1.3], ":", color=style.GREEN)
    axes.plot(0, 0, "^", color=style.GREEN, markersize=12)
    for tip, tail, heads in [((0.8, 0.3), (0, 0.3), "-|>"), ((1.35, 0.95), (0.95, 0.75), "-|>")]:
        axes.annotate("", tip, tail, arrowprops={"arrowstyle": heads, "color": style.INK})
    axes.text(-0.2, 2.3, "action a: where the trolley stands", ha="center")
    axes.text(0.87, 0.22, "position x: seen")
    axes.text(1.4, 0.9, "velocity v: hidden")
    axes.text(0, -0.42, "target", ha="center")
    return figure


def cloud_lab(swing: Function, steer: Function) -> Explorer:
    """Can a controller bring a whole region of starts to rest?"""
    move = Yours(swing, lambda position, *_: (2, len(position)))
    control = answers.guarded_steer(steer)
    angles = np.linspace(0, 2 * np.pi, 1200, endpoint=False)
    rim = np.array([np.cos(angles), 0.4 * np.sin(angles)])
    alt = "Left: a region of starting states, and where it is later. Right: four loads' positions over time."
    figure, (plane, traces) = style.figure(2, alt=alt)
    plane.set(xlabel="position", ylabel="velocity", xlim=(-1.6, 1.6), ylim=(-1, 1))
    plane.plot(*rim, "--", color=style.INK, linewidth=1, label="at the start")
    plane.fill([], [], color=style.BLUE, alpha=0.5, label="now")
    plane.legend(loc="upper left", ncols=2, fontsize=9)
    traces.set(xlabel="step", ylabel="position", xlim=(0, STEPS), ylim=(-1.6, 1.6))

    def draw(spring: float, brake: float, step: int) -> str:
        states, previous = [rim], rim[0]
        for _ in range(STEPS):
            position, velocity = states[-1]
            states.append(move(position, velocity, control(position, previous, spring, brake)))
            previous = position
        plane.fill(*states[step], color=style.BLUE, alpha=0.5)
        for index in range(4):
            traces.plot([state[0, 300 * index + 100] for state in states], linewidth=1.5, **style.line(index))
        traces.axvline(step, color=style.INK, linewidth=1)
        return f"After {step} steps the region has {_area(states[step]) / _area(rim):.0%} of its first area."

    controls = {
        "spring": slider("spring (position)", -1.0, 4.0, 2.0, 0.1),
        "brake": slider("brake (memory)", -1.0, 6.0, 0.0, 0.1),
        "step": slider("step", 0, STEPS, 12),
    }
    return Explorer(figure, draw, controls, yours=[move, control])


def units_lab(merge: Function) -> Explorer:
    """What do the hidden neurons make of a sensor in other units?"""
    update, rng = answers.guarded_merge(merge), np.random.default_rng(0)
    stretches, positions = rng.normal(0, 0.6, (5, 200)), np.linspace(-1.5, 1.5, 121)
    weights, biases = rng.normal(0, 2, 8), rng.uniform(-1, 1, 8)
    figure, axes = style.figure(alt="The outputs of eight untrained neurons against the load's position.")
    axes.set(
        xlabel="position of the load (m)",
        ylabel="output of each neuron",
        xlim=(-1.5, 1.5),
        ylim=(-0.55, 0.55),
    )

    def draw(scale: float, offset: float, rescale: bool) -> str:
        count, mean, variance = 0, 0.0, 0.0
        for stretch in stretches:
            count, mean, variance = update(count, mean, variance, scale * (stretch + offset))
        deviation, readings = max(variance, 1e-30) ** 0.5, scale * (positions + offset)
        inputs = (readings - mean) / deviation if rescale else readings
        outputs = elman.sigmoid(inputs[:, None] * weights + biases)
        axes.plot(positions, outputs, color=style.BLUE, linewidth=1.2)
        return (
            f"The readings have mean {mean:.4g} and deviation {deviation:.3g}. "
            f"From left to right an output changes by {np.ptp(outputs, axis=0).mean():.2f} on average."
        )

    controls = {
        "scale": log_slider("units to the metre", 0.001, 1000, 1),
        "offset": slider("metres from the wall", 0.0, 5.0, 0.0, 0.1),
        "rescale": toggle("rescale"),
    }
    return Explorer(figure, draw, controls, yours=[update])


def seeds_figure(results: Sweep) -> style.Drawing:
    """A sweep's learning curves, beside the final score of every run."""
    alt = "Left: each cell's mean return in training, with a 95% band. Right: the final score of every run."
    figure, (curves, finals) = style.figure(2, size=(8, 3.6), alt=alt, width_ratios=[3, 2], sharey=True)
    bands.draw_bands(curves, {name: results.band(name) for name in results.settings})
    curves.get_legend().remove()
    figure.legend(loc="outside upper center", ncols=3, fontsize=9)
    curves.set(ylabel="return", ylim=(0, STEPS))
    for index, name in enumerate(results.settings):
        scores = _scores(results, name)
        finals.plot([index] * len(scores), scores, "o", color=style.line(index)["color"], alpha=0.7)
    finals.set_xticks(range(len(results.settings)), results.settings, rotation=25, ha="right")
    finals.set(title="Best checkpoint, without noise", xlim=(-0.5, len(results.settings) - 0.5))
    return figure


def prediction_figure(model: Rcnn, episode: Log, seen: int = 5) -> style.Drawing:
    """The model's forecast of an episode, from its first few observations and all its actions."""
    forecast = model.predict(episode.observations[:seen, None], episode.actions[:, None])[:, 0]
    error = np.sqrt(np.mean((forecast - episode.outcomes)[seen:] ** 2))
    figure, axes = style.figure(size=(8, 2.6), alt="A held-out episode, and the model's forecast of it.")
    steps = np.arange(1, len(episode) + 1)
    axes.plot(steps, episode.outcomes[:, 0], label="held-out episode", **style.line(0))
    axes.plot(steps, forecast[:, 0], label=f"forecast (RMS error {error:.3f})", **style.line(1))
    axes.axvspan(0, seen - 1, color=style.FAINT, label="seen by the model")
    axes.set(xlabel="step", ylabel="position", xlim=(0, len(episode)))
    figure.legend(loc="outside upper right", ncols=3)
    return figure


def experience_figure(results: Sweep, others: Mapping[str, tuple[int, list[float]]]) -> style.Drawing:
    """Final scores against the steps that they cost: a sweep's, and `others` as (steps, scores)."""
    figure, axes = style.figure(
        size=(8, 2.8), alt="Each run's final score against the real steps that it took."
    )
    steps = max(record["steps"] for record in results.records)
    groups = {name: (steps, _scores(results, name)) for name in results.settings} | dict(others)
    for index, (name, (cost, scores)) in enumerate(groups.items()):
        look = {"marker": "osD^vP*X"[index % 8], "color": style.line(index)["color"]}
        axes.scatter([cost] * len(scores), scores, label=name, alpha=0.8, **look)
    axes.set(xscale="log", xlabel="steps of the real crane learned from", ylabel="return", ylim=(0, STEPS))
    figure.legend(loc="outside right center")
    return figure


def _scores(results: Sweep, setting: str) -> list[float]:
    return [
        run["mean return"] for run in results.records if run["setting"] == setting and "mean return" in run
    ]


def _area(corners: Array) -> float:
    """Of a polygon, by the shoelace formula."""
    x, y = corners
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)
