"""Prioritised sweeping (Moore and Atkeson, 1993): a table of Q-values, planned from a model of counts.

It is the baseline of Schaefer, Udluft and Zimmermann, and it collects their log for the standard setting.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Annotated

import numpy as np

from memrl_edu import checks
from memrl_edu.agents.table import Grid, Table
from memrl_edu.errors import BadInput
from memrl_edu.learners.logs import Log, Recorder
from memrl_edu.learners.progress import Progress
from memrl_edu.settings import Checked, Count, Fraction
from memrl_edu.tasks.base import Discrete, Task

REPORT_EVERY = 1000  # decisions


@dataclass(frozen=True)
class Settings(Checked):
    """The defaults suit a reward of 1 at a goal."""

    epsilon: Fraction = 0.5  # the chance of a random action
    discount: Fraction = 0.99
    sweeps: Annotated[int, 0, 10**6] = 1  # cells brought up to date after each decision
    threshold: Fraction = 1e-7  # a smaller change of value is not passed on
    initial_q: Annotated[float, -1e9, 1e9] = 0.01  # optimistic, which makes the agent explore
    num_envs: Count = 20  # they share the table


class Planner:
    """Value iteration on a model of counts: Q(s, a) is the mean over all tries of r + discount * max Q(s').

    So when a cell's value changes, each Q-value that leads to it moves by its share of the change (van Seijen
    and Sutton's small backup, 2013). The cell whose value is most out of date goes first. Cells are visited
    one at a time, for which lists are quicker than arrays.
    """

    def __init__(self, cells: int, actions: int, settings: Settings) -> None:
        self.settings = settings
        self.q = [[settings.initial_q] * actions for _ in range(cells)]
        self.values = [settings.initial_q] * cells  # each cell's best Q-value, as last passed on
        self.tries = [[0] * actions for _ in range(cells)]
        self.ways_in: dict[int, Counter[tuple[int, int]]] = defaultdict(Counter)
        self._queue: list[tuple[float, int]] = []
        self._priorities = [settings.threshold] * cells

    def see(self, cell: int, action: int, reward: float, outcome: int, terminated: bool) -> None:
        """Add one decision to the model."""
        target = reward
        if not terminated:
            target += self.settings.discount * self.values[outcome]
            self.ways_in[outcome][cell, action] += 1
        self.tries[cell][action] += 1
        self.q[cell][action] += (target - self.q[cell][action]) / self.tries[cell][action]
        self._enqueue(cell)

    def sweep(self, count: int) -> None:
        """Pass on the changes of the `count` most urgent cells."""
        while count and self._queue:
            priority, cell = heapq.heappop(self._queue)
            if -priority != self._priorities[cell]:
                continue  # a more urgent entry for this cell has already been served
            count -= 1
            value = max(self.q[cell])
            change = self.settings.discount * (value - self.values[cell])
            self.values[cell], self._priorities[cell] = value, self.settings.threshold
            for (before, action), times in self.ways_in[cell].items():
                self.q[before][action] += change * times / self.tries[before][action]
                self._enqueue(before)

    def _enqueue(self, cell: int) -> None:
        priority = abs(max(self.q[cell]) - self.values[cell])
        if priority > self._priorities[cell]:
            self._priorities[cell] = priority
            heapq.heappush(self._queue, (-priority, cell))


class PrioritisedSweeping:
    """Iterate over it to take `decisions` epsilon-greedy decisions. `log` holds those taken so far."""

    def __init__(
        self, task: Task, grid: Grid, decisions: int, settings: Settings | None = None, seed: int = 0
    ) -> None:
        checks.seed(seed)
        if not isinstance(task.actions, Discrete) or len(grid.low) != task.observation_size:
            raise BadInput(
                "A table needs discrete actions, and a grid with an axis for each observation entry."
            )
        self.grid, self.settings, self._rng = grid, settings or Settings(), np.random.default_rng(seed)
        self._origin = {"learner": "prioritised sweeping", "seed": seed, "settings": asdict(self.settings)}
        self._recorder = Recorder(task, decisions, self._rng, self.settings.num_envs)
        self._planner = Planner(grid.size, task.actions.count, self.settings)

    @property
    def log(self) -> Log:
        """Every decision so far."""
        return self._recorder.log

    def __iter__(self) -> Iterator[Progress]:
        recorder, planner, batch = self._recorder, self._planner, self.settings.num_envs
        earned, since = 0.0, 0
        while recorder.taken < recorder.decisions:
            cells = self.grid.cells(recorder.observation).tolist()
            q = np.array([planner.q[cell] for cell in cells])
            candidates = (q == q.max(axis=1, keepdims=True)) | (
                self._rng.random((batch, 1)) < self.settings.epsilon
            )
            actions = (candidates * self._rng.random(q.shape)).argmax(axis=1)  # any one of the candidates
            step = recorder.step(actions)
            columns = actions, step.reward, self.grid.cells(step.observation), step.terminated
            for decision in zip(cells, *(column.tolist() for column in columns), strict=True):
                planner.see(*decision)
            planner.sweep(self.settings.sweeps * batch)

            earned, since = earned + step.reward.sum(), since + batch
            if since >= REPORT_EVERY or recorder.taken == recorder.decisions:
                table = Table({"q": np.array(planner.q)}, self.grid, self._origin)
                measures = {"reward in 1,000 decisions": float(1000 * earned / since)}
                yield Progress(
                    table, recorder.taken / recorder.decisions, recorder.taken, "sweeping", measures
                )
                earned, since = 0.0, 0
