from dataclasses import replace

import numpy as np
import pytest

import memrl_edu
from memrl_edu.agents.action_code import ActionCode
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.errors import BadInput
from memrl_edu.networks import rcnn
from memrl_edu.tasks.base import Continuous, Discrete, MultiDiscrete

CODES = [
    (Discrete(3), True, [0, 1, 2], [[-1], [0], [1]]),
    (Discrete(3), False, [2, 0], [[0, 0, 1], [1, 0, 0]]),
    (MultiDiscrete((2, 5)), True, [[0, 3], [1, 0]], [[-1, 0.5], [1, -1]]),
    (MultiDiscrete((2, 2)), False, [[1, 0], [0, 1]], [[0, 0, 1, 0], [0, 1, 0, 0]]),
    (Continuous((0.0, -2.0), (1.0, 2.0)), True, [[0.5, 2], [0, -1]], [[0, 1], [-1, -0.5]]),
]
SPACES = pytest.mark.parametrize(("space", "ordered"), [code[:2] for code in CODES])
SEEN = np.random.default_rng(0).normal(size=(20, 2))


def random_agent(space, ordered):
    rng, size = np.random.default_rng(0), ActionCode(space, ordered).size
    weights = rcnn.initial_dynamics(2, size, 4, 1, rng) | rcnn.initial_control(4, 5, size, 1, rng)
    weights = {name: rng.normal(0, 0.6, array.shape) for name, array in weights.items()}
    return Rcnn(weights | {"mean": np.array([1.0, 0]), "scale": np.array([2, 0.5])}, 2, space, ordered, 3)


@pytest.mark.parametrize(("space", "ordered", "actions", "coded"), CODES)
def test_actions_are_coded_and_decoded(space, ordered, actions, coded):
    code = ActionCode(space, ordered)
    assert code.encode(np.array(actions)).tolist() == coded
    assert code.decode(np.array(coded, float)).tolist() == actions


def test_an_action_is_rounded_to_the_nearest():
    assert ActionCode(Discrete(3)).decode(np.array([[-0.6], [-0.4], [0.4], [0.6]])).tolist() == [0, 1, 1, 2]


@SPACES
def test_acting_imagining_and_predicting_are_one_model(space, ordered):
    agent = random_agent(space, ordered)
    observations, actions = agent.imagine(SEEN, 5)
    agent.code.checked("actions", actions, 5, len(SEEN))
    np.testing.assert_allclose(agent.predict(SEEN[None], actions), observations[1:], atol=1e-9)
    state = None
    for seen, imagined in zip(observations, actions, strict=False):
        taken, state = agent.act(seen, state)
        np.testing.assert_allclose(taken, imagined, atol=1e-9)


@SPACES
def test_an_agent_survives_its_file(space, ordered, tmp_path):
    agent = random_agent(space, ordered)
    memrl_edu.save(agent, tmp_path / "agent.npz")
    loaded = memrl_edu.load(tmp_path / "agent.npz")
    assert (loaded.actions, loaded.ordered, loaded.past) == (space, ordered, 3)
    for ours, theirs in zip(agent.imagine(SEEN, 5), loaded.imagine(SEEN, 5), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_a_file_made_with_an_own_step_function_asks_for_it(tmp_path):
    def own(*arguments):
        return rcnn.step(*arguments)

    memrl_edu.save(replace(random_agent(Discrete(3), True), cell=own), tmp_path / "agent.npz")
    with pytest.raises(BadInput, match="cell="):
        memrl_edu.load(tmp_path / "agent.npz")
    assert memrl_edu.load(tmp_path / "agent.npz", cell=own).cell is own


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda agent: agent.act([0.0, 0.0]), "shape"),
        (lambda agent: agent.act([[0.0, np.nan]]), "finite"),
        (lambda agent: agent.act([[0.0, 0.0]], np.zeros((2, 4))), "state must have shape"),
        (lambda agent: agent.predict([[[0.0, 0.0]]], [[3]]), "from 0 to 2"),
        (lambda agent: agent.imagine(SEEN, 0), "steps"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(BadInput, match=cause):
        call(random_agent(Discrete(3), True))


@SPACES
def test_with_a_dead_time_it_takes_early_what_it_would_take_without_one(space, ordered):
    prompt = random_agent(space, ordered)
    late = replace(prompt, dead_time=(3,))
    path, actions = late.imagine(SEEN, 10)
    assert np.allclose(late.predict(path[:1], actions), path[1:])
    state = prompt.first_state(prompt.standardise(SEEN))
    for seen in prompt.standardise(path[:3]):  # nothing arrives yet
        state, _ = rcnn.step(prompt.weights, state, seen, rcnn.logged(np.zeros(prompt.code.size)))
    for seen, taken_early in zip(path[3:], actions, strict=False):
        action, state = prompt.act(seen, state)
        assert np.allclose(action, taken_early)


def test_entries_with_different_dead_times_arrive_as_the_model_expects():
    agent = replace(random_agent(*CODES[-1][:2]), dead_time=(1, 4))
    path, actions = agent.imagine(SEEN, 10)
    assert np.allclose(agent.predict(path[:1], actions), path[1:])
