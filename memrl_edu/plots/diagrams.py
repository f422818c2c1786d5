"""The parts of a network diagram: a blank canvas, nodes and arrows."""

from typing import Any

from matplotlib.axes import Axes

from memrl_edu.plots import style

Point = tuple[float, float]


def canvas(size: Point, across: Point, up: Point, alt: str) -> tuple[style.Drawing, Axes]:
    """A figure with no axis lines."""
    figure, axes = style.figure(size=size, alt=alt)
    axes.set(xlim=across, ylim=up)
    axes.set_axis_off()
    return figure, axes


def node(
    axes: Axes, point: Point, label: str, colour: str, size: float = 36, marker: str = "o", **lettering: Any
) -> None:
    """A labelled circle, or another `marker`, `size` points across."""
    axes.scatter(*point, size**2, marker=marker, color=(colour, 0.1), edgecolor=colour, linewidth=1.5)
    axes.text(*point, label, ha="center", va="center", **lettering)


def arrow(
    axes: Axes, start: Point, end: Point, colour: str = style.INK, gap: float = 20, **look: Any
) -> None:
    """An arrow that stops `gap` points short of both ends."""
    ends = {"arrowstyle": "-|>", "color": colour, "shrinkA": gap, "shrinkB": gap}
    axes.annotate("", end, start, arrowprops=ends | look)
