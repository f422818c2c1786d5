from functools import partial

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import grad
from numpy.testing import assert_allclose, assert_equal

import memrl_edu
from memrl_edu.analysis.returns import mean_return
from memrl_edu.errors import BadInput
from memrl_edu.experiments.tuning.muon import Muon
from memrl_edu.experiments.tuning.normalisation import Normaliser
from memrl_edu.fast.scan import plain_scan, scan
from memrl_edu.learners import batched
from memrl_edu.networks import baselines, cells, elman, gru
from tests.probes import Recall, assert_right_gradient

pytestmark = pytest.mark.filterwarnings("error::memrl_edu.fast.scan.SlowStepWarning")  # or scan is plain_scan

SMALL = batched.Settings(steps=8000, units=16, num_envs=16, rollout_steps=16, epochs=2, learning_rate=0.03)
KEEP = np.array([[1, 0, 1], [1, 1, 0], [0, 1, 0], [1, 1, 1], [1, 0, 1]], float)
CELLS = {"elman": (elman.step, elman.mixed_weights), **cells.SHIPPED}


def problem(initialiser=elman.initial_weights, units=8):
    rng = np.random.default_rng(0)
    weights = {name: W + rng.normal(0, 0.5, W.shape) for name, W in initialiser(2, units, rng).items()}
    return weights, rng.normal(0, 0.3, (3, units)), rng.normal(size=(5, 3, 2))


def loss(arguments, scan, cell=elman.step):
    states = cells.unroll(cell, *arguments, KEEP, scan)
    return anp.sum(anp.sin(states + np.arange(states.size).reshape(states.shape)))


def test_unrolling_is_a_loop_that_forgets_at_each_episodes_start():
    weights, hidden, observations = problem()
    states = cells.unroll(elman.step, weights, hidden, observations, KEEP)
    for state, observation, keep in zip(states, observations, KEEP, strict=True):
        hidden = elman.step(weights, hidden * keep[:, None], observation)
        assert_allclose(state, hidden)


@pytest.mark.parametrize("name", CELLS)
def test_unrolling_has_the_right_gradient_across_episode_boundaries(name):
    cell, initialiser = CELLS[name]
    assert_right_gradient(partial(loss, cell=cell), problem(initialiser))


def test_a_wrapped_cell_is_scanned_too():
    assert_right_gradient(partial(loss, cell=lambda *arguments: elman.step(*arguments)), problem())


@pytest.mark.parametrize("scan", [scan, plain_scan])
def test_no_gradient_crosses_into_the_episode_before(scan):
    weights, hidden, observations = problem()
    reach = grad(lambda seen: anp.sum(cells.unroll(elman.step, weights, hidden, seen, KEEP, scan)[-1, 0]))(
        observations
    )
    assert np.abs(reach[:, 0]).sum(axis=1).astype(bool).tolist() == [False, False, True, True, True]


def test_one_array_inside_a_plain_dict_can_be_differentiated():
    weights, *rest = problem()
    by_bias = grad(lambda bias: loss((weights | {"bias": bias}, *rest), scan))(weights["bias"])
    assert_allclose(by_bias, grad(loss)(problem(), plain_scan)[0]["bias"])


@pytest.mark.parametrize(
    "wrap", [lambda cell: cell, partial, lambda cell: lambda *a: cell(*a)], ids=["bare", "partial", "lambda"]
)
@pytest.mark.parametrize("name", CELLS)
def test_a_shipped_cell_gets_its_own_first_weights_however_it_is_wrapped(name, wrap):
    cell, initialiser = CELLS[name]
    weights = cells.initialise(wrap(cell), None, 3, 20, np.random.default_rng(0))
    assert_equal(weights, initialiser(3, 20, np.random.default_rng(0)))


@pytest.mark.parametrize("tuned", [False, True], ids=["plain", "tuned"])
@pytest.mark.parametrize(
    ("cell", "delay", "remembers"),
    [(gru.step, 4, True), (baselines.frame_stack, 3, True), (baselines.frame_stack, 4, False)],
)
def test_how_far_back_each_cell_reaches(cell, delay, remembers, tuned, tmp_path):
    tuning = {"optimiser": Muon, "statistics": Normaliser(SMALL.discount)} if tuned else {}
    *_, last = batched.train(Recall(delay=delay), SMALL, cell=cell, **tuning)
    memrl_edu.save(last.agent, tmp_path / "agent")
    earned = mean_return(Recall(delay=delay), memrl_edu.load(tmp_path / "agent").act)
    assert earned == pytest.approx(0.8 if remembers else 0.4, abs=0.01 if remembers else 0.15)


def test_a_stack_too_large_for_its_units_is_refused():
    with pytest.raises(BadInput, match="to stack 4 frames of 30 entries"):
        baselines.frame_stack_weights(30, 64, np.random.default_rng(0))
