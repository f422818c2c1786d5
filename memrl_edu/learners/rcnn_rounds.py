"""Collect, fit, repeat: an RCNN that gathers its own log, where its model is poorest. This is our own.

Two models that were fitted to the same log agree where it has taught them, and differ where it has not. So
before each episode we imagine many random plans, and carry out the one on which they differ most.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, cast

import numpy as np
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array
from memrl_edu.learners import logs, rcnn, rcnn_dynamics
from memrl_edu.learners.objective import Objective
from memrl_edu.learners.progress import Progress
from memrl_edu.settings import Checked, Count
from memrl_edu.tasks.base import Task

GATHERING_SHARE = 0.6  # of the progress bar
LEAST_IN_A_ROUND = 100  # decisions


@dataclass(frozen=True)
class Settings(Checked):
    """The rounds share the decisions evenly. The first has no model yet, and acts at random."""

    decisions: Count = 5000
    rounds: Annotated[int, 2, 100] = 5
    plans: Annotated[int, 1, 10_000] = 300  # imagined for each one that is carried out
    length: Annotated[int, 1, 1000] = 200  # of a plan; an episode that outlasts it is left
    hold: Annotated[float, 1, 1000] = 20  # steps for which a random action is kept, on average

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("observations", self.decisions, LEAST_IN_A_ROUND * self.rounds, 100_000)


def train(
    task: Task,
    objective: Objective,
    settings: Settings,
    phases: rcnn.Settings,
    seed: int = 0,
    ordered: bool = False,
    usable: Callable[[logs.Log], logs.Log] = lambda log: log,
) -> Iterator[Progress]:
    """Gather a log in rounds, and run both phases on it. `steps` counts every decision taken in `task`.

    `usable` may leave out decisions that no smooth model could follow. They still count.
    """
    checks.seed(seed)
    rng = np.random.default_rng([seed, 1])  # not the stream of the final fit
    shares = [len(part) for part in np.array_split(range(settings.decisions), settings.rounds)]
    log = logs.collect(task, shares[0], rng, logs.random_behaviour(task.actions, rng, settings.hold))
    for number, decisions in enumerate(shares[1:], 1):
        model, rival = (_fitted(usable(log), phases.dynamics, rng, ordered) for _ in range(2))
        fresh = explore(task, model, rival, decisions, settings, rng)
        log = logs.join([log, fresh])
        surprise = np.mean(rcnn_dynamics.prediction_error(model, fresh) / log.std)
        done = GATHERING_SHARE * number / (settings.rounds - 1)
        yield Progress(model, done, len(log), "collecting", {"error on the new decisions": float(surprise)})
    for progress in rcnn.train(usable(log), objective, phases, seed, ordered):
        yield replace(progress, done=done + (1 - done) * progress.done, steps=len(log))


def explore(
    task: Task, model: Rcnn, rival: Rcnn, decisions: int, settings: Settings, rng: Generator
) -> logs.Log:
    """Take exactly `decisions` decisions, each episode by the plan on which the two models differ most."""
    episodes = []
    while decisions:
        recorder = logs.Recorder(task, min(decisions, settings.length), rng)
        starts = recorder.observation.repeat(settings.plans, axis=0)
        behave = logs.random_behaviour(task.actions, rng, settings.hold)
        plans = np.array([behave(starts) for _ in range(recorder.decisions)])
        for action in plans[:, disagreement(model, rival, starts, plans).argmax()]:
            step = recorder.step(action[None])
            if step.terminated[0] or step.truncated[0]:
                break
        episodes.append(recorder.log)
        decisions -= recorder.taken
    return logs.join(episodes)


def disagreement(model: Rcnn, rival: Rcnn, starts: Array, plans: Array) -> Array:
    """How far apart the two predict, (batch,), a step at a time along the path that `model` expects."""
    path = model.predict(starts[None], plans)
    second_opinion = rival.predict(np.concatenate([starts[None], path[:-1]]), plans)
    return np.abs(model.standardise(path) - model.standardise(second_opinion)).mean(axis=(0, 2))


def _fitted(log: logs.Log, settings: rcnn_dynamics.Settings, rng: Generator, ordered: bool) -> Rcnn:
    """Phase 1, from new random weights."""
    *_, last = rcnn_dynamics.identify(
        rcnn_dynamics.untrained(log, settings, rng, ordered), log, settings, rng
    )
    return cast(Rcnn, last.agent)
