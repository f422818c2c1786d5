import gymnasium
import numpy as np
import pytest

import memrl_edu
from benchmarks import plants
from memrl_edu.errors import BadInput, FellShort
from memrl_edu.experiments.tuning.balanced_sampling import balanced_moments
from memrl_edu.experiments.tuning.coverage import CoverageWarning
from memrl_edu.experiments.tuning.levenberg_marquardt import levenberg_marquardt
from memrl_edu.experiments.tuning.restarts import Restarts
from memrl_edu.learners import rcnn, rcnn_control, rcnn_dynamics
from tests.experiments.logged import each, puck, towards

pytestmark = pytest.mark.filterwarnings("error::memrl_edu.experiments.tuning.coverage.CoverageWarning")

BOX = gymnasium.spaces.Box(-1, 1, (2,))
QUICK = rcnn.Settings(
    rcnn_dynamics.Settings(
        units=6,
        past=2,
        overshoot=3,
        first_iterations=15,
        iterations=3,
        span=4,
        sampler=balanced_moments,
        optimiser=levenberg_marquardt,
    ),
    rcnn_control.Settings(horizon=15, iterations=40, search=Restarts(2)),
)


def outcome(*arguments, **options):
    """What was learned, whether or not it passed."""
    try:
        return memrl_edu.learn_from_logs(*arguments, **options)
    except FellShort as error:
        return error.learned


def end_of_puck(agent, offset=0.0, action_offset=0.0):
    position, memory = np.array([[-0.8, 0.8]]), None
    for _ in range(30):
        push, memory = agent.act(position + offset, memory)
        position = position + 0.1 * (push - action_offset)
    return position[0]


def test_arrays_give_a_model_its_error_and_a_policy_and_no_warning():
    learned = memrl_edu.learn_from_logs(*puck(), towards(0.3, -0.2), settings=QUICK)
    assert learned.error.shape == (3, 2) and 0 < learned.error.max() < 0.02
    assert learned.coverage.enough and str(learned).startswith("No check failed")
    assert end_of_puck(learned.agent) == pytest.approx([0.3, -0.2], abs=0.1)
    # The puck moves by 0.1 U(-1, 1) a step, and nothing but the pushes tells where.
    for baseline in learned.model.no_change, learned.model.no_effect:
        assert baseline[0] == pytest.approx([0.1 / 3**0.5] * 2, rel=0.25)


def test_an_offset_of_millions_changes_nothing():
    paths, actions = puck()

    def end(offset):
        def reward(seen, done):
            return towards(offset + 0.3, offset - 0.2)(seen) - 0.01 * (done[..., 0] - offset) ** 2

        moved = [path + offset for path in paths], [pushes + offset for pushes in actions]
        return end_of_puck(memrl_edu.learn_from_logs(*moved, reward, settings=QUICK).agent, offset, offset)

    assert end(5e6) == pytest.approx(end(0), abs=1e-3)


def test_a_file_gives_a_policy_that_holds_a_heater_with_a_dead_time(tmp_path):
    heater, file = plants.Plant(plants.heater(), (15,)), tmp_path / "log.csv"
    lines = [
        f"{run},{seen[0]:.4f},{done[0]:.4f}"
        for run, episode in enumerate(zip(*heater.log(0), strict=True), 1)
        for seen, done in zip(*episode, strict=False)
    ]
    file.write_text("\n".join(["run,T,power", *lines]), encoding="utf-8")
    learned = memrl_edu.learn_from_logs(["T"], ["power"], heater.reward, data=file, episode="run")
    assert "15 for 'power'" in str(learned) and "  'T'  " in str(learned) and "entry" not in str(learned)
    memrl_edu.save(learned.agent, tmp_path / "agent.npz")
    assert heater.worst_error(memrl_edu.load(tmp_path / "agent.npz"), 0) < 0.2


def test_inputs_with_different_dead_times_are_held_too():
    rooms = plants.Plant(plants.two_rooms, (2, 9), target=(50, 45))
    learned = memrl_edu.learn_from_logs(*rooms.log(0), rooms.reward, settings={"windows": 400})
    assert learned.agent.dead_time == (2, 9) and rooms.worst_error(learned.agent, 0) < 0.5


def test_a_policy_that_exploits_its_model_is_refused_and_kept():
    spring = plants.Plant(plants.spring, (12,), start=(20, 0))
    with pytest.raises(FellShort, match=r"Do not trust this policy.*in a second model") as caught:
        memrl_edu.learn_from_logs(*spring.log(0), spring.reward, dead_time=0)
    learned = caught.value.learned
    assert spring.worst_error(learned.agent, 0) > 5
    assert str(learned).startswith("Do not trust") and "covers" not in str(learned)


def noise(paths, actions):
    rng = np.random.default_rng(1)
    return [rng.normal(0, 0.1, path.shape).cumsum(axis=0) for path in paths], actions


def circles(paths, actions):
    angles = [number + 0.3 * np.arange(len(path)) for number, path in enumerate(paths)]
    return [np.column_stack([np.cos(angle), np.sin(angle)]) for angle in angles], actions


def circles_beside_the_puck(paths, actions):
    """The pushes do move something, but not what is rewarded."""
    return [*map(np.hstack, zip(circles(paths, actions)[0], paths, strict=True))], actions


@pytest.mark.parametrize(
    ("change", "baseline"),
    [
        (noise, "nothing changes"),
        (circles, "actions do nothing"),
        (circles_beside_the_puck, "actions do nothing"),
    ],
)
def test_a_model_that_does_not_beat_a_baseline_is_refused(change, baseline):
    with pytest.raises(
        FellShort, match=f'entry 0, observation entry 1 hardly or no better than "{baseline}"'
    ):
        memrl_edu.learn_from_logs(*change(*puck(count=60)), towards(0, 0), settings=QUICK)


def test_a_gymnasium_run_meets_the_same_checks():
    class Deaf(gymnasium.ActionWrapper):
        def action(self, action):
            return 0 * action

    training = memrl_edu.prepare(
        lambda: Deaf(gymnasium.make("Pendulum-v1")), learner="rcnn", reward=towards(1, 0), settings=QUICK
    )
    with pytest.raises(FellShort, match="no better than"):
        training.finish()
    assert training.agent.observation_size == 3


def test_a_goal_beyond_the_log_is_warned_of():
    with pytest.warns(CoverageWarning, match="does not cover where the policy goes.*observation entry 1"):
        learned = memrl_edu.learn_from_logs(*puck(reach=0.2), towards(0, 3), settings=QUICK)
    assert not learned.coverage.enough and str(learned).startswith("This policy is unproven")


def test_actions_stronger_than_any_logged_are_warned_of():
    paths, actions = puck()
    with pytest.warns(CoverageWarning, match="does not cover"):
        memrl_edu.learn_from_logs(
            paths, [0.1 * pushes for pushes in actions], lambda _, done: done[..., 0], BOX, settings=QUICK
        )


def test_the_held_out_decisions_are_not_fitted_to():
    paths, actions = puck()
    clean = memrl_edu.learn_from_logs(paths, actions, towards(0, 0), BOX, settings=QUICK)
    actions[-1] = -actions[-1]
    spoilt = outcome(paths, actions, towards(0, 0), BOX, settings=QUICK)
    assert np.array_equal(clean.agent.weights["C"], spoilt.agent.weights["C"])
    assert spoilt.error.min() > 5 * clean.error.max()


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (each(lambda part: part[:6]), {"row_action": "next"}, "unfolding.*longest episode has 5"),
        (lambda parts: parts[:2], {}, "decisions in the log must be"),
        (list, {"dead_time": 40}, "longer than the dead time, 40"),
        (list, {"dead_time": -1}, "dead_time must be a whole number"),
        (list, {"dead_time": [1, 2, 3]}, "length of dead_time"),
        (list, {"episode": "run"}, "needs the table as data="),
    ],
)
def test_a_log_that_does_not_fit_the_settings_is_refused(change, options, cause):
    with pytest.raises(BadInput, match=cause):
        memrl_edu.learn_from_logs(*map(change, puck()), towards(0, 0), **options)


def test_a_gymnasium_run_swings_the_pendulum_up_and_its_file_plays(tmp_path):
    file = tmp_path / "pendulum.npz"
    training = memrl_edu.train(
        "Pendulum-v1", file, False, learner="rcnn", reward="memrl_edu.rewards:pendulum"
    )
    assert memrl_edu.play(file)["mean return"] == training.scores["mean return"] > -250


def test_steps_is_the_size_of_the_log_and_the_reward_sees_what_is_observed():
    def reward(seen):
        assert seen.shape[-1] == 2
        return -(seen[..., 1] ** 2)

    training = memrl_edu.prepare("CartPole-v1", learner="rcnn", reward=reward, steps=333, observe=[0, 2])
    assert next(training).agent.origin["decisions"] == 300  # and a tenth is held out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"learner": "rcnn"}, "slope of the reward"),
        ({"learner": "online"}, "'batched', 'rcnn'"),
        ({"learner": "batched", "reward": towards(0, 0)}, "--learner rcnn"),
        ({"learner": "rcnn", "reward": towards(0, 0), "steps": 100, "observations": 200}, "give only one"),
        ({"learner": "rcnn", "reward": lambda seen: seen[..., 0] > 0, "steps": 100}, "flat"),
        ({"learner": "rcnn", "reward": towards(0, 0), "cell": print}, "not apply to the RCNN"),
    ],
)
def test_options_that_do_not_fit_the_learner_are_refused_before_training(options, cause):
    with pytest.raises(BadInput, match=cause):
        memrl_edu.prepare("Pendulum-v1", **options)
