"""Cars on the hill, side by side, with their paths in the phase plane."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.plots import car as plots
from memrl_edu.plots import style
from memrl_edu.tasks.mountain_car import LEFT_WALL, MAX_SPEED, RIGHT_END, MountainCar, at_rest, height
from memrl_edu.widgets.controls import slider
from memrl_edu.widgets.display import script
from memrl_edu.widgets.panel import Controls
from memrl_edu.widgets.scene import KEYBOARD, Scene, Stage
from memrl_edu.widgets.yours import Yours

Runs = Mapping[str, Any]


class CarStage(Stage):
    """The hill and the phase plane."""

    _esm = script("chart.js", "player.js", "car.js")


class CarScene(Scene):
    """`runs` names each car: an agent, a policy, "keyboard", or ready-made states, (time, 2).

    It may also be a function that returns such a dict from the start position and the controls' values.
    The start has a slider unless `start` fixes it.
    """

    def __init__(
        self,
        runs: Runs | Callable[..., Runs],
        start: float | None = None,
        *,
        task: MountainCar | None = None,
        steps: int | None = None,
        controls: Controls | None = None,
        yours: Sequence[Yours] = (),
    ) -> None:
        """A run lasts up to `steps` decisions: unless told, 300 steps of the simulator."""
        self._task = task or MountainCar()
        self._steps = 300 // self._task.hold if steps is None else steps
        checks.whole("steps", self._steps, 1, 5_000)
        if start is not None:
            checks.between("start", start, LEFT_WALL, RIGHT_END)
        own = {"start": slider("start position", -0.6, -0.4, -0.5, 0.01)} if start is None else {}
        alt = "The mountain car on its hill, and its path in the plane of position and velocity."
        super().__init__(CarStage(alt=alt), {**own, **(controls or {})}, yours)
        self._runs, self._start = runs, start
        self._cast: Runs = {}
        self._played: dict[str, tuple[Array, list[int]]] = {}  # each car's states and pushes
        self.refresh()

    def action_of(self, keys: Sequence[str]) -> int:
        return 1 + ("right" in keys) - ("left" in keys)

    def update(self) -> str:
        values = self.values
        start = values.pop("start") if self._start is None else self._start
        if not self.driven:  # while the reader drives, the other cars' runs stand
            self._cast = self._runs(start, **values) if callable(self._runs) else self._runs
            self._played = {name: self._play(name, run, start) for name, run in self._cast.items()}
        yours = [name for name, run in self._cast.items() if isinstance(run, str) and run == KEYBOARD]
        self._played.update({name: self._play(name, KEYBOARD, start) for name in yours})

        cars = [self._car(name, *run) for name, run in self._played.items()]
        leading = [car for car in cars if car["name"] in yours] or cars
        steps = max(car["steps"] for car in leading)
        over = not yours or leading[0]["arrived"] or steps >= self._steps
        self.display.episode = {
            "steps": steps,
            "driving": bool(yours),
            "over": over,
            "cars": cars,
            "hold": self._task.hold,
            "goal": self._task.goal,
            "speed": MAX_SPEED,
            "road": np.column_stack([plots.ROAD, height(plots.ROAD)]).round(4).tolist(),
        }
        unit = "steps" if self._task.hold == 1 else "decisions"
        return "\n".join(
            f"{car['name']}: {'home in' if car['arrived'] else 'not home after'} {car['steps']} {unit}."
            for car in cars
        )

    def still(self) -> bytes:
        figure, (hill, plane) = style.figure(2)
        plots.draw_hill(hill, self._task.goal)
        plots.draw_phase_plane(plane, self._task.goal)
        if self._played:
            plots.draw_runs(hill, plane, {name: states for name, (states, _) in self._played.items()})
        return style.png(figure)

    def _play(self, name: str, run: Any, start: float) -> tuple[Array, list[int]]:
        if isinstance(run, np.ndarray | list):
            states = checks.finite_array(f"The run {name!r}", run, ("time", 2))
            arrivals = np.flatnonzero(states[:, 0] >= self._task.goal)
            return states[: arrivals[0] + 1 if len(arrivals) else self._steps + 1], []
        recording, steps, _ = self.record(self._task, run, at_rest([start]), self._steps)
        return recording.states[: steps + 1, 0], (recording.actions[:steps, 0] - 1).tolist()

    def _car(self, name: str, states: Array, pushes: list[int]) -> dict[str, Any]:
        ending = {"steps": len(states) - 1, "arrived": bool(states[-1, 0] >= self._task.goal)}
        return {"name": name, "states": states.astype(float).round(5).tolist(), "pushes": pushes, **ending}
