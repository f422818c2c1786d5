"""The RCNN unfolded in time, as it is trained in each phase."""

from matplotlib.axes import Axes

from memrl_edu.plots import style
from memrl_edu.plots.diagrams import Point, arrow, canvas, node

TIMES = ("t-1", "t", "t+1", "t+2")
PERIOD = 2.4  # the width of one time step


def model_diagram() -> style.Drawing:
    """Phase 1: logged actions go in, and the predictions are compared with the log."""
    alt = (
        "The RCNN in phase 1. Pre-states and states form a chain. Logged observations enter up to the "
        "present, and the network's own predictions after it. Every action comes from the log."
    )
    return _unfolded(alt, controlled=False)


def control_diagram() -> style.Drawing:
    """Phase 2: the model is frozen, the control network acts, and the predictions earn rewards."""
    alt = (
        "The RCNN in phase 2. From the present on, a control network turns each pre-state into an action, "
        "and each prediction earns a reward. Only the control network's weights are trained."
    )
    return _unfolded(alt, controlled=True)


def _unfolded(alt: str, controlled: bool) -> style.Drawing:
    figure, axes = canvas((8, 3.9), (-0.5, 10.1), (-2.1, 2.7), alt)
    axes.set_aspect("equal")
    for index, time in enumerate((*TIMES, "t+3")):
        x = PERIOD * index
        if index < 2:
            _variable(axes, (x, 1.1), f"x_{{{time}}}", logged=True)
        else:
            _variable(axes, (x, 1.1), rf"\hat x_{{{time}}}")
            _connection(axes, (x - PERIOD / 2, 0), (x, 1.1), "C", trained=not controlled)
            _variable(axes, (x, 2.3), f"{'r' if controlled else 'x'}_{{{time}}}", logged=not controlled)
            label, heads = ("", "-|>") if controlled else ("error", "<|-|>")
            _connection(axes, (x, 1.1), (x, 2.3), label, heads=heads)
    for index, time in enumerate(TIMES):
        _time_step(axes, PERIOD * index, time, trained=not controlled, acting=controlled and index > 0)
    for x, name in (0.6, "past"), (3.0, "present"), (7.2, "future: overshooting"):
        axes.text(x, -2.0, name, ha="center", style="italic")
    for x in 1.9, 4.3:
        axes.plot([x, x], [-2.1, -0.6], ":", color=style.INK, linewidth=1)
    square = {
        "marker": "s",
        "markersize": 11,
        "linestyle": "",
        "mec": style.GREEN,
        "mfc": (style.GREEN, 0.1),
    }
    looks = {"from the log": square, "trained": {"color": style.ORANGE, "linewidth": 2.5}}
    style.key(figure, {**looks, "fixed": {"color": style.INK, "linewidth": 1}})
    return figure


def _time_step(axes: Axes, x: float, time: str, trained: bool, acting: bool) -> None:
    pre_state, state, hidden, action = (x, 0), (x + PERIOD / 2, 0), (x, -1.2), (x + PERIOD / 2, -1.2)
    _variable(axes, pre_state, f"p_{{{time}}}")
    _variable(axes, state, f"s_{{{time}}}")
    _variable(axes, action, f"a_{{{time}}}", logged=not acting)
    _connection(axes, (x, 1.1), pre_state, "B", trained)
    _connection(axes, pre_state, state, "")
    _connection(axes, action, state, "D", trained)
    if time != TIMES[-1]:
        _connection(axes, state, (x + PERIOD, 0), "A", trained)
    if acting:
        _variable(axes, hidden, f"h_{{{time}}}")
        _connection(axes, pre_state, hidden, "E", trained=True)
        _connection(axes, hidden, action, "F", trained=True)


def _variable(axes: Axes, at: Point, symbol: str, logged: bool = False) -> None:
    colour, size, marker = (style.GREEN, 29, "s") if logged else (style.BLUE, 32, "o")
    node(axes, at, f"${symbol}$", colour, size, marker, fontsize=12)


def _connection(
    axes: Axes, start: Point, end: Point, label: str, trained: bool = False, heads: str = "-|>"
) -> None:
    colour, width = (style.ORANGE, 2.5) if trained else (style.INK, 1)
    arrow(axes, start, end, colour, gap=17, arrowstyle=heads, linewidth=width)
    x, y = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    if start[0] == end[0]:
        axes.text(x + 0.14, y, label, va="center", color=colour)
    else:
        axes.text(x - 0.08, y + 0.14, label, ha="center", color=colour)
