from functools import partial

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import grad
from autograd.misc import flatten
from numpy.testing import assert_allclose

from memrl_edu.networks import cells, elman, elman_fused, heads

PLAIN = partial(cells.unroll, elman.step)
KEEP = np.array([[1, 0, 1], [1, 1, 0], [0, 1, 0], [1, 1, 1], [1, 0, 1]], float)


def problem():
    rng = np.random.default_rng(0)
    weights = elman.initial_weights(2, 4, rng)
    weights["feedback"] += rng.normal(size=(4, 4))
    return weights, rng.normal(0, 0.3, (3, 4)), rng.normal(size=(5, 3, 2))


def loss(arguments, unroll):
    weights, hidden, observations = arguments
    return anp.sum(anp.sin(unroll(weights, hidden, observations, KEEP) + np.arange(60).reshape(5, 3, 4)))


def test_one_step_by_hand():
    weights = {"input": np.array([[1.0]]), "feedback": np.array([[4.0]]), "bias": np.array([np.log(3) - 2])}
    hidden = elman.step(weights, np.array([[0.25]]), np.array([[1.0]]))  # the drive is log 3
    assert_allclose(hidden, [[0.25]])
    weights = heads.initial_weights(1, 2) | {"critic": np.array([4 * np.log(4)])}
    assert_allclose(heads.critic(weights, hidden), [0.8])
    assert_allclose(heads.actor(weights, hidden), [[0, 0]])


def test_the_primitive_equals_plain_autograd_across_episode_boundaries():
    assert_allclose(elman_fused.unroll(*problem(), KEEP), PLAIN(*problem(), KEEP))
    fused, plain = (flatten(grad(loss)(problem(), unroll))[0] for unroll in (elman_fused.unroll, PLAIN))
    assert_allclose(fused, plain, atol=1e-12)


@pytest.mark.parametrize("unroll", [elman_fused.unroll, PLAIN])
def test_gradients_equal_finite_differences(unroll):
    point, unflatten = flatten(problem())
    nudges = 1e-6 * np.eye(len(point))
    slopes = [
        (loss(unflatten(point + n), unroll) - loss(unflatten(point - n), unroll)) / 2e-6 for n in nudges
    ]
    assert_allclose(flatten(grad(loss)(problem(), unroll))[0], slopes, atol=1e-7)


def test_no_gradient_crosses_into_the_episode_before():
    weights, hidden, observations = problem()
    reach = grad(lambda seen: anp.sum(elman_fused.unroll(weights, hidden, seen, KEEP)[-1, 0]))(observations)
    assert np.abs(reach[:, 0]).sum(axis=1).astype(bool).tolist() == [False, False, True, True, True]


def test_only_our_own_cell_gets_the_primitive():
    assert cells.choose_unroll(elman.step, "fused") is elman_fused.unroll
    assert cells.choose_unroll(elman.step, "autograd") is not elman_fused.unroll
    assert cells.choose_unroll(lambda *args: elman.step(*args), "fused") is not elman_fused.unroll


def test_the_primitive_differentiates_one_array_inside_a_plain_dict():
    weights, *rest = problem()
    by_bias = grad(lambda bias: loss((weights | {"bias": bias}, *rest), elman_fused.unroll))(weights["bias"])
    assert_allclose(by_bias, grad(loss)(problem(), PLAIN)[0]["bias"])
