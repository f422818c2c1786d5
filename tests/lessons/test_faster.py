"""Lesson 08: its checks name mistakes, and its widgets do what its prose says."""

import re

import autograd.numpy as anp
import numpy as np
import pytest

from memrl_edu import pretrained
from memrl_edu.errors import BadInput
from memrl_edu.learners.batched import Collector
from memrl_edu.learners.progress import Point, Progress
from memrl_edu.lessons import faster as lesson
from memrl_edu.lessons.faster.racing import TASK, TESTS
from memrl_edu.networks.distributions import Gaussian
from memrl_edu.widgets.training_view import OwnTraining
from tests.lessons.playing import caption, unwritten


def numbers(widget, **values):
    return [float(number) for number in re.findall(r"[-+]?\d+\.\d+", caption(widget, **values))]


def by_loop(ratio, advantage, clip):
    result = np.zeros(len(advantage))
    for t, (r, a) in enumerate(zip(ratio, advantage, strict=True)):
        result[t] = a * (min(r, 1 + clip) if a > 0 else max(r, 1 - clip))
    return result


def by_plain_numpy(ratio, advantage, clip):
    return np.minimum(ratio * advantage, np.clip(ratio, 1 - clip, 1 + clip) * advantage)


@pytest.mark.parametrize(
    ("check", "attempt", "hint"),
    [
        (lesson.check_policy_gradient, lambda a, r, m, d, b: np.mean(r * (a - m)) / d**2, "baseline"),
        (lesson.check_policy_gradient, lambda a, r, m, d, b: np.mean((r - b) * a) / d**2, "Use the noise"),
        (lesson.check_policy_gradient, lambda a, r, m, d, b: (r - b) * (a - m) / d**2, "one number"),
        (lesson.check_advantages, lambda e, c: e + c * np.vstack([e[1:], [0, 0]]), "Work backwards"),
        (lesson.check_advantages, lambda e, c: e[::-1].cumsum(axis=0)[::-1], "carry has not"),
        (lesson.check_clipped_objective, lambda r, a, c: anp.clip(r, 1 - c, 1 + c) * a, "the smaller"),
        (lesson.check_clipped_objective, lambda r, a, c: anp.minimum(r, 1 + c) * a, "after multiplying"),
        (lesson.check_clipped_objective, by_loop, "autograd cannot follow"),
        (lesson.check_clipped_objective, by_plain_numpy, "anp in place of np"),
        (lesson.check_optimistic, lambda a, o: np.where(a < 0, o * a, a), "share that is ignored"),
    ],
)
def test_a_check_names_the_mistake(check, attempt, hint):
    verdict = check(attempt)
    assert verdict.status == "failed" and hint in verdict.message


def test_the_estimate_is_unbiased_and_narrows_with_a_batch_and_a_baseline():
    widget = lesson.gradient_lab(unwritten)
    value, truth, mean, spread = numbers(widget)
    assert mean == pytest.approx(truth, abs=0.1)
    assert numbers(widget, batch=64)[3] == pytest.approx(spread / 2, rel=0.2)
    spreads = [numbers(widget, batch=16, baseline=baseline)[3] for baseline in (-1, value, 1)]
    assert 2 * spreads[1] < min(spreads[0], spreads[2])


def test_the_trace_spreads_credit_and_with_a_trained_critic_adds_noise():
    agent = pretrained.load("batched")
    experience = Collector(TASK, 64, agent.units, np.random.default_rng(0)).collect(agent, Gaussian(0.3), 40)
    widget = lesson.advantage_lab(unwritten, experience, 0.96)

    def credited(trace):
        return int(re.search(r"(\d+)%", caption(widget, trace=trace))[1])

    assert credited(0.9) > 3 * credited(0)
    assert numbers(widget, trained=True, trace=1)[-1] > 1.3 * numbers(widget, trace=0)[-1]


def test_the_clip_limits_the_damage_of_a_small_batch():
    before, clipped, unclipped = numbers(lesson.clip_lab(unwritten))
    assert before - unclipped > max(2 * (before - clipped), 0.03)


def test_an_objective_of_the_wrong_shape_is_named():
    assert "must have shape" in lesson.clip_lab(lambda ratio, advantage, clip: 1.0).notes.problem


def test_optimism_or_noise_gets_the_actor_past_the_penalty():
    widget = lesson.optimism_lab(unwritten)
    assert numbers(widget)[0] < 0 < numbers(widget, optimism=0.9)[0]
    assert numbers(widget, optimism=0, deviation=0.6)[0] > 0


def test_a_race_keeps_pace_and_outlasts_a_runner_that_ends_early():
    agent = pretrained.load("batched")
    slow = (Progress(agent, 0, steps, "", {}) for steps in range(1, 1000))
    records = list(lesson.race({"slow": slow, "short": iter([Progress(agent, 1, 5, "", {})])}, 80))
    assert [record.steps for record in records if record.measures] == list(range(10, 81, 80 // TESTS))
    assert records[-1].measures == dict.fromkeys(["success: slow", "success: short"], lesson.success(agent))
    assert next(slow).steps == 81


def test_a_run_that_learns_sooner_scores_higher():
    finished = OwnTraining([])
    finished.history += [
        Point(1, 100, "", {"soon": 0.8, "late": 0.0}),
        Point(1, 200, "", {"soon": 1, "late": 1}),
    ]
    assert lesson.mean_successes(finished) == pytest.approx([0.9, 0.5])


def test_the_gap_between_teams_shrinks_as_the_root_of_their_size():
    finished = OwnTraining([])
    with pytest.raises(BadInput, match="first test"):
        lesson.seeds_lab(finished)
    finished.history.append(Point(1, 100, "", dict(enumerate([0.1, 0.3, 0.4, 0.7, 0.8, 1.0]))))
    widget = lesson.seeds_lab(finished)
    assert numbers(widget, size=1)[1] == pytest.approx(3**0.5 * numbers(widget, size=3)[1], abs=0.015)
