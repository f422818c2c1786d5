import warnings

import gymnasium
import numpy as np
import pytest

import memrl_edu
from memrl_edu.agents.action_code import MultiDiscrete
from memrl_edu.errors import BadInput
from memrl_edu.experiments.tuning.balanced_sampling import balanced_moments
from memrl_edu.experiments.tuning.coverage import CoverageWarning
from memrl_edu.experiments.tuning.levenberg_marquardt import levenberg_marquardt
from memrl_edu.experiments.tuning.restarts import Restarts
from memrl_edu.learners import rcnn, rcnn_control, rcnn_dynamics
from memrl_edu.tasks.base import Continuous, Discrete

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


def puck(reach=1.0, count=20):
    """Episodes of a puck that is pushed about a plane, from starts within `reach` of its centre."""
    rng = np.random.default_rng(0)
    actions = [rng.uniform(-1, 1, (12 + number % 5, 2)) for number in range(count)]
    paths = [np.vstack([rng.uniform(-reach, reach, 2), 0.1 * pushes]).cumsum(axis=0) for pushes in actions]
    return paths, actions


def towards(x, y):
    return lambda seen: -((seen[..., 0] - x) ** 2) - (seen[..., 1] - y) ** 2


def test_arrays_give_a_model_its_error_and_a_policy_and_no_warning():
    learned = memrl_edu.learn_from_logs(*puck(), towards(0.3, -0.2), settings=QUICK)
    assert learned.error.shape == (3, 2) and 0 < learned.error.max() < 0.02
    assert learned.coverage.enough and "The log covers" in str(learned)
    position, memory = np.array([[-0.8, 0.8]]), None
    for _ in range(30):
        push, memory = learned.agent.act(position, memory)
        position = position + 0.1 * push
    assert position[0] == pytest.approx([0.3, -0.2], abs=0.1)


def test_a_goal_beyond_the_log_is_warned_of():
    with pytest.warns(CoverageWarning, match="does not cover where the policy goes.*observation entry 1"):
        learned = memrl_edu.learn_from_logs(*puck(reach=0.2), towards(0, 3), settings=QUICK)
    assert not learned.coverage.enough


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
    spoilt = memrl_edu.learn_from_logs(paths, actions, towards(0, 0), BOX, settings=QUICK)
    assert np.array_equal(clean.agent.weights["C"], spoilt.agent.weights["C"])
    assert spoilt.error.min() > 5 * clean.error.max()


@pytest.mark.parametrize(
    ("logged", "given", "space"),
    [
        (lambda pushes: (pushes[:, 0] > 0).astype(float).tolist(), None, Discrete(2)),
        (lambda pushes: (pushes > 0).astype(int), None, MultiDiscrete((2, 2))),
        (lambda pushes: (pushes[:, :1] > 0).astype(int), gymnasium.spaces.Discrete(2), Discrete(2)),
        (lambda pushes: pushes[:, 0].clip(-0.5, 0.5), None, Continuous((-0.5,), (0.5,))),
    ],
)
def test_the_actions_are_read_from_the_log_unless_given(logged, given, space):
    paths, actions = puck(count=6)
    with warnings.catch_warnings(action="ignore", category=CoverageWarning):
        learned = memrl_edu.learn_from_logs(
            paths, [*map(logged, actions)], towards(0, 0), given, settings=QUICK
        )
    assert learned.agent.actions == space


def at(number, change):
    return lambda episodes: [change(part) if place == number else part for place, part in enumerate(episodes)]


def each(change):
    return lambda episodes: [change(part) for part in episodes]


@pytest.mark.parametrize(
    ("seen", "done", "space", "cause"),
    [
        (at(3, lambda path: [*path[:-1], [0.0]]), list, None, "episode 3 must have rows of equal length"),
        (at(3, lambda path: path[:, :1]), list, None, "observations of episode 3 must have shape"),
        (list, at(4, lambda pushes: [*pushes[:-1], [0.0]]), None, "episode 4 must have rows of equal length"),
        (list, at(4, lambda pushes: pushes[:, :1]), None, "actions of episode 4 must have shape"),
        (list, at(4, lambda pushes: pushes[:5]), None, "Episode 4 has 17 observations and 5 actions"),
        (at(2, lambda path: path * [1, np.nan]), list, None, r"episode 2 must be finite, but entry \[0, 1\]"),
        (list, at(2, lambda pushes: pushes * np.nan), None, "actions of episode 2 must be finite"),
        (each(lambda path: path * [1, 0]), list, None, "Observation entry 1 never changes"),
        (list, each(lambda pushes: pushes * [1, 0]), None, "Action entry 1 never changes"),
        (list, each(lambda pushes: pushes * 0), None, "Action entry 0 never changes"),
        (each(lambda path: path[:6]), each(lambda pushes: pushes[:5]), None, "unfolding.*number 0, has 5"),
        (list, at(7, lambda pushes: pushes + 2), BOX, "episode 7 must be numbers from -1 to 1"),
        (list, each(np.sign), None, "Action entry 0 has whole numbers from -1 to 1"),
        (list, list, (-1, 1), "space must be"),
        (lambda paths: paths[:2], lambda actions: actions[:2], None, "decisions in the log must be"),
        (lambda paths: paths[0], lambda actions: actions[0][:, 0], None, "list of episodes"),
        (lambda _: [], lambda _: [], None, "no actions"),
    ],
)
def test_a_bad_log_is_refused_by_episode_or_entry(seen, done, space, cause):
    paths, actions = puck()
    with pytest.raises(BadInput, match=cause):
        memrl_edu.learn_from_logs(seen(paths), done(actions), towards(0, 0), space)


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
        ({"learner": "batched", "reward": towards(0, 0)}, "only with --learner rcnn"),
        ({"learner": "rcnn", "reward": towards(0, 0), "steps": 100, "observations": 200}, "give only one"),
        ({"learner": "rcnn", "reward": lambda seen: seen[..., 0] > 0, "steps": 100}, "flat"),
        ({"learner": "rcnn", "reward": towards(0, 0), "cell": print}, "do not apply to the RCNN"),
    ],
)
def test_options_that_do_not_fit_the_learner_are_refused_before_training(options, cause):
    with pytest.raises(BadInput, match=cause):
        memrl_edu.prepare("Pendulum-v1", **options)
