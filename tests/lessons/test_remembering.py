"""Lesson 04: its checks name mistakes, and its widgets do what its prose says."""

import re

import numpy as np
import pytest

from memrl_edu.lessons import remembering as lesson
from memrl_edu.networks.elman import sigmoid
from tests.lessons.playing import caption, unwritten


@pytest.mark.parametrize(
    ("check", "attempt", "hint"),
    [
        (lesson.check_memoryless_success, lambda p, q: p * q, "only the wins on the right"),
        (lesson.check_memoryless_success, lambda p, q: 0.5, "equally likely"),
        (lesson.check_remember, lambda memory, reading: reading, "loses it"),
        (lesson.check_remember, lambda memory, reading: memory + reading, "nor add up"),
        (lesson.check_remember, lambda memory, reading: -reading, "positive"),
        (lesson.check_remember, lambda memory, reading: [memory, reading], "shape"),
        (lesson.check_neuron, lambda h, x, u, w, b: sigmoid(u * x + w * h), "bias is missing"),
        (lesson.check_neuron, lambda h, x, u, w, b: sigmoid(u * h + w * x + b), "multiplies the reading"),
        (lesson.check_latch_weights, lambda: (2, 4, 0), "one resting point"),
        (lesson.check_latch_weights, lambda: (-2, 8, 0), "must be positive"),
        (lesson.check_latch_weights, lambda: (2, 8, 1), "bias"),
        (lesson.check_latch_weights, lambda: (6, 6, 0), "knocks it over"),
    ],
)
def test_a_check_names_the_mistake(check, attempt, hint):
    verdict = check(attempt)
    assert verdict.status == "failed" and hint in verdict.message


def test_other_memories_pass():
    assert lesson.check_remember(lambda memory, reading: memory or reading).status == "passed"
    assert lesson.check_latch_weights(lambda: [1, 20, 0]).status == "passed"


def test_a_reader_who_obeys_the_sign_wins_and_each_game_keeps_its_own_score():
    widget = lesson.agent_lab()
    side = "Left" if "says left" in caption(widget) else "Right"
    for _ in range(lesson.SHORT.length + 1):
        widget.buttons[side].click()
    assert "won 1 of 1" in caption(widget)
    assert caption(widget, first=lesson.SHORT.length) == "A junction: which way? You have won 0 of 0."


def test_the_ceiling_is_the_share_of_the_likelier_sign():
    widget = lesson.memoryless_lab(unwritten)
    for share, best in [(0.8, "80%"), (0.5, "50%"), (0.1, "90%")]:
        assert best in caption(widget, sign_right=share)
        formula, played = (line.get_ydata() for line in widget.figure.axes[0].lines[-2:])
        assert np.allclose(formula, played, atol=0.06)


def test_a_second_resting_point_appears_above_four():
    widget = lesson.latch_lab(unwritten)
    for feedback, count in [(2.0, 1), (4.0, 1), (4.1, 2), (10.0, 2)]:
        assert f"(●): {count}." in caption(widget, feedback=feedback)


def test_noise_defeats_weak_feedback_first():
    widget = lesson.span_lab()

    def rates(noise):
        return [float(rate) for rate in re.findall(r"\d\.\d\d", caption(widget, noise=noise))]

    assert rates(0.1) == pytest.approx([0.5, 0.5, 1, 1], abs=0.05)
    assert rates(0.5) == pytest.approx([0.5, 0.5, 0.5, 1], abs=0.05)
