from itertools import islice

import autograd.numpy as anp
import numpy as np
import pytest

from memrl_edu.experiments.tuning.levenberg_marquardt import damped_steps
from memrl_edu.learners import rcnn_dynamics
from memrl_edu.networks import rcnn
from memrl_edu.settings import choose
from tests.learners.puck import TUNED, final_distance, trained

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
    fit = list(islice(damped_steps(errors, start, decay, 200, np.random.default_rng(2)), 30))
    *_, last = rcnn_dynamics.lbfgs(lambda weights, windows: errors(weights), start, None, 7, decay, None)
    for weights, loss in fit[-1], last[1:]:
        np.testing.assert_allclose(weights["W"], expected, atol=1e-6)
        assert loss == pytest.approx(np.mean(errors(weights) ** 2) + decay * np.sum(expected**2))


def test_levenberg_marquardt_recovers_a_network_and_stops_by_itself():
    truth = {"W": np.array([[1.0], [-2], [0.5]]), "b": np.array([[0.3]])}

    def network(weights):
        return anp.tanh(INPUTS @ weights["W"] + weights["b"])[:, 0]

    start = {"b": np.zeros((1, 1)), "W": np.zeros((3, 1))}
    fit = list(damped_steps(lambda w: network(w) - network(truth), start, 0, 200, RNG))
    assert (np.diff([loss for _, loss in fit]) < 0).all()
    for name, array in truth.items():
        np.testing.assert_allclose(fit[-1][0][name], array, atol=1e-9)


def with_a_vector(weights, state, observation, decide):
    state, change = rcnn.step(weights, state, observation, decide)
    return state, weights["keep"] * observation + change


def failing_on_copies(weights, state, observation, decide):
    state, change = rcnn.step(weights, state, observation, decide)
    return state, observation @ anp.diag(weights["keep"]) + change


def mixing_the_copies(weights, state, observation, decide):
    """With a copy of the weights for each window this raises nothing, but sums over them all."""
    state, change = rcnn.step(weights, state, observation, decide)
    return state, 0.5 * anp.sum(weights["keep"]) * observation + change


@pytest.mark.parametrize(
    ("cell", "falls_back"), [(with_a_vector, False), (failing_on_copies, True), (mixing_the_copies, True)]
)
def test_lbfgs_takes_over_only_if_the_cell_cannot_take_weights_for_each_window(cell, falls_back):
    agent, by_lbfgs = (
        trained(settings=settings, cell=cell, weights={"keep": np.full(2, 0.9)})
        for settings in (TUNED, choose(TUNED, {"dynamics.optimiser": rcnn_dynamics.lbfgs}))
    )
    assert np.array_equal(agent.weights["B"], by_lbfgs.weights["B"]) == falls_back
    assert agent.weights["keep"].shape == (2,) and (agent.weights["keep"] != 0.9).all()
    assert final_distance(agent) < 0.2
