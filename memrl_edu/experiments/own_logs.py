"""The RCNN on a log of any task, with one set of defaults and checks on what it has learned."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from gymnasium import spaces

from memrl_edu import checks, rewards
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput, FellShort
from memrl_edu.experiments import evidence, log_input
from memrl_edu.experiments.training import Training
from memrl_edu.experiments.tuning import coverage
from memrl_edu.experiments.tuning.balanced_sampling import balanced_moments
from memrl_edu.experiments.tuning.dead_time import estimate_dead_time
from memrl_edu.experiments.tuning.levenberg_marquardt import levenberg_marquardt
from memrl_edu.experiments.tuning.restarts import Restarts
from memrl_edu.learners import logs, rcnn, rcnn_control, rcnn_dynamics
from memrl_edu.learners.objective import Objective
from memrl_edu.learners.progress import Progress
from memrl_edu.settings import Changes, choose
from memrl_edu.tasks.base import Actions

HELD_OUT = 0.1  # the log's last share, which the agent is not fitted to
FEWEST_DECISIONS = 50
MAX_ENTRIES = 500  # of an observation


@dataclass(frozen=True, eq=False)
class Learned:
    """What came of a log. Print it for a summary of the evidence."""

    agent: Rcnn  # the model is `agent.predict` and `agent.imagine`; the policy is `agent.act`
    model: evidence.ModelCheck
    policy: evidence.PolicyCheck
    coverage: coverage.Coverage
    names: logs.Names

    @property
    def error(self) -> Array:
        """The root mean square error on held-out decisions, (steps ahead, entries), in the log's units."""
        return self.model.error

    @property
    def faults(self) -> list[str]:
        """The checks that failed."""
        return self.model.faults(self.names.observations) + self.policy.faults()

    @property
    def verdict(self) -> str:
        """The evidence in one sentence."""
        if self.faults:
            return f"Do not trust this policy: {'; and '.join(self.faults)}."
        if not self.coverage.enough:
            return "This policy is unproven: it goes where the log does not, so both models only guess."
        if self.policy.is_beaten:
            return "This policy is unproven: in a second model, a constant action does a little better."
        return "No check failed. The checks rest on the log alone, so try the policy with care."

    @property
    def table(self) -> str:
        """The figures that the verdict rests on."""
        steps = np.broadcast_to(self.agent.dead_time, len(self.names.actions))
        late = ", ".join(f"{count} for {name}" for count, name in zip(steps, self.names.actions, strict=True))
        width, ahead = max(14, *map(len, self.names.observations)), f"{len(self.error)} ahead"
        errors = np.array([*self.error[[0, -1]], self.model.no_change[-1], self.model.no_effect[-1]]).T
        lines = [
            f"Dead time allowed for, in steps: {late}.",
            f"{'Held-out error':{width}}     1 ahead{ahead:>10}  if nothing changes  if actions do nothing",
            *(
                "  {:{}}{:10.2g}{:10.2g}{:20.2g}{:23.2g}".format(name, width, *row)
                for name, row in zip(self.names.observations, errors, strict=True)
            ),
            "Mean reward of a step, in the second half of imagined episodes",
            f"  the policy, in the model that it was trained in{self.policy.promised:12.3g}",
            f"  the policy, in a second model                  {self.policy.delivered:12.3g}",
            f"  the best constant action, in the second model  {self.policy.best_constant:12.3g}",
            str(self.coverage),
        ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self.table}"


class FailedChecks(FellShort):
    """The log's own evidence speaks against the policy. `learned` holds the agent and that evidence."""

    learned: Learned


def learn_from_logs(
    observations: Iterable[Any],
    actions: Iterable[Any],
    reward: rewards.Reward,
    space: Actions | spaces.Space | None = None,
    seed: int = 0,
    ordered: bool = False,
    settings: rcnn.Settings | Changes | None = None,
    *,
    data: Any = None,
    episode: str | None = None,
    row_action: log_input.RowAction | None = None,
    dead_time: int | Sequence[int] | None = None,
) -> Learned:
    """A model and a policy, with the evidence for them, from episodes of any lengths.

    Args:
        observations: (time, entries) for each episode, or the names of columns of `data`.
        actions: those between the observations, for each episode, or the names of columns of `data`.
        reward: a smooth f(observations) or f(observations, actions), as in `learners.objective.Objective`.
        space: which actions there are; by default, those that the log shows.
        ordered: whether discrete actions lie along a scale.
        data: the path of a CSV file, or a DataFrame, with a row for each step.
        episode: the column of `data` that tells episodes apart. Without it, all rows are one episode.
        row_action: whether a row holds the action taken after its observation, "next", or before, "previous".
        dead_time: the steps by which actions arrive late; by default, an estimate from the log.

    Raises:
        FellShort: if a check fails. The error's `learned` holds what would have been returned.
    """
    objective = Objective(rewards.resolve(reward))
    if data is not None:
        seen, done = log_input.from_table(data, observations, actions, episode)
    elif episode is None:
        seen = log_input.from_episodes("observations", observations)
        done = log_input.from_episodes("actions", actions)
    else:
        raise BadInput("episode names a column, so it needs the table as data=.")
    log, names = log_input.to_log(seen, done, space, row_action)
    study = Study(log, objective, settings, names, ordered, dead_time)
    return study.assess(cast(Rcnn, Training(study.train(seed)).finish().agent))


class Study:
    """A log that has been checked, freed of its dead time, and split into parts to fit to and to test on."""

    def __init__(
        self,
        log: logs.Log,
        objective: Objective,
        settings: Any = None,
        names: logs.Names | None = None,
        ordered: bool = False,
        dead_time: int | Sequence[int] | None = None,
        **options: Any,
    ) -> None:
        checks.whole("The number of decisions in the log", len(log), FEWEST_DECISIONS, logs.MAX_DECISIONS)
        self.whole, self.objective, self.names = log, objective, names or log.names
        fitted = log.split(HELD_OUT)[0]
        fitted.require_variety(self.names)
        blank = rcnn_dynamics.untrained(
            log, recipe(log.observation_size).dynamics, np.random.default_rng(0), ordered
        )
        late = estimate_dead_time(fitted, blank.code) if dead_time is None else np.ravel(dead_time).tolist()
        self.blank = replace(blank, dead_time=tuple(late))
        self.settings = choose(recipe(log.observation_size, max(late)), settings, **options)
        self.log, self.held_out = log.without_dead_time(late).split(HELD_OUT)
        rcnn_dynamics.require_usable(blank, self.log, self.settings.dynamics.length)

    def train(self, seed: int = 0) -> Iterator[Progress]:
        """Both phases. Then it raises `FailedChecks`, or warns if the policy is unproven."""
        phases = rcnn.train(self.log, self.objective, self.settings, seed, self.blank.ordered)

        def run() -> Iterator[Progress]:
            for progress in phases:
                agent = replace(cast(Rcnn, progress.agent), dead_time=self.blank.dead_time)
                yield replace(progress, agent=agent)
            learned = self.assess(agent)
            if learned.faults:
                error = FailedChecks(f"{learned.verdict} A longer log with more varied actions may help.")
                error.learned = learned
                error.add_note(
                    f"The evidence, which the error's `learned` holds too, with the agent:\n{learned.table}"
                )
                raise error
            if not learned.coverage.enough:
                warnings.warn(str(learned.coverage), coverage.CoverageWarning, stacklevel=1)
            elif learned.policy.is_beaten:
                warnings.warn(learned.verdict, stacklevel=1)

        return run()

    def assess(self, agent: Rcnn) -> Learned:
        """The evidence for and against `agent`. It raises nothing, whatever that evidence says."""
        model, horizon = replace(agent, dead_time=(0,)), self.settings.control.horizon
        ahead = min(self.settings.dynamics.overshoot, int(np.bincount(self.held_out.episode).max()))
        starts = self.objective.first_observations(self.log)
        return Learned(
            agent,
            evidence.check_model(model, self.log, self.held_out, self.objective, ahead),
            evidence.check_policy(agent, self.second_model, self.whole, self.objective, horizon),
            coverage.measure(model, self.log, self.held_out, starts, horizon, self.names.observations),
            self.names,
        )

    @cached_property
    def second_model(self) -> Rcnn:
        """A model that only judges: from other initial weights, and half as many windows of the whole log."""
        settings, rng = self.settings.dynamics, np.random.default_rng([0, 2])  # not the stream of any seed
        settings = replace(settings, windows=(settings.windows + 1) // 2)
        fresh = rcnn_dynamics.untrained(self.whole, settings, rng, self.blank.ordered)
        fit = rcnn_dynamics.identify(
            replace(fresh, dead_time=self.blank.dead_time), self.whole, settings, rng
        )
        return cast(Rcnn, Training(fit).finish().agent)


def recipe(entries: int, dead_time: int = 0) -> rcnn.Settings:
    """The same for every task, but that the state has room for all the `entries` of an observation.

    With a `dead_time` the agent acts on a forecast of that many steps. So the model is trained to predict
    that far, and is kept closer to linear, which makes long forecasts from noisy observations steadier.
    """
    checks.whole("The number of entries in an observation", entries, 1, MAX_ENTRIES)
    return rcnn.Settings(
        rcnn_dynamics.Settings(
            units=max(12, entries + 8),
            overshoot=max(10, dead_time),
            first_past=5,
            first_iterations=80,
            iterations=15,
            span=6.0 if dead_time else 2.5,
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
