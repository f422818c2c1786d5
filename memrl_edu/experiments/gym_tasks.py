"""Any Gymnasium environment, under recurrent PPO or the RCNN, each with its one set of defaults."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from memrl_edu import checks, rewards
from memrl_edu.agents import spaces
from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.agents.base import Agent
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.analysis.returns import episode_returns
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.experiments import own_logs
from memrl_edu.experiments.training import Training
from memrl_edu.experiments.tuning.checkpoints import keep_best
from memrl_edu.experiments.tuning.muon import Muon
from memrl_edu.experiments.tuning.normalisation import Normaliser
from memrl_edu.gym.outside import GymTask, Source
from memrl_edu.learners import batched, logs, rcnn
from memrl_edu.learners.objective import Objective
from memrl_edu.learners.progress import Progress
from memrl_edu.networks import cells, elman
from memrl_edu.settings import Changes, Gradient, choose

NOTE = "This is recurrent PPO. It keeps the best checkpoint of the run."
RCNN_NOTE = (
    "This is the RCNN with our defaults. It learns from a log of random actions, and from your reward."
)
OBSERVATIONS = 1000  # in the RCNN's log
COPIES, SHORTEST = 40, 25  # the log comes from up to 40 environments, each taking 25 decisions or more
HOLD = 2  # steps for which a random action is kept, on average


def prepare(
    task: Source,
    seed: int = 0,
    observe: Sequence[int] | None = None,
    steps: int | None = None,
    cell: cells.Cell | None = None,
    initial_weights: cells.Initialiser | None = None,
    settings: batched.Settings | rcnn.Settings | Changes | None = None,
    learner: str = "batched",
    reward: rewards.Reward | None = None,
    observations: int | None = None,
    gradient: Gradient | None = None,
    normalise: bool = True,
) -> Training:
    """Set up a run. The RCNN needs a smooth `reward`, and logs `observations` (or `steps`) decisions.

    `settings` may be a dict of changes to the learner's own. PPO will `normalise` observations and values.
    """
    checks.one_of("learner", learner, ("batched", "rcnn"))
    checks.one_of("normalise", normalise, (False, True))
    if learner == "batched":
        if reward is not None or observations is not None or isinstance(settings, rcnn.Settings):
            raise BadInput("reward, observations and the RCNN's settings apply only with --learner rcnn.")
        world, chosen = (
            GymTask(task, observe),
            choose(batched.Settings(), settings, steps=steps, gradient=gradient),
        )
        statistics = Normaliser(chosen.discount) if normalise else None
        return _best_of(
            world, batched.train(world, chosen, seed, cell or elman.step, initial_weights, Muon, statistics)
        )
    if cell or initial_weights or not normalise or isinstance(settings, batched.Settings):
        raise BadInput("cell, initial_weights and the batched learner's settings do not apply to the RCNN.")
    sizes = [size for size in (observations, steps) if size is not None] or [OBSERVATIONS]
    if sizes[0] != sizes[-1]:
        raise BadInput(
            "For the RCNN, steps and observations both mean the size of the log, so give only one."
        )
    objective = Objective(rewards.resolve(reward))
    return _rcnn(GymTask(task, observe), seed, sizes[0], objective, settings=settings, gradient=gradient)


def _rcnn(world: GymTask, seed: int, observations: int, objective: Objective, **options: Any) -> Training:
    """The log is made at once, so that a reward that does not fit it is refused before any training."""
    checks.seed(seed)
    checks.whole("observations", observations, own_logs.FEWEST_DECISIONS, logs.MAX_DECISIONS)
    rng = np.random.default_rng([seed, 1])  # not the learner's stream
    behaviour = logs.random_behaviour(world.actions, rng, HOLD)
    log = logs.collect(world, observations, rng, behaviour, min(COPIES, observations // SHORTEST))
    study = own_logs.Study(log, objective, **options)

    def score(agent: Agent) -> dict[str, float]:
        learned = study.assess(cast(Rcnn, agent))
        return scores(world, agent) | {
            "held-out error, % of a standard deviation": 100 * float(np.mean(learned.error[0] / log.std)),
            "share of decisions not covered": learned.coverage.uncovered,
        }

    return Training(study.train(seed), score, RCNN_NOTE, **origin(world), observations=observations)


def _best_of(world: GymTask, stream: Iterator[Progress]) -> Training:
    """Keep the best checkpoint, and end early if it passes the environment's own `reward_threshold`."""
    threshold = world.spec.reward_threshold if world.spec else None
    longest = (world.spec and world.spec.max_episode_steps) or 1000  # a poor policy may never end an episode
    space = None if world.observed else spaces.describe(world.observation_space)
    stream = (
        replace(record, agent=replace(cast(ActorCritic, record.agent), space=space)) for record in stream
    )

    def validate(agent: Agent, episodes: int) -> Array:
        """Not on the episodes of the final score."""
        return episode_returns(world, agent.act, episodes, seed=1, longest=longest)

    stream = keep_best(stream, validate, enough=math.inf if threshold is None else threshold)
    return Training(stream, lambda agent: scores(world, agent), NOTE, **origin(world))


def scores(task: GymTask, agent: Agent, episodes: int = 100, seed: int = 0) -> dict[str, float]:
    """The mean and the standard deviation of the return, without noise."""
    returns = episode_returns(task, agent.act, episodes, seed)
    return {"mean return": float(returns.mean()), "standard deviation": float(returns.std())}


def origin(task: GymTask) -> dict[str, object]:
    """What an agent's file records of its environment. A function cannot be recorded."""
    return {"task": task.source if isinstance(task.source, str) else None, "observe": task.observed}
