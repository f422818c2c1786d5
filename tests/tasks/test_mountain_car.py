import gymnasium
import numpy as np
import pytest

from memrl_edu.errors import BadInput
from memrl_edu.tasks.mountain_car import LEFT_WALL, MountainCar, at_rest


@pytest.mark.parametrize("setting", ["standard", "simplified"])
def test_the_car_is_gymnasiums_step_for_step(setting):
    task, theirs, rng = (
        MountainCar(setting),
        gymnasium.make("MountainCar-v0").unwrapped,
        np.random.default_rng(0),
    )
    crashes = 0
    for seed in range(10):
        theirs.reset(seed=seed)
        state, over = np.array([theirs.state], float), False
        while not over:
            action = rng.integers(3) if rng.random() < 0.3 else 2 * int(state[0, 1] >= 0)
            for _ in range(task.hold):
                _, _, over, _, _ = theirs.step(action)
                crashes += theirs.state[0] == LEFT_WALL
                if over:
                    break
            state, reward, terminated = task.advance(state, np.array([action]))
            np.testing.assert_allclose(state[0], theirs.state, rtol=0, atol=1e-12)
            assert terminated[0] == over and reward[0] == over
    assert crashes


def test_a_hidden_entry_is_not_observed():
    assert MountainCar(observed=(0,)).observe(np.array([[-0.5, 0.01]])).tolist() == [[-0.5]]


def test_running_out_of_time_is_not_termination():
    episodes = MountainCar(time_limit=2).start(1, np.random.default_rng(0))
    steps = [episodes.step(np.array([2])) for _ in range(2)]
    assert [(step.terminated[0], step.truncated[0]) for step in steps] == [(False, False), (False, True)]
    assert episodes.observation[0, 1] == 0 != steps[1].observation[0, 1]


@pytest.mark.parametrize("action", [3, -1, 0.5, np.nan])
def test_a_wrong_action_is_refused(action):
    with pytest.raises(BadInput, match="actions must"):
        MountainCar().advance(at_rest([-0.5]), np.array([action]))
