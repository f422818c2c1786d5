from functools import partial

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from memrl_edu.analysis.returns import episode_returns
from memrl_edu.gym import TASKS, vectorised
from memrl_edu.gym.outside import GymTask
from memrl_edu.gym.stepping import GymEpisodes
from memrl_edu.tasks.base import Discrete
from memrl_edu.tasks.simulation import SimulatedEpisodes

MAZE = partial(gymnasium.make, "memrl_edu/TMaze-v0")


@pytest.mark.parametrize("observed", [None, [1]])
@pytest.mark.parametrize("name", TASKS)
def test_our_tasks_step_as_arrays_just_as_their_copies_do(name, observed):
    task, rng = GymTask(lambda: gymnasium.make(name, max_episode_steps=8), observed), np.random.default_rng(0)
    arrays, copies = task.start(3, rng), GymEpisodes(task, [task.make() for _ in range(3)], [0, 1, 2])
    assert isinstance(arrays, SimulatedEpisodes)
    arrays.state = np.concatenate([copy.unwrapped.state for copy in copies.environments])
    for _ in range(8):
        discrete = isinstance(task.actions, Discrete)
        actions = rng.integers(2, size=3) if discrete else rng.uniform(-1, 1, (3, 2)).astype(np.float32)
        ours, theirs = arrays.step(actions), copies.step(actions)
        for part, expected in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(part, expected, atol=1e-6)
    assert ours.truncated.any() and ours.observation.dtype == np.float32


def test_a_wrapper_or_copies_that_differ_keep_the_plain_way():
    lengths = iter(range(1, 9))
    for source in (
        lambda: gymnasium.wrappers.TransformReward(MAZE(), abs),
        lambda: MAZE(length=next(lengths)),
        lambda: MAZE().unwrapped,
    ):
        assert type(GymTask(source).start(2, np.random.default_rng(0))) is GymEpisodes


def leaning(observations, memory):
    return (observations[:, -1] > 0).astype(int), None


def test_a_vector_trial_scores_as_copies_do():
    vector, copies = GymTask("CartPole-v1", [0, 2]), GymTask(partial(gymnasium.make, "CartPole-v1"), [0, 2])
    assert isinstance(vector.start_trial(2, np.random.default_rng(0)), vectorised.VectorTrial)
    quick, plain = (episode_returns(task, leaning, 500) for task in (vector, copies))
    assert quick.mean() == pytest.approx(plain.mean(), abs=2) and 35 < plain.mean() < 50
    assert_array_equal(quick, episode_returns(vector, leaning, 500))
    assert not np.array_equal(quick, episode_returns(vector, leaning, 500, seed=1))


def test_a_vector_trial_keeps_the_time_limit():
    def balancing(observations, memory):
        return (observations @ [0.1, 0.5, 10, 2] > 0).astype(int), None

    assert episode_returns(GymTask("CartPole-v1"), balancing, 5).tolist() == [500] * 5


def test_only_gymnasiums_own_vector_forms_are_trusted():
    assert not any(vectorised.has_vector_form(gymnasium.spec(name)) for name in ["Pendulum-v1", *TASKS])


def test_a_copy_rests_after_its_one_scored_episode():
    steps = []

    def counted():
        return gymnasium.wrappers.TransformReward(
            gymnasium.make("CartPole-v1"), lambda _: steps.append(1) or 1
        )

    returns = episode_returns(GymTask(counted, [2]), leaning, 20)
    assert len(steps) == returns.sum() < 20 * returns.max()
