from contextlib import suppress
from fractions import Fraction
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose

import memrl_edu
from memrl_edu import pretrained
from memrl_edu.errors import BadInput, FellShort
from memrl_edu.experiments import resuming
from memrl_edu.fast.scan import SCANS
from memrl_edu.gym.outside import GymTask
from memrl_edu.learners import batched, logs
from memrl_edu.networks import baselines, elman
from tests.gym.test_outside import Counter

MAZE = "memrl_edu/TMaze-v0"
BATCHED = {"steps": 256, "settings": {"num_envs": 4, "rollout_steps": 32, "units": 6}}
RCNN = {
    "learner": "rcnn",
    "reward": "memrl_edu.rewards:pendulum",
    "steps": 200,
    "settings": {"first_iterations": 2, "dynamics.iterations": 1, "control.iterations": 2, "horizon": 5},
}


def trained(task, **options):
    training = memrl_edu.prepare(task, **options)
    with suppress(FellShort):  # two iterations are too few to pass the RCNN's checks
        training.finish()
    return training.agent


@pytest.mark.filterwarnings("ignore::memrl_edu.experiments.tuning.coverage.CoverageWarning")
@pytest.mark.parametrize(("task", "options"), [("CartPole-v1", BATCHED), ("Pendulum-v1", RCNN)])
def test_either_learner_takes_plain_autograd_and_learns_the_same(task, options, monkeypatch):
    fast = trained(task, **options)
    monkeypatch.setitem(SCANS, "fast", lambda *arguments: pytest.fail("The fast scan was used."))
    plain = trained(task, gradient="autograd", **options)
    seen = np.random.default_rng(0).uniform(-1, 1, (50, fast.observation_size))
    for ours, expected in zip(plain.act(seen), fast.act(seen), strict=True):  # the actions and the memory
        assert_allclose(ours, expected, atol=1e-3)


def test_a_memoryless_agent_scores_chance_on_episodes_of_its_own_and_is_told_so(capsys):
    runs = [memrl_edu.train(MAZE, cell="feedforward", steps=8000, seed=seed) for seed in range(8)]
    means = [run.scores["mean return"] for run in runs]
    assert np.mean(means) == pytest.approx(0.5, abs=0.05) and len({round(abs(m - 0.5), 2) for m in means}) > 2
    printed = capsys.readouterr().out
    assert printed.count("random policy's mean return: 0.") == printed.count("no better than a random") == 8
    memrl_edu.train(MAZE, steps=8000)
    assert "no better" not in capsys.readouterr().out


def own_memoryless(weights, hidden, observation):
    return 2 * baselines.feedforward(weights, hidden, observation)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, True),
        ({"cell": lambda *arguments: -elman.step(*arguments)}, True),
        ({"previous_action": False}, False),
        ({"cell": "frame-stack"}, False),
        ({"cell": own_memoryless}, False),
        ({"cell": own_memoryless, "previous_action": True}, True),
    ],
)
def test_only_a_recurrent_cell_gets_its_previous_action_by_default(options, expected):
    assert next(memrl_edu.prepare(MAZE, **options)).agent.previous_action is expected


class Bandit(gymnasium.Env):
    """Shows nothing. One of two arms pays, for five steps: only the last action and reward tell which."""

    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.good, self.age = self.np_random.integers(2), 0
        return 0, {}

    def step(self, action):
        self.age += 1
        return 0, float(action == self.good), self.age == 5, False, {}


def test_the_previous_action_and_reward_solve_a_bandit(tmp_path):
    options = {"cell": "feedforward", "previous_action": True, "previous_reward": True, "steps": 30_000}
    training = memrl_edu.train(Bandit, tmp_path / "bandit.npz", **options)
    assert training.scores["mean return"] == pytest.approx(4.5, abs=0.15)
    assert memrl_edu.play(training.file, Bandit) == training.scores
    agent = memrl_edu.load(training.file)
    first, state = agent.act([0, 0])
    assert (agent.act([0, 0], state, rewards=[1, 0])[0] == first).tolist() == [True, False]
    with pytest.raises(BadInput, match="reads the previous reward"):
        agent.act([0, 0], state)


def test_resuming_keeps_the_network_the_task_and_what_was_learned(tmp_path):
    options = {
        "cell": "gru",
        "env": {"length": 3},
        "settings": {"units": 8, "head_layers": 1, "discount": 0.8},
    }
    first = memrl_edu.train(MAZE, tmp_path / "maze.npz", steps=10_240, **options)
    further = memrl_edu.train(MAZE, first.file, resume=first.file, steps=3072)
    assert [point.steps for point in further.history] == [1024, 2048, 3072]
    assert first.scores["mean return"] == further.scores["mean return"] == 1
    assert further.history[0].measures["return"] > 0.8
    origin = memrl_edu.load(first.file).origin
    assert (origin["env"], origin["settings"]["discount"], origin["settings"]["units"]) == (
        {"length": "3"},
        0.8,
        8,
    )
    assert memrl_edu.prepare(MAZE, resume=first.file, env={"length": 5}).origin["env"] == {"length": "5"}
    for task, changes, cause in [
        (MAZE, {"settings": {"units": 9}}, "units must stay 8"),
        (MAZE, {"cell": "lstm"}, "trained with the cell 'gru'"),
        (MAZE, {"search": True}, "does not apply to a search"),
        (MAZE, {"observe": [1, 0]}, "observe must stay None"),
        ("CartPole-v1", {}, "sees 2 entries"),
        ("robot", {}, "Only an agent of the task 'robot'"),
    ]:
        with pytest.raises(BadInput, match=cause):
            memrl_edu.prepare(task, resume=first.file, **changes)


def test_an_agent_of_format_1_and_the_robot_can_be_resumed():
    old = memrl_edu.load(Path(__file__).parents[1] / "agents" / "format_1" / "actor-critic.npz")
    old.origin["settings"] |= {"rate": 0.001, "stretch": 50}
    kept = resuming.settings_for(old, batched.Settings(), None)
    assert (kept.learning_rate, kept.rollout_steps) == (0.001, 50)
    assert set(old.origin["settings"]) - set(vars(kept)) == {*resuming.FORMAT_1, "rescale"}
    assert memrl_edu.train(old.origin["task"], resume=old, steps=3000).scores["mean return"] == 1
    assert memrl_edu.train("robot", resume=pretrained.load("batched"), steps=200_000).scores["success"] > 0.9


def test_an_option_that_no_file_can_hold_is_asked_for_again(tmp_path):
    env = {"length": 2, "noise": Fraction(1, 4)}
    training = memrl_edu.train(MAZE, tmp_path / "maze.npz", env=env, steps=2000)
    with pytest.raises(BadInput, match=r"\['noise'\], so pass env= again"):
        memrl_edu.play(training.file)
    assert memrl_edu.play(training.file, env=env) == training.scores


def test_a_refused_rcnn_is_kept_with_its_evidence(tmp_path):
    with pytest.raises(FellShort, match=r"Do not trust.*The unfinished agent is in") as refusal:
        memrl_edu.train("Pendulum-v1", tmp_path / "agent.npz", **RCNN)
    assert refusal.value.learned.faults and memrl_edu.load(tmp_path / "agent.npz").origin["finished"] is False


def test_the_rcnn_logs_random_choices_of_several_entries():
    log = logs.collect(
        GymTask(partial(Counter, gymnasium.spaces.MultiDiscrete([2, 3]))), 100, np.random.default_rng(0)
    )
    assert [np.unique(column).tolist() for column in log.actions.T] == [[0, 1], [0, 1, 2]]


class Paid(Counter):
    def __init__(self, goal=None, pay=(1,)):
        super().__init__(spoil=lambda outcome: (outcome[0], pay[0] * (goal == (3, 0)), *outcome[2:]))


def test_the_options_of_a_class_come_back_exactly_and_go_to_no_other_maker(tmp_path):
    training = memrl_edu.train(
        Paid, tmp_path / "paid.npz", env={"goal": (3, 0), "pay": [np.int64(7)]}, steps=100
    )
    with pytest.raises(BadInput, match=r"\['pay'\], so pass env= again"):
        memrl_edu.record(Paid, training.file)
    assert memrl_edu.record(Paid, training.file, 1, env={"pay": [7]}).rewards[-1] == 7
    assert memrl_edu.record(lambda: Paid(), training.file, 1).rewards[-1] == 0


def test_a_resumed_run_that_gains_nothing_says_so_and_plays_as_it_scored(tmp_path, capsys):
    pole = memrl_edu.train("CartPole-v1", steps=20_000).agent
    again = memrl_edu.train(
        "CartPole-v1", tmp_path / "pole.npz", resume=pole, seed=5, steps=3000, settings={"learning_rate": 10}
    )
    assert "so it is unchanged" in capsys.readouterr().out and memrl_edu.play(again.file) == again.scores
