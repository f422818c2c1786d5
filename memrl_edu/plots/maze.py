"""The T-maze from above."""

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from memrl_edu.arrays import Array
from memrl_edu.plots import style
from memrl_edu.tasks.t_maze import PLACE, SIGN, TURN


def draw_maze(axes: Axes, length: int) -> None:
    """The corridor, running up the page from place 0, and the two arms."""
    cells = [(0, place) for place in range(length + 1)] + [(-1, length), (1, length)]
    for x, y in cells:
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=style.FAINT, edgecolor=style.INK))


def draw_episode(axes: Axes, length: int, state: Array) -> None:
    """The sign, a star on the arm that pays, and the agent."""
    sign = state[SIGN]
    axes.plot(0, 0, ">" if sign > 0 else "<", color=style.ORANGE, markersize=13)
    axes.plot(sign, length, "*", color=style.GREEN, markersize=17)
    axes.plot(state[TURN], state[PLACE], "o", color=style.BLUE, markersize=15, fillstyle="none", mew=2.5)
