"""Logs: offline data, which is all that the RCNN ever sees of a task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.agents.action_code import ActionCode
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.tasks.base import Actions, Discrete, MultiDiscrete, Step, Task

MAX_DECISIONS = 10_000_000

Behaviour = Callable[[Array], Array]  # from observations, (batch, entries), to actions


class Names(NamedTuple):
    """What messages call each entry."""

    observations: Sequence[str]
    actions: Sequence[str]

    @classmethod
    def numbered(cls, entries: int, action_entries: int) -> "Names":
        """For entries that have no names of their own."""
        observations = [f"observation entry {entry}" for entry in range(entries)]
        return cls(observations, [f"action entry {entry}" for entry in range(action_entries)])


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """One row for each decision, episode after episode. Make one with `from_episodes` or `collect`."""

    observations: Array  # (decisions, entries): what was seen
    actions: Array  # (decisions,) or (decisions, action entries): what was done
    outcomes: Array  # (decisions, entries): what was seen next
    ends: Array  # (decisions,): whether the episode's record stops here
    space: Actions  # what could have been done

    @classmethod
    def from_episodes(
        cls, observations: Sequence[ArrayLike], actions: Sequence[ArrayLike], space: Actions
    ) -> "Log":
        """Check and join episodes of any lengths. In each, action t leads from observation t to t + 1.

        An action after an episode's last observation led nowhere that we know of, and is left out.
        """
        if len(observations) != len(actions) or not len(actions):
            raise BadInput(
                "A log needs one array of observations and one of actions for each of its episodes, "
                f"not {len(observations)} and {len(actions)}."
            )
        episodes: list[Log] = []
        for number, (seen, done) in enumerate(zip(observations, actions, strict=True)):
            entries = episodes[0].observation_size if episodes else "entries"
            seen = checks.finite_array(f"The observations of episode {number}", seen, ("time", entries))
            done = ActionCode(space).checked(f"The actions of episode {number}", done, "time")
            if len(seen) < 2 or len(done) not in (len(seen) - 1, len(seen)):
                raise BadInput(
                    f"Episode {number} has {len(seen)} observations and {len(done)} actions, "
                    "but needs two or more observations, and an action between each and the next."
                )
            ends = np.arange(2, len(seen) + 1) == len(seen)
            episodes.append(cls(seen[:-1], done[: len(ends)], seen[1:], ends, space))
        return join(episodes)

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"<Log of {len(self):,} decisions in {self.ends.sum():,} episodes>"

    @property
    def observation_size(self) -> int:
        """How many numbers each observation has."""
        return self.observations.shape[1]

    @property
    def names(self) -> Names:
        """The entries by number."""
        return Names.numbered(self.observation_size, self.actions[0].size)

    @cached_property
    def episode(self) -> Array:
        """The number of the episode that each row belongs to."""
        return np.cumsum(self.ends) - self.ends

    @cached_property
    def first_rows(self) -> Array:
        """The row at which each episode begins."""
        return np.flatnonzero(np.roll(self.ends, 1))

    @cached_property
    def last_rows(self) -> Array:
        """The row at which each episode ends."""
        return np.flatnonzero(self.ends)

    @cached_property
    def std(self) -> Array:
        """The standard deviation of each observation entry."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.sqrt((self.observations.var(axis=0) + self.outcomes.var(axis=0)) / 2)

    def require_variety(self, names: Names | None = None) -> None:
        """Refuse a log from which no model could tell what the actions do."""
        names = names or self.names
        for name, std, first in zip(names.observations, self.std, self.observations[0], strict=True):
            if not np.isfinite(std):
                raise BadInput(f"In the log, {name} is too large to compute with.")
            if std <= 1e-10 * abs(first):
                raise BadInput(f"In the log, {name} never changes, so leave it out.")
        for name, changes in zip(
            names.actions, np.ptp(self.actions.reshape(len(self), -1), axis=0), strict=True
        ):
            if not changes:
                raise BadInput(f"In the log, {name} never changes, so its effect is unknown.")

    def split(self, share: float = 0.1) -> tuple["Log", "Log"]:
        """A log to fit to, and its last `share` to test on."""
        checks.between("share", share, 0, 1)
        held_out = np.arange(len(self)) >= round((1 - share) * len(self))
        return self.where(~held_out), self.where(held_out)

    def where(self, keep: Array) -> "Log":
        """Only the rows marked in `keep`, (decisions,). An episode is cut in two where rows are left out."""
        if not keep.any():
            raise BadInput("No decision of the log is left.")
        ends = self.ends | ~np.roll(keep, -1)
        return Log(self.observations[keep], self.actions[keep], self.outcomes[keep], ends[keep], self.space)

    def without_dead_time(self, dead_time: Sequence[int]) -> "Log":
        """Each action moved to the row where it arrives. `dead_time` has one number, or one for each entry.

        The first rows of each episode are left out, as the log does not tell which actions arrived there.
        """
        if not any(dead_time):
            return self
        rows = np.arange(len(self))
        sent = (rows[:, None] - np.array(dead_time)).clip(0)
        arrived = np.take_along_axis(self.actions.reshape(len(self), -1), sent, axis=0)
        known = rows - self.first_rows[self.episode] >= max(dead_time)
        if not known.any():
            raise BadInput(f"No episode of the log is longer than the dead time, {max(dead_time)} steps.")
        return replace(self, actions=arrived.reshape(self.actions.shape)).where(known)

    def observing(self, entries: Sequence[int]) -> "Log":
        """The same log with only these entries of each observation."""
        checks.entries(entries, self.observation_size)
        seen, outcomes = self.observations[:, list(entries)], self.outcomes[:, list(entries)]
        return Log(seen, self.actions, outcomes, self.ends, self.space)


def thinned(rows: Array, most: int) -> Array:
    """Evenly spaced rows, `most` of them or fewer."""
    return rows[:: -(-len(rows) // most)]


def join(logs: Sequence[Log]) -> Log:
    """Several logs of one task, one after another."""
    if len({(log.space, log.observation_size) for log in logs}) != 1:
        raise BadInput("Only logs with the same observation entries and the same actions can be joined.")
    checks.whole("The number of decisions in a log", sum(map(len, logs)), 1, MAX_DECISIONS)
    return Log(
        np.concatenate([log.observations for log in logs], dtype=float),
        np.concatenate([log.actions for log in logs]),
        np.concatenate([log.outcomes for log in logs], dtype=float),
        np.concatenate([log.ends for log in logs]),
        logs[0].space,
    )


class Recorder:
    """`batch` episodes side by side that write down each of their `decisions` decisions as it is taken."""

    def __init__(self, task: Task, decisions: int, rng: Generator, batch: int = 1) -> None:
        checks.whole("observations", decisions, 1, MAX_DECISIONS)
        checks.whole("batch", batch, 1, decisions)
        if decisions % batch:
            raise BadInput(f"{decisions:,} decisions cannot be shared evenly among {batch:,} episodes.")
        self.decisions, self.taken = decisions, 0
        self._space, self._batch, self._episodes = task.actions, batch, task.start(batch, rng)
        self._columns: list[Array] = []  # the first four fields of a log, each (batch, time, ...)

    @property
    def observation(self) -> Array:
        """What to act on next, (batch, entries)."""
        return self._episodes.observation

    def step(self, actions: Array) -> Step:
        """Take one action in every episode."""
        seen, actions = self.observation.copy(), np.asarray(actions)
        step = self._episodes.step(actions)
        row = seen, actions, step.observation, step.terminated | step.truncated
        if not self._columns:
            shape = self._batch, self.decisions // self._batch
            kinds = float, float, float, bool
            self._columns = [
                np.empty(shape + part.shape[1:], kind) for part, kind in zip(row, kinds, strict=True)
            ]
        for column, part in zip(self._columns, row, strict=True):
            column[:, self.taken // self._batch] = part
        self.taken += self._batch
        return step

    @property
    def log(self) -> Log:
        """Every decision so far."""
        if not self.taken:
            raise BadInput("No decision has been taken yet, so there is no log.")
        steps = self.taken // self._batch
        seen, actions, outcomes, ends = (c[:, :steps].reshape(-1, *c.shape[2:]) for c in self._columns)
        ends = ends.copy()
        ends[steps - 1 :: steps] = True
        for observations in seen, outcomes:
            checks.finite_array("The task's observations", observations, ("decisions", "entries"))
        actions = ActionCode(self._space).checked("The actions", actions, "decisions")
        return Log(seen, actions, outcomes, ends, self._space)


def collect(
    task: Task, decisions: int, rng: Generator, behaviour: Behaviour | None = None, batch: int = 1
) -> Log:
    """Take exactly `decisions` decisions, shared among `batch` episodes side by side, and log them all.

    Without a `behaviour`, the actions are random.
    """
    behaviour = behaviour or random_behaviour(task.actions, rng)
    checks.whole("observations", decisions, 1, MAX_DECISIONS)
    checks.whole("batch", batch, 1, decisions)
    spare = decisions % batch  # these go to one more episode
    recorders = [Recorder(task, decisions - spare, rng, batch)] + (
        [Recorder(task, spare, rng)] if spare else []
    )
    for recorder in recorders:
        while recorder.taken < recorder.decisions:
            recorder.step(behaviour(recorder.observation))
    return join([recorder.log for recorder in recorders]) if spare else recorders[0].log


def random_behaviour(space: Actions, rng: Generator, hold: float = 1) -> Behaviour:
    """Uniform random actions, each kept for `hold` steps on average. Kept actions travel further."""
    checks.between("hold", hold, 1, MAX_DECISIONS)
    low, high = ActionCode(space).bounds()
    last: Array | None = None

    def behave(observations: Array) -> Array:
        nonlocal last
        count = len(observations)
        actions: Array
        if isinstance(space, Discrete):
            actions = space.start + rng.integers(space.count, size=count)
        elif isinstance(space, MultiDiscrete):
            actions = rng.integers(space.counts, size=(count, len(low)))
        else:
            actions = rng.uniform(low, high, (count, len(low)))
        if last is not None and len(last) == count and hold > 1:
            kept = rng.random(count) > 1 / hold
            actions[kept] = last[kept]
        last = actions
        return actions

    return behave
