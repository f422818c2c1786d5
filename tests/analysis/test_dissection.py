import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from memrl_edu import pretrained
from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.analysis import interventions, lesions, neurons, representation, robot_memory, robot_scores
from memrl_edu.analysis.playback import play
from memrl_edu.errors import BadInput
from memrl_edu.networks import heads
from memrl_edu.tasks.robot import FlagBlindRobot, Robot, layout
from tests.probes import Recall


def counter(seen, memory):
    """Its three neurons count up in steps of 1, 10 and 100."""
    return np.zeros(len(seen), int), (np.zeros((len(seen), 3)) if memory is None else memory) + np.array(
        [1, 10, 100]
    )


def counted(intervention=None):
    return play(Recall(delay=4), counter, np.array([[1.0, 0], [1.0, 0]]), 9, intervention)


def test_reset_swap_and_clamp_touch_only_their_neurons_at_their_times():
    run = counted()
    assert interventions.store(run, [1, 99]).tolist() == [[2, 20, 200], [5, 50, 500]]
    reset = counted(interventions.reset([0], run, to=0, when=np.array([2, 3])))
    assert reset.memories[:, :, 0].T.tolist() == [[1, 2, 3, 2, 3], [1, 2, 3, 4, 2]]
    assert_array_equal(reset.memories[..., 1:], run.memories[..., 1:])
    swap = interventions.swap([False, True, False], run, taken=4, when=0)
    both = counted(interventions.together(swap, interventions.clamp([2], 0, when=1, until=2)))
    assert both.memories[:, 0, 1:].T.tolist() == [[10, 60, 70, 80, 90], [100, 200, 100, 100, 200]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([3], 0, 1), "each neuron must be a whole number from 0 to 2"),
        (([0], [1, 2], 1), "shape of values"),
        (([0], np.nan, 1), "finite"),
        (([0], 0, 1.5), "whole number of steps"),
    ],
)
def test_a_bad_intervention_is_named(arguments, cause):
    with pytest.raises(BadInput, match=cause):
        counted(interventions.clamp(*arguments))


def test_the_visit_to_the_switch_and_the_change_across_it():
    def straight(seen, memory):
        return np.full((len(seen), 2), 0.4), (0 if memory is None else memory) + seen[:, 11:]

    seen = neurons.record(straight, layout((1.2, 0), (0, 3), (0, -3), (0, 0), 0, 1), flag=2)
    assert (seen.before, seen.arrival, seen.departure) == (1, 2, 4)
    assert neurons.mean_change(seen).tolist() == [0, 2]


def test_types_by_hand():
    first, second = np.array([[0.4, 0.1], [0, -0.4], [-0.5, -0.4], [0.5, -0.5], [0.4, 0.2], [0.1, 0.1]]).T
    assert neurons.classify(first, second).tolist() == [1, 2, 3, 0, 0, 0]


def test_the_selected_network_shows_the_papers_effects_and_says_that_it_was_selected():
    agent = pretrained.load("online")
    assert "Selected" in agent.origin["chosen"] and len(agent.origin["all seeds"]) == 10
    lab = lesions.Lab(agent.act, robot_scores.layouts(300, seed=1))
    rates = lab.rates()
    for kind in (1, 2):
        assert rates[f"returns, type {kind} reset, flag {kind}"] > 0.4
        assert rates[f"returns, type {kind} reset, flag {3 - kind}"] < 0.15
        assert rates[f"returns, unedited, flag {kind}"] < 0.15
    assert rates["straight on, one neuron reset"] > 0.85
    assert rates["wrong goal, swapped"] > 0.5 > 0.15 > rates["wrong goal, unedited"]
    before, after = robot_memory.flag_probe(agent.act, robot_scores.layouts(), [-1, 5])
    assert before < 0.6 and after > 0.95
    assert sum(point.stable for point in robot_memory.resting_points(agent, lab)) >= 2


def test_a_network_without_the_types_gets_no_rates_for_them():
    rates = lesions.Lab(lambda seen, _: (np.zeros((len(seen), 2)), seen), robot_scores.layouts(10)).rates()
    assert set(rates.values()) == {None}


@pytest.mark.parametrize(("name", "task"), [("no-recurrence", Robot()), ("flags-alike", FlagBlindRobot())])
def test_the_controls_succeed_without_holding_the_flag(name, task):
    scores = robot_scores.score(pretrained.load(name).act, 300, task=task)
    assert scores["success"] > 0.9 and scores["teleport"] <= 0.5


def test_principal_components_find_a_line():
    components = representation.principal_components(np.arange(5)[:, None] * [3, 4] + 7)
    assert_allclose(components.shares, [1, 0], atol=1e-12)
    assert_allclose(np.abs(components.project(np.array([7, 7]))), [10, 0], atol=1e-12)


def test_a_latch_has_two_stable_points_and_an_unstable_one_between():
    gain = 4 * np.log(3)  # so that 0.25 maps to itself
    weights = {"input": np.zeros((1, 1)), "feedback": np.array([[gain]]), "bias": np.zeros(1)}
    agent = ActorCritic(weights | heads.initial_weights(1, 2), 1, Recall.actions)
    points = sorted(
        representation.fixed_points(agent, [0], [[-0.4], [0.02], [0.4]]), key=lambda p: p.hidden[0]
    )
    assert_allclose([point.hidden[0] for point in points], [-0.25, 0, 0.25], atol=1e-6)
    assert_allclose([point.growth for point in points], gain * np.array([3, 4, 3]) / 16, atol=1e-5)
    assert [point.stable for point in points] == [True, False, True]
