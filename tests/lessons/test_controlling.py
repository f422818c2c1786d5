"""Lesson 11: its checks name mistakes, and its widgets do what its prose says."""

import re

import autograd.numpy as anp
import numpy as np
import pytest

from memrl_edu.analysis.car_scores import decisions, scores, trivial_policy
from memrl_edu.analysis.fewest_steps import quickest_actions
from memrl_edu.experiments.mountain_car import random_log, without_crashes
from memrl_edu.experiments.training import Training
from memrl_edu.lessons import controlling as lesson
from memrl_edu.tasks.mountain_car import MountainCar

LOG = without_crashes(lesson.TASK, random_log(lesson.TASK, 5000, 1))


@pytest.fixture(scope="module")
def model():
    return lesson.fit_model(LOG)


def sigmoid(position):
    return 1 / (1 + anp.exp((0.5 - position) / 0.07))


@pytest.mark.parametrize(
    ("check", "attempt", "hint"),
    [
        (lesson.check_control, lambda w, p: np.tanh(p @ w["E"] + w["b"]) @ w["F"], "outer tanh"),
        (lesson.check_control, lambda w, p: np.tanh(np.tanh(p @ w["E"]) @ w["F"]), "bias b is missing"),
        (lesson.check_reward, lambda x: 1.0 * (x >= 0.5), "flat or falling"),
        (lesson.check_reward, lambda x: 1 if x >= 0.5 else 0, "whole array"),
        (lesson.check_reward, lambda x: sigmoid(x) - 0.5, "from 0 to 1"),
        (lesson.check_reward, lambda x: x, "about 0 in the valley"),
        (lesson.check_reward, lambda x: sigmoid(np.array(x, float)), "autograd cannot follow"),
        (lesson.check_reward, lambda x: anp.cumprod(sigmoid(x)[None], axis=0)[0], "have a derivative"),
    ],
)
def test_a_check_names_the_mistake(check, attempt, hint):
    verdict = check(attempt)
    assert verdict.status == "failed" and hint in verdict.message


def test_the_first_push_should_go_right_for_a_near_horizon_and_left_for_a_far_one(model):
    widget = lesson.slope_lab(model)
    for horizon, sign in (5, 1), (11, -1):
        widget.controls["horizon"].value = horizon
        assert np.sign(widget.figure.axes[0].collections[-1].get_segments()[0][1, 1]) == sign
    widget.controls["follow"].value = True
    for horizon in range(12, 25, 3):
        widget.controls["horizon"].value = horizon
        assert widget.figure.axes[1].lines[-1].get_ydata().max() < lesson.TASK.goal


def test_the_position_as_a_reward_and_a_short_horizon_both_fail(model):
    widget = lesson.reward_lab(sigmoid, model, LOG)
    assert int(re.search(r"Real: home in (\d+)", widget.notes.caption)[1]) <= 22
    phases = set()
    widget.children[0].children[-1].observe(lambda change: phases.add(change.new), "description")
    for name, value in ("name", "the position"), ("horizon", 10):
        home, widget.controls[name].value = widget.controls[name].value, value
        assert "Real: not home" in widget.notes.caption
        widget.controls[name].value = home
    assert "learning the policy" in phases, "The progress bar did not follow the training."


@pytest.mark.parametrize(("setting", "trivial", "fewest"), [("standard", 125, 104), ("simplified", 26, 21)])
def test_the_papers_baselines_come_out_with_the_goal_further_on(setting, trivial, fewest):
    task = MountainCar(setting, goal=0.55)
    assert (scores(task, trivial_policy)["steps"], len(quickest_actions(task))) == (trivial, fewest)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_driver_exploits_the_confounded_model_and_both_cures_together_mend_it(seed):
    def blind_driver(epsilon, memory):
        return Training(lesson.learn_blind(epsilon, memory, seed)).finish().agent

    fooled = blind_driver(0.0, memory=False)
    assert lesson.imagined_and_real(fooled, -0.5)["Imagined"][:21, 0].max() >= lesson.TASK.goal
    for driver, arrives in (
        (fooled, False),
        (blind_driver(1.0, memory=False), False),
        (blind_driver(0.2, memory=True), True),
    ):
        assert (decisions(lesson.BLIND, driver.act, np.array([-0.5]))[0] <= lesson.STEPS) == arrives
