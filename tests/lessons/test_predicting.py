"""Lesson 01: its checks name mistakes, and its widgets do what its prose says."""

import re

import numpy as np
import pytest

from memrl_edu.learners.td import returns
from memrl_edu.lessons import predicting as lesson
from tests.lessons.playing import caption, unwritten


@pytest.mark.parametrize(
    ("check", "attempt", "hint"),
    [
        (lesson.check_td_update, lambda v, r, n, a, g: v + a * (r + n - v), "discount has not been used"),
        (lesson.check_td_update, lambda v, r, n, a, g: r + g * n - v, "That is the TD error"),
        (lesson.check_td_update, lambda v, r, n, a, g: v / 0, "ZeroDivisionError"),
        (lesson.check_td_update, lambda v, r, n, a, g: float("nan"), "NaN"),
        (lesson.check_returns, lambda rewards, g: np.cumsum(rewards[::-1])[::-1], "discount has not"),
        (lesson.check_returns, lambda rewards, g: 2.0, "for every step"),
        (lesson.check_returns, lambda rewards, g: [*returns(rewards, g), 0], "from the end itself"),
        (lesson.check_backup, lambda v, g: np.pad(g * (v[:-2] + v[2:]) / 2, 1), "right end pays 1"),
    ],
)
def test_a_check_names_the_mistake(check, attempt, hint):
    verdict = check(attempt)
    assert verdict.status == "failed" and hint in verdict.message


def test_a_verdict_shows_the_readers_text_as_text():
    assert "<script>" not in lesson.check_returns(lambda *_: "<script>")._repr_html_()


def test_the_first_walk_changes_only_its_last_state():
    widget = lesson.update_lab(unwritten)
    widget.buttons["Finish the walk"].click()
    assert np.count_nonzero(widget.figure.axes[0].lines[-1].get_ydata() != 0.5) == 1


def test_td_at_its_best_beats_monte_carlo_and_equals_it_without_a_future():
    widget = lesson.race_lab()

    def errors(step_size):
        return [float(number) for number in re.findall(r"\d\.\d+", caption(widget, step_size=step_size))]

    td, monte_carlo = np.min([errors(size) for size in (0.01, 0.015, 0.02, 0.04, 0.1)], axis=0)
    assert td < monte_carlo
    widget.controls["discount"].value = 0
    assert len(set(errors(0.1))) == 1


def test_c_is_worth_what_the_summary_says():
    assert lesson.TASK.true_values(0.9)[3] == pytest.approx(0.26, abs=0.005)


def test_news_of_the_reward_reaches_a_at_the_fifth_sweep():
    widget = lesson.sweep_lab(unwritten)
    for sweeps, moved in [(4, False), (5, True)]:
        widget.controls["sweeps"].value = sweeps
        assert (widget.figure.axes[0].lines[-1].get_ydata()[0] > 0) == moved
