"""Playing a batch of episodes without noise, and recording all that happens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from memrl_edu import checks
from memrl_edu.agents.base import Policy
from memrl_edu.arrays import Array
from memrl_edu.tasks.simulation import Simulation


@dataclass
class Moment:
    """The world and the agent just before an action. An intervention may assign new arrays to any field."""

    time: int  # steps taken so far
    state: Array
    observation: Array
    memory: Any  # None at time 0


Intervention = Callable[[Moment], None]


@dataclass(frozen=True)
class Recording:
    """Arrays are (time, batch, ...). Rows after an episode's end are padding, which `live` tells apart."""

    states: Array  # one row more than the others: action t leads from states[t] to states[t + 1]
    observations: Array
    memories: Array  # the policy's memory once it has seen observations[t]
    actions: Array
    rewards: Array
    lengths: Array  # (batch,): steps until the episode terminated, or until playback stopped
    terminated: Array  # (batch,)

    @property
    def live(self) -> Array:
        """Whether step t belongs to the episode, (time, batch)."""
        return np.arange(len(self.actions))[:, None] < self.lengths


_BY_TIME = ("states", "observations", "memories", "actions", "rewards")


def play(
    task: Simulation,
    policy: Policy,
    starts: Array,
    steps: int,
    intervene: Intervention | None = None,
    keep_memories: bool = True,
) -> Recording:
    """Follow `policy` from each of `starts` until all have terminated, or for `steps` steps."""
    checks.whole("steps", steps, 1, 1_000_000)
    state, memory, rows = starts, None, []
    lengths, terminated = np.zeros(len(starts), int), np.zeros(len(starts), bool)
    for time in range(steps):
        now = Moment(time, state, task.observe(state), memory)
        if intervene:
            intervene(now)
        actions, memory = policy(now.observation, now.memory)
        state, reward, over = task.advance(now.state, actions)
        rows.append(
            (now.state, now.observation, memory if keep_memories else None, actions, reward * ~terminated)
        )
        state[terminated] = now.state[terminated]
        lengths += ~terminated
        terminated |= over
        if terminated.all():
            break
    columns = [list(column) for column in zip(*rows, strict=True)]
    columns[0].append(state)
    del rows  # so that each column is freed as soon as it has become an array
    arrays = {name: np.array(columns.pop(0)) for name in _BY_TIME}
    return Recording(**arrays, lengths=lengths, terminated=terminated)


def spliced(first: Recording, time: int, rest: Recording) -> Recording:
    """The first `time` steps of a recording in which no episode ends so soon, and then another."""
    arrays = {name: np.concatenate([getattr(first, name)[:time], getattr(rest, name)]) for name in _BY_TIME}
    return Recording(**arrays, lengths=time + rest.lengths, terminated=rest.terminated)
