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


@pytest.mark.parametrize("name", TASKS)
def test_a_specification_survives_json(name):
    spec = gymnasium.make(name).spec
    assert gymnasium.make(type(spec).from_json(spec.to_json())).spec == spec


def test_the_time_limit_is_gymnasiums_to_keep():
    with pytest.raises(ValueError, match="pass max_episode_steps=1000"):
        gymnasium.make("memrl_edu/MountainCar-v0", time_limit=1000)
    car = gymnasium.make("memrl_edu/MountainCar-v0", max_episode_steps=1000)
    car.reset(seed=0)
    assert [car.step(1)[3] for _ in range(1000)].index(True) == 999


def test_a_vector_reset_takes_a_list_of_seeds_and_a_mask():
    native, looped = (
        gymnasium.make_vec("memrl_edu/Robot-v0", 3, mode) for mode in ("vector_entry_point", "sync")
    )
    first, info = native.reset(seed=[5, 6, 7])
    assert_array_equal(first, looped.reset(seed=[5, 6, 7])[0])
    assert_array_equal(info["flag"], looped.reset(seed=[5, 6, 7])[1]["flag"])
    moved = native.step(np.full((3, 2), 0.3))[0]
    after, _ = native.reset(options={"reset_mask": np.array([False, True, False])})
    assert (after != moved).any(axis=1).tolist() == [False, True, False]
    assert native.age.tolist() == [1, 0, 1]
