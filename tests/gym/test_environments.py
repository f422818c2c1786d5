import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from numpy.testing import assert_array_equal

from memrl_edu.gym import TASKS


@pytest.mark.parametrize("name", TASKS)
def test_gymnasiums_checker_has_nothing_to_say(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        environment = gymnasium.make(f"memrl_edu.gym:{name}", render_mode="rgb_array")
        check_env(environment.unwrapped)
    environment.reset(seed=0)
    assert environment.render().std() > 5


@pytest.mark.parametrize("name", TASKS)
def test_the_native_vector_form_equals_gymnasiums_own_across_autoresets(name):
    native, looped = (
        gymnasium.make_vec(name, 1, mode, max_episode_steps=7) for mode in ("vector_entry_point", "sync")
    )
    assert_array_equal(native.reset(seed=1)[0], looped.reset(seed=1)[0])
    native.action_space.seed(0)
    for _ in range(30):
        actions = native.action_space.sample()
        for ours, theirs in zip(native.step(actions)[:4], looped.step(actions)[:4], strict=True):
            assert_array_equal(ours, theirs)


def test_options_reach_the_task_and_a_batch_renders():
    cars = gymnasium.make_vec("memrl_edu/MountainCar-v0", 3, observed=(0,), render_mode="rgb_array")
    seen, _ = cars.reset(seed=0)
    assert seen in cars.observation_space and seen.shape == (3, 1) and len(np.unique(seen)) == 3
    assert len(cars.render()) == 3
