"""Both phases, plain and with our tuning."""

from dataclasses import replace

import autograd.numpy as anp
import numpy as np
import pytest

from memrl_edu.analysis.returns import mean_return
from memrl_edu.errors import BadInput, TrainingFailed
from memrl_edu.experiments.training import Training
from memrl_edu.gym.outside import GymTask
from memrl_edu.learners import logs, rcnn, rcnn_control, rcnn_dynamics
from memrl_edu.learners.objective import Objective
from memrl_edu.networks import rcnn as network
from memrl_edu.settings import choose
from tests.learners.puck import PLAIN, TUNED, closeness, final_distance, puck_log, trained

PLAIN_AND_TUNED = pytest.mark.parametrize("settings", [PLAIN, TUNED], ids=["plain", "tuned"])
# Without the tuning, a close fit needs the full size and budget of the defaults.
DEFAULT_AND_TUNED = pytest.mark.parametrize("settings", [rcnn.Settings(), TUNED], ids=["default", "tuned"])


@DEFAULT_AND_TUNED
@pytest.mark.parametrize(
    ("kind", "ordered"), [("compass", False), ("levers", True), ("levers", False), ("forces", True)]
)
def test_it_learns_with_every_kind_of_action(kind, ordered, settings):
    agent = trained(kind, settings, ordered=ordered)
    assert final_distance(agent, kind) < 0.35  # it starts 1.6 away, and a discrete step is 0.3
    assert rcnn_dynamics.prediction_error(agent, puck_log(kind, seed=1), 3).max() < 0.1


@PLAIN_AND_TUNED
def test_it_learns_with_plain_autograd(settings):
    assert final_distance(trained(settings=choose(settings, gradient="autograd"))) < 0.2


@DEFAULT_AND_TUNED
def test_it_learns_with_an_own_step_function_and_its_weights(settings):
    def residual(weights, state, observation, decide):
        state, change = network.step(weights, state, observation, decide)
        return state, weights["keep"] * observation + change

    agent = trained(settings=settings, cell=residual, weights={"keep": np.full(2, 0.9)})
    assert final_distance(agent) < 0.2
    assert (agent.weights["keep"] != 0.9).all()


@PLAIN_AND_TUNED
def test_a_wrapped_step_function_gives_the_same_agent(settings):
    shipped, wrapped = (
        trained(settings=settings, cell=cell).weights for cell in (network.step, lambda *a: network.step(*a))
    )
    for name, array in shipped.items():
        np.testing.assert_array_equal(wrapped[name], array)


@pytest.mark.parametrize("seed", range(3))
def test_the_default_settings_swing_the_pendulum_up(seed):
    def upright(observations, actions):
        return observations[..., 0] - 0.025 * observations[..., 2] ** 2

    task = GymTask("Pendulum-v1")
    log, held_out = logs.collect(task, 1000, np.random.default_rng(0), batch=20).split(0.1)
    agent = Training(rcnn.train(log, Objective(upright), seed=seed)).finish().agent
    assert (rcnn_dynamics.prediction_error(agent, held_out, steps=5) < 0.1 * log.std).all()
    assert mean_return(task, agent.act) > -250  # a random policy earns about -1,200


@PLAIN_AND_TUNED
def test_a_reward_may_price_the_actions(settings):
    agent = trained(
        settings=settings,
        reward=lambda observations, actions: -anp.sum((actions - np.array([1, 3])) ** 2, axis=-1),
    )
    np.testing.assert_allclose(agent.act(np.zeros((1, 2)))[0], [[1, 3]], atol=0.1)


@PLAIN_AND_TUNED
def test_one_seed_gives_one_result(settings):
    first, again, other = (trained(settings=settings, seed=seed).weights for seed in (3, 3, 4))
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not np.array_equal(first["E"], other["E"])


@PLAIN_AND_TUNED
def test_phase_2_leaves_the_dynamics_frozen_and_every_record_can_act(settings):
    records = list(rcnn.train(puck_log(), Objective(closeness), settings))
    model = [record.agent for record in records if record.phase == rcnn_dynamics.PHASE][-1]
    assert records[-1].phase == rcnn_control.PHASE and records[-1].done == 1
    assert all(
        np.array_equal(model.weights[name], records[-1].agent.weights[name])
        for name in ("A", "B", "C", "D", "theta")
    )
    assert (np.diff([(record.done, record.steps) for record in records], axis=0) >= 0).all()
    assert all(np.isfinite(record.agent.act(np.zeros((1, 2)))[0]).all() for record in records)


@PLAIN_AND_TUNED
def test_phase_1_carries_on_from_a_trained_agent_and_clears_its_policy(settings):
    agent = trained(settings=settings)
    first, *_, last = rcnn_dynamics.identify(
        agent, puck_log(seed=1), settings.dynamics, np.random.default_rng(0)
    )
    assert np.array_equal(first.agent.weights["B"], agent.weights["B"])
    assert not np.array_equal(last.agent.weights["B"], agent.weights["B"])
    assert (last.agent.act(np.zeros((1, 2)))[0] == 2).all()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@PLAIN_AND_TUNED
def test_divergence_is_reported_in_either_phase(settings):
    def exploding(weights, state, observation, decide):
        state, prediction = network.step(weights, state, observation, decide)
        return state, prediction + 1e200 * observation

    with pytest.raises(TrainingFailed, match="diverged in phase 1"):
        trained(settings=settings, cell=exploding)
    edge = puck_log().outcomes[:, 0].max()  # the reward leads past the log's edge, and has no value there
    with pytest.raises(TrainingFailed, match="diverged in phase 2"):
        trained(
            settings=settings,
            reward=lambda observations, actions: -anp.sqrt(edge + 0.01 - observations[..., 0]),
        )


@PLAIN_AND_TUNED
def test_a_reward_that_is_flat_wherever_the_policy_goes_is_a_failure(settings):
    objective = Objective(lambda seen, actions: anp.maximum(seen[..., 0], 2.0), starts=[[-3.0, 0.0]])
    settings = replace(settings, control=replace(settings.control, from_log=0, horizon=3))
    with pytest.raises(TrainingFailed, match="learned nothing"):
        list(rcnn.train(puck_log(), objective, settings))


@PLAIN_AND_TUNED
def test_a_policy_that_saturates_at_full_throttle_is_no_failure(settings):
    control = replace(settings.control, horizon=2, iterations=100, learning_rate=10)
    agent = trained(
        settings=replace(settings, control=control), reward=lambda seen, actions: actions.sum(axis=-1)
    )
    assert (agent.act(np.zeros((1, 2)))[0] == 4).all()


@pytest.mark.parametrize(
    ("objective", "cause"),
    [
        (Objective(lambda seen, actions: seen[..., 0] > 1), "flat"),
        (Objective(lambda seen, actions: np.asarray(seen, float)[..., 0]), "autograd.numpy"),
        (Objective(lambda seen, actions: seen), "result must have shape"),
        (Objective(lambda seen, actions: seen[..., 5]), "reward fails"),
        (Objective(lambda seen, actions: seen[..., 0] * np.nan), "finite"),
        (Objective(closeness, starts=[[0.0]]), "starts must have shape"),
    ],
)
def test_a_bad_objective_is_refused_before_training(objective, cause):
    with pytest.raises(BadInput, match=cause):
        rcnn.train(puck_log(), objective)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda log: replace(log, observations=log.observations * [1, 0], outcomes=log.outcomes * [1, 0]),
            "entry 1 never",
        ),
        (lambda log: replace(log, outcomes=log.outcomes * [1e200, 1]), "entry 0 .* too large"),
        (lambda log: replace(log, actions=log.actions * [1, 0]), "action entry 1 never"),
        (lambda log: log.where(np.arange(len(log)) % 5 > 0), "too short.*longest episode has 4"),
    ],
)
def test_a_log_that_can_teach_nothing_is_refused_before_training(spoil, cause):
    with pytest.raises(BadInput, match=cause):
        rcnn.train(spoil(puck_log()), Objective(closeness))


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (lambda weights, state, seen, decide: (state, seen), "call decide once"),
        (lambda weights, state, seen, decide: (state, decide(state)[..., :1]), "prediction must have shape"),
        (lambda weights, state, seen, decide: weights["missing"], "missing"),
    ],
)
def test_a_bad_step_function_is_refused_before_training(cell, cause):
    with pytest.raises(BadInput, match=cause):
        rcnn.train(puck_log(), Objective(closeness), cell=cell)


@pytest.mark.parametrize(
    ("phase", "options"),
    [
        (rcnn_dynamics, {"units": 0}),
        (rcnn_dynamics, {"weight_decay": np.nan}),
        (rcnn_control, {"horizon": 0}),
        (rcnn_control, {"from_log": 0, "from_starts": 0}),
        (rcnn_control, {"gradient": "magic"}),
    ],
)
def test_a_bad_setting_is_named(phase, options):
    with pytest.raises(BadInput, match=next(iter(options))):
        phase.Settings(**options)
