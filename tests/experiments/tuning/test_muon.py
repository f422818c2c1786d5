import numpy as np
import pytest
from numpy.testing import assert_allclose

from memrl_edu.experiments.tuning.muon import newton_schulz


@pytest.mark.parametrize("shape", [(3, 7), (7, 3)])
def test_newton_schulz_brings_singular_values_near_one(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    orthogonalised = left.T @ newton_schulz(left * [100, 10, 1] @ right) @ right.T
    assert_allclose(orthogonalised, np.eye(3), atol=0.33)
