"""Cart-pole by the RCNN, from a thousand random observations, in four settings."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import gymnasium
import numpy as np

from memrl_edu import checks
from memrl_edu.analysis.returns import mean_return
from memrl_edu.arrays import Array
from memrl_edu.experiments.training import Training
from memrl_edu.experiments.tuning.balanced_sampling import balanced_moments
from memrl_edu.experiments.tuning.levenberg_marquardt import levenberg_marquardt
from memrl_edu.experiments.tuning.restarts import Restarts
from memrl_edu.gym.outside import GymTask
from memrl_edu.learners import logs, rcnn, rcnn_control, rcnn_dynamics
from memrl_edu.learners.objective import Objective
from memrl_edu.learners.progress import Progress
from memrl_edu.settings import Gradient, choose

ENVIRONMENT = "CartPole-v1"
SETTINGS = ("plain", "continuous", "hidden", "noisy")
POSITIONS = (0, 2)  # the cart's position and the pole's angle; the other two entries are their velocities
EPISODES = 100  # of the score
NOISE = 0.1  # of each entry's standard deviation in the log


class ContinuousForce(gymnasium.ActionWrapper):
    """Push with any share of the usual force, from -1 (left) to 1 (right)."""

    def __init__(self, environment: gymnasium.Env) -> None:
        super().__init__(environment)
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (1,))
        self.full_force = environment.get_wrapper_attr("force_mag")

    def action(self, action: Array) -> int:
        """Set the cart's force, and choose its direction."""
        share = float(np.clip(action[0], -1, 1))
        self.env.set_wrapper_attr("force_mag", abs(share) * self.full_force)
        return int(share > 0)


class Noisy(gymnasium.ObservationWrapper):
    """Add Gaussian noise to each entry of each observation."""

    def __init__(self, environment: gymnasium.Env, std: Array) -> None:
        super().__init__(environment)
        self.std = std
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, std.shape)

    def observation(self, observation: Array) -> Array:
        """The noise comes from the environment's own generator, so its seed fixes both."""
        return self.np_random.normal(observation, self.std).astype(np.float32)


def prepare(
    seed: int = 0, setting: str = "plain", observations: int = 1000, gradient: Gradient | None = None
) -> Training:
    """A run that logs `observations` random decisions, and learns to balance from that log alone."""
    checks.seed(seed)
    checks.one_of("setting", setting, SETTINGS)
    checks.whole("observations", observations, 100, logs.MAX_DECISIONS)
    settings = choose(recipe(setting), gradient=gradient)
    world = cache(partial(task_and_log, setting, observations, seed))

    def run() -> Iterator[Progress]:
        _, log = world()
        yield from rcnn.train(log, Objective(upright), settings, seed, ordered=True)

    return Training(
        run(),
        lambda agent: {"mean return": mean_return(world()[0], agent.act, EPISODES, seed)},
        task="cart-pole",
        setting=setting,
        observations=observations,
    )


def task_and_log(setting: str, observations: int, seed: int) -> tuple[GymTask, logs.Log]:
    """The environment of a setting, and a log of random actions in it."""
    rng = np.random.default_rng([seed, 1])  # not the learner's stream
    if setting == "continuous":
        task = GymTask(lambda: ContinuousForce(gymnasium.make(ENVIRONMENT)))
    else:
        task = GymTask(ENVIRONMENT, POSITIONS if setting == "hidden" else None)
    log = logs.collect(task, observations, rng)
    if setting != "noisy":
        return task, log

    # Random actions ignore what is seen, so the noise can be added afterwards, once its size is known.
    std = NOISE * log.observations.std(axis=0)
    seen, outcomes = rng.normal(log.observations, std), rng.normal(log.outcomes, std)
    outcomes[~log.ends] = seen[1:][~log.ends[:-1]]  # what one decision led to is what the next one saw
    noisy = GymTask(lambda: Noisy(gymnasium.make(ENVIRONMENT), std))
    return noisy, replace(log, observations=seen, outcomes=outcomes)


def upright(observations: Array, actions: Array) -> Array:
    """A smooth stand-in for the task's reward, which is 1 until the pole falls and so has no slope."""
    position, angle = observations[..., 0], observations[..., observations.shape[-1] // 2]
    return 1 / (1 + (position / 0.3) ** 2 + (angle / 0.1) ** 2)


def recipe(setting: str = "plain") -> rcnn.Settings:
    """A small log calls for a nearly linear model, the more so if it is noisy, and for a mild policy."""
    dynamics = rcnn_dynamics.Settings(
        units=8,
        first_past=10,
        first_iterations=20,
        iterations=30,
        span=6,
        weight_decay=1e-7,
        sampler=balanced_moments,
        optimiser=levenberg_marquardt,
    )
    if setting == "noisy":
        dynamics = replace(dynamics, iterations=15, span=20, weight_decay=3e-7)
    control = rcnn_control.Settings(
        units=8,
        horizon=100,
        discount=0.99,
        iterations=120,
        learning_rate=0.02,
        from_starts=4,
        from_log=28,
        noise=1,
        spread=0.1,
        search=Restarts(4, whitening_floor=0.5),
    )
    return rcnn.Settings(dynamics, control)
