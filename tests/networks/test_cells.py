from dataclasses import replace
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
from memrl_edu.networks import attention, baselines, cells, elman, gru, legendre
from tests.probes import Recall, assert_right_gradient

pytestmark = pytest.mark.filterwarnings("error::memrl_edu.fast.scan.SlowStepWarning")  # or scan is plain_scan

SMALL = batched.Settings(steps=8000, units=16, num_envs=16, rollout_steps=16, epochs=2, learning_rate=0.03)
KEEP = np.array([[1, 0, 1], [1, 1, 0], [0, 1, 0], [1, 1, 1], [1, 0, 1]], float)
CELLS = cells.SHIPPED
SMALLER = {"legendre": {"window": 4, "order": 3, "signals": 2}, "attention": {"window": 3, "size": 2}}


def problem(initialiser=elman.initial_weights, units=8):
    rng = np.random.default_rng(0)
    weights = {name: W + rng.normal(0, 0.5, W.shape) for name, W in initialiser(2, units, rng).items()}
    return weights, rng.normal(0, 0.3, (3, cells.state_size(weights, units))), rng.normal(size=(5, 3, 2))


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
    weights, *rest = problem(partial(initialiser, **SMALLER.get(name, {})))
    untrained = {key: weights.pop(key) for key in list(weights) if key.startswith(cells.UNTRAINED)}
    assert_right_gradient(
        lambda at, scan: loss((dict(at[0]) | untrained, *at[1:]), scan, cell), (weights, *rest)
    )


@pytest.mark.parametrize("name", CELLS)
def test_acting_step_by_step_gives_the_unrolled_states(name):
    cell, initialiser = CELLS[name]
    weights, state, observations = problem(partial(initialiser, **SMALLER.get(name, {})))
    unrolled = cells.unroll(cell, weights, state, observations, KEEP)
    for hidden, observation, keep in zip(unrolled, observations, KEEP, strict=True):
        state = cells.advance(cell, weights, state * keep[:, None], observation)
        assert_allclose(state[:, :8], hidden)


def test_a_legendre_memory_gives_back_a_smooth_signal_at_any_delay():
    (transition, entrance), memory = legendre.dynamics(window=50, order=20), np.zeros(20)
    signal = np.sin(np.arange(300) / 7)
    for value in signal:
        memory = memory @ transition + value * entrance[0]
    delays = np.arange(50)
    coefficients = memory * np.sqrt((2 * np.arange(20) + 1) / 50)
    recalled = np.polynomial.legendre.legval(2 * (delays + 0.5) / 50 - 1, coefficients)
    assert_allclose(recalled, signal[-1 - delays], atol=0.06)


def test_attention_reads_nothing_from_beyond_its_window():
    weights, state, observations = problem(partial(attention.initial_weights, window=3))
    last = grad(lambda seen: anp.sum(cells.unroll(attention.step, weights, state, seen, 1 + 0 * KEEP)[-1]))
    assert last(observations).any(axis=(1, 2)).tolist() == [False, False, True, True, True]


def test_a_state_of_several_parts_must_be_declared():
    def paired(weights, state, observation):
        hidden, total = state
        return elman.step(weights, hidden, observation), total + observation

    def declared(entries, units, rng):
        return elman.initial_weights(entries, units, rng) | {"state/total": np.zeros(entries)}

    with pytest.raises(BadInput, match="state/NAME"):
        cells.initialise(paired, None, 2, 4, np.random.default_rng(0))
    *_, last = batched.train(Recall(), replace(SMALL, steps=600), cell=paired, initial_weights=declared)
    _, state = last.agent.act([[1, 2]], last.agent.act([[3, 4]])[1])
    assert state[0, last.agent.parts["total"]].tolist() == [4, 6]


@pytest.mark.parametrize("name", ["lstm", "linear", "legendre", "attention"])
def test_each_cell_learns_between_an_encoder_and_a_head_and_survives_its_file(name, tmp_path):
    cell, initialiser = CELLS[name]
    initialiser = partial(initialiser, **({"window": 6} if name == "attention" else {}))
    settings = replace(
        SMALL, encoder_units=8, head_layers=2, head_units=12, learning_rate=0.01, value_coef=1.0
    )
    first, *_, last = batched.train(
        Recall(delay=3), replace(settings, steps=16_000), 0, cell, initialiser, Muon
    )
    memrl_edu.save(last.agent, tmp_path / "agent")
    assert mean_return(Recall(delay=3), memrl_edu.load(tmp_path / "agent").act) == pytest.approx(0.8)
    unchanged = [
        key for key, array in last.agent.weights.items() if (array == first.agent.weights[key]).all()
    ]
    assert unchanged == [key for key in last.agent.weights if key.startswith(cells.UNTRAINED)]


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


def test_a_cell_in_plain_numpy_is_refused_before_training():
    def plain(weights, hidden, observation):
        return np.tanh(np.concatenate([hidden, hidden], axis=1)[:, :4] @ weights["feedback"])

    with pytest.raises(BadInput, match=r"write it in autograd\.numpy"):
        cells.initialise(plain, None, 2, 4, np.random.default_rng(0))
