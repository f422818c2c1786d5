"""The T-maze shows its sign once, and pays for obeying it."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from memrl_edu.analysis.playback import play
from memrl_edu.errors import BadInput
from memrl_edu.tasks.t_maze import LEFT, MAX_LENGTH, RIGHT, SIGN, TMaze

NAME = "memrl_edu.gym:memrl_edu/TMaze-v0"


def always(action):
    return lambda observations, memory: (np.full(len(observations), action), None)


def test_two_episodes_worked_by_hand():
    task = TMaze(length=2)
    run = play(task, always(RIGHT), task.with_signs([-1, 1], np.random.default_rng(0)), 10)
    assert run.observations.tolist() == [[[-1, 0], [1, 0]], [[0, 0], [0, 0]], [[0, 1], [0, 1]]]
    assert run.rewards.tolist() == [[0, 0], [0, 0], [0, 1]]
    assert run.terminated.all()


def test_signs_are_even_and_the_noise_gives_nothing_away():
    task = TMaze(length=3, noise=0.4)
    starts = task.draw(4000, np.random.default_rng(0))
    run = play(task, always(LEFT), starts, 10)
    readings = run.observations[1:, :, 0]
    assert run.rewards.sum(axis=0).mean() == pytest.approx(0.5, abs=0.03)
    assert 0.39 < np.abs(readings).max() <= 0.4
    assert np.abs((readings * starts[:, SIGN]).mean(axis=1)).max() < 0.02


def test_gymnasium_accepts_it():
    check_env(gymnasium.make(NAME, noise=0.5, render_mode="rgb_array").unwrapped)


def test_the_longest_maze_ends_before_the_time_limit():
    environment = gymnasium.make(NAME, length=MAX_LENGTH)
    environment.reset(seed=0)
    ends = [environment.step(LEFT)[2:4] for _ in range(MAX_LENGTH + 1)]
    assert ends == [(False, False)] * MAX_LENGTH + [(True, False)]


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda rng: TMaze(length=0), "length"),
        (lambda rng: TMaze(noise=-0.1), "noise"),
        (lambda rng: TMaze().with_signs([0, 1], rng), "signs"),
        (lambda rng: TMaze().advance(TMaze().draw(1, rng), np.array([-1])), "actions"),
    ],
)
def test_bad_input_is_named(attempt, cause):
    with pytest.raises(BadInput, match=cause):
        attempt(np.random.default_rng(0))
