"""The diagram of a network with one hidden layer, for lessons 02 and 03."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
from matplotlib.axes import Axes

from memrl_edu.plots import style


def draw_layers(axes: Axes, inputs: Sequence[str], outputs: Sequence[str], weights: Sequence[str]) -> None:
    """Named inputs on the left, named outputs on the right, and the names of the two layers' weights."""
    axes.set(xlim=(-1, 3), ylim=(-3.3, 2.6))
    axes.set_axis_off()
    heights = [(count - 1) / 2 - np.arange(count) for count in (len(inputs), 5, len(outputs))]
    for column, layers in enumerate(pairwise(heights)):
        for start, end in product(*layers):
            axes.plot([column + 0.07, column + 0.93], [start, end], color=style.INK, linewidth=0.6)
        axes.text(column + 0.35 + 0.3 * column, 2.1, weights[column], ha="center", fontsize=12)
    for column, colour in enumerate((style.GREEN, style.PURPLE, style.BLUE)):
        places = np.full(len(heights[column]), column), heights[column]
        axes.scatter(*places, 330, color=(colour, 0.25), edgecolor=colour, linewidth=2)
    for height, name in zip(heights[0], inputs, strict=True):
        axes.text(-0.12, height, name, ha="right", va="center")
    for height, name in zip(heights[2], outputs, strict=True):
        axes.text(2.12, height, name, va="center")
    axes.text(1, -3.1, "hidden neurons $h$", ha="center")
