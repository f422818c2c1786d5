"""The agent that the RCNN's two phases make: a model of the task, and a control network inside it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.agents.action_code import ActionCode
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput
from memrl_edu.networks import rcnn
from memrl_edu.tasks.base import Actions

MAX_PAST = 1000


@dataclass(frozen=True, eq=False)
class Rcnn:
    """Its memory is the state s, (batch, units). Its methods take and give values in the task's own units.

    Beside the network's, its weights hold the "mean" and "scale" that standardise each observation entry.

    With a dead time it is a Smith predictor: the memory also holds the actions that are still on their way,
    and the control network reads the pre-state that the model expects once they have all arrived.
    """

    weights: Weights = field(repr=False)
    observation_size: int
    actions: Actions
    ordered: bool = True  # False for discrete actions of which none lies between two others
    past: int = 10  # the steps unfolded before the present
    cell: rcnn.RcnnCell = field(default=rcnn.step, repr=False)
    origin: dict[str, Any] = field(default_factory=dict, repr=False)
    dead_time: Sequence[int] = (0,)  # the steps by which actions arrive late: one number, or one an entry

    def __post_init__(self) -> None:
        checks.whole("past", self.past, 0, MAX_PAST)
        checks.one_of(
            "The length of dead_time", len(self.dead_time), {1, self.code.size if self.ordered else 1}
        )
        for steps in self.dead_time:
            checks.whole("dead_time", steps, 0, MAX_PAST)

    @property
    def units(self) -> int:
        """The number of state neurons."""
        return len(self.weights["C"])

    @cached_property
    def code(self) -> ActionCode:
        """How actions enter and leave the network."""
        return ActionCode(self.actions, self.ordered)

    def standardise(self, observations: Array) -> Array:
        """Observations as the network takes them."""
        return (observations - self.weights["mean"]) / self.weights["scale"]

    def restore(self, predictions: Array) -> Array:
        """The network's predictions in the task's units."""
        return predictions * self.weights["scale"] + self.weights["mean"]

    def act(self, observations: ArrayLike, state: Array | None = None) -> tuple[Array, Array]:
        """The control network's actions, rounded if they are discrete, and the new state.

        `state` is None at an episode's start.
        """
        seen = self._seen(observations, "batch")
        state = self.first_state(seen) if state is None else state
        size = self.units + max(self.dead_time) * self.code.size
        actions, state, _ = self._advance(checks.finite_array("state", state, (len(seen), size)), seen)
        return actions, state

    def predict(self, observations: ArrayLike, actions: ArrayLike) -> Array:
        """What the model expects after each of `actions`, (time, batch, entries), from an episode's start.

        It sees `observations`, (time, batch, entries), while they last, and its own predictions from then on.
        """
        seen = self._seen(observations, "time", "batch")
        coded = self.code.encode(self.code.checked("actions", actions, "time", seen.shape[1]))
        if not len(seen) or not len(coded):
            raise BadInput("A prediction needs at least one observation and one action.")
        before, idle = self._made_up_past(seen[0])
        seen, coded = np.concatenate([before, seen]), np.concatenate([idle, self._as_they_arrive(coded)])
        return self.restore(rcnn.predict(self.cell, self.weights, seen, coded)[self.past :])

    def imagine(self, starts: ArrayLike, steps: int) -> tuple[Array, Array]:
        """Episodes as the model expects them to go from `starts`, (batch, entries), under `act`.

        Gives the observations, (steps + 1, batch, entries), and the actions between them.
        """
        checks.whole("steps", steps, 1, 1_000_000)
        seen = self._seen(starts, "batch")
        state, observations, actions = self.first_state(seen), [seen], []
        for _ in range(steps):
            action, state, seen = self._advance(state, seen)
            observations.append(seen)
            actions.append(action)
        return self.restore(np.array(observations)), np.array(actions)

    def first_state(self, seen: Array) -> Array:
        """The state in which an episode begins, given its first observation, standardised."""
        state = rcnn.recall(self.cell, self.weights, *self._made_up_past(seen))
        return np.hstack([state, np.zeros((len(seen), max(self.dead_time) * self.code.size))])

    def _advance(self, memory: Array, seen: Array) -> tuple[Array, Array, Array]:
        """The action, the next memory and the next standardised observation that the model expects."""
        code, taken = self.code, []
        state, *queue = np.hsplit(memory, range(self.units, memory.shape[1], code.size))

        def decide(pre_state: Array) -> Array:
            taken.append(code.decode(rcnn.control(self.weights, pre_state, self.ordered)))
            return code.encode(taken[0])  # the model hears of the action as it was taken, after rounding

        steps = []
        for choose in [*map(rcnn.logged, queue), decide]:
            state, seen = self.cell(self.weights, state, seen, choose)
            steps.append((state, seen))
        state, prediction = steps[0]
        if not queue:
            return taken[0], state, prediction
        # An entry with a shorter dead time waits in the queue, so that all entries arrive together.
        queue.append(code.encode(taken[0]))
        due = np.array(queue)[self.dead_time, :, np.arange(code.size)].T
        return code.decode(due), np.hstack([state, *queue[1:]]), prediction

    def _as_they_arrive(self, coded: Array) -> Array:
        """Coded actions, (time, batch, size), each entry late by its dead time. Until then it is 0."""
        sent = np.arange(len(coded))[:, None, None] - np.array(self.dead_time)
        return np.take_along_axis(coded, sent.clip(0), axis=0) * (sent >= 0)

    def _seen(self, observations: ArrayLike, *axes: str) -> Array:
        return self.standardise(
            checks.finite_array("observations", observations, (*axes, self.observation_size))
        )

    def _made_up_past(self, seen: Array) -> tuple[Array, Array]:
        """Before an episode, its first observation stood still and no action was taken."""
        idle = np.zeros((self.past, *seen.shape[:-1], self.code.size))
        return np.broadcast_to(seen, (self.past, *seen.shape)), idle
