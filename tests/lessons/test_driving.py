"""Lesson 09: its checks name mistakes, and its widgets do what its prose says."""

import re

import numpy as np
import pytest

from memrl_edu.analysis.car_scores import scores, trivial_policy
from memrl_edu.analysis.playback import play
from memrl_edu.learners.prioritised_sweeping import PrioritisedSweeping, Settings
from memrl_edu.lessons import driving as lesson
from memrl_edu.tasks.mountain_car import MountainCar, at_rest, roll
from tests.lessons.playing import caption


@pytest.mark.parametrize(
    ("check", "attempt", "hint"),
    [
        (lesson.check_roll, lambda x, v, a: (x + v, roll(x, v, a)[1]), "by its new velocity"),
        (lesson.check_roll, lambda x, v, a: roll(x, v, 0), "push is missing"),
        (lesson.check_roll, lambda x, v, a: roll(x, v, a)[::-1], "position first"),
        (
            lesson.check_roll,
            lambda x, v, a: (roll(x, v, a)[0], roll(max(x, -1.19), v, a)[1] or v - 0.0025 * np.cos(3 * x)),
            "wall also sets",
        ),
        (lesson.check_rule, lambda x, v: 1, "not home"),
        (lesson.check_rule, lambda x, v: 2 * (v >= 0), "must be -1, 0 or 1"),
        (lesson.check_action_chances, lambda q, e: e / 3 + (1 - e) * np.eye(3)[q.argmax()], "first of a tie"),
        (lesson.check_action_chances, lambda q, e: np.where(q == q.max(), 1 - e, e / 2), "best action too"),
    ],
)
def test_a_check_names_the_mistake(check, attempt, hint):
    verdict = check(attempt)
    assert verdict.status == "failed" and hint in verdict.message


def test_the_trivial_policy_passes_the_flag_at_nearly_twice_the_speed():
    trivial, quickest = (
        play(lesson.TASK, policy, at_rest([-0.5]), 200).states[-1, 0, 1]
        for policy in (trivial_policy, lesson.quickest(lesson.TASK))
    )
    assert 1.7 < trivial / quickest < 2


def test_the_quickest_run_turns_round_twice():
    velocities = play(lesson.TASK, lesson.quickest(lesson.TASK), at_rest([-0.5]), 200).states[1:, 0, 1]
    assert velocities[0] > 0 and np.count_nonzero(np.diff(np.sign(velocities))) == 2


def test_a_constant_push_does_not_creep():
    widget = lesson.flow_lab(roll)
    assert caption(widget) == caption(widget, steps=150)


def test_pushes_kept_for_a_quarter_of_a_swing_arrive_most():
    widget, arrivals = lesson.coverage_lab(), {}
    for hold in 1, 20, 100:
        arrivals[hold] = int(re.search(r"Arrivals: (\d+)", caption(widget, size=100_000, hold=hold))[1])
    assert arrivals[1] < 10 < arrivals[100] < arrivals[20]


def test_greed_arrives_often_and_chance_learns_the_better_table():
    task = MountainCar("simplified")

    def outcome(epsilon, seed):
        learner = PrioritisedSweeping(
            task, lesson.GRID, 10_000, Settings(epsilon=epsilon, discount=0.9), seed
        )
        *_, last = learner
        return np.sum(learner.log.outcomes[:, 0] >= task.goal), scores(task, last.agent.act)["mean steps"]

    greedy, random = (np.median([outcome(epsilon, seed) for seed in range(3)], axis=0) for epsilon in (0, 1))
    assert (greedy > random).all()


def test_without_velocity_the_table_promises_what_no_grid_delivers():
    widget = lesson.grid_lab()
    for positions in 5, 30, 120:
        said = caption(widget, positions=positions)
        assert "for an arrival" in said and "not home" in said
    assert "is home in" in caption(widget, positions=30, velocities=30)
