from dataclasses import replace

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import elementwise_grad
from numpy.testing import assert_allclose, assert_array_equal

from memrl_edu.analysis.returns import mean_return
from memrl_edu.errors import BadInput, TrainingFailed
from memrl_edu.learners import batched, td
from memrl_edu.learners.adam import Adam
from memrl_edu.learners.batched import clipped_objective
from memrl_edu.learners.exploration import Softmax
from memrl_edu.learners.muon import newton_schulz
from memrl_edu.experiments.tuning.normalisation import Moments
from memrl_edu.networks import baselines, elman
from memrl_edu.tasks.base import Continuous, Discrete
from tests.probes import Drip, Recall

SMALL = batched.Settings(steps=8000, units=32, episodes=16, rollout_steps=16, epochs=2, rate=0.03)


def trained(*args, **options):
    return list(batched.train(*args, **options))[-1].agent


def leaky(weights, hidden, observation):
    return 0.8 * hidden + anp.tanh(observation @ weights["input"])


def test_td_errors_and_advantages_by_hand():
    assert_allclose(td.td_error(np.array([0, 0.9]), 0.5, 0.75, np.array([0.96, 0])), [0.22, 0.4])
    errors, carry = np.array([[1.0], [2], [4], [8]]), np.array([[0.5], [0.5], [0], [0.5]])
    assert batched.gae(errors, carry).ravel().tolist() == [3, 4, 4, 8]


def test_the_clipped_objective_by_hand():
    ratio, advantage = np.array([1.1, 1.5, 0.5, 0.5, 1.5]), np.array([2.0, 2, 2, -2, -2])
    assert_allclose(clipped_objective(ratio, advantage, 0.2), [2.2, 2.4, 1, -1.6, -3])
    assert_allclose(elementwise_grad(clipped_objective)(ratio, advantage, 0.2), [2, 0, 2, 0, -2])


def test_softmax_samples_with_the_probabilities_that_it_states():
    output = np.tile(np.log([0.2, 0.3, 0.5]) + 1000, (20_000, 1))
    choices = Softmax().sample(output, np.random.default_rng(0))
    assert_allclose(np.bincount(choices) / 20_000, [0.2, 0.3, 0.5], atol=0.01)
    assert_allclose(np.exp(Softmax().log_probability(output[:3], np.arange(3))), [0.2, 0.3, 0.5])


def test_adams_first_step_is_its_rate():
    weights = {"w": np.zeros(2)}
    assert_allclose(
        Adam(weights).descend(weights, {"w": np.array([5, -0.1])}, {"w": 0.3})["w"], [-0.3, 0.3], 1e-5
    )


@pytest.mark.parametrize("shape", [(3, 7), (7, 3)])
def test_evening_out_brings_singular_values_near_one(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    evened = left.T @ newton_schulz(left * [100, 10, 1] @ right) @ right.T
    assert_allclose(evened, np.eye(3), atol=0.33)


def test_running_moments_equal_those_of_all_rows():
    rows, moments = np.random.default_rng(0).normal(1e6, [1, 0], (50, 2)), Moments()
    for part in np.split(rows, [3, 20]):
        moments.add(part)
    assert_allclose([moments.mean, moments.deviation], [rows.mean(axis=0), [rows[:, 0].std(), 1]])


@pytest.mark.parametrize("rescale", [False, True])
@pytest.mark.parametrize(("terminates", "value"), [(True, 0.1), (False, 0.1 / (1 - 0.75))])
def test_a_time_out_bootstraps_and_a_termination_does_not(terminates, value, rescale):
    agent = trained(
        Drip(terminates),
        replace(SMALL, discount=0.75, steps=16_000, rescale=rescale),
        cell=baselines.feedforward,
    )
    assert agent.value(agent.act([[0.0]])[1]) == pytest.approx(value, abs=0.02)


@pytest.mark.parametrize("gradient", ["fused", "autograd"])
@pytest.mark.parametrize("actions", [Discrete(2), Continuous((-3.0,), (3.0,))])
def test_it_learns_to_remember(actions, gradient):
    agent = trained(Recall(actions), replace(SMALL, gradient=gradient))
    assert mean_return(Recall(actions), agent.act) == pytest.approx(0.8)


def test_a_cell_of_ones_own_learns_and_one_without_memory_cannot():
    assert mean_return(Recall(), trained(Recall(), SMALL, cell=leaky).act) == pytest.approx(0.8)
    assert mean_return(Recall(), trained(Recall(), SMALL, cell=baselines.feedforward).act) < 0.55


def test_one_seed_gives_one_result_and_earlier_records_stay_as_they_were():
    short = replace(SMALL, steps=1000)
    first, again, other = (list(batched.train(Recall(), short, seed)) for seed in (1, 1, 2))
    assert_array_equal(first[-1].agent.weights["feedback"], again[-1].agent.weights["feedback"])
    for different in (other[-1], first[1]):
        assert not np.array_equal(first[-1].agent.weights["feedback"], different.agent.weights["feedback"])


def test_divergence_is_reported():
    def kinked(weights, hidden, observation):  # the square root's slope at 0 is infinite
        return elman.step(weights, hidden, observation) + anp.sqrt(0 * weights["bias"])

    with pytest.raises(TrainingFailed, match="diverged"):
        trained(Recall(), SMALL, cell=kinked)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: batched.Settings(rate=float("nan")), "rate must be a number"),
        (lambda: batched.Settings(steps=1.5), "steps must be a whole number"),
        (lambda: batched.Settings(minibatches=99), "minibatches"),
        (lambda: batched.Settings(episodes=60_000, rollout_steps=9000), "episodes x stretch x units"),
        (lambda: batched.train(Recall(), seed=-1), "seed"),
        (lambda: batched.train([Recall(), Drip(True)]), "same observations and actions"),
        (lambda: batched.train(Recall(), cell=lambda w, h, x: x), r"shape \(3, 64\), not \(3, 2\)"),
        (lambda: batched.train(Recall(), cell=lambda w, h, x: w["gate"]), "KeyError"),
    ],
)
def test_bad_input_is_named_before_any_training(attempt, cause):
    with pytest.raises(BadInput, match=cause):
        attempt()
