"""The RCNN unfolded in time, as it is trained in each phase."""

from matplotlib.axes import Axes

from memrl_edu.plots import style

Point = tuple[float, float]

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
    figure, axes = style.figure(size=(8, 3.9), alt=alt)
    axes.set(xlim=(-0.5, 10.1), ylim=(-2.1, 2.7), aspect="equal")
    axes.set_axis_off()
    for index, time in enumerate((*TIMES, "t+3")):
        x = PERIOD * index
        if index < 2:
            _node(axes, (x, 1.1), f"x_{{{time}}}", logged=True)
        else:
            _node(axes, (x, 1.1), rf"\hat x_{{{time}}}")
            _arrow(axes, (x - PERIOD / 2, 0), (x, 1.1), "C", trained=not controlled)
            _node(axes, (x, 2.3), f"{'r' if controlled else 'x'}_{{{time}}}", logged=not controlled)
            _arrow(
                axes,
                (x, 1.1),
                (x, 2.3),
                "" if controlled else "error",
                heads="-|>" if controlled else "<|-|>",
            )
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
        "color": style.GREEN,
        "mfc": (style.GREEN, 0.2),
    }
    looks = {"from the log": square, "trained": {"color": style.ORANGE, "linewidth": 2.5}}
    style.key(figure, {**looks, "fixed": {"color": style.INK, "linewidth": 1}})
    return figure


def _time_step(axes: Axes, x: float, time: str, trained: bool, acting: bool) -> None:
    pre_state, state, hidden, action = (x, 0), (x + PERIOD / 2, 0), (x, -1.2), (x + PERIOD / 2, -1.2)
    _node(axes, pre_state, f"p_{{{time}}}")
    _node(axes, state, f"s_{{{time}}}")
    _node(axes, action, f"a_{{{time}}}", logged=not acting)
    _arrow(axes, (x, 1.1), pre_state, "B", trained)
    _arrow(axes, pre_state, state, "")
    _arrow(axes, action, state, "D", trained)
    if time != TIMES[-1]:
        _arrow(axes, state, (x + PERIOD, 0), "A", trained)
    if acting:
        _node(axes, hidden, f"h_{{{time}}}")
        _arrow(axes, pre_state, hidden, "E", trained=True)
        _arrow(axes, hidden, action, "F", trained=True)


def _node(axes: Axes, at: Point, symbol: str, logged: bool = False) -> None:
    colour, marker, area = (style.GREEN, "s", 850) if logged else (style.BLUE, "o", 1000)
    axes.scatter(*at, area, marker=marker, color=(colour, 0.2), edgecolor=colour, clip_on=False)
    axes.text(*at, f"${symbol}$", ha="center", va="center", fontsize=12)


def _arrow(
    axes: Axes, start: Point, end: Point, label: str, trained: bool = False, heads: str = "-|>"
) -> None:
    colour = style.ORANGE if trained else style.INK
    look = {
        "arrowstyle": heads,
        "color": colour,
        "linewidth": 2.5 if trained else 1,
        "shrinkA": 17,
        "shrinkB": 17,
    }
    axes.annotate("", end, start, arrowprops=look)
    x, y = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    if start[0] == end[0]:
        axes.text(x + 0.14, y, label, va="center", color=colour)
    else:
        axes.text(x - 0.08, y + 0.14, label, ha="center", color=colour)
