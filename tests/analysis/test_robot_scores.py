import numpy as np
import pytest

from memrl_edu.analysis import robot_scores


def driver(remembers):
    """Steers straight at the switch, then at a goal: the flagged one, or else goal 1 and then goal 2."""

    def policy(seen, target):
        rows = np.arange(len(seen))
        target = np.zeros(len(seen), int) if target is None else target
        flag = (seen[:, 11] + 2 * seen[:, 12]).astype(int)
        if remembers:
            target = np.where(flag > 0, flag, target)
        else:
            target = np.minimum(target + (seen[rows, target] > np.exp(-0.5)), 2)
        bearing = np.arctan2(seen[rows, 8 + target], seen[rows, 5 + target])
        ahead, turn = 0.35 * (np.abs(bearing) < 0.1), 0.128 * bearing
        return np.column_stack([ahead - turn, ahead + turn]), target

    return policy


def test_a_driver_with_memory_passes_all_three_unless_the_wrong_goal_is_in_its_way():
    scores = robot_scores.score(driver(remembers=True))
    assert scores["success"] == 1
    assert 0.85 < scores["first goal"] < 0.99 and 0.85 < scores["teleport"] < 0.99


def test_trying_both_goals_passes_success_alone():
    scores = robot_scores.score(driver(remembers=False))
    assert scores["success"] == 1
    assert scores["first goal"] == pytest.approx(0.5, abs=0.05)
    assert 0.4 < scores["teleport"] <= 0.5


def test_a_robot_that_stands_still_scores_nothing():
    scores = robot_scores.score(lambda seen, _: (np.zeros((len(seen), 2)), None), count=20)
    assert scores == {"success": 0, "first goal": 0, "teleport": 0}


def test_layouts_played_in_parts_score_as_they_do_together(monkeypatch):
    together = robot_scores.score(driver(remembers=False), count=100)
    monkeypatch.setattr(robot_scores, "PART", 33)
    assert robot_scores.score(driver(remembers=False), count=100) == together
