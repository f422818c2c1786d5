"""Running a notebook's cells in another process, so that no cell can cost more than itself."""

import time
from dataclasses import asdict, dataclass

from memrl_edu.homework.notebooks import Role
from memrl_edu.homework.outputs import CUT, TEXT
from memrl_edu.homework.running.interpreter import Outcome
from memrl_edu.homework.running.process import GaveUp, Killed, Process, Setting

MAX_RESTARTS = 20
MAX_TIMEOUTS = 100  # a whole notebook may take as long as this many cells at their limit
MAX_DISPLAYED = 10 * 2**20  # characters kept of one notebook's pictures and tables


@dataclass(frozen=True)
class Step:
    """A cell to run. With `rewind`, it sees the names that the earlier test of the same name saw."""

    source: str
    role: Role
    name: str = ""
    figures: bool = False
    rewind: bool = False


class Session:
    """Runs steps in order. After a kill it starts afresh and replays them, without the statement to blame."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.process: Process | None = None
        self.history: list[tuple[Step, list[int]]] = []  # each with the statements to skip
        self.restarts = self.displayed = 0
        self.deadline = time.monotonic() + (setting.seconds or MAX_TIMEOUTS * setting.limits.timeout)

    def run(self, step: Step) -> Outcome:
        """The outcome of one more step."""
        current: tuple[Step, list[int]] = (step, [])
        stopped = ""
        while True:
            if time.monotonic() > self.deadline:
                raise GaveUp("the notebook as a whole took too long")
            pending = [current] if self.process else [*self.history, current]
            self.process = self.process or Process(self.setting)
            try:
                for running in pending:
                    wanted = running is current and step.figures and not stopped
                    request = asdict(running[0]) | {"skip": running[1], "figures": wanted}
                    outcome = self.process.ask(request, self.setting.limits.timeout)
                break
            except Killed as cause:
                at = self.process.at
                self.close()
                self.restarts += 1
                if self.restarts > MAX_RESTARTS:
                    raise GaveUp(f"its code had to be stopped more than {MAX_RESTARTS} times") from None
                if step.rewind and running is current:
                    return Outcome("stopped", str(cause))
                if at is not None:  # otherwise it was drawing, which is not tried again
                    running[1].append(at)
                stopped = str(cause) if running is current else stopped
        if not step.rewind:
            self.history.append(current)
        self.displayed += sum(len(data) for output in outcome.outputs for data in output.values())
        if self.displayed > MAX_DISPLAYED:
            outcome.outputs = [output if TEXT in output else {TEXT: CUT} for output in outcome.outputs]
        if stopped:
            outcome.state, outcome.diagnosis = "stopped", stopped
        return outcome

    def close(self) -> None:
        if self.process:
            self.process.close()
            self.process = None
