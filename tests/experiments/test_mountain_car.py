import gymnasium
import numpy as np
import pytest

import memrl_edu
from memrl_edu.analysis import car_scores
from memrl_edu.errors import BadInput, TrainingFailed
from memrl_edu.experiments import mountain_car
from memrl_edu.learners import rcnn_control, rcnn_dynamics
from memrl_edu.tasks.mountain_car import MountainCar


def steps_in_gymnasium(agent, position):
    environment = gymnasium.make("MountainCar-v0")
    seen, _ = environment.reset(options={"low": position, "high": position})
    state = None
    for count in range(1, 201):
        actions, state = agent.act(seen[None], state)
        seen, _, terminated, _, _ = environment.step(actions[0])
        if terminated:
            return count
    return np.inf


def test_the_default_run_drives_gymnasiums_own_car_home(tmp_path):
    training = mountain_car.prepare().finish()
    memrl_edu.save(training.agent, tmp_path / "car.npz")
    agent = memrl_edu.load(tmp_path / "car.npz")
    assert steps_in_gymnasium(agent, -0.5) == training.scores["steps"] <= 104
    mean = np.mean([steps_in_gymnasium(agent, start) for start in car_scores.spaced_starts(40)])
    assert mean == pytest.approx(training.scores["mean steps"], abs=1) and training.scores["mean steps"] <= 99
    assert agent.origin["seed"] == 0 and agent.origin["control"]["horizon"] == 120


@pytest.mark.parametrize("options", [{}, {"observe": [0]}, {"observe": [1, 0]}, {"gradient": "autograd"}])
def test_the_simplified_car_gets_home(options):
    scores = mountain_car.prepare(setting="simplified", observations=10_000, **options).finish().scores
    assert scores["steps"] <= 22 and scores["mean steps"] <= 21


def test_the_simulator_is_used_for_the_log_and_the_final_check_alone(monkeypatch):
    advance, taken = MountainCar.advance, []
    monkeypatch.setattr(MountainCar, "advance", lambda *args: taken.append(len(args[1])) or advance(*args))
    training = mountain_car.prepare(setting="simplified", observations=1001)
    assert not taken
    assert {sum(taken) for _ in training} == {1001}


@pytest.mark.parametrize("phase", [rcnn_dynamics.PHASE, rcnn_control.PHASE])
def test_stopping_in_either_phase_leaves_an_agent(phase, tmp_path):
    training = mountain_car.prepare(setting="simplified", observations=1000)
    next(progress for progress in training if progress.phase == phase)
    memrl_edu.save(training.agent, tmp_path / "car.npz")
    agent = memrl_edu.load(tmp_path / "car.npz")
    assert agent.act([[-0.5, 0]])[0][0] in (0, 1, 2) and not agent.origin["finished"]
    assert training.scores["mean steps"] > 21


def test_a_policy_that_never_arrives_is_a_failure(monkeypatch):
    def downhill(task):
        return mountain_car.Objective(lambda observations, actions: -((observations[..., 0] + 0.5) ** 2))

    monkeypatch.setattr(mountain_car, "objective", downhill)
    with pytest.raises(TrainingFailed, match="does not reach the goal"):
        mountain_car.prepare(setting="simplified", observations=1000).finish()


@pytest.mark.parametrize(
    "options",
    [
        {"seed": -1},
        {"setting": "easy"},
        {"observations": 10},
        {"observations": 10**9},
        {"observe": [1]},
        {"observe": [0, 2]},
        {"observe": []},
        {"goal": np.nan},
        {"gradient": "magic"},
    ],
)
def test_a_bad_option_is_named_at_once(options):
    with pytest.raises(BadInput, match=next(iter(options))):
        mountain_car.prepare(**options)
