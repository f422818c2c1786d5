from dataclasses import replace

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import elementwise_grad
from numpy.testing import assert_allclose, assert_array_equal

from memrl_edu.analysis.returns import mean_return
from memrl_edu.errors import BadInput, TrainingFailed
from memrl_edu.experiments.tuning.muon import Muon
from memrl_edu.experiments.tuning.normalisation import Normaliser
from memrl_edu.learners import batched, td
from memrl_edu.learners.adam import Adam
from memrl_edu.learners.batched import clipped_objective
from memrl_edu.networks import baselines, elman
from memrl_edu.tasks.base import Continuous, Discrete
from memrl_edu.tasks.t_maze import TMaze
from tests.probes import Drip, Recall

SMALL = batched.Settings(steps=8000, units=32, num_envs=16, rollout_steps=16, epochs=2, learning_rate=0.03)
PLAIN_AND_TUNED = pytest.mark.parametrize("tuned", [False, True], ids=["plain", "tuned"])


def trained(task, settings=None, tuned=False, **options):
    if tuned:
        options |= {"optimiser": Muon, "statistics": Normaliser(settings.discount)}
    return list(batched.train(task, settings, **options))[-1].agent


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


@pytest.mark.parametrize("normalise", [False, True])
@pytest.mark.parametrize("optimiser", [Adam, Muon])
@pytest.mark.parametrize(("terminates", "value"), [(True, 0.1), (False, 0.1 / (1 - 0.75))])
def test_a_time_out_bootstraps_and_a_termination_does_not(terminates, value, optimiser, normalise):
    agent = trained(
        Drip(terminates),
        replace(SMALL, discount=0.75, steps=16_000),
        optimiser=optimiser,
        statistics=Normaliser(0.75) if normalise else None,
        cell=baselines.feedforward,
    )
    assert agent.value(agent.act([[0.0]])[1]) == pytest.approx(value, abs=0.02)


@PLAIN_AND_TUNED
@pytest.mark.parametrize("gradient", ["fast", "autograd"])
@pytest.mark.parametrize("actions", [Discrete(2), Continuous((-3.0,), (3.0,))])
def test_it_learns_to_remember(actions, gradient, tuned):
    agent = trained(Recall(actions), replace(SMALL, gradient=gradient), tuned)
    assert mean_return(Recall(actions), agent.act) == pytest.approx(0.8)


@PLAIN_AND_TUNED
def test_a_cell_of_ones_own_learns_and_one_without_memory_cannot(tuned):
    assert mean_return(Recall(), trained(Recall(), SMALL, tuned, cell=leaky).act) == pytest.approx(0.8)
    assert mean_return(Recall(), trained(Recall(), SMALL, tuned, cell=baselines.feedforward).act) < 0.55


def test_the_default_settings_learn_the_t_maze():
    assert mean_return(TMaze(), trained(TMaze()).act) == 1


def test_a_curriculum_does_not_promote_an_agent_that_only_ends_its_episodes():
    # Guessing wins half of the episodes. Among 1,024 of them, chance never makes that the 0.6 to promote.
    still = replace(SMALL, steps=200_000, num_envs=1024, units=4, learning_rate=0, recurrent_learning_rate=0)
    records = list(batched.train([TMaze(2), TMaze(10), TMaze(30)], still))
    assert {record.phase for record in records} == {"level 1"}
    assert_allclose([record.measures["success"] for record in records], 0.5, atol=0.07)


def test_a_curriculum_promotes_on_success_and_its_test_of_success_can_be_replaced():
    def last_phase(reward, **options):
        return list(batched.train([Drip(True, reward)] * 3, replace(SMALL, steps=1000), **options))[-1].phase

    assert [last_phase(reward) for reward in (0.1, 0, -0.1)] == ["level 3", "level 1", "level 1"]
    assert last_phase(0, succeeded=lambda step: step.terminated) == "level 3"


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
        (lambda: batched.Settings(learning_rate=float("nan")), "learning_rate must be a number"),
        (lambda: batched.Settings(steps=1.5), "steps must be a whole number"),
        (lambda: batched.Settings(minibatches=99), "minibatches"),
        (lambda: batched.Settings(num_envs=60_000, rollout_steps=9000), "num_envs x rollout_steps x units"),
        (lambda: batched.train(Recall(), seed=-1), "seed"),
        (lambda: batched.train([Recall(), Drip(True)]), "same observations and actions"),
        (lambda: batched.train(Recall(), cell=lambda w, h, x: x), r"shape \(3, 64\), not \(3, 2\)"),
        (lambda: batched.train(Recall(), cell=lambda w, h, x: w["gate"]), "KeyError"),
    ],
)
def test_bad_input_is_named_before_any_training(attempt, cause):
    with pytest.raises(BadInput, match=cause):
        attempt()
