"""Learners side by side on the robot's first level, all sitting the same test."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from memrl_edu.agents.base import Agent
from memrl_edu.analysis import robot_scores
from memrl_edu.analysis.playback import play
from memrl_edu.analysis.returns import fresh_generator
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.experiments.robot import ONLINE_LEVELS
from memrl_edu.experiments.training import Training
from memrl_edu.learners import online
from memrl_edu.learners.batched import Settings
from memrl_edu.learners.progress import Progress
from memrl_edu.plots import style
from memrl_edu.tasks.robot import Robot
from memrl_edu.widgets import Explorer, TrainingView, Yours, choice, slider

TASK = Robot(level=1)
STARTS = TASK.draw(200, fresh_generator(0))
TESTS = 8  # in the course of a race

Stream = Iterator[Progress]


def success(agent: Agent) -> float:
    """The share of 200 fresh layouts that are won in time, without noise."""
    return float(play(TASK, agent.act, STARTS, robot_scores.STEPS).terminated.mean())


def race(runners: Mapping[str, Stream], steps: int) -> Stream:
    """Give every learner the same number of steps, and test them all at intervals."""
    latest: dict[str, Progress] = {}
    measures = {f"success: {name}": 0.0 for name in runners}
    agents: Any = {}
    passed = 0
    for mark in np.linspace(0, steps, TESTS + 1)[1:].astype(int).tolist():
        for name, runner in runners.items():
            while (name not in latest or latest[name].steps < mark) and (record := next(runner, None)):
                latest[name] = record
                yield Progress(agents, passed / steps, passed, "level 1", {})  # a chance to press Stop
            measures[f"success: {name}"] = success(latest[name].agent)
        agents, passed = {name: record.agent for name, record in latest.items()}, mark
        yield Progress(agents, passed / steps, passed, "level 1", dict(measures))


def duel(learn: Callable[..., Stream], settings: Settings, yours: Sequence[Yours]) -> TrainingView:
    """The notebook's learner against a rival of the reader's choice."""

    def paper(seed: int) -> Stream:
        from memrl_edu.fast.online_rule import Learner  # only now, because numba is slow to import

        yield from online.train(ONLINE_LEVELS[:1], seed=seed, learner=Learner)

    rivals: dict[str, Callable[[int], Stream]] = {
        "the paper's rule": paper,
        "λ = 0": lambda seed: learn(replace(settings, gae_lambda=0.0), seed),
        "λ = 1": lambda seed: learn(replace(settings, gae_lambda=1.0), seed),
        "no clip": lambda seed: learn(replace(settings, clip=1e6), seed),
        "no optimism": lambda seed: learn(replace(settings, optimism=0.0), seed),
        "Adam alone": lambda seed: learn(settings, seed, evened=()),
    }

    def begin(rival: str, seed: int) -> Stream:
        return race({"this lesson's": learn(settings, seed), rival: rivals[rival](seed)}, settings.steps)

    return TrainingView(
        begin, {"rival": choice("rival", list(rivals)), "seed": slider("seed", 0, 20, 0)}, yours
    )


def mean_successes(finished: Training) -> Array:
    """Each runner's success, averaged over the tests of a race: higher for one that learned sooner."""
    return _curves(finished)[1].mean(axis=0)


def seeds_lab(finished: Training) -> Explorer:
    """How large a gap does luck alone open between two teams of runs?"""
    steps, curves = _curves(finished)
    count, scores, draws = curves.shape[1], mean_successes(finished), 0
    alt = (
        "Left: the mean curves of two teams drawn from one learner's runs. Right: the gaps of all such teams."
    )
    figure, (teams, spread) = style.figure(2, alt=alt)
    teams.set(xlabel="thousands of steps", ylabel="success", xlim=(0, steps[-1] / 1000), ylim=(0, 1.02))
    drawn: dict[str, Any] = {"color": style.INK, "linestyle": ":"}
    style.key(figure, {'"learner" A': style.line(0), '"learner" B': style.line(1), "their gap": drawn})
    spread.set(
        xlabel="mean success of A less that of B", ylabel="share of draws", xlim=(-1, 1), ylim=(0, 0.7)
    )
    bins = np.linspace(-1, 1, 22)

    def draw_again() -> None:
        nonlocal draws
        draws += 1

    def draw(size: int) -> str:
        order = np.random.default_rng(draws).permutation(count)
        chosen = curves[:, order[:size]], curves[:, order[-size:]]
        for index, team in enumerate(chosen):
            teams.plot(steps / 1000, team, linewidth=0.7, alpha=0.5, **style.line(index))
            teams.plot(steps / 1000, team.mean(axis=1), **style.line(index))
        gap = chosen[0].mean() - chosen[1].mean()
        pairs = [(a, b) for a in combinations(range(count), size) for b in combinations(range(count), size)]
        gaps = np.array([scores[[*a]].mean() - scores[[*b]].mean() for a, b in pairs if not {*a} & {*b}])
        spread.stairs(np.histogram(gaps, bins)[0] / len(gaps), bins, fill=True, color=style.PURPLE, alpha=0.6)
        spread.axvline(gap, **drawn)
        return f"This draw: a gap of {gap:+.2f}. Over all draws the gap has deviation {gaps.std():.2f}."

    return Explorer(
        figure, draw, {"size": slider("seeds a team", 1, count // 2, 1)}, {"Draw again": draw_again}
    )


def _curves(finished: Training) -> tuple[Array, Array]:
    """The steps at each test, and the scores, (tests, runners)."""
    tests = [point for point in finished.history if point.measures]
    if not tests or len(tests[0].measures) < 2:
        raise BadInput("Let a race of two or more runs reach its first test, and run this cell again.")
    return np.array([test.steps for test in tests]), np.array([[*test.measures.values()] for test in tests])
