"""The RCNN on a log of any task, with one set of defaults and a check on what it has learned."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from memrl_edu import checks, rewards
from memrl_edu.agents.action_code import MultiDiscrete, Space
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.experiments.training import Training
from memrl_edu.experiments.tuning import coverage
from memrl_edu.experiments.tuning.balanced_sampling import balanced_moments
from memrl_edu.experiments.tuning.levenberg_marquardt import levenberg_marquardt
from memrl_edu.experiments.tuning.restarts import Restarts
from memrl_edu.learners import logs, rcnn, rcnn_control, rcnn_dynamics
from memrl_edu.learners.objective import Objective
from memrl_edu.learners.progress import Progress
from memrl_edu.settings import Changes, choose
from memrl_edu.tasks.base import Continuous, Discrete

HELD_OUT = 0.1  # the log's last share, which nothing is fitted to
FEWEST_DECISIONS = 50
MAX_ENTRIES = 500  # of an observation


@dataclass(frozen=True, eq=False)
class Learned:
    """What came of a log. Print it for a summary."""

    agent: Rcnn  # the model is `agent.predict` and `agent.imagine`; the policy is `agent.act`
    error: Array  # (steps ahead, entries): root mean square, on the held-out decisions, in the log's units
    coverage: coverage.Coverage

    def __repr__(self) -> str:
        first, last = (", ".join(f"{error:.2g}" for error in self.error[row]) for row in (0, -1))
        return (
            f"Held-out error of each entry, 1 step ahead: {first}; {len(self.error)} ahead: {last}.\n"
            f"{self.coverage}"
        )


def learn_from_logs(
    observations: Sequence[ArrayLike],
    actions: Sequence[ArrayLike],
    reward: rewards.Reward,
    space: Space | spaces.Space | None = None,
    seed: int = 0,
    ordered: bool = False,
    settings: rcnn.Settings | Changes | None = None,
) -> Learned:
    """A model, its held-out error and a policy, from episodes of any lengths.

    Each episode has `observations`, (time, entries), and the `actions` between them. `reward` is a smooth
    f(observations) or f(observations, actions), as in `learners.objective.Objective`. `space` says which
    actions there are; by default, those that the log shows. `ordered` puts discrete ones on a scale.
    """
    objective = Objective(rewards.resolve(reward))
    rows = [_as_rows(f"The actions of episode {number}", done) for number, done in enumerate(actions)]
    space = _shown_space(rows, actions) if space is None else _our_space(space)
    given = [row[:, 0] if isinstance(space, Discrete) and row.shape[1] == 1 else row for row in rows]
    study = Study(logs.Log.from_episodes(observations, given, space), objective, settings)
    return study.assess(cast(Rcnn, Training(study.train(seed, ordered)).finish().agent))


class Study:
    """A log that has been checked, and divided into a part to fit to and a part to test on."""

    def __init__(self, log: logs.Log, objective: Objective, settings: Any = None, **options: Any) -> None:
        self.objective, self.settings = objective, choose(recipe(log.observation_size), settings, **options)
        blank = rcnn_dynamics.untrained(log, self.settings.dynamics, np.random.default_rng(0))
        rcnn_dynamics.require_usable(blank, log, self.settings.dynamics.length)
        checks.whole("The number of decisions in the log", len(log), FEWEST_DECISIONS, logs.MAX_DECISIONS)
        self.log, self.held_out = log.split(HELD_OUT)

    def train(self, seed: int = 0, ordered: bool = False) -> Iterator[Progress]:
        """Both phases. At their end it warns if the log does not cover where the policy goes."""
        phases = rcnn.train(self.log, self.objective, self.settings, seed, ordered)

        def run() -> Iterator[Progress]:
            for progress in phases:
                yield progress
            found = self.assess(cast(Rcnn, progress.agent)).coverage
            if not found.enough:
                warnings.warn(str(found), coverage.CoverageWarning, stacklevel=1)

        return run()

    def assess(self, agent: Rcnn) -> Learned:
        """The model's error on the held-out part, and how far the policy strays from the other."""
        ahead = min(self.settings.dynamics.overshoot, int(np.bincount(self.held_out.episode).max()))
        starts, steps = self.objective.first_observations(self.log), self.settings.control.horizon
        return Learned(
            agent,
            rcnn_dynamics.prediction_error(agent, self.held_out, ahead),
            coverage.measure(agent, self.log, self.held_out, starts, steps),
        )


def recipe(entries: int) -> rcnn.Settings:
    """The same for every task, but that the state has room for all the `entries` of an observation."""
    checks.whole("The number of entries in an observation", entries, 1, MAX_ENTRIES)
    return rcnn.Settings(
        rcnn_dynamics.Settings(
            units=max(12, entries + 8),
            first_past=5,
            first_iterations=80,
            iterations=15,
            span=2.5,
            weight_decay=1e-7,
            sampler=balanced_moments,
            optimiser=levenberg_marquardt,
        ),
        rcnn_control.Settings(
            horizon=60,
            iterations=160,
            learning_rate=0.1,
            noise=3,
            from_starts=8,
            from_log=24,
            spread=1.0,
            search=Restarts(6),
        ),
    )


def _as_rows(name: str, actions: ArrayLike) -> Array:
    """One episode's actions, (time, action entries), though a single entry may have come without its axis."""
    axes = np.asarray(actions, object).ndim
    if not axes:
        raise BadInput(f"{name} are a single number: give a list of episodes, even if there is only one.")
    if axes == 1:
        return checks.finite_array(name, actions, ("time",))[:, None]
    return checks.finite_array(name, actions, ("time", "action entries"))


def _shown_space(rows: list[Array], actions: Sequence[ArrayLike]) -> Space:
    """Whole numbers from 0 up are discrete actions. Any others are continuous, within the logged range."""
    if not sum(episode.size for episode in rows):
        raise BadInput("The log has no actions.")
    for number, episode in enumerate(rows):
        checks.finite_array(f"The actions of episode {number}", episode, ("time", rows[0].shape[1]))
    columns = np.concatenate(rows, dtype=float).T
    if (columns % 1).any():
        return Continuous(tuple(columns.min(axis=1).tolist()), tuple(columns.max(axis=1).tolist()))
    counts = []
    for entry, values in enumerate(map(np.unique, columns)):
        if len(values) > 1 and not np.array_equal(values, np.arange(len(values))):
            raise BadInput(
                f"Action entry {entry} has whole numbers from {values[0]:g} to {values[-1]:g} that do not "
                "count 0, 1, 2 and so on, so give space= to say which actions there are."
            )
        counts.append(max(0, int(values[-1])) + 1)
    return Discrete(counts[0]) if np.ndim(actions[0]) == 1 else MultiDiscrete(tuple(counts))


def _our_space(space: Space | spaces.Space) -> Space:
    if isinstance(space, Space):
        return space
    if isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.floating):
        return Continuous(tuple(space.low.ravel().tolist()), tuple(space.high.ravel().tolist()))
    if isinstance(space, spaces.Discrete) and not space.start:
        return Discrete(int(space.n))
    if isinstance(space, spaces.MultiDiscrete) and not space.start.any():
        return MultiDiscrete(tuple(space.nvec.ravel().tolist()))
    raise BadInput(
        f"space must be Gymnasium's Box of floats, or its Discrete or MultiDiscrete from 0, not {space!r}."
    )
