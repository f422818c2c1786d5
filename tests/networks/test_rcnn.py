import math

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import grad
from autograd.misc import flatten

from memrl_edu.errors import BadInput
from memrl_edu.networks import rcnn, rcnn_fused

# One neuron of each kind, so that the paper's equations can be followed with a pocket calculator.
SCALARS = {"A": 0.5, "B": 2.0, "C": 3.0, "D": -1.0, "theta": 0.1, "E": 2.0, "b": -0.5, "F": 1.5}
TINY = {name: np.array([[value]]) for name, value in SCALARS.items()}
BOTH = pytest.mark.parametrize("gradient", ["autograd", "fused"])


def sequence(*values):
    return np.array(values).reshape(-1, 1, 1)


def random_weights(rng, networks=(), control_networks=()):
    dynamics = {"A": (4, 4), "B": (2, 4), "C": (4, 2), "D": (3, 4), "theta": (1, 4)}
    control = {"E": (4, 5), "b": (1, 5), "F": (5, 3)}
    return (
        {name: rng.normal(0, 0.5, networks + shape) for name, shape in dynamics.items()},
        {name: rng.normal(0, 0.5, control_networks + shape) for name, shape in control.items()},
    )


def assert_same_gradients(plain, fused, weights):
    """The primitive against plain autograd, and against central differences in every weight."""
    flat, unflatten = flatten(weights)
    assert fused(weights) == pytest.approx(plain(weights), rel=1e-12)
    ours = flatten(grad(fused)(weights))[0]
    np.testing.assert_allclose(ours, flatten(grad(plain)(weights))[0], atol=1e-11)
    nudges = 1e-6 * np.eye(len(flat))
    differences = [(fused(unflatten(flat + h)) - fused(unflatten(flat - h))) / 2e-6 for h in nudges]
    np.testing.assert_allclose(ours, differences, atol=1e-6)
    assert np.abs(ours).max() > 0.1


@BOTH
def test_equation_1_by_hand(gradient):
    predict, _ = rcnn_fused.choose(rcnn.step, gradient)
    predictions = predict(TINY, sequence(0.2, -0.1), sequence(0.0, 1.0, -1.0))
    past = math.tanh(2 * 0.2 + 0.1)
    present = math.tanh(0.5 * past + 2 * -0.1 - 1 + 0.1)
    overshot = math.tanh(0.5 * present + 2 * (3 * present) + 1 + 0.1)  # fed its own prediction
    np.testing.assert_allclose(predictions.ravel(), [3 * past, 3 * present, 3 * overshot])
    np.testing.assert_allclose(predictions.ravel(), [1.3864, -2.1025, -2.9940], atol=1e-3)


def test_equation_2_by_hand():
    assert rcnn.control(TINY, np.array([[0.5]])).item() == pytest.approx(0.6000, abs=1e-3)


@BOTH
def test_equation_3_by_hand(gradient):
    _, imagine = rcnn_fused.choose(rcnn.step, gradient)
    state = rcnn.recall(rcnn.step, TINY, sequence(0.2), sequence(1.0))
    predictions, actions = imagine(TINY, state, np.array([[0.3]]), sequence(0.0, 0.0))

    s, x, expected = math.tanh(2 * 0.2 - 1 + 0.1), 0.3, []
    for _ in range(2):
        p = 0.5 * s + 2 * x
        a = math.tanh(1.5 * math.tanh(2 * p - 0.5))
        s = math.tanh(p - a + 0.1)
        x = 3 * s
        expected.append((x, a))
    np.testing.assert_allclose(np.column_stack([predictions.ravel(), actions.ravel()]), expected)


def test_unordered_actions_are_shares():
    np.testing.assert_allclose(rcnn.softmax(np.array([[0, math.log(3)], [1000, 0]])), [[0.25, 0.75], [1, 0]])


@pytest.mark.parametrize("networks", [(), (2,)])
@pytest.mark.parametrize(("known", "steps"), [(1, 1), (1, 5), (3, 7), (4, 4), (5, 4)])
def test_the_prediction_primitive_has_the_right_gradient(known, steps, networks):
    rng = np.random.default_rng(0)
    weights, _ = random_weights(rng, networks)
    seen, actions, targets = (
        rng.normal(size=(n, *networks, 3, k)) for n, k in [(known, 2), (steps, 3), (steps, 2)]
    )
    real = rng.random((steps, *networks, 3, 1)) < 0.8  # as where a window runs past its episode's end

    def loss(gradient):
        predict, _ = rcnn_fused.choose(rcnn.step, gradient)
        return lambda weights: anp.sum(real * (predict(weights, seen, actions) - targets) ** 2)

    assert_same_gradients(loss("autograd"), loss("fused"), weights)


@pytest.mark.parametrize("restarts", [(), (2,)])
@pytest.mark.parametrize("ordered", [True, False])
def test_the_control_primitive_has_the_right_gradient(ordered, restarts):
    rng = np.random.default_rng(1)
    dynamics, control = random_weights(rng, control_networks=restarts)
    state, seen = rng.normal(size=(*restarts, 3, 4)), rng.normal(size=(*restarts, 3, 2))
    noise = rng.normal(0, 0.3, (6, *restarts, 3, 2))

    def reward(gradient):
        _, imagine = rcnn_fused.choose(rcnn.step, gradient)

        def total(control):
            predictions, actions = imagine(dynamics | dict(control), state, seen, noise, ordered)
            return anp.sum(anp.sin(predictions + 1)) - anp.sum(actions**2 * np.arange(1, 4))

        return total

    assert_same_gradients(reward("autograd"), reward("fused"), control)


def test_a_gradient_that_a_primitive_lacks_is_refused_and_not_zero():
    def total(weights):
        return anp.sum(rcnn_fused.imagine(weights, np.zeros((1, 1)), np.ones((1, 1)), sequence(0.0))[0])

    with pytest.raises(BadInput, match="E, b, F alone"):
        grad(total)(TINY)


def test_only_our_step_function_gets_the_primitives():
    assert rcnn_fused.choose(rcnn.step, "fused") == (rcnn_fused.predict, rcnn_fused.imagine)
    assert rcnn_fused.choose(rcnn.step, "autograd")[0].func is rcnn.predict
    assert rcnn_fused.choose(lambda *arguments: rcnn.step(*arguments), "fused")[1].func is rcnn.imagine
