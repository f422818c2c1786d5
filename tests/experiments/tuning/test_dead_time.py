from dataclasses import replace

import numpy as np
import pytest

from benchmarks import plants
from memrl_edu.agents.action_code import ActionCode
from memrl_edu.experiments.tuning.dead_time import estimate_dead_time, first_effects
from memrl_edu.learners.logs import Log
from memrl_edu.tasks.base import Continuous


def logged(plant):
    inputs = len(plant.dead_time)
    log = Log.from_episodes(*plant.log(0), Continuous((0.0,) * inputs, (100.0,) * inputs))
    return log, ActionCode(log.space)


@pytest.mark.parametrize("noise", [0, 0.5])
def test_every_dead_time_of_the_heater_is_found(noise):
    for steps in (0, 1, 2, 7, 20, 45):
        log, code = logged(plants.Plant(plants.heater(), (steps,), noise=noise))
        assert first_effects(log, code) == [steps]
        assert estimate_dead_time(log, code) == [0 if steps == 1 else steps]


def test_each_input_has_its_own():
    assert estimate_dead_time(*logged(plants.Plant(plants.two_rooms, (11, 0), target=(50, 45)))) == [11, 0]


def test_actions_without_an_effect_have_none():
    log, code = logged(plants.Plant(plants.heater(), (5,), noise=0.1))
    unrelated = np.random.default_rng(0).uniform(0, 100, log.actions.shape)
    assert first_effects(replace(log, actions=unrelated), code) == [None]
