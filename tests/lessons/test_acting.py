"""Lesson 03: its checks name mistakes, and its widgets and cells do what its prose says."""

import re

import numpy as np
import pytest

from memrl_edu.analysis.playback import play
from memrl_edu.lessons import acting as lesson
from memrl_edu.tasks.one_goal import OneGoalRobot, posed
from tests.lessons import reading
from tests.lessons.playing import caption, unwritten

TASK = OneGoalRobot()
STARTS = TASK.draw(300, np.random.default_rng(1000))
SEED = 1000


@pytest.fixture(scope="module")
def notebook():
    equation_3, equation_2 = lesson.guarded_rule(unwritten, unwritten)
    return reading.definitions("03", task=TASK, starts=STARTS, equation_3=equation_3, equation_2=equation_2)


@pytest.fixture(scope="module")
def trained(notebook):
    return list(notebook["train"](seed=SEED))[-1]


@pytest.mark.parametrize(
    ("check", "attempt", "hint"),
    [
        (lesson.check_steer, lambda x: 0.3 + np.outer(x[:, 2], [0.02, -0.02]), "right wheel must go further"),
        (lesson.check_steer, lambda x: np.outer(x[:, 2], [-0.4, 0.4]), "turns past the goal"),
        (lesson.check_steer, lambda x: np.outer(x[:, 2], [-0.1, 0.1]), "keep moving"),
        (lesson.check_steer, lambda x: x.T, "shape (200, 2)"),
        (lesson.check_td_error, lambda r, v, n, over, g: r + g * n - v, "next value counts as 0"),
        (lesson.check_td_error, lambda r, v, n, over, g: r + g * n * over - v, "mask is reversed"),
        (lesson.check_actor_target, lambda a, n, e: a + n * e, "error[:, None]"),
        (lesson.check_actor_target, lambda a, n, e: a + n * e[:, None], "within ±0.4"),
    ],
)
def test_a_check_names_the_mistake(check, attempt, hint):
    verdict = check(attempt)
    assert verdict.status == "failed" and hint in verdict.message


def test_the_push_points_uphill_whatever_the_critic_says():
    widget = lesson.push_lab(unwritten)

    def push(**values):
        return [float(number) for number in re.findall(r"[+-]?\d\.\d+", caption(widget, **values))]

    (mean, spread), (gloomy_mean, gloomy_spread) = push(), push(value=0.0)
    assert mean == gloomy_mean > 0 and gloomy_spread > 3 * spread
    assert push(value=0.55, output=0.15)[0] == 0 > push(output=0.25)[0]
    assert push(output=-0.2, size=0.05)[0] == 0 < push(size=0.3, value=0.3)[0]


@pytest.mark.parametrize("limit", [1, 4, 20])
def test_a_time_out_taken_for_a_termination_is_a_heavier_discount(limit):
    widget = lesson.timeout_lab(unwritten)
    caption(widget, time_limit=limit)
    right, wrong = (line.get_ydata() for line in widget.figure.axes[0].lines[-2:])
    assert right == pytest.approx(0.9 * 0.96 ** np.arange(20))
    assert wrong == pytest.approx(0.9 * (0.96 * (1 - 1 / limit)) ** np.arange(20))


def test_the_robot_arrives_and_earns_more_than_its_critic_expects(notebook, trained):
    run = play(TASK, lesson.as_agent(trained.agent[trained.steps]).act, STARTS, 30)
    assert run.terminated.mean() > 0.98 and run.lengths.mean() < 7
    assert np.mean(0.9 * 0.96 ** (run.lengths - 1)) > notebook["mean_value"](trained) + 0.05


def test_the_actor_gets_going_while_the_map_is_flat_and_a_hill_follows(notebook, trained):
    near_and_far = TASK.observe(posed([-0.7, -2.5], [0, 0], 0))
    early, late = (notebook["forward"](trained.agent[t], near_and_far)[0] for t in (200, 1500))
    assert early.max() < 0.3 and np.ptp(early) < 0.1
    assert late[0] - 0.15 > late[1] > 0.45
    ends = play(TASK, lesson.as_agent(trained.agent[200]).act, STARTS, 30).states[-1]
    assert np.hypot(ends["x"], ends["y"]).mean() < 0.8 * np.hypot(STARTS["x"], STARTS["y"]).mean()


def test_learning_needs_noise_and_a_discount(notebook, trained):
    for change in {"noise_size": 0.05}, {"discount": 1.0}:
        *_, last = notebook["train"](seed=SEED, **change)
        assert last.measures["arrivals in 50 steps"] < 0.6 * trained.measures["arrivals in 50 steps"]


def test_the_classmates_critic_loses_most_of_its_value(notebook, trained):
    *_, last = notebook["both_versions"](SEED)
    ours, theirs = last.measures.values()
    assert ours == pytest.approx(notebook["mean_value"](trained), abs=0.1) and theirs < ours / 2
