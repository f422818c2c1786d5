"""Both phases, on a task that is neither of ours: a puck on a plane, to be brought to (1, -1)."""

from dataclasses import replace

import autograd.numpy as anp
import numpy as np
import pytest

from memrl_edu.agents.action_code import MultiDiscrete
from memrl_edu.errors import BadInput, TrainingFailed
from memrl_edu.experiments.training import Training
from memrl_edu.learners import rcnn, rcnn_control, rcnn_dynamics
from memrl_edu.learners.logs import Log
from memrl_edu.learners.objective import Objective
from memrl_edu.networks import rcnn as network
from memrl_edu.tasks.base import Continuous, Discrete

TARGET = np.array([1.0, -1.0])
COMPASS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
# Each space, with how to draw its actions and what force they are.
SPACES = {
    "compass": (Discrete(4), lambda rng: rng.integers(4, size=20), lambda a: COMPASS[a]),
    "levers": (MultiDiscrete((3, 3)), lambda rng: rng.integers(3, size=(20, 2)), lambda a: a - 1),
    "forces": (
        Continuous((0.0, 0.0), (4.0, 4.0)),
        lambda rng: rng.uniform(0, 4, (20, 2)),
        lambda a: a / 2 - 1,
    ),
}
QUICK = rcnn.Settings(
    rcnn_dynamics.Settings(units=4, past=2, overshoot=3, first_iterations=15, iterations=5, windows=200),
    rcnn_control.Settings(units=4, horizon=10, iterations=50, restarts=2, rate=0.1),
)


def closeness(observations, actions):
    return -anp.sum((observations - TARGET) ** 2, axis=-1)


def puck_log(kind="forces", seed=0):
    (space, draw, force), rng = SPACES[kind], np.random.default_rng(seed)
    actions = [draw(rng) for _ in range(30)]
    paths = [np.cumsum([rng.normal(size=2), *(0.3 * force(done))], axis=0) for done in actions]
    return Log.from_episodes(paths, actions, space)


def final_distance(agent, kind="forces"):
    position, state = np.random.default_rng(9).normal(0, 0.7, (30, 2)), None
    for _ in range(20):
        actions, state = agent.act(position, state)
        position = position + 0.3 * SPACES[kind][2](actions)
    return np.linalg.norm(position - TARGET, axis=1).mean()


def trained(kind="forces", settings=QUICK, reward=closeness, **options):
    return Training(rcnn.train(puck_log(kind), Objective(reward), settings, **options)).finish().agent


@pytest.mark.parametrize(
    ("kind", "ordered"), [("compass", False), ("levers", True), ("levers", False), ("forces", True)]
)
def test_it_learns_with_every_kind_of_action(kind, ordered):
    agent = trained(kind, ordered=ordered)
    assert final_distance(agent, kind) < 0.35  # it starts 1.6 away, and a discrete step is 0.3
    assert rcnn_dynamics.prediction_error(agent, puck_log(kind, seed=1), 3).max() < 0.1


def test_it_learns_with_plain_autograd():
    plain = rcnn.Settings(*(replace(phase, gradient="autograd") for phase in (QUICK.dynamics, QUICK.control)))
    assert final_distance(trained(settings=plain)) < 0.2


def test_it_learns_with_an_own_step_function_and_its_weights():
    def residual(weights, state, observation, decide):
        state, change = network.step(weights, state, observation, decide)
        return state, weights["keep"] * observation + change

    agent = trained(cell=residual, weights={"keep": np.full(2, 0.9)})
    assert final_distance(agent) < 0.2
    assert (agent.weights["keep"] != 0.9).all()


def test_a_reward_may_price_the_actions():
    agent = trained(reward=lambda observations, actions: -anp.sum((actions - np.array([1, 3])) ** 2, axis=-1))
    np.testing.assert_allclose(agent.act(np.zeros((1, 2)))[0], [[1, 3]], atol=0.1)


def test_the_judge_chooses_among_the_restarts():
    def final_x(sign):
        objective = Objective(closeness, judge=lambda observations: sign * observations[-1, :, 0])
        settings = replace(QUICK, control=replace(QUICK.control, iterations=1, restarts=5))
        agent = Training(rcnn.train(puck_log(), objective, settings)).finish().agent
        return agent.imagine(np.zeros((1, 2)), 10)[0][-1, 0, 0]

    assert final_x(1) > final_x(-1)


def test_one_seed_gives_one_result():
    first, again, other = (trained(seed=seed).weights for seed in (3, 3, 4))
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not np.array_equal(first["E"], other["E"])


def test_phase_2_leaves_the_dynamics_frozen_and_every_record_can_act():
    records = list(rcnn.train(puck_log(), Objective(closeness), QUICK))
    model = [record.agent for record in records if record.phase == rcnn_dynamics.PHASE][-1]
    assert records[-1].phase == rcnn_control.PHASE and records[-1].done == 1
    assert all(
        np.array_equal(model.weights[name], records[-1].agent.weights[name]) for name in network.DYNAMICS
    )
    assert (np.diff([(record.done, record.steps) for record in records], axis=0) >= 0).all()
    assert all(np.isfinite(record.agent.act(np.zeros((1, 2)))[0]).all() for record in records)


def test_phase_1_carries_on_from_a_trained_agent_and_clears_its_policy():
    agent = trained()
    first, *_, last = rcnn_dynamics.identify(
        agent, puck_log(seed=1), QUICK.dynamics, np.random.default_rng(0)
    )
    assert np.array_equal(first.agent.weights["B"], agent.weights["B"])
    assert not np.array_equal(last.agent.weights["B"], agent.weights["B"])
    assert (last.agent.act(np.zeros((1, 2)))[0] == 2).all()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_is_reported_in_either_phase():
    def exploding(weights, state, observation, decide):
        state, prediction = network.step(weights, state, observation, decide)
        return state, prediction + 1e200 * observation

    with pytest.raises(TrainingFailed, match="diverged in phase 1"):
        trained(cell=exploding)
    edge = puck_log().outcomes[:, 0].max()  # the reward leads past the log's edge, and has no value there
    with pytest.raises(TrainingFailed, match="diverged in phase 2"):
        trained(reward=lambda observations, actions: -anp.sqrt(edge + 0.01 - observations[..., 0]))


def test_a_reward_that_is_flat_wherever_the_policy_goes_is_a_failure():
    objective = Objective(lambda seen, actions: anp.maximum(seen[..., 0], 2.0), starts=[[-3.0, 0.0]])
    settings = replace(QUICK, control=replace(QUICK.control, from_log=0, horizon=3))
    with pytest.raises(TrainingFailed, match="learned nothing"):
        list(rcnn.train(puck_log(), objective, settings))


def test_a_policy_that_saturates_at_full_throttle_is_no_failure():
    control = replace(QUICK.control, horizon=2, iterations=100, rate=10, restarts=1)
    agent = trained(
        settings=replace(QUICK, control=control), reward=lambda seen, actions: actions.sum(axis=-1)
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
        (lambda log: replace(log, actions=log.actions * [1, 0]), "Action entry 1 never"),
        (lambda log: log.where(np.arange(len(log)) % 5 > 0), "too short.*number 0, has 4"),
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
        (rcnn_dynamics, {"decay": np.nan}),
        (rcnn_control, {"first_horizon": 51}),
        (rcnn_control, {"from_log": 0, "from_starts": 0}),
        (rcnn_control, {"gradient": "magic"}),
    ],
)
def test_a_bad_setting_is_named(phase, options):
    with pytest.raises(BadInput, match=next(iter(options))):
        phase.Settings(**options)
