import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from memrl_edu.errors import BadInput
from memrl_edu.tasks import robot_physics as physics
from memrl_edu.tasks.robot import FlagBlindRobot, Robot, layout, with_flag

TASK = Robot()
AHEAD, STILL = np.array([[0.4, 0.4]]), np.zeros((1, 2))
places, headings, wheels = st.floats(-7.5, 7.5), st.floats(-10, 10), st.floats(-2, 2)
seeds = st.integers(0, 2**32)


def in_a_row(flag, robot=(0, 0), heading=0.0):
    return layout((2.2, 0), (1, 0), (4.2, 0), robot, heading, flag)


def test_sensors_by_hand():
    state = layout(switch=(1, 3), goal_1=(-2, 1), goal_2=(4, -3), robot=(1, 1), heading=np.pi / 2, flag=1)
    distances = [2, 3, 5, 6.5, 8.5]
    expected = [*np.exp(-np.array(distances)), 1, 0, -0.8, 0, 1, -0.6, 0, 0]
    assert_allclose(TASK.observe(state)[0], expected, atol=1e-6)


@pytest.mark.parametrize(("flag", "lamps"), [(1, [1, 0]), (2, [0, 1])])
def test_the_flag_shows_on_the_switch_alone(flag, lamps):
    assert TASK.observe(in_a_row(flag, (1.71, 0)))[0, 11:].tolist() == lamps
    assert TASK.observe(in_a_row(flag, (1.69, 0)))[0, 11:].tolist() == [0, 0]
    assert FlagBlindRobot().observe(in_a_row(flag, (2.2, 0)))[0, 11:].tolist() == [1, 1]


def test_a_goal_pays_only_after_the_switch_and_only_if_flagged():
    for flag, last in ((2, (0.9, True)), (1, (-0.1, False))):
        state, outcomes = in_a_row(flag, (0.1, 0)), []
        for _ in range(8):
            state, reward, won = TASK.advance(state, AHEAD)
            outcomes.append((reward.item(), won.item()))
        assert outcomes == [(-0.1, False)] * 2 + [(0, False)] * 5 + [last]


def test_a_wall_cancels_the_move_but_keeps_the_turn():
    state, reward, _ = TASK.advance(in_a_row(1, (7.4, 3)), np.array([[0.3, 0.4]]))
    assert (state["x"], state["y"], reward) == (7.4, 3, -0.1)
    assert_allclose(state["heading"], 0.125 / 0.32)


@given(st.floats(-6, 6), st.floats(-6, 6), headings, wheels, wheels)
def test_a_move_is_the_limit_of_many_small_straight_ones(x, y, heading, left, right):
    travel = np.clip(1.25 * np.array([left, right]), -0.5, 0.5)
    turn = (travel[1] - travel[0]) / 0.32
    angles = heading + turn * (np.arange(2000) + 0.5) / 2000
    expected = x + travel.mean() * np.cos(angles).mean(), y + travel.mean() * np.sin(angles).mean()
    assert_allclose(physics.move(x, y, heading, left, right), [*expected, heading + turn, 0], atol=1e-6)


@given(places, places, headings, wheels, wheels)
def test_the_robot_stays_in_the_field_and_moves_half_a_unit_at_most(x, y, heading, left, right):
    new_x, new_y, _, _ = physics.move(x, y, heading, left, right)
    assert max(abs(new_x), abs(new_y)) <= 7.5
    assert np.hypot(new_x - x, new_y - y) <= 0.5 + 1e-12


@given(st.floats(-7, 7), st.floats(-7, 7), headings)
def test_the_wall_sensors_point_at_a_wall(x, y, heading):
    direction = np.array([np.cos(heading), np.sin(heading)])
    for sign, reading in zip((1, -1), physics.sense_walls(x, y, *direction), strict=True):
        assert np.abs([x, y] - sign * np.log(reading) * direction).max() == pytest.approx(7.5)


@given(seeds, headings)
def test_turning_the_whole_layout_changes_only_the_wall_sensors(seed, angle):
    state = TASK.draw(5, np.random.default_rng(seed))
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    turned = state.copy()
    turned["objects"] = state["objects"] @ rotation
    turned["x"], turned["y"] = (np.column_stack([state["x"], state["y"]]) @ rotation).T
    turned["heading"] += angle
    assert_allclose(*(np.delete(TASK.observe(s), [3, 4], axis=1) for s in (state, turned)), atol=1e-5)


@given(seeds, st.sampled_from([1, 2, 3]))
def test_layouts_fit_their_square_and_never_overlap(seed, level):
    state = Robot(level).draw(50, np.random.default_rng(seed))
    points = np.concatenate([state["objects"], np.stack([state["x"], state["y"]], -1)[:, None]], axis=1)
    apart = np.linalg.norm(points[:, :, None] - points[:, None], axis=-1)
    assert 0.8 < np.abs(points).max() / ((level + 1) / 2) <= 1
    assert (apart[:, [0, 0, 1], [1, 2, 2]] > 1).all()
    assert (apart[:, 3, :3] > 0.66).all()
    assert set(state["flag"]) == {1, 2}


def test_a_time_out_truncates_and_a_new_episode_begins():
    episodes = Robot(time_limit=2).start(1, np.random.default_rng(0))
    seen = episodes.observation.copy()
    first, second = episodes.step(STILL), episodes.step(STILL)
    assert (first.truncated, second.truncated, second.terminated) == (False, True, False)
    assert_allclose(second.observation, seen)
    assert not np.allclose(episodes.observation, seen)
    assert_allclose(episodes.observation, TASK.observe(episodes.state))


def test_advancing_leaves_the_old_state_alone():
    state = in_a_row(1)
    TASK.advance(state, AHEAD)
    with_flag(state, 2)
    assert state == in_a_row(1)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Robot(level=4), "level must be one of 1, 2, 3"),
        (lambda: TASK.advance(in_a_row(1), np.zeros(2)), r"shape \(1, 2\)"),
        (lambda: TASK.advance(in_a_row(1), [[0, np.nan]]), r"entry \[0, 1\] is nan"),
        (lambda: in_a_row(0), "flag must be"),
        (lambda: in_a_row(1, (9, 0)), "largest coordinate"),
    ],
)
def test_bad_input_is_named(attempt, cause):
    with pytest.raises(BadInput, match=cause):
        attempt()
