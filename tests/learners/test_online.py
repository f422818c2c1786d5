import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import grad
from numpy.testing import assert_allclose

import memrl_edu
from memrl_edu import pretrained
from memrl_edu.errors import BadInput, FellShort, MemrlError
from memrl_edu.fast import online_rule as compiled_rule
from memrl_edu.learners import online, online_rule
from memrl_edu.learners.online_rule import Rule
from memrl_edu.networks import elman, heads
from memrl_edu.tasks import robot_physics
from memrl_edu.tasks.robot import FlagBlindRobot, Robot, layout
from tests.probes import Drip, Recall

TOLERANCE = 1e-4  # on any weight, between float32 in the compiled loop and float64 in the definition


def records(*args):
    found = []
    with suppress(FellShort):
        for record in online.train(*args):
            found.append(record)
    return found


def test_targets_by_hand():
    critic, actor = online_rule.targets(np.array([0.5]), np.array([[0.1, 0.39]]), np.array([-0.2, 0.5]), 0.25)
    assert_allclose(critic, [0.75])
    assert_allclose(actor, [[0.05, 0.4]])
    assert_allclose(online_rule.targets(np.array([0.8, 0.2]), 0, 0, np.array([0.3, -0.3]))[0], [0.9, 0.1])


def test_the_first_update_by_hand():
    weights = {"input": np.zeros((1, 1)), "feedback": np.array([[4.0]]), "bias": np.array([np.log(3)])}
    learner = online_rule.Learner(weights | heads.initial_weights(1, 1), Rule())
    learner.begin(Drip(terminates=True), np.zeros((1, 1)))
    learner.step(np.array([0.5]))
    # The hidden neuron is 0.25, the TD error 0.1 - 0.5, the output slope 0.25 and the rate 0.2.
    assert_allclose(learner.weights["critic_bias"], [0.2 * -0.4 * 0.25])
    assert_allclose(learner.weights["critic"], [0.2 * -0.4 * 0.25 * 0.25])
    assert_allclose(learner.weights["actor"], [[0.2 * (0.5 * -0.4) * 0.25 * 0.25]])


def test_the_stored_unroll_equals_a_fresh_unroll_while_the_weights_stand_still():
    rng = np.random.default_rng(0)
    weights, observations = elman.initial_weights(2, 3, rng), rng.normal(size=(6, 1, 2))

    def unroll(weights):
        states = [np.zeros((1, 3))]
        for observation in observations:
            states.append(elman.step(weights, states[-1], observation))
        return states

    states = unroll(weights)
    history = list(zip(states[:-1], observations, states[1:], strict=True))
    stored = grad(lambda w: anp.sum(online_rule.stored_unroll(w, history)))(weights)
    for name, fresh in grad(lambda w: anp.sum(unroll(w)[-1]))(weights).items():
        assert_allclose(stored[name], fresh)


@pytest.mark.parametrize(("terminates", "value"), [(True, 0.1), (False, 0.2)])
def test_a_time_out_bootstraps_and_a_termination_does_not(terminates, value):
    settings = online.Settings(steps=400, units=4, rule=Rule(discount=0.5, learning_rate=5), streak=1000)
    agent = records([online.Level(Drip(terminates), 0.1)], settings)[-1].agent
    assert agent.value(agent.act([[0.0]])[1]) == pytest.approx(value, abs=0.025)


def test_levels_end_on_a_streak_and_the_noise_decays_within_each():
    sizes = []

    class Listener(online_rule.Learner):
        def learn(self, noises, size):
            sizes.append(size)
            return 1, 0.1, 0.1, len(sizes) != 2  # the second episode fails

    levels = [online.Level(Drip(True), 0.5), online.Level(Drip(True), 0.4)]
    last = list(online.train(levels, online.Settings(streak=2, noise_decay=np.log(2)), 0, Listener))[-1]
    assert_allclose(sizes, [0.5, 0.25, 0.125, 0.0625, 0.4, 0.2])
    assert (last.done, last.phase, last.agent.origin["episodes"]) == (1, "level 2", 6)


@pytest.mark.parametrize(("reward", "phase"), [(0.1, "level 2"), (0, "level 1"), (-0.1, "level 1")])
def test_a_termination_is_a_success_only_with_a_reward(reward, phase):
    last = records([online.Level(Drip(True, reward), 0.1)] * 2, online.Settings(steps=60, units=2, streak=5))[
        -1
    ]
    assert last.phase == phase
    assert (last.done, last.measures["success"] > 0) == (reward > 0, reward > 0)


def test_an_exhausted_budget_is_a_failure():
    with pytest.raises(FellShort, match="budget of 25,000 steps ran out on level 1 of 3"):
        memrl_edu.prepare("robot", learner="online", steps=25_000).finish()


def test_the_compiled_loop_follows_the_definition_from_the_start():
    arguments = [online.Level(Robot(1, time_limit=45), 0.5)], online.Settings(steps=300), 0
    plain, compiled = (records(*arguments, kind)[-1] for kind in (online_rule.Learner, compiled_rule.Learner))
    assert plain.agent.origin["episodes"] == compiled.agent.origin["episodes"] >= 6
    for name, array in plain.agent.weights.items():
        assert_allclose(compiled.agent.weights[name], array, atol=TOLERANCE)


def test_the_compiled_loop_follows_the_definition_through_wins_walls_and_time_outs():
    rng = np.random.default_rng(1)
    weights = {name: array.astype(float) for name, array in pretrained.load("online").weights.items()}
    learners = online_rule.Learner(weights, Rule()), compiled_rule.Learner(weights, Rule())
    cornered = layout((0, 0), (2, 0), (0, 2), (7.5, 7.5), 0.3, 1)
    outcomes = []
    for start in [*Robot().draw(15, rng)[:, None], cornered]:
        noises = rng.uniform(-1, 1, (25, 2))
        for learner in learners:
            learner.begin(Robot(), start)
        plain, compiled = (learner.learn(noises, 2 if start is cornered else 0.2) for learner in learners)
        assert compiled == pytest.approx(plain)
        outcomes.append(plain)
    steps, earned, _, won = zip(*outcomes, strict=True)
    assert sum(steps) > 200 and 5 < sum(won) < 16 and earned[-1] < 0
    for name, array in learners[0].weights.items():
        assert np.abs(array - weights[name]).max() > 2 * TOLERANCE
        assert_allclose(learners[1].weights[name], array, atol=TOLERANCE)


@pytest.mark.parametrize(("units", "bptt_steps"), [(1, 20), (7, 1), (51, 3), (130, 20)])
def test_the_compiled_loop_follows_the_definition_at_any_size(units, bptt_steps):
    rng = np.random.default_rng(units)
    weights = elman.initial_weights(13, units, rng) | heads.initial_weights(units, 2)
    weights = {name: array + rng.normal(0, 0.2, array.shape) for name, array in weights.items()}
    learners = [
        kind(weights, Rule(bptt_steps=bptt_steps)) for kind in (online_rule.Learner, compiled_rule.Learner)
    ]
    for start in Robot().draw(2, rng)[:, None]:
        noises = rng.uniform(-1, 1, (2, 12, 2))  # each episode comes in two parts
        for learner in learners:
            learner.begin(Robot(), start)
            for part in noises:
                learner.learn(part, 0.5)
    for name, array in learners[0].weights.items():
        change = array - weights[name]
        assert_allclose(learners[1].weights[name] - weights[name], change, atol=0.02 * np.abs(change).max())


def test_the_compiled_loop_refuses_what_it_does_not_implement(monkeypatch):
    with pytest.raises(BadInput, match="FlagBlindRobot"):
        next(online.train([online.Level(FlagBlindRobot(), 0.5)], learner=compiled_rule.Learner))
    with pytest.raises(BadInput, match="continuous"):
        online.train([online.Level(Recall(), 0.5)])
    monkeypatch.setattr(robot_physics, "PENALTY", -1.0)
    with pytest.raises(MemrlError, match="restart"):
        memrl_edu.prepare("robot", learner="online")


PROBE = """
import numpy as np
from memrl_edu import pretrained
from memrl_edu.fast import online_rule as compiled_rule
from memrl_edu.learners import online_rule
from memrl_edu.tasks.robot import Robot, layout

learner = compiled_rule.Learner(pretrained.load("online").weights, online_rule.Rule())
learner.begin(Robot(), layout((3, 3), (0, 0), (-3, 3), (0, 0), 0, 1))
print(learner.learn(np.array([[-1e3, 1e3]]), 1.0)[1], len(compiled_rule._entry.stats.cache_hits))
"""


def test_it_compiles_once_from_a_read_only_install_and_again_after_an_edit(tmp_path):
    package = tmp_path / "memrl_edu"
    shutil.copytree(Path(memrl_edu.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "fast/__pycache__").touch()  # a file in the folder's place stops even root from writing
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def reward_and_cache_hits():
        command = [sys.executable, "-c", PROBE]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert reward_and_cache_hits() == ["-0.1", "0"]
    assert reward_and_cache_hits() == ["-0.1", "1"]
    source = package / "tasks/robot_physics.py"
    source.write_bytes(source.read_bytes().replace(b"bumped) * PENALTY", b"bumped) * PENALTY * 2"))
    assert reward_and_cache_hits() == ["-0.2", "0"]
