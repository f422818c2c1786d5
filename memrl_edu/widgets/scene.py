"""What the robot's scene and the car's share: playback in the browser, and driving by keyboard."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import traitlets

from memrl_edu.agents.base import Policy
from memrl_edu.analysis.playback import Intervention, Recording, play, spliced
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.tasks.simulation import Simulation
from memrl_edu.widgets.display import Display
from memrl_edu.widgets.panel import Controls, Panel
from memrl_edu.widgets.yours import Yours

KEYBOARD = "keyboard"  # in place of an agent or a policy: the reader drives


class Stage(Display):
    """The browser gets a whole episode at once, so playback never waits for the kernel."""

    episode = traitlets.Dict().tag(sync=True)


class Scene(Panel):
    """A subclass gives `action_of`, and an `update` that sets the stage's episode."""

    def __init__(self, stage: Stage, controls: Controls | None, yours: Sequence[Yours]) -> None:
        super().__init__(stage, controls, yours=yours)
        self.driven: list[Any] = []  # the reader's actions so far
        self._last_task: Simulation | None = None
        self._last_drive: Recording | None = None
        stage.on_msg(lambda _, message, buffers: self._received(message))

    def action_of(self, keys: Sequence[str]) -> Any:
        """The action for the arrow keys that are held: any of "left", "right", "up" and "down"."""
        raise NotImplementedError

    def drive(self, keys: Sequence[str]) -> None:
        """Take one step with `keys` held, unless the episode is over."""
        if self.display.episode.get("driving") and not self.display.episode["over"]:
            self.refresh(lambda: self.driven.append(self.action_of(keys)))

    def restart(self) -> None:
        """Forget what the reader has driven."""
        self.refresh(self.driven.clear)

    def record(
        self, task: Simulation, driver: Any, start: Array, steps: int, intervene: Intervention | None = None
    ) -> tuple[Recording, int, bool]:
        """Play one episode. Returns its recording, how many steps of it to show, and whether they won."""
        if isinstance(driver, str) and driver == KEYBOARD:
            recording, steps = self._drive(task, start, intervene), len(self.driven)
        else:
            recording = play(task, _policy_of(driver), start, steps, intervene)
        length = int(recording.lengths[0])
        return recording, min(length, steps), bool(recording.terminated[0]) and length <= steps

    def _drive(self, task: Simulation, start: Array, intervene: Intervention | None) -> Recording:
        """What the reader has driven, and one idle step more, which records what the sensors read now.

        Only the new steps are played, unless there is an intervention, which must see the whole episode.
        """
        script = np.array([*self.driven, self.action_of([])])
        if intervene:
            return play(task, _replaying(script), start, len(script), intervene)
        before = self._last_drive if task is self._last_task else None
        known = _steps_in_common(before, start, script) if before else 0
        state = before.states[known] if before and known else start
        rest = play(task, _replaying(script[known:]), state, len(script) - known)
        self._last_task, self._last_drive = task, spliced(before, known, rest) if before else rest
        return self._last_drive

    def _changed(self, _: object) -> None:
        self.restart()

    def _received(self, message: dict[str, Any]) -> None:
        if "keys" in message:
            self.drive(message["keys"])
            self.display.send("stepped")
        else:
            self.restart()


def _policy_of(driver: Any) -> Policy:
    policy = getattr(driver, "act", driver)
    if not callable(policy):
        raise BadInput(f'A driver must be an agent, a policy or "{KEYBOARD}", not {driver!r:.60}.')
    return policy


def _steps_in_common(recording: Recording, start: Array, script: Array) -> int:
    """How much of a recording a script would only repeat. The last step of either is never counted."""
    steps = min(len(recording.actions), len(script)) - 1
    same = (
        np.array_equal(recording.states[0], start) and (recording.actions[:steps, 0] == script[:steps]).all()
    )
    return steps if same else 0


def _replaying(script: Array) -> Policy:
    def policy(observations: Array, time: int | None) -> tuple[Array, int]:
        time = time or 0
        return script[time : time + 1], time + 1

    return policy
