"""Lesson 06: its checks name mistakes, and its widgets do what its prose says."""

import re

import numpy as np
import pytest

from memrl_edu import pretrained
from memrl_edu.analysis import robot_scores
from memrl_edu.analysis.interventions import first_time, store
from memrl_edu.analysis.playback import play
from memrl_edu.lessons import robot_task as lesson
from memrl_edu.tasks.robot import GOAL_1, GOAL_2, touching
from tests.lessons.playing import caption, unwritten

SHIPPED = pretrained.load("online")


def sensing(bearing):
    def sense(dx, dy, heading):
        angle = bearing(dx, dy, heading)
        return np.exp(-np.hypot(dx, dy)), np.cos(angle), np.sin(angle)

    return sense


@pytest.mark.parametrize(
    ("check", "attempt", "hint"),
    [
        (lesson.check_sense, sensing(lambda dx, dy, heading: np.arctan2(dy, dx)), "not from the x axis"),
        (lesson.check_sense, sensing(lambda dx, dy, heading: np.arctan(dy / dx) - heading), "arctan2"),
        (lesson.check_targets, lambda out, n, e: out + e * np.append(1, n), "No target has been bounded"),
        (lesson.check_targets, lambda out, n, e: (out + e * np.append(1, n)).clip(-0.4, 0.4), "0.1 to 0.9"),
        (lesson.check_trace_back, lambda d, h, w: (0.25 - h**2) * d * [[0], [0], [1]], "stops at the newest"),
    ],
)
def test_a_check_names_the_mistake(check, attempt, hint):
    verdict = check(attempt)
    assert verdict.status == "failed" and hint in verdict.message


def test_the_value_climbs_before_the_switch_and_the_errors_take_both_signs():
    critic = lesson.rule_lab(unwritten, SHIPPED).figure.axes[1]
    values, targets = (line.get_ydata() for line in critic.lines[-3:-1])
    assert values[0] + 0.1 < values[7] < values[-1] and targets[-1] == pytest.approx(0.9)
    assert (targets > values).any() and (targets < values).any()


def test_luck_is_rare_on_level_3_and_penalties_outnumber_rewards():
    widget = lesson.curriculum_lab()
    for level, low, high in [(1, 3, 10), (3, 0, 1)]:
        _, soon, ever, penalties = map(float, re.findall(r"\d+\.\d+", caption(widget, level=level)))
        assert low <= soon <= high and penalties > 10 * ever / 100


def test_a_leftover_memory_leads_to_the_last_episodes_goal():
    assert lesson.leftover_lab(SHIPPED).notes.caption.startswith("Visits: goal 2")
    earlier = robot_scores.layouts(200, seed=1)
    leftover = store(play(lesson.TASK, SHIPPED.act, earlier, 50), 50)

    def carrying_on(observations, hidden):
        return SHIPPED.act(observations, leftover if hidden is None else hidden)

    run = play(lesson.TASK, carrying_on, robot_scores.layouts(200), 50)
    on = touching(run.states)
    first_goal = np.where(first_time(on[GOAL_1]) < first_time(on[GOAL_2]), 1, 2)
    assert np.mean(first_goal == earlier["flag"]) > 0.7
    assert run.terminated.mean() > 0.8 and run.rewards.sum(axis=0).mean() < 0.4


def test_the_table_lists_ten_runs_with_a_failure_and_marks_the_shipped_one():
    table = lesson.all_seeds(SHIPPED)
    assert len(re.findall(r"^ *\d+  ", table, re.M)) == 10
    assert "failed" in table and table.count("<- shipped") == 1
    episodes = [run["episodes"] for run in SHIPPED.origin["all seeds"] if run]
    assert np.median(episodes) == pytest.approx(31_131, rel=0.2)
