import numpy as np
from numpy.testing import assert_allclose

from memrl_edu.learners.adam import Adam


def test_adams_first_step_is_its_rate():
    weights = {"w": np.zeros(2)}
    assert_allclose(
        Adam(weights).descend(weights, {"w": np.array([5, -0.1])}, {"w": 0.3})["w"], [-0.3, 0.3], 1e-5
    )
