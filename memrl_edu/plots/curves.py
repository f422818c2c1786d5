"""Learning curves, and traces of one episode."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.errors import BadInput
from memrl_edu.learners.progress import Point
from memrl_edu.plots import style

MOST_LINES = 4  # a trace with more columns is drawn as a heat map
MOST_POINTS = 300  # of one learning curve

# A chart is plain data, so that matplotlib and the browser can both draw it. Its keys are "title", "xlabel",
# "x" and "y" (limits), "log", "heat", "marks" ([x, label] pairs) and "lines" (each a "name", "x" and "y").
Chart = dict[str, Any]


class Trace(NamedTuple):
    """Something to show beside a scene, step by step."""

    title: str
    values: ArrayLike  # (time,), or (time, columns)
    labels: Sequence[str] = ()  # one a column
    limits: tuple[float, float] | None = None


def trace_chart(trace: Trace, steps: int) -> Chart:
    """A trace over an episode of `steps` steps."""
    shape = ("time",) if np.ndim(trace.values) == 1 else ("time", "columns")
    values = checks.finite_array(f"The trace {trace.title!r}", trace.values, shape).astype(float)
    columns = values.reshape(len(values), -1)[: steps + 1].T
    labels = list(trace.labels) or [""] * len(columns)
    if len(labels) != len(columns):
        raise BadInput(f"The trace {trace.title!r} has {len(columns)} columns but {len(labels)} labels.")
    heat = len(columns) > MOST_LINES
    time = [] if heat else list(range(columns.shape[1]))  # a heat map needs none, and has many lines to send
    lines = [
        {"name": name, "x": time, "y": y.round(4).tolist()} for name, y in zip(labels, columns, strict=True)
    ]
    limits = trace.limits or _span(columns)
    return _chart(trace.title, "step", (0, max(steps, 1)), limits, lines) | {"heat": heat}


def learning_charts(history: Sequence[Point]) -> list[Chart]:
    """A chart for each measure. Measures named "title: first" and "title: second" share one."""
    points = [*history[: -1 : 1 + len(history) // MOST_POINTS], *history[-1:]]
    groups: dict[str, dict[str, list[tuple[int, float]]]] = {}
    phases: dict[str, int] = {}
    for point in points:
        phases.setdefault(point.phase, int(point.steps))
        for key, value in point.measures.items():
            title, _, name = key.partition(": ")
            if np.isfinite(value):
                groups.setdefault(title, {}).setdefault(name, []).append((int(point.steps), float(value)))
    charts = []
    for title, curves in groups.items():
        lines = [{"name": n, "x": [x for x, _ in c], "y": [y for _, y in c]} for n, c in curves.items()]
        x, y = np.concatenate(list(curves.values())).T
        log = bool(y.min() > 0 and y.max() > 20 * y.min() and ("error" in title or "loss" in title))
        limits = (y.min() / 1.5, y.max() * 1.5) if log else _span(y)
        marks = [[at, phase] for phase, at in phases.items() if x.min() <= at < x.max()]
        chart = _chart(title, "training steps", (x.min(), max(x.max(), x.min() + 1)), limits, lines)
        charts.append(chart | {"log": log, "marks": marks if len(marks) > 1 else []})
    return charts


def draw_chart(axes: Axes, chart: Chart) -> None:
    """Draw what `trace_chart` or `learning_charts` made."""
    lines = chart["lines"]
    axes.set(title=chart["title"], xlabel=chart["xlabel"], xlim=chart["x"])
    named = any(line["name"] for line in lines)
    if chart["heat"]:
        reach = np.abs(chart["y"]).max()
        axes.imshow([line["y"] for line in lines], style.SIGNED, vmin=-reach, vmax=reach, aspect="auto")
        if named:
            axes.set_yticks(range(len(lines)), [line["name"] for line in lines], fontsize=7)
        return
    for index, line in enumerate(lines):
        axes.plot(line["x"], line["y"], label=line["name"], **style.line(index))
    for index, (at, label) in enumerate(chart["marks"]):
        axes.axvline(at, color=style.FAINT, linewidth=1)
        height = 0.09 + 0.08 * (index % 4)
        axes.text(at, height, f" {label}", transform=axes.get_xaxis_transform(), va="top", fontsize=8)
    axes.set(yscale="log" if chart["log"] else "linear", ylim=chart["y"])
    axes.locator_params(axis="x", nbins=4)
    if named:
        axes.legend(fontsize=8)


def _span(values: Any) -> tuple[float, float]:
    low, high = min(values.min(), 0), max(values.max(), 0)
    return low * 1.05, (high * 1.05 if high > low else 1)


def _chart(title: str, xlabel: str, x: Sequence[float], y: Sequence[float], lines: list[Any]) -> Chart:
    limits = {"x": [float(end) for end in x], "y": [float(end) for end in y]}
    return {
        "title": title,
        "xlabel": xlabel,
        "lines": lines,
        "log": False,
        "heat": False,
        "marks": [],
    } | limits
