"""The one-goal robot: its sensors, its one reward, and its scene."""

import numpy as np
import pytest

from memrl_edu.errors import BadInput
from memrl_edu.tasks import robot
from memrl_edu.tasks.one_goal import OneGoalRobot, posed
from memrl_edu.widgets import RobotScene

TASK = OneGoalRobot()


def test_a_goal_on_the_left_has_a_positive_sine():
    assert TASK.observe(posed([0], [-2], 0))[0] == pytest.approx([np.exp(-2), 0, 1])


def test_only_arriving_pays_and_ends_the_episode():
    near_far_and_at_a_wall = posed([-0.9, -1.1, 7.4], [0, 0, 0], 0)
    state, reward, terminated = TASK.advance(near_far_and_at_a_wall, np.full((3, 2), 0.4))
    assert state["x"] == pytest.approx([-0.4, -0.6, 7.4])
    assert reward.tolist() == [0.9, 0, 0] and terminated.tolist() == [True, False, False]
    assert near_far_and_at_a_wall["x"][0] == -0.9


def test_no_episode_starts_on_the_goal():
    starts = TASK.draw(1000, np.random.default_rng(0))
    distances = np.hypot(starts["x"], starts["y"])
    assert 0.66 <= distances.min() < 0.7 and 2.9 < distances.max() <= 3


def test_bad_input_is_refused():
    with pytest.raises(BadInput, match="time_limit"):
        OneGoalRobot(0)
    with pytest.raises(BadInput, match="actions must be finite"):
        TASK.advance(posed([1], [1], 0), [[np.nan, 0]])


def test_the_scene_leaves_out_the_other_two_objects():
    in_line = robot.layout((0, 0), (2, 0), (1, 0), robot=(-1.2, 0), heading=0, flag=1)
    scene = RobotScene(lambda seen, memory: (np.full((1, 2), 0.4), None), in_line, task=TASK)
    assert scene.notes.caption == "Visits: goal 1 (step 6). Rewarded at step 6."
    assert scene.display.episode["shown"] == [robot.GOAL_1]
