"""Lesson 05: its checks name mistakes, and its widgets and its learner do what its prose says."""

import numpy as np
import pytest
from autograd.tracer import getval

from memrl_edu.lessons import unrolling as lesson
from memrl_edu.networks import elman, heads
from tests.lessons import reading
from tests.lessons.playing import caption, unwritten

ERRORS, GRADIENTS = lesson.guarded_errors(unwritten), lesson.guarded_gradients(unwritten)
LOSS = lesson.guarded_loss(unwritten)


@pytest.mark.parametrize(
    ("check", "attempt", "hint"),
    [
        (lesson.check_step, elman.pre_activation, "That is the drive"),
        (lesson.check_step, lambda w, h, x: np.array(elman.step(w, h, x), float), "autograd cannot follow"),
        (lesson.check_drive_errors, lambda w, h, d: elman.slope(h) * d, "stops after one step"),
        (lesson.check_drive_errors, lambda w, h, d: ERRORS(w.T, h, d), "transposed"),
        (lesson.check_weight_gradients, lambda x, h, e: [x, h, e], "Return a dict"),
        (
            lesson.check_weight_gradients,
            lambda x, h, e: GRADIENTS(x, h, e) | {"feedback": sum(h[t - 1].T @ e[t] for t in range(len(h)))},
            "states[-1] is the last one",
        ),
        (lesson.check_loss, lambda *given: 2 * LOSS(*given), "Halve"),
        (
            lesson.check_loss,
            lambda w, unroll, x, c, a: (
                LOSS(w, unroll, x, c, a) + LOSS(w, unroll, x, heads.critic(w, unroll(w, x)), a)
            ),
            "as well as the critic's",
        ),
        (
            lesson.check_loss,
            lambda w, unroll, *rest: LOSS(w, lambda *given: getval(unroll(*given)), *rest),
            "cut the path",
        ),
    ],
)
def test_a_check_names_the_mistake(check, attempt, hint):
    verdict = check(attempt)
    assert verdict.status == "failed" and hint in verdict.message


def test_feedback_two_halves_the_error_at_each_hop():
    assert "multiplies the error by 0.50" in caption(lesson.backward_lab(), back=2, feedback=2.0)


def test_the_error_gets_furthest_near_four_and_explodes_with_strong_random_wiring():
    widget = lesson.fading_lab(unwritten)

    def left(**values):
        return float(caption(widget, **values).split()[-1].rstrip("."))

    weak, strong, paper = (left(feedback=feedback) for feedback in (2.0, 8.0, 4.0))
    assert max(weak, strong) < 1e-8 and paper > 0.1
    assert left(biases=1.0) < 1e-4
    assert left(biases=0.0, pattern="random", feedback=12.0) > 10


def test_the_signs_gradient_is_all_or_nothing():
    widget = lesson.truncation_lab(unwritten)
    assert "from the sign 0%" in caption(widget, window=12)
    assert caption(widget, window=13).count("100%") == 4


@pytest.fixture(scope="module")
def notebook():
    """The cells that define the learner, with the course's step and loss."""
    return reading.definitions("05", cell=elman.step, objective=LOSS)


def final_success(records):
    return np.mean([record.measures["success while exploring"] for record in records[-20:]])


@pytest.mark.parametrize("seed", [1000, 1001])
def test_reward_teaches_a_latch(notebook, seed):
    records = list(notebook["learn"](8, 4.0, seed))
    assert final_success(records) > 0.95
    weights, observations = records[-1].agent, np.zeros((41, 2, 2))
    observations[0, :, 0], observations[-1, :, 1] = [-1, 1], 1
    left, right = heads.actor(weights, notebook["unroll"](weights, observations)[-1])[:, 0]
    assert left < -0.15 and right > 0.15


def test_weak_feedback_learns_only_the_shortest_maze(notebook):
    short, long = (final_success(list(notebook["learn"](length, 2.0, 1000))) for length in (1, 8))
    assert short > 0.8 and long < 0.6
