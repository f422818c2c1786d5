"""Lesson 07: its checks name mistakes, and the shipped robots do what its prose says."""

import re

import numpy as np
import pytest

from memrl_edu import pretrained
from memrl_edu.analysis import lesions, robot_memory, robot_scores
from memrl_edu.lessons import dissecting as lesson
from tests.lessons.playing import caption, unwritten

AGENT, CHEAT = pretrained.load("online"), pretrained.load("no-recurrence")


@pytest.fixture(scope="module")
def lab():
    return lesions.Lab(AGENT.act, robot_scores.layouts(500))


def visits(scene, flag, **controls):
    """The objects that the scene's robot comes to, with repeats run together."""
    scene.display.arrangement = scene.display.arrangement | {"flag": flag}
    names = re.findall(r"switch|goal \d", caption(scene, **controls))
    return ", ".join(names).replace("goal 1, goal 1", "goal 1")


@pytest.mark.parametrize(
    ("check", "attempt", "hint"),
    [
        (lesson.check_neuron_type, lambda a, b: (a > 0.3) + 2 * (b > 0.3), "compare sizes"),
        (lesson.check_neuron_type, lambda a, b: (abs(a) > 0.3) + 2 * (abs(b) > 0.3), "opposite ways"),
        (lesson.check_neuron_type, lambda a, b: "type 1", "should be numbers"),
        (lesson.check_edit_memory, lambda m, t, c, v, a, b: v, "Only the chosen"),
        (lesson.check_edit_memory, lambda m, t, c, v, a, b: np.where(c & (a <= t < b), v, m), "at `until`"),
        (lesson.check_edit_memory, lambda m, t, c, v, a, b: np.where(c, v, m), "left alone"),
    ],
)
def test_a_check_names_the_mistake(check, attempt, hint):
    verdict = check(attempt)
    assert verdict.status == "failed" and hint in verdict.message


def test_the_labs_layout_shows_the_papers_three_experiments(lab):
    scene = lesson.memory_lab(unwritten, AGENT, lab)
    assert visits(scene, 1, group="type 1") == "switch, switch, goal 1"
    assert visits(scene, 2) == "switch, goal 2"
    assert visits(scene, 2, group="type 2") == "switch, switch, goal 2"
    assert visits(scene, 1) == "switch, goal 1"
    assert visits(scene, 1, group="one type 1 neuron") == "switch, goal 1"
    assert visits(scene, 2, group="all three types", kind="swap") == "switch, goal 1, switch, goal 2"


def test_the_memory_survives_the_loss_of_any_one_neuron_but_not_of_all(lab):
    type_1 = np.flatnonzero(lab.types == 1)
    trials = [lab.reset(chosen, flag=1) for chosen in (*type_1[:, None], type_1)]
    *singly, every = (trial.rate(lesions.goes_back(trial.edited, trial.when)) for trial in trials)
    assert max(singly) < 0.3 and every > 0.7
    assert sum(point.stable for point in robot_memory.resting_points(AGENT, lab)) > 1


def test_the_other_seeds_are_as_the_prose_says():
    def rates(name):
        return np.array([run[name] for run in AGENT.origin["all seeds"] if run])

    assert len(AGENT.origin["all seeds"]) == 10
    for kind in (1, 2):
        returns = rates(f"returns, type {kind} reset, flag {kind}")
        assert np.median(returns) > 0.5 and returns.min() < 0.25
    assert (rates("wrong goal, swapped") > 5 * rates("wrong goal, unedited")).all()
    mends = rates("wrong goal, switch, right goal, swapped")
    assert np.sum(mends < 0.05) >= 3 and mends.max() > 0.5
    assert rates("teleport").min() > 0.5


def test_the_cheat_wins_under_both_flags_until_it_is_teleported():
    scene = lesson.teleport_lab({"cheat": CHEAT, "Elman": AGENT})
    for flag in (1, 2):
        assert visits(scene, flag, driver="cheat", teleported=False) == f"switch, goal {flag}"
        assert visits(scene, flag, driver="Elman", teleported=True).replace("switch, ", "") == f"goal {flag}"
    paths = []
    for flag in (1, 2):
        visits(scene, flag, driver="cheat")
        (jump,) = scene.display.episode["jumps"]
        paths.append(scene.display.episode["pose"][jump + 1 :][:10])
    assert paths[0] == paths[1]


def test_the_cheat_passes_every_test_but_the_teleport():
    scores = robot_scores.score(CHEAT.act, count=300)
    assert scores["success"] > 0.95 and scores["first goal"] > 0.85 and scores["teleport"] <= 0.5
    assert robot_memory.flag_probe(CHEAT.act, robot_scores.layouts(500), [4]) > 0.85
