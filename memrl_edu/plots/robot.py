"""The robot's field, seen from above."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle

from memrl_edu.arrays import Array
from memrl_edu.plots import style
from memrl_edu.tasks import robot_physics as physics

OBJECTS = (("switch", style.GREEN), ("goal 1", style.BLUE), ("goal 2", style.ORANGE))
EVERY_OBJECT = (0, 1, 2)


def reach(states: Array) -> float:
    """Half the side of a central square that holds the objects and the whole path."""
    furthest = max(np.abs(states[field]).max() for field in ("x", "y", "objects"))
    return float(np.clip(np.ceil(furthest + 0.6), 3, physics.HALF_FIELD + 0.3))


def jumps(states: Array) -> Array:
    """The times after which the robot was teleported: it is next found further off than it can drive."""
    moved = np.hypot(np.diff(states["x"]), np.diff(states["y"]))
    return np.flatnonzero(moved > 1.001 * physics.MAX_TRAVEL)


def draw_field(axes: Axes, state: Array, half_side: float = 3, shown: Sequence[int] = EVERY_OBJECT) -> None:
    """The walls and the `shown` objects of one state. The goal that pays has a star."""
    limits, wall = (-half_side, half_side), physics.HALF_FIELD
    axes.set(xlim=limits, ylim=limits, aspect="equal", xlabel="x", ylabel="y")
    axes.add_patch(Rectangle((-wall, -wall), 2 * wall, 2 * wall, fill=False, color=style.INK, linewidth=2))
    for index in shown:
        (name, colour), (x, y) = OBJECTS[index], state["objects"][index]
        axes.add_patch(
            Circle((x, y), physics.RADIUS, facecolor=(colour, 0.25), edgecolor=colour, linewidth=2)
        )
        label = f"★ {name}" if index == state["flag"] else name
        axes.text(x, y + 1.15 * physics.RADIUS, label, ha="center", va="bottom", fontsize=9)


def draw_path(axes: Axes, states: Array, colour: str = style.PURPLE) -> None:
    """One episode's states, (time,): a ring at the start, a dot a step, and an arrowhead at the end.

    At a teleport the path ends in a cross, and begins again.
    """
    x, y, gaps = states["x"], states["y"], jumps(states)
    axes.plot(*np.insert([x, y], gaps + 1, np.nan, axis=1), ".-", color=colour, linewidth=1.5)
    for time in gaps:
        axes.plot(x[time], y[time], "x", color=style.INK)
    axes.plot(x[0], y[0], "o", color=colour, fillstyle="none", markersize=10)
    turn = states["heading"][-1] + np.array([0, 2.5, np.pi, -2.5])
    size = np.array([0.25, 0.2, 0.05, 0.2])
    axes.fill(x[-1] + size * np.cos(turn), y[-1] + size * np.sin(turn), color=colour, zorder=3)


def draw_episode(axes: Axes, states: Array, shown: Sequence[int] = EVERY_OBJECT) -> None:
    """The field and the path of one episode's states, (time,)."""
    draw_field(axes, states[0], reach(states), shown)
    draw_path(axes, states)
