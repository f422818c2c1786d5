import numpy as np
from pytest import approx

from memrl_edu.learners.td import returns
from memrl_edu.tasks.random_walk import RandomWalk


def test_true_values_are_sixths():
    assert RandomWalk().true_values() == approx(np.array([0, 1, 2, 3, 4, 5, 0]) / 6)


def test_walks_return_the_true_value_on_average():
    task = RandomWalk()
    seen = [returns(walk.rewards, 0.9)[0] for walk in task.walks(4000, np.random.default_rng(0))]
    assert np.mean(seen) == approx(task.true_values(0.9)[3], abs=0.015)
