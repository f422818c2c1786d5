import itertools

import numpy as np
import pytest

from memrl_edu.analysis import car_scores
from memrl_edu.analysis.fewest_steps import quickest_actions
from memrl_edu.analysis.playback import play
from memrl_edu.errors import BadInput
from memrl_edu.tasks.mountain_car import MountainCar, at_rest


def replay(task, position, sequences):
    """Play sequences of actions, (time, batch), with the time as the policy's memory."""
    starts = at_rest([position] * sequences.shape[1])
    return play(task, lambda seen, time: (sequences[time or 0], (time or 0) + 1), starts, len(sequences))


@pytest.mark.parametrize(
    ("setting", "goal", "trivial", "fewest"),
    [("standard", 0.55, 125, 104), ("simplified", 0.55, 26, 21), ("standard", 0.5, 124, 102)],
)
def test_the_reference_columns_of_table_1(setting, goal, trivial, fewest):
    task = MountainCar(setting, goal)
    assert car_scores.scores(task, car_scores.trivial_policy)["steps"] == trivial
    recording = replay(task, -0.5, quickest_actions(task)[:, None])
    assert recording.terminated[0] and recording.lengths[0] == fewest


def test_the_search_agrees_with_trying_everything():
    task = MountainCar("simplified", goal=-0.2)
    everything = replay(task, -0.5, np.array(list(itertools.product(range(3), repeat=10))).T)
    assert everything.terminated.any()
    assert len(quickest_actions(task)) == everything.lengths[everything.terminated].min()


def test_a_car_that_never_arrives_is_an_evident_failure():
    scores = car_scores.scores(MountainCar(), lambda seen, memory: (np.full(len(seen), 2), None))
    assert scores == {"steps": np.inf, "mean steps": 200, "arrived": 0}
    with pytest.raises(BadInput, match="no way"):
        quickest_actions(MountainCar(time_limit=50))
