import numpy as np
import pytest

from memrl_edu.errors import BadInput
from memrl_edu.learners import logs, rcnn_dynamics
from memrl_edu.tasks.base import Continuous, Discrete
from memrl_edu.tasks.mountain_car import MountainCar


def two_episodes():
    seen = [[[1], [2], [3], [4]], [[11], [12], [13]]]
    return logs.Log.from_episodes(seen, [[0, 1, 0], [1, 1, 0]], Discrete(2))


def test_episodes_become_rows_and_an_action_that_led_nowhere_is_left_out():
    log = two_episodes()
    assert log.observations.ravel().tolist() == [1, 2, 3, 11, 12]
    assert log.outcomes.ravel().tolist() == [2, 3, 4, 12, 13]
    assert log.actions.tolist() == [0, 1, 0, 1, 1]
    assert (log.first_rows.tolist(), log.last_rows.tolist()) == ([0, 3], [2, 4])


def test_leaving_a_row_out_cuts_its_episode():
    log = two_episodes()
    assert log.where(log.observations[:, 0] != 2).episode.tolist() == [0, 1, 2, 2]
    assert [part.ends.tolist() for part in log.split(0.2)] == [[False, False, True, True], [True]]


def test_no_window_reaches_into_another_episode():
    log = two_episodes()
    agent = rcnn_dynamics.untrained(log, rcnn_dynamics.Settings(), np.random.default_rng(0), ordered=True)
    seen, actions, targets, real = rcnn_dynamics.cut(log, np.array([2, 3]), agent, past=1, future=2)
    np.testing.assert_allclose(agent.restore(seen)[..., 0].T, [[2, 3], [11, 11]])
    assert actions[..., 0].T.tolist() == [[1, -1, 0], [0, 1, 1]]
    assert real[..., 0].T.tolist() == [[True, True, False], [False, True, True]]
    np.testing.assert_allclose(agent.restore(targets)[real], [3, 4, 12, 13])


@pytest.mark.parametrize(("decisions", "batch"), [(120, 1), (120, 4), (127, 4)])
def test_every_decision_taken_is_logged_and_no_other(decisions, batch, monkeypatch):
    task, advance, taken = MountainCar(time_limit=7), MountainCar.advance, []
    monkeypatch.setattr(MountainCar, "advance", lambda *args: taken.append(len(args[1])) or advance(*args))
    log = logs.collect(task, decisions, np.random.default_rng(0), batch=batch)
    assert len(log) == sum(taken) == decisions
    np.testing.assert_array_equal(task.advance(log.observations, log.actions)[0], log.outcomes)
    going_on = np.flatnonzero(~log.ends)
    np.testing.assert_array_equal(log.outcomes[going_on], log.observations[going_on + 1])
    assert not log.observations[log.first_rows, 1].any()  # each episode begins at rest


def test_held_actions_change_seldom():
    behave = logs.random_behaviour(Discrete(100), np.random.default_rng(0), hold=10)
    actions = np.array([behave(np.zeros((100, 1))) for _ in range(100)])
    assert (actions[1:] != actions[:-1]).mean() == pytest.approx(0.1, abs=0.015)


GOOD = np.arange(6.0).reshape(3, 2)


@pytest.mark.parametrize(
    ("seen", "actions", "space", "cause"),
    [
        ([[0, 1], [2], [3, 4]], [0, 1], Discrete(2), "episode 1 must have rows of equal length"),
        (GOOD[:, :1], [0, 1], Discrete(2), r"episode 1 must have shape \(time, 2\)"),
        (np.where(GOOD == 3, np.nan, GOOD), [0, 1], Discrete(2), r"episode 1 must be finite.*\[1, 1\]"),
        (GOOD, [0], Discrete(2), "Episode 1 has 3 observations and 1 actions"),
        (GOOD[:1], [0], Discrete(2), "Episode 1 has 1 observations"),
        (GOOD, [0, 2], Discrete(2), r"episode 1 must be whole numbers from 0 to 1, but entry \[1\] is 2"),
        (GOOD, [0.5, 1], Discrete(2), "episode 1 must be whole numbers"),
        (GOOD, [[0], [1.5]], Continuous((0.0,), (1.0,)), r"episode 1 must be numbers from 0 to 1.*\[1, 0\]"),
        (GOOD, [[0], [1]], Continuous((0.0,), (np.inf,)), "finite bounds"),
        (GOOD, [0, 1], 2, "Actions must be Discrete"),
    ],
)
def test_a_bad_episode_is_named(seen, actions, space, cause):
    first = [[0], [1]] if isinstance(space, Continuous) else [0, 1]
    with pytest.raises(BadInput, match=cause):
        logs.Log.from_episodes([GOOD, seen], [first, actions], space)


def test_logs_of_different_tasks_are_not_joined():
    with pytest.raises(BadInput, match="same observation entries"):
        logs.join([two_episodes(), logs.Log.from_episodes([GOOD], [[0, 1]], Discrete(2))])


def test_a_dead_time_moves_each_action_to_where_it_arrives_and_never_into_another_episode():
    log = two_episodes().without_dead_time([1])
    assert (log.observations.ravel().tolist(), log.actions.tolist()) == ([2, 3, 12], [0, 1, 1])
    assert log.ends.tolist() == [False, True, True]
