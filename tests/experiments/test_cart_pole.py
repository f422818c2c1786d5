import gymnasium
import numpy as np
import pytest

from memrl_edu.errors import BadInput
from memrl_edu.experiments import cart_pole


def test_it_balances_without_seeing_the_velocities():
    training = cart_pole.prepare(setting="hidden").finish()
    assert training.agent.observation_size == 2 and training.agent.origin["decisions"] == 1000
    assert training.scores["mean return"] >= 475


def test_a_continuous_force_lies_between_the_two_pushes():
    def after(environment, action):
        environment.reset(seed=0)
        return environment.step(action)[0]

    left, right = (after(gymnasium.make("CartPole-v1"), action) for action in (0, 1))
    wrapped = cart_pole.ContinuousForce(gymnasium.make("CartPole-v1"))
    for force, share in (-1, 0), (0.5, 0.75), (0, 0.5), (1, 1):
        np.testing.assert_allclose(after(wrapped, [force]), left + share * (right - left), atol=1e-6)


def test_the_log_and_the_task_have_a_tenth_of_each_deviation_as_noise():
    (clean_task, clean), (task, noisy) = (
        cart_pole.task_and_log(name, 1000, 0) for name in ("plain", "noisy")
    )
    expected = 0.1 * clean.observations.std(axis=0)
    np.testing.assert_allclose((noisy.outcomes - clean.outcomes).std(axis=0), expected, rtol=0.1)
    going_on = np.flatnonzero(~noisy.ends)
    np.testing.assert_array_equal(noisy.outcomes[going_on], noisy.observations[going_on + 1])
    true, seen = (one.start(300, np.random.default_rng(0)).observation for one in (clean_task, task))
    np.testing.assert_allclose((seen - true).std(axis=0), expected, rtol=0.2)


def test_a_bad_setting_is_named():
    with pytest.raises(BadInput, match="setting"):
        cart_pole.prepare(setting="windy")
