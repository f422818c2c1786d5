"""The robot's field, to rearrange, watch and drive in."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import traitlets

from memrl_edu import checks
from memrl_edu.analysis.playback import Intervention, Recording
from memrl_edu.arrays import Array
from memrl_edu.plots import curves, style
from memrl_edu.plots import robot as plots
from memrl_edu.plots.curves import Trace
from memrl_edu.tasks import robot
from memrl_edu.tasks import robot_physics as physics
from memrl_edu.tasks.one_goal import OneGoalRobot
from memrl_edu.widgets.controls import choice
from memrl_edu.widgets.display import script
from memrl_edu.widgets.panel import Controls
from memrl_edu.widgets.scene import KEYBOARD, Scene, Stage
from memrl_edu.widgets.yours import Yours

START = robot.layout((0, -0.2), (-1.5, 1.4), (1.5, 1.4), robot=(-1.2, -1.7), heading=0.3, flag=1)
_NAMES = [name for name, _ in plots.OBJECTS]
SENSORS = (
    *(f"near {name}" for name in _NAMES),
    *("wall ahead", "wall behind"),
    *(f"{part} {name}" for part in ("cos", "sin") for name in _NAMES),
    *("flag 1", "flag 2"),
)


def sensors(recording: Recording) -> list[Trace]:
    """For `traces`: the robot's 13 inputs."""
    return [Trace("what the robot senses", recording.observations[:, 0], SENSORS, (-1, 1))]


def neurons(recording: Recording) -> list[Trace]:
    """For `traces`: an agent's hidden neurons, a row each."""
    return [Trace("hidden neurons", recording.memories[:, 0])]


class RobotStage(Stage):
    """`arrangement` holds the arguments of `tasks.robot.layout`; dragging changes it."""

    _esm = script("chart.js", "player.js", "robot.js")
    arrangement = traitlets.Dict().tag(sync=True)


class RobotScene(Scene):
    """Drag the objects and the robot, turn it, flip the flag, and the episode is played again.

    `driver` is an agent, a policy, "keyboard", or a dict of these to choose from. An agent's critic is
    traced beside the field, above anything that `traces` makes of the recording (a batch of one).
    `intervention` is called before each episode with the controls' values, and returns the one to use.
    """

    def __init__(
        self,
        driver: Any,
        start: Array = START,
        *,
        steps: int | None = None,
        task: robot.Robot | OneGoalRobot | None = None,
        intervention: Callable[..., Intervention | None] = lambda **values: None,
        traces: Callable[[Recording], Sequence[Trace]] = lambda recording: [],
        controls: Controls | None = None,
        yours: Sequence[Yours] = (),
    ) -> None:
        """An episode lasts up to `steps` steps: unless told, 50, or 200 by keyboard."""
        if steps is not None:
            checks.whole("steps", steps, 1, 2_000)
        self._drivers = dict(driver) if isinstance(driver, Mapping) else {"": driver}
        picker = {"driver": choice("driver", list(self._drivers))} if len(self._drivers) > 1 else {}
        self._shown = task.objects if isinstance(task, OneGoalRobot) else plots.EVERY_OBJECT
        alt = f"The robot's path across its field, with: {', '.join(_NAMES[index] for index in self._shown)}."
        stage = RobotStage(alt=alt, arrangement=_arrangement(start.flat[0]))
        super().__init__(stage, {**picker, **(controls or {})}, yours)
        self._task, self._steps = task or robot.Robot(), steps
        self._intervention, self._traces = intervention, traces
        self.states = start.reshape(-1)[:1]  # of the episode on show, (time,)
        stage.observe(self._changed, "arrangement")
        self.refresh()

    def action_of(self, keys: Sequence[str]) -> tuple[float, float]:
        forward = 0.2 * (("up" in keys) - ("down" in keys))
        turn = 0.045 * (("left" in keys) - ("right" in keys))
        return forward - turn, forward + turn

    def update(self) -> str:
        values = self.values
        driver = self._drivers[values.pop("driver") if len(self._drivers) > 1 else next(iter(self._drivers))]
        driving = driver == KEYBOARD
        limit = self._steps or (200 if driving else 50)
        start = robot.layout(**self.display.arrangement)
        recording, steps, won = self.record(self._task, driver, start, limit, self._intervention(**values))
        traces = list(self._traces(recording))
        if hasattr(driver, "value"):
            traces.insert(
                0, Trace("the critic's value", driver.value(recording.memories[:, 0]), (), (-0.2, 1))
            )
        self.states = states = recording.states[: steps + 1, 0]
        over = won or steps >= limit
        self.display.episode = {
            "steps": steps,
            "driving": driving,
            "over": over,
            "won": won,
            "pose": np.column_stack([states["x"], states["y"], states["heading"]]).round(3).tolist(),
            "jumps": plots.jumps(states).tolist(),
            "pressed": states["pressed"].tolist(),
            "rewards": [0, *recording.rewards[:steps, 0].round(3).tolist()],
            "shown": list(self._shown),
            "reach": plots.reach(states),
            "sizes": {"wall": physics.HALF_FIELD, "radius": physics.RADIUS, "track": physics.TRACK},
            "charts": [curves.trace_chart(trace, max(steps, 30) if driving else steps) for trace in traces],
        }
        return _story(states, self._shown, won, over)

    def still(self) -> bytes:
        charts = self.display.episode.get("charts", [])
        figure, whole = style.figure(size=(8 if charts else 4, max(3.8, 1.6 * len(charts))))
        if charts:
            grid = figure.add_gridspec(len(charts), 2)
            whole.set_subplotspec(grid[:, 0])
            for row, chart in enumerate(charts):
                curves.draw_chart(figure.add_subplot(grid[row, 1]), chart)
        plots.draw_episode(whole, self.states, self._shown)
        return style.png(figure)


def _arrangement(state: Any) -> dict[str, Any]:
    places = dict(zip(("switch", "goal_1", "goal_2"), state["objects"].tolist(), strict=True))
    pose = {"robot": [float(state["x"]), float(state["y"])], "heading": float(state["heading"])}
    return {**places, **pose, "flag": int(state["flag"])}


def _story(states: Array, shown: Sequence[int], won: bool, over: bool) -> str:
    """Which objects the robot came to, in order, and how it ended."""
    on = robot.touching(states[1:])
    arrivals = np.argwhere(np.diff(on.astype(int), prepend=0).T > 0)
    visits = [f"{_NAMES[index]} (step {time + 1})" for time, index in arrivals if index in shown]
    route = " → ".join(visits if len(visits) <= 6 else [*visits[:3], "…", *visits[-2:]]) or "none"
    steps = len(states) - 1
    ending = f"Rewarded at step {steps}." if won else f"No reward in {steps} steps." if over else ""
    return f"Visits: {route}. {ending}".strip()
