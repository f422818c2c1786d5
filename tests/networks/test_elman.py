import numpy as np
from numpy.testing import assert_allclose

from memrl_edu.networks import elman, heads


def test_one_step_by_hand():
    weights = {"input": np.array([[1.0]]), "feedback": np.array([[4.0]]), "bias": np.array([np.log(3) - 2])}
    hidden = elman.step(weights, np.array([[0.25]]), np.array([[1.0]]))  # the pre-activation is log 3
    assert_allclose(hidden, [[0.25]])
    weights = heads.initial_weights(1, 2) | {"critic": np.array([4 * np.log(4)])}
    assert_allclose(heads.critic(weights, hidden), [0.8])
    assert_allclose(heads.actor(weights, hidden), [[0, 0]])
