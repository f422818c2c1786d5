"""The mountain car's hill and its phase plane."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from memrl_edu.arrays import Array
from memrl_edu.plots import style
from memrl_edu.tasks.mountain_car import LEFT_WALL, MAX_SPEED, RIGHT_END, height

ROAD = np.linspace(LEFT_WALL, RIGHT_END, 91)


def draw_hill(axes: Axes, goal: float = 0.5) -> None:
    """The road, with a flag at the goal."""
    axes.fill_between(ROAD, height(ROAD), color=style.FAINT, linewidth=0)
    axes.plot(ROAD, height(ROAD), color=style.INK)
    top = float(height(np.array(goal)))
    axes.plot([goal, goal], [top, top + 0.2], color=style.INK, linewidth=1.5)
    axes.fill([goal, goal + 0.09, goal], [top + 0.2, top + 0.15, top + 0.1], color=style.RED)
    axes.set(xlim=(LEFT_WALL, RIGHT_END), ylim=(0, 1.3), xlabel="position", yticks=[])
    axes.spines["left"].set_visible(False)


def draw_phase_plane(axes: Axes, goal: float = 0.5) -> None:
    """Empty axes of position and velocity, with the goal marked."""
    axes.axhline(0, color=style.FAINT, linewidth=1)
    axes.axvspan(goal, RIGHT_END, color=style.RED, alpha=0.15, linewidth=0)
    axes.set(xlim=(LEFT_WALL, RIGHT_END), ylim=(-MAX_SPEED, MAX_SPEED), xlabel="position", ylabel="velocity")


def draw_runs(hill: Axes, plane: Axes, runs: Mapping[str, Array]) -> None:
    """Named runs, each (time, 2): where each car ends on the hill, and its whole path in the phase plane."""
    for index, (name, states) in enumerate(runs.items()):
        look = style.line(index)
        plane.plot(*states.T, **look)
        end = states[-1, 0]
        hill.plot(end, height(end) + 0.05, marker="osD^vP"[index % 6], markersize=10, label=name, **look)
    hill.legend(loc="upper left", fontsize=9, handlelength=3.5)
