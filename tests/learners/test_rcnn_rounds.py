from dataclasses import replace

import numpy as np
import pytest

import memrl_edu
from memrl_edu.errors import BadInput
from memrl_edu.experiments import mountain_car
from memrl_edu.learners import logs, rcnn_dynamics, rcnn_rounds
from memrl_edu.tasks.mountain_car import MountainCar


def test_every_decision_is_counted_and_the_car_arrives(monkeypatch):
    taken, advance = [], MountainCar.advance
    monkeypatch.setattr(
        MountainCar,
        "advance",
        lambda task, state, actions: taken.append(len(state)) or advance(task, state, actions),
    )
    training = memrl_edu.prepare("mountain-car", setting="simplified", observations=401, rounds=3)
    for record in training:
        assert record.steps == sum(taken)
    assert record.steps == 401 and training.scores["arrived"] == 1


def test_exploring_finds_larger_errors_than_random_plans_do():
    task, rng = MountainCar(), np.random.default_rng(0)
    valley = logs.collect(task, 400, rng)
    settings = replace(mountain_car.recipe(task).dynamics, first_iterations=20, iterations=1)
    fresh = (rcnn_dynamics.untrained(valley, settings, rng, ordered=True) for _ in range(2))
    model, rival = ([*rcnn_dynamics.identify(one, valley, settings, rng)][-1].agent for one in fresh)

    def error_found(plans):
        log = rcnn_rounds.explore(task, model, rival, 600, rcnn_rounds.Settings(plans=plans), rng)
        return rcnn_dynamics.prediction_error(model, log)[0, 0]

    assert error_found(plans=200) > 2 * error_found(plans=1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"rounds": 1}, "rounds must be"), ({"rounds": 5, "observations": 400}, "observations must be.* 500 ")],
)
def test_too_few_rounds_or_decisions_are_refused(options, cause):
    with pytest.raises(BadInput, match=cause):
        memrl_edu.prepare("mountain-car", **options)
