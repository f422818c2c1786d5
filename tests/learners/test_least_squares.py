from itertools import islice

import autograd.numpy as anp
import numpy as np
import pytest

from memrl_edu.learners.least_squares import lbfgs, levenberg_marquardt

RNG = np.random.default_rng(0)
INPUTS = RNG.normal(size=(200, 1, 3))


@pytest.mark.parametrize("outputs", [1, 2, 8])  # fewer than the probes, and more
def test_both_methods_find_the_ridge_regression(outputs):
    targets, decay = np.random.default_rng(1).normal(size=(200, outputs)), 0.01
    x = INPUTS[:, 0]
    expected = np.linalg.solve(x.T @ x + decay * targets.size * np.eye(3), x.T @ targets)

    def errors(weights):
        return (INPUTS @ weights["W"])[:, 0] - targets

    start = {"W": np.ones((3, outputs))}
    fit = list(islice(levenberg_marquardt(errors, start, decay, 200, np.random.default_rng(2)), 30))
    for weights, loss in fit[-1], lbfgs(errors, start, decay, 100):
        np.testing.assert_allclose(weights["W"], expected, atol=1e-6)
        assert loss == pytest.approx(np.mean(errors(weights) ** 2) + decay * np.sum(expected**2))


def test_levenberg_marquardt_recovers_a_network_and_stops_by_itself():
    truth = {"W": np.array([[1.0], [-2], [0.5]]), "b": np.array([[0.3]])}

    def network(weights):
        return anp.tanh(INPUTS @ weights["W"] + weights["b"])[:, 0]

    start = {"b": np.zeros((1, 1)), "W": np.zeros((3, 1))}
    fit = list(levenberg_marquardt(lambda w: network(w) - network(truth), start, 0, 200, RNG))
    assert (np.diff([loss for _, loss in fit]) < 0).all()
    for name, array in truth.items():
        np.testing.assert_allclose(fit[-1][0][name], array, atol=1e-9)
