from dataclasses import replace
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import memrl_edu
from memrl_edu import pretrained
from memrl_edu.analysis import interventions, playback, probes, representation
from memrl_edu.errors import BadInput
from memrl_edu.gym.outside import GymTask
from memrl_edu.tasks.base import Continuous
from memrl_edu.tasks.t_maze import TMaze

MAZE = "memrl_edu/TMaze-v0"


@pytest.fixture(scope="module")
def maze(tmp_path_factory):
    path = tmp_path_factory.mktemp("maze") / "maze.npz"
    return memrl_edu.train(MAZE, path, cell="lstm", env={"length": 4}, steps=30_000)


def test_a_recording_has_the_states_of_act_and_labels_from_info(maze):
    run = memrl_edu.record(MAZE, maze.file, episodes=60)
    assert run.memories.shape == (5, 60, 64 + 64 + 2) and run.terminated.all() and run.rewards.sum() == 60
    assert run.info["place"][:, 0].tolist() == [0, 1, 2, 3, 4]
    assert_array_equal(run.info["sign"][0], run.observations[0, :, 0])
    assert_array_equal(run.memories[1], maze.agent.act(run.observations[1], run.memories[0])[1])
    assert probes.probe(run, "sign", when=4).score == 1
    assert len(memrl_edu.record(MAZE, maze.agent, 2, env={"length": 7}).actions) == 8


def test_patching_the_state_turns_the_agent_the_other_way(maze):
    run, everything = memrl_edu.record(MAZE, maze.agent), range(maze.agent.state_size)
    donors = np.where(run.info["sign"][0] > 0, run.info["sign"][0].argmin(), run.info["sign"][0].argmax())
    patch = interventions.overwrite(everything, run.memories[2, donors], when=2)
    edited = memrl_edu.record(MAZE, maze.agent, intervene=patch)
    assert_array_equal(edited.memories[:3], run.memories[:3])
    assert edited.rewards.sum() == 0


def test_fixed_points_of_a_state_with_several_parts(maze):
    points = representation.fixed_points(
        maze.agent, [0, 0], memrl_edu.record(MAZE, maze.agent, 4).memories[2]
    )
    assert points
    for point in points:
        assert_allclose(
            maze.agent.act([[0, 0]], point.hidden[None])[1][0], point.hidden, rtol=1e-4, atol=1e-4
        )


class Tally(gymnasium.Env):
    """Lasts 1 to 3 steps. It changes one array of its info in place, and has keys that come only once."""

    observation_space, action_space = gymnasium.spaces.Discrete(4), gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.length, self.tally = 1 + seed % 3, np.zeros(2, int)
        return 0, {
            "tally": self.tally,
            "length": self.length,
            "name": "start",
            "view": {}.keys(),
            "mixed": (1, "a"),
        }

    def step(self, action):
        self.tally += 1
        over = self.tally[0] == self.length
        return self.tally[0], 1.0, False, over, {"tally": self.tally} | ({"won": True} if over else {})


def test_episodes_of_different_lengths_and_an_info_that_changes_in_place():
    run = playback.play(GymTask(Tally), lambda seen, _: (np.zeros(len(seen), int), seen), [2, 0], 10)
    assert run.lengths.tolist() == run.rewards.sum(axis=0).tolist() == [3, 1] and not run.terminated.any()
    assert run.info["tally"][..., 0].tolist() == [[0, 0], [1, 0], [2, 0]]
    assert_array_equal(run.info["length"][:, 0], [3, np.nan, np.nan])
    assert run.info["name"][:, 0].tolist() == ["start", None, None]
    assert run.info["mixed"][0, 0].tolist() == [1, "a"]
    assert run.final_info["won"].tolist() == [True, True]


def test_the_robot_and_an_rcnn_are_recorded_on_their_named_tasks():
    run = memrl_edu.record("robot", pretrained.load("batched"), 200)
    assert run.info["flag"].shape == run.live.shape and run.final_info["pressed"].mean() > 0.95
    assert probes.probe(run, "flag", when=run.lengths - 1).score > 0.9
    car = memrl_edu.load(Path(__file__).parents[1] / "agents" / "format_1" / "rcnn.npz")
    run = memrl_edu.record("mountain-car", car, 30)
    assert run.terminated.all() and probes.probe(run, "velocity").score > 0.9
    for point in representation.fixed_points(car, [-0.5, 0], run.memories[3, :2]):
        assert_allclose(car.act([[-0.5, 0]], point.hidden[None])[1][0], point.hidden, atol=1e-4)


def test_an_agent_of_another_task_is_refused(maze):
    with pytest.raises(BadInput, match="sees 2 entries"):
        memrl_edu.record(partial(gymnasium.make, "CartPole-v1"), maze.agent)


def test_an_intervention_that_does_nothing_is_noticed(maze):
    for idle in interventions.overwrite([0], 0, when=100), lambda moment: 0 * moment.observation:
        with pytest.warns(UserWarning, match="changed nothing"):
            memrl_edu.record(MAZE, maze.agent, 2, intervene=idle)
    with pytest.raises(AttributeError, match="memories"):
        memrl_edu.record(MAZE, maze.agent, 2, intervene=lambda moment: setattr(moment, "memories", 0))


def test_an_agents_act_brings_its_options_and_a_simulation_gives_rewards(maze):
    assert len(memrl_edu.record(MAZE, maze.agent.act, 2).actions) == 5
    agent = next(memrl_edu.prepare(MAZE, previous_reward=True)).agent
    assert len(memrl_edu.record(TMaze(3), agent, 2).actions) == 4


def test_an_rcnn_may_know_only_part_of_the_range_of_actions():
    training = memrl_edu.prepare(
        "Pendulum-v1", learner="rcnn", reward="memrl_edu.rewards:pendulum", steps=200
    )
    narrow, wide = (replace(next(training).agent, actions=Continuous((-b,), (b,))) for b in (1.9, 2.1))
    assert memrl_edu.record("Pendulum-v1", narrow, 1).actions.shape == (200, 1, 1)
    with pytest.raises(BadInput, match="has the actions"):
        memrl_edu.record("Pendulum-v1", wide, 1)
