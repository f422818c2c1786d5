"""Logs: episodes that somebody else played, which are all that the RCNN ever sees of a task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.tasks.base import Actions, Continuous, Discrete, Task

MAX_DECISIONS = 10_000_000

Behaviour = Callable[[Array], Array]  # from observations, (batch, entries), to actions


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
            done = _checked_actions(f"The actions of episode {number}", done, space)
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

    def where(self, keep: Array) -> "Log":
        """Only the rows marked in `keep`, (decisions,). An episode is cut in two where rows are left out."""
        if not keep.any():
            raise BadInput("No decision of the log is left.")
        ends = self.ends | ~np.roll(keep, -1)
        return Log(self.observations[keep], self.actions[keep], self.outcomes[keep], ends[keep], self.space)

    def observing(self, entries: Sequence[int]) -> "Log":
        """The same log with only these entries of each observation."""
        checks.entries(entries, self.observation_size)
        seen, outcomes = self.observations[:, list(entries)], self.outcomes[:, list(entries)]
        return Log(seen, self.actions, outcomes, self.ends, self.space)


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


def collect(
    task: Task, decisions: int, rng: Generator, behaviour: Behaviour | None = None, batch: int = 1
) -> Log:
    """Take exactly `decisions` decisions, shared among `batch` episodes side by side, and log them all.

    Without a `behaviour`, the actions are random.
    """
    checks.whole("observations", decisions, 1, MAX_DECISIONS)
    checks.whole("batch", batch, 1, decisions)
    if decisions % batch:
        raise BadInput(f"{decisions:,} decisions cannot be shared evenly among {batch:,} episodes.")
    behaviour = behaviour or random_behaviour(task.actions, rng)
    episodes, steps = task.start(batch, rng), decisions // batch
    columns: list[Array] = []
    for t in range(steps):
        seen = episodes.observation.copy()
        actions = behaviour(seen)
        step = episodes.step(actions)
        row = seen, actions, step.observation, step.terminated | step.truncated | (t == steps - 1)
        columns = columns or [np.empty((batch, steps, *part.shape[1:]), part.dtype) for part in row]
        for column, part in zip(columns, row, strict=True):
            column[:, t] = part
    seen, actions, outcomes, ends = (column.reshape(decisions, *column.shape[2:]) for column in columns)
    for observations in seen, outcomes:
        checks.finite_array("The task's observations", observations, (decisions, task.observation_size))
    return join([Log(seen, actions, outcomes, ends, task.actions)])


def random_behaviour(space: Actions, rng: Generator, hold: float = 1) -> Behaviour:
    """Uniform random actions, each kept for `hold` steps on average. Kept actions travel further."""
    checks.between("hold", hold, 1, MAX_DECISIONS)
    last: Array | None = None

    def behave(observations: Array) -> Array:
        nonlocal last
        count = len(observations)
        if isinstance(space, Discrete):
            actions = rng.integers(space.count, size=count)
        else:
            actions = rng.uniform(space.low, space.high, (count, len(space.low)))
        if last is not None and hold > 1:
            kept = rng.random(count) > 1 / hold
            actions[kept] = last[kept]
        last = actions
        return actions

    return behave


def _checked_actions(name: str, value: ArrayLike, space: Actions) -> Array:
    if isinstance(space, Continuous):
        actions = checks.finite_array(name, value, ("time", len(space.low))).astype(float)
        slack = 1e-6 * np.subtract(space.high, space.low)  # bounds and actions may differ in precision
        wrong = ((actions < space.low - slack) | (actions > space.high + slack)).any(axis=1)
        allowed = f"lie from {space.low} to {space.high}"
    else:
        actions = checks.finite_array(name, value, ("time",))
        wrong = (actions < 0) | (actions >= space.count) | (actions % 1 != 0)
        allowed = f"be whole numbers from 0 to {space.count - 1}"
    if wrong.any():
        raise BadInput(f"{name} must {allowed}, but action {wrong.argmax()} is {actions[wrong.argmax()]}.")
    return actions if isinstance(space, Continuous) else actions.astype(int)
