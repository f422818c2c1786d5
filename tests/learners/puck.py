"""A task for the RCNN that is neither of ours: a puck on a plane, to be brought to (1, -1)."""

import autograd.numpy as anp
import numpy as np

from memrl_edu.experiments.training import Training
from memrl_edu.experiments.tuning.balanced_sampling import balanced_moments
from memrl_edu.experiments.tuning.levenberg_marquardt import levenberg_marquardt
from memrl_edu.experiments.tuning.restarts import Restarts
from memrl_edu.learners import rcnn, rcnn_control, rcnn_dynamics
from memrl_edu.learners.logs import Log
from memrl_edu.learners.objective import Objective
from memrl_edu.settings import choose
from memrl_edu.tasks.base import Continuous, Discrete, MultiDiscrete

TARGET = np.array([1.0, -1.0])
COMPASS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
# Each space, with how to draw its actions and what force they are.
SPACES = {
    "compass": (Discrete(4), lambda rng: rng.integers(4, size=20), lambda a: COMPASS[a]),
    "levers": (MultiDiscrete((3, 3)), lambda rng: rng.integers(3, size=(20, 2)), lambda a: a - 1),
    "forces": (
        Continuous((0.0, 0.0), (4.0, 4.0)),
        lambda rng: rng.uniform(0, 4, (20, 2)),
        lambda a: a / 2 - 1,
    ),
}
PLAIN = rcnn.Settings(
    rcnn_dynamics.Settings(units=4, past=2, overshoot=3, first_iterations=15, iterations=5, windows=200),
    rcnn_control.Settings(units=4, horizon=10, iterations=50, learning_rate=0.1),
)
TUNED = choose(
    PLAIN, {"dynamics.optimiser": levenberg_marquardt}, sampler=balanced_moments, search=Restarts(2)
)


def closeness(observations, actions):
    return -anp.sum((observations - TARGET) ** 2, axis=-1)


def puck_log(kind="forces", seed=0):
    (space, draw, force), rng = SPACES[kind], np.random.default_rng(seed)
    actions = [draw(rng) for _ in range(30)]
    paths = [np.cumsum([rng.normal(size=2), *(0.3 * force(done))], axis=0) for done in actions]
    return Log.from_episodes(paths, actions, space)


def final_distance(agent, kind="forces"):
    position, state = np.random.default_rng(9).normal(0, 0.7, (30, 2)), None
    for _ in range(20):
        actions, state = agent.act(position, state)
        position = position + 0.3 * SPACES[kind][2](actions)
    return np.linalg.norm(position - TARGET, axis=1).mean()


def trained(kind="forces", settings=PLAIN, reward=closeness, **options):
    return Training(rcnn.train(puck_log(kind), Objective(reward), settings, **options)).finish().agent
