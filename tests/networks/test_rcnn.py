import math

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import make_vjp

from memrl_edu.fast.scan import plain_scan, scan
from memrl_edu.networks import rcnn
from tests.probes import assert_right_gradient

pytestmark = pytest.mark.filterwarnings("error::memrl_edu.fast.scan.SlowStepWarning")  # or scan is plain_scan

# One neuron of each kind, so that the paper's equations can be followed with a pocket calculator.
SCALARS = {"A": 0.5, "B": 2.0, "C": 3.0, "D": -1.0, "theta": 0.1, "E": 2.0, "b": -0.5, "F": 1.5}
TINY = {name: np.array([[value]]) for name, value in SCALARS.items()}
BOTH = pytest.mark.parametrize("scan", [plain_scan, scan])
CELLS = pytest.mark.parametrize("cell", [rcnn.step, lambda *a: rcnn.step(*a)], ids=["shipped", "wrapped"])


def sequence(*values):
    return np.array(values).reshape(-1, 1, 1)


def while_differentiating(function):
    """The value at `TINY`. Outside a gradient, `scan` would only call `plain_scan`."""
    return make_vjp(function)(TINY)[1]


def random_weights(rng, networks=(), control_networks=()):
    dynamics = {"A": (4, 4), "B": (2, 4), "C": (4, 2), "D": (3, 4), "theta": (1, 4)}
    control = {"E": (4, 5), "b": (1, 5), "F": (5, 3)}
    return (
        {name: rng.normal(0, 0.5, networks + shape) for name, shape in dynamics.items()},
        {name: rng.normal(0, 0.5, control_networks + shape) for name, shape in control.items()},
    )


@BOTH
def test_equation_1_by_hand(scan):
    seen, actions = sequence(0.2, -0.1), sequence(0.0, 1.0, -1.0)
    predictions = while_differentiating(lambda weights: rcnn.predict(rcnn.step, weights, seen, actions, scan))
    past = math.tanh(2 * 0.2 + 0.1)
    present = math.tanh(0.5 * past + 2 * -0.1 - 1 + 0.1)
    overshot = math.tanh(0.5 * present + 2 * (3 * present) + 1 + 0.1)  # fed its own prediction
    np.testing.assert_allclose(predictions.ravel(), [3 * past, 3 * present, 3 * overshot])
    np.testing.assert_allclose(predictions.ravel(), [1.3864, -2.1025, -2.9940], atol=1e-3)


def test_equation_2_by_hand():
    assert rcnn.control(TINY, np.array([[0.5]])).item() == pytest.approx(0.6000, abs=1e-3)


@BOTH
def test_equation_3_by_hand(scan):
    state = rcnn.recall(rcnn.step, TINY, sequence(0.2), sequence(1.0))
    start = state, np.array([[0.3]]), sequence(0.0, 0.0)
    predictions, actions = while_differentiating(
        lambda weights: anp.stack(rcnn.imagine(rcnn.step, weights, *start, scan=scan))
    )

    s, x, expected = math.tanh(2 * 0.2 - 1 + 0.1), 0.3, []
    for _ in range(2):
        p = 0.5 * s + 2 * x
        a = math.tanh(1.5 * math.tanh(2 * p - 0.5))
        s = math.tanh(p - a + 0.1)
        x = 3 * s
        expected.append((x, a))
    np.testing.assert_allclose(np.column_stack([predictions.ravel(), actions.ravel()]), expected)


def test_unordered_actions_are_shares():
    weights = {"E": 100 * np.eye(2), "b": np.zeros((1, 2)), "F": np.array([[0, math.log(3)], [1000, 0]])}
    shares = rcnn.control(weights, np.eye(2), ordered=False)  # the logits are the rows of F
    np.testing.assert_allclose(shares, [[0.25, 0.75], [1, 0]])


@CELLS
@pytest.mark.parametrize("networks", [(), (2,)])
@pytest.mark.parametrize(("known", "steps"), [(1, 1), (1, 5), (3, 7), (4, 4), (5, 4)])
def test_predicting_has_the_right_gradient(known, steps, networks, cell):
    rng = np.random.default_rng(0)
    weights, _ = random_weights(rng, networks)
    seen, actions, targets = (
        rng.normal(size=(n, *networks, 3, k)) for n, k in [(known, 2), (steps, 3), (steps, 2)]
    )
    real = rng.random((steps, *networks, 3, 1)) < 0.8  # as where a window runs past its episode's end

    def loss(weights, scan):
        return anp.sum(real * (rcnn.predict(cell, weights, seen, actions, scan) - targets) ** 2)

    assert_right_gradient(loss, weights, atol=1e-6)


@CELLS
@pytest.mark.parametrize("frozen", [True, False])
@pytest.mark.parametrize("restarts", [(), (2,)])
@pytest.mark.parametrize("ordered", [True, False])
def test_imagining_has_the_right_gradient(ordered, restarts, frozen, cell):
    rng = np.random.default_rng(1)
    dynamics, control = random_weights(rng, control_networks=restarts)
    state, seen = rng.normal(size=(*restarts, 3, 4)), rng.normal(size=(*restarts, 3, 2))
    noise = rng.normal(0, 0.3, (6, *restarts, 3, 2))

    def reward(weights, scan):
        predictions, actions = rcnn.imagine(cell, dynamics | dict(weights), state, seen, noise, ordered, scan)
        return anp.sum(anp.sin(predictions + 1)) - anp.sum(actions**2 * np.arange(1, 4))

    assert_right_gradient(reward, control if frozen else dynamics | control, atol=1e-6)
