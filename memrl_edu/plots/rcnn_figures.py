"""The figures that set our runs of the RCNN beside its paper. A value of None is a run with no result."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from memrl_edu.plots import style

Values = Sequence[float | None]  # one a seed
MARKERS = "os"


class Row(NamedTuple):
    """One method of Table 1."""

    label: str
    paper: float
    ours: Mapping[str, Values]  # by variant of the task


def table(rows: Mapping[str, Sequence[Row]]) -> Figure:
    """Table 1, a panel for each setting: the paper's number beside each of our seeds."""
    alt = "Decisions to the goal for each method of Table 1: the paper's value beside our seeds."
    figure, panels = style.figure(len(rows), size=(10, 4), alt=alt, sharey=True, squeeze=False)
    for axes, (setting, methods) in zip(panels[0], rows.items(), strict=True):
        for height, row in enumerate(methods):
            axes.vlines(row.paper, height - 0.42, height + 0.42, style.INK, label="paper")
            for index, (variant, values) in enumerate(row.ours.items()):
                _seeds(axes, values, height + 0.42 * (index - 0.5), index, label=variant)
        axes.set_yticks(range(len(methods)), [row.label for row in methods])
        axes.set(title=setting.capitalize(), xlabel="Decisions from -0.5 to the goal")
        axes.set_ylim(len(methods) - 0.5, -0.5)
        axes.xaxis.get_major_locator().set_params(integer=True)
    _legend(figure)
    return figure


def log_sizes(
    curves: Mapping[str, Mapping[str, Mapping[int, Values]]], paper: Mapping[str, int], never: int
) -> Figure:
    """Steps by setting, method and size of log. A car that does not arrive is drawn at `never`."""
    alt = (
        "Decisions to the goal against the number of observations: each seed, and a line through the medians."
    )
    figure, panels = style.figure(len(curves), size=(5 * len(curves), 3.8), alt=alt, squeeze=False)
    for axes, (setting, methods) in zip(panels[0], curves.items(), strict=True):
        axes.axhline(paper[setting], color=style.INK, linewidth=1, label="the paper's RCNN, from 100,000")
        for index, (method, by_size) in enumerate(methods.items()):
            sizes = np.array(list(by_size))
            steps = np.array([[value or never for value in values] for values in by_size.values()])
            look = style.line(index)
            axes.plot(sizes, np.median(steps, axis=1), label=f"{method}, median", **look)
            beside = sizes[:, None] * (1.08 ** (2 * index - 1)) * np.ones_like(steps)
            axes.scatter(beside, steps, 22, look["color"], marker=MARKERS[index], alpha=0.5, linewidths=0)
        axes.set(title=setting.capitalize(), xlabel="Observations", xscale="log", yscale="log")
        ticks = [paper[setting], *(tick for tick in (30, 50, 150, 200, 300) if tick > paper[setting])]
        axes.set_yticks([*ticks, never], [*map(str, ticks), "never"])
        axes.yaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: f"{size:,.0f}"))
    panels[0, 0].set_ylabel("Decisions from -0.5 to the goal")
    _legend(figure)
    return figure


def cart_pole(returns: Mapping[str, Values]) -> Figure:
    """Each seed's mean return in each setting."""
    figure, axes = style.figure(size=(8, 2.8), alt="The mean return of each seed in each cart-pole setting.")
    for height, values in enumerate(returns.values()):
        _seeds(axes, values, height, 0)
    axes.axvline(475, color=style.INK, linewidth=1, label="solved, by Gymnasium's threshold")
    axes.set_yticks(range(len(returns)), list(returns))
    axes.set(xlim=(0, 510), ylim=(len(returns) - 0.5, -0.5), xlabel="Mean return from 1,000 observations")
    _legend(figure)
    return figure


def _seeds(axes: Axes, values: Values, height: float, index: int, **options: Any) -> None:
    """A dot for each seed, fanned out a little so that equal values show, and a count of those with none."""
    found, colour = [value for value in values if value is not None], style.COLOURS[index]
    fan = np.linspace(-0.14, 0.14, len(found) + 2)[1:-1]
    axes.scatter(found, height + fan, 30, colour, marker=MARKERS[index], alpha=0.6, linewidths=0, **options)
    if missing := len(values) - len(found):
        axes.set_xmargin(0.18)  # room for the count
        place = axes.get_yaxis_transform()
        axes.text(1, height, f"{missing} failed", color=colour, ha="right", va="center", transform=place)


def _legend(figure: Figure) -> None:
    """Above the panels, with each label once."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    unique = dict(zip(labels, handles, strict=True))
    figure.legend(unique.values(), unique.keys(), loc="outside upper center", ncols=len(unique))
