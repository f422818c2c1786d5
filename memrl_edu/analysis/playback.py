"""Playing a batch of episodes without noise, and recording all that happens."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from memrl_edu import checks
from memrl_edu.agents.base import Policy
from memrl_edu.arrays import Array
from memrl_edu.tasks.base import Step, action_mask

LONGEST = 10_000  # steps; an episode that has not ended by then is cut off


@dataclass(slots=True)
class Moment:
    """The world and the agent just before an action. An intervention may assign new arrays to any field."""

    time: int  # steps taken so far
    state: Any  # None for a Gymnasium environment, which keeps its own
    observation: Array
    memory: Any  # `memories[time - 1]` of the recording, or None at time 0


Intervention = Callable[[Moment], None]


@dataclass(frozen=True)
class Recording:
    """Arrays are (time, batch, ...). Rows after an episode's end are padding, which `live` tells apart."""

    states: Any  # one row more: action t leads from states[t] to states[t + 1]. None for Gymnasium
    observations: Array
    memories: Array  # the policy's memory once it has seen observations[t]
    actions: Array
    rewards: Array
    lengths: Array  # (batch,): steps until the episode ended, or until playback stopped
    terminated: Array  # (batch,)
    info: dict[str, Array] = field(default_factory=dict)  # what came with observations[t], by its key
    final_info: dict[str, Array] = field(default_factory=dict)  # (batch, ...): what came with the last reward

    def __repr__(self) -> str:
        steps = f"{self.lengths.min()} to {self.lengths.max()} steps"
        return f"<Recording of {len(self.lengths)} episodes of {steps}, with the info {list(self.info)}>"

    @property
    def live(self) -> Array:
        """Whether step t belongs to the episode, (time, batch)."""
        return np.arange(len(self.actions))[:, None] < self.lengths


_BY_TIME = ("states", "observations", "memories", "actions", "rewards")


def play(
    task: Any,
    policy: Policy,
    starts: Any,
    steps: int = LONGEST,
    intervene: Intervention | None = None,
    keep_memories: bool = True,
) -> Recording:
    """Follow `policy` from each of `starts` until all have terminated, or for `steps` steps.

    For one of our simulations, `starts` are states. For a `GymTask`, they are a seed for each episode.
    """
    checks.whole("steps", steps, 1, 1_000_000)
    if hasattr(task, "start_from"):
        return _play_environments(task.start_from(starts), policy, steps, intervene)
    state, memory, rows = starts, None, []
    lengths, terminated = np.zeros(len(starts), int), np.zeros(len(starts), bool)
    reward, wants_rewards = np.zeros(len(starts)), "rewards" in inspect.signature(policy).parameters
    for time in range(steps):
        now = Moment(time, state, task.observe(state), memory)
        if intervene:
            intervene(now)
        actions, memory = policy(now.observation, now.memory, **{"rewards": reward} if wants_rewards else {})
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
    arrays: Any = {name: np.array(columns.pop(0)) for name in _BY_TIME}
    return Recording(**arrays, lengths=lengths, terminated=terminated)


class Turn(NamedTuple):
    """One step of `follow`."""

    observation: Array
    actions: Array
    memory: Any
    step: Step
    live: Array  # (batch,): whether this step belongs to the first episode at its place


def follow(running: Any, policy: Policy, steps: int, intervene: Intervention | None = None) -> Iterator[Turn]:
    """Play a batch of running episodes until each has ended once, or for `steps` steps.

    A policy with a parameter `rewards` or `action_mask` gets the previous rewards, or the allowed actions.
    """
    wanted, live = inspect.signature(policy).parameters, np.ones(len(running.observation), bool)
    memory, rewards = None, np.zeros(len(live))
    for time in range(steps):
        now = Moment(time, None, running.observation, memory)
        if intervene:
            intervene(now)
        extras = {"rewards": rewards} if "rewards" in wanted else {}
        if "action_mask" in wanted and (mask := action_mask(running)).size:
            extras["action_mask"] = mask
        actions, memory = policy(now.observation, now.memory, **extras)
        step = running.step(actions)
        yield Turn(now.observation, actions, memory, step, live)
        rewards, live = step.reward, live & ~(step.terminated | step.truncated)
        if not live.any():
            return


def _play_environments(running: Any, policy: Policy, steps: int, intervene: Intervention | None) -> Recording:
    infos, rows = [running.labels()], []
    for seen, actions, memory, step, live in follow(running, policy, steps, intervene):
        rows.append((seen, np.copy(memory), actions, step.reward * live, live, step.terminated & live))
        infos.append(running.labels())
    seen, memories, actions, rewards, live, terminated = map(np.array, zip(*rows, strict=True))
    lengths = live.sum(axis=0)
    # An episode that is over repeats its last step's info, so that padding does not change an array's type.
    during = [
        infos[min(time, length - 1)][n] for time in range(len(live)) for n, length in enumerate(lengths)
    ]
    info = {key: a.reshape(*live.shape, *a.shape[1:]) for key, a in _by_key(during).items()}
    return Recording(
        None, seen, memories, actions, rewards, lengths, terminated.max(axis=0), info, _by_key(infos[-1])
    )


def _by_key(infos: list[dict[str, Any]]) -> dict[str, Array]:
    """An array for each key, with a row for each dict. A missing number is NaN, and anything else None."""
    columns = {}
    for key in dict.fromkeys(key for info in infos for key in info):
        has = np.array([key in info for info in infos])
        values = [info[key] for info in infos if key in info]
        try:
            found = np.array(values)
            if found.dtype.kind == "U" and not all(isinstance(value, str) for value in values):
                found = np.array(values, object)  # or its numbers would become text
        except ValueError:  # their shapes differ
            found = np.fromiter(values, object)
        if has.all():
            columns[key] = found
        else:
            columns[key] = np.full(
                (len(has), *found.shape[1:]), np.nan if found.dtype.kind in "biuf" else None
            )
            columns[key][has] = found
    return columns


def spliced(first: Recording, time: int, rest: Recording) -> Recording:
    """The first `time` steps of a recording in which no episode ends so soon, and then another."""
    arrays: Any = {n: np.concatenate([getattr(first, n)[:time], getattr(rest, n)]) for n in _BY_TIME}
    return Recording(**arrays, lengths=time + rest.lengths, terminated=rest.terminated)
