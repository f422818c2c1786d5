"""Lesson 10: its checks name mistakes, and its widgets do what its prose says."""

import re

import autograd.numpy as anp
import numpy as np
import pytest

from memrl_edu.experiments.mountain_car import random_log, without_crashes
from memrl_edu.learners import logs
from memrl_edu.learners.rcnn_dynamics import prediction_error
from memrl_edu.lessons import modelling as lesson
from memrl_edu.lessons.controlling import TASK, WITH_MEMORY, WITHOUT_MEMORY, fit_model
from memrl_edu.tasks.mountain_car import MountainCar
from tests.lessons.playing import caption

LOG, TEST_LOG = (without_crashes(TASK, random_log(TASK, 5000, seed)) for seed in (1, 2))


def step_with(tanh=anp.tanh, product=anp.matmul, bias=1):
    def step(weights, state, observation, action):
        drive = product(state, weights["A"]) + observation @ weights["B"] + action @ weights["D"]
        state = tanh(drive + bias * weights["theta"])
        return state, state @ weights["C"]

    return step


@pytest.mark.parametrize(
    ("check", "attempt", "hint"),
    [
        (lesson.check_step, step_with(bias=0), "theta is missing"),
        (lesson.check_step, step_with(tanh=lambda x: x), "tanh is missing"),
        (lesson.check_step, step_with(product=anp.dot), "Use @"),
        (lesson.check_step, step_with(tanh=lambda x: np.tanh(np.array(x, float))), "autograd cannot follow"),
        (lesson.check_step, lambda *inputs: step_with()(*inputs)[0], "a state and a prediction"),
        (lesson.check_damped_step, lambda J, e, d: -np.linalg.lstsq(J, e)[0], "damping has not been used"),
        (lesson.check_damped_step, lambda J, e, d: -np.linalg.solve(J.T @ J + d, J.T @ e), "diagonal only"),
    ],
)
def test_a_check_names_the_mistake(check, attempt, hint):
    verdict = check(attempt)
    assert verdict.status == "failed" and hint in verdict.message


def test_heavy_damping_is_safe_and_slow_and_light_damping_leaps():
    widget = lesson.damping_lab(lambda J, e, d: -np.linalg.solve(J.T @ J + d * np.eye(2), J.T @ e))

    def loss_and_rises(damping):
        said = caption(widget, damping=damping)
        return tuple(map(float, re.search(r"to (\S+)\. .*: (\d+)", said).groups()))

    (slow, safe), (quick, rises) = loss_and_rises(1000), loss_and_rises(0.001)
    assert slow > 1 and safe == 0
    assert quick < 1e-6 and rises > 0


def test_two_positions_give_the_velocity_and_one_does_not():
    blind = [fit_model(LOG.observing([0]), settings) for settings in (WITH_MEMORY, WITHOUT_MEMORY)]
    remembering, forgetting = (prediction_error(model, TEST_LOG.observing([0])) for model in blind)
    assert forgetting > 15 * remembering
    widget = lesson.velocity_lab({"with memory": blind[0]}, TEST_LOG)
    for positions, low, high in (1, 0, 5), (2, 90, 100):
        assert low <= float(re.search(r"([\d.]+)%", caption(widget, positions=positions))[1]) <= high


def test_a_gentle_log_gives_a_model_that_tests_well_and_predicts_badly():
    rng, short = np.random.default_rng(1), MountainCar("simplified", time_limit=4)
    gentle, gentle_test = (logs.collect(short, 2000, rng, batch=100) for _ in range(2))
    careful = fit_model(gentle, WITHOUT_MEMORY)
    assert prediction_error(careful, gentle_test)[0, 0] < 1e-3
    assert (
        prediction_error(careful, TEST_LOG, 25)[-1, 0]
        > 10 * prediction_error(fit_model(LOG), TEST_LOG, 25)[-1, 0]
    )
