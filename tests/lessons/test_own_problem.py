"""Lesson 12: its checks name mistakes, and its widgets do what its prose says."""

import re

import numpy as np
import pytest

from memrl_edu.lessons import own_problem as lesson
from tests.lessons.playing import caption, unwritten
from tests.lessons.reading import definitions


def proposal(weights, hidden, observation):
    return np.tanh(observation @ weights["input"] + hidden @ weights["feedback"] + weights["bias"])


@pytest.mark.parametrize(
    ("check", "attempt", "hint"),
    [
        (lesson.check_steer, lambda x, p, s, b: -s * x - b * (x - p), "Clip the result"),
        (lesson.check_steer, lambda x, p, s, b: np.clip(-s * x + b * (x - p), -1, 1), "brake opposes"),
        (lesson.check_steer, lambda x, p, s, b: np.clip(s * x - b * (x - p), -1, 1), "spring pulls"),
        (lesson.check_leaky, proposal, "That is the proposal"),
        (lesson.check_leaky, lambda w, h, x: h + w["leak"] * proposal(w, h, x), "Subtract the old"),
        (lesson.check_merge, lambda n, m, v, r: (8, 3, (n * v + len(r) * r.var()) / 8), "gap between"),
        (lesson.check_merge, lambda n, m, v, r: (n + len(r), r.mean(), r.var()), "new readings alone"),
    ],
)
def test_a_check_names_the_mistake(check, attempt, hint):
    verdict = check(attempt)
    assert verdict.status == "failed" and hint in verdict.message


def test_only_the_brake_shrinks_the_region():
    widget = lesson.cloud_lab(definitions("12")["swing"], unwritten)
    for spring in (-1, 0, 2, 4):
        assert " 100% " in caption(widget, spring=spring, step=30)
    assert " 0% " in caption(widget, brake=5)


def test_rescaling_makes_the_units_irrelevant():
    widget = lesson.units_lab(unwritten)

    def response(scale, offset, rescale):
        said = caption(widget, scale=scale, offset=offset, rescale=rescale)
        return float(re.search(r"changes by (\S+)", said)[1])

    assert response(1000, 5, False) == response(0.001, 0, False) == 0
    assert response(1000, 5, True) == response(0.001, 0, True) == response(1, 0, True) > 0.3
