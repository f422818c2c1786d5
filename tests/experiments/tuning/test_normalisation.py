import numpy as np
from numpy.testing import assert_allclose

from memrl_edu.experiments.tuning.normalisation import Moments


def test_running_moments_equal_those_of_all_rows():
    rows, moments = np.random.default_rng(0).normal(1e6, [1, 0], (50, 2)), Moments()
    for part in np.split(rows, [3, 20]):
        moments.add(part)
    assert_allclose([moments.mean, moments.std], [rows.mean(axis=0), [rows[:, 0].std(), 1]])
