"""Diagrams of the Elman network: as it is wired, and unrolled through time."""

from itertools import product
from typing import Any

from matplotlib.axes import Axes

from memrl_edu.plots import style
from memrl_edu.plots.diagrams import Point, arrow, canvas, node


def wiring() -> style.Drawing:
    """Two sensors, three hidden neurons, and the critic and the actor."""
    alt = (
        "The observation reaches the hidden neurons through weights U, and their own last outputs through W. "
        "The critic and the actor read the hidden neurons, whose outputs are also kept for the next step."
    )
    figure, axes = canvas((8, 3.4), (-0.6, 9), (-0.75, 2.45), alt)
    sensors, last = [(0.6, 0.0), (1.8, 0.0)], [(3.6, 0.0), (4.6, 0.0), (5.6, 0.0)]
    hidden, outputs = [(2.1, 1.1), (3.1, 1.1), (4.1, 1.1)], [(2.4, 2.1), (3.8, 2.1)]
    for sources, targets, colour in [
        (sensors, hidden, style.INK),
        (last, hidden, style.BLUE),
        (hidden, outputs, style.INK),
    ]:
        for start, end in product(sources, targets):
            arrow(axes, start, end, colour, gap=13, linewidth=0.9)
    for points, colour in [(sensors, style.INK), (last + hidden, style.BLUE), (outputs, style.GREEN)]:
        for point in points:
            node(axes, point, "", colour, size=23)
    loop: dict[str, Any] = {
        "linestyle": "--",
        "connectionstyle": "arc,angleA=0,angleB=0,armA=330,armB=130,rad=25",
    }
    arrow(axes, hidden[-1], last[-1], style.BLUE, gap=15, **loop)
    for x, y, text in [
        (1.2, -0.5, "observation $x_t$"),
        (4.6, -0.5, "last hidden state $h_{t-1}$"),
        (0.7, 1.1, "hidden state $h_t$"),
        (1.6, 2.1, "critic"),
        (4.6, 2.1, "actor"),
        (0.7, 0.55, "$U$"),
        (5.5, 0.55, "$W$"),
        (7.8, 0.55, "kept for\nthe next step"),
    ]:
        axes.text(x, y, text, ha="center", va="center", fontsize=11.5)
    return figure


def unrolled() -> style.Drawing:
    """Four steps side by side, with the way that a gradient takes back from the last."""
    alt = (
        "One copy of the hidden layer for each of four steps, all with the same weights U and W. "
        "The loss is at the last step, and its gradient runs back along the chain to the first."
    )
    figure, axes = canvas((8, 2.6), (-1.2, 4.3), (-0.35, 1.65), alt)
    axes.text(-1, 1, "0", ha="center", va="center", fontsize=12)
    for t in range(4):
        node(axes, (t, 0), f"$x_{t}$", style.INK)
        node(axes, (t, 1), f"$h_{t}$", style.BLUE)
        arrow(axes, (t, 0), (t, 1))
        arrow(axes, (t - 1, 1), (t, 1), style.BLUE)
        backwards(axes, (t + 1, 1), (t, 1))
        axes.text(t + 0.06, 0.42, "$U$", fontsize=11.5)
        axes.text(t - 0.5, 0.78, "$W$", ha="center", fontsize=11.5)
    node(axes, (4, 1), "loss", style.GREEN)
    arrow(axes, (3, 1), (4, 1))
    axes.text(2, 1.5, "the gradient", ha="center", color=style.ORANGE)
    return figure


def backwards(axes: Axes, start: Point, end: Point) -> None:
    """One hop of the gradient, arching over the forward arrow."""
    arrow(axes, start, end, style.ORANGE, linestyle="--", linewidth=1.6, connectionstyle="arc3,rad=0.5")
