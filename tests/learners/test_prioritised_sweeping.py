import numpy as np
import pytest

from memrl_edu.agents.table import Grid
from memrl_edu.analysis import car_scores
from memrl_edu.errors import BadInput
from memrl_edu.experiments import mountain_car
from memrl_edu.learners.prioritised_sweeping import Planner, PrioritisedSweeping, Settings
from memrl_edu.tasks.mountain_car import MountainCar


def test_a_reward_is_swept_back_one_cell_at_a_time():
    planner = Planner(3, 1, Settings(discount=0.5, initial_q=0))
    for cell in range(3):
        planner.see(cell, 0, float(cell == 2), (cell + 1) % 3, terminated=cell == 2)
    planner.sweep(1)
    assert planner.q == [[0], [0.5], [1]]
    planner.sweep(10)
    assert planner.q == [[0.25], [0.5], [1]]  # and nothing flows back through the termination


def test_the_planner_solves_the_model_of_its_counts():
    rng, planner = np.random.default_rng(0), Planner(5, 2, Settings(discount=0.9, threshold=1e-12))
    counts, rewards = np.zeros((5, 2, 5)), np.zeros((5, 2))
    for cell, action, outcome in rng.integers([5, 2, 5], size=(200, 3)).tolist():
        planner.see(cell, action, reward := rng.random(), outcome, False)
        planner.sweep(1)
        counts[cell, action, outcome] += 1
        rewards[cell, action] += reward
    planner.sweep(100_000)
    q = np.array(planner.q)
    np.testing.assert_allclose(q, (rewards + 0.9 * counts @ q.max(axis=1)) / counts.sum(axis=2), atol=1e-9)


def test_it_drives_the_simplified_car_home_and_keeps_its_log():
    task = MountainCar("simplified")
    sweeping = mountain_car.sweeping(task, 10_000, bins=20)
    *_, last = sweeping
    assert last.steps == len(sweeping.log) == 10_000
    assert car_scores.scores(task, last.agent.act)["mean steps"] < 35
    assert sweeping.log.outcomes[:, 0].max() >= task.goal


def test_a_grid_numbers_its_cells_and_clips_what_lies_beyond():
    cells = Grid((0, 0), (1, 2), 2).cells(np.array([[0.1, 0.1], [0.1, 1.1], [0.6, 0.1], [7, 7], [-7, -7]]))
    assert cells.tolist() == [0, 1, 2, 3, 0]


def test_a_grid_that_does_not_fit_is_refused():
    with pytest.raises(BadInput, match="an axis for each"):
        PrioritisedSweeping(MountainCar(), Grid((0,), (1,), 10), 100)
    with pytest.raises(BadInput, match="below"):
        Grid((1,), (1,), 10)
