import numpy as np
from numpy.testing import assert_allclose

from memrl_edu.networks.distributions import Categorical


def test_a_categorical_samples_with_the_probabilities_that_it_states():
    logits = np.tile(np.log([0.2, 0.3, 0.5]) + 1000, (20_000, 1))
    actions = Categorical().sample(logits, np.random.default_rng(0))
    assert_allclose(np.bincount(actions) / 20_000, [0.2, 0.3, 0.5], atol=0.01)
    assert_allclose(np.exp(Categorical().log_probability(logits[:3], np.arange(3))), [0.2, 0.3, 0.5])
