"""Any Gymnasium environment, under the batched learner with its one set of defaults."""

import math
from collections.abc import Sequence
from dataclasses import replace

from memrl_edu.agents.base import Agent
from memrl_edu.analysis.returns import episode_returns
from memrl_edu.arrays import Array
from memrl_edu.experiments.training import Training
from memrl_edu.gym.outside import GymTask, Source
from memrl_edu.learners import batched
from memrl_edu.learners.checkpoints import keep_best
from memrl_edu.networks import cells, elman

NOTE = "This is our batched recurrent actor-critic. It keeps the best checkpoint of the run."


def prepare(
    task: Source,
    seed: int = 0,
    observe: Sequence[int] | None = None,
    steps: int | None = None,
    cell: cells.Cell = elman.step,
    initial_weights: cells.Initialiser | None = None,
    settings: batched.Settings | None = None,
) -> Training:
    """Set up a run. It ends early if it passes the environment's own `reward_threshold`."""
    world, settings = GymTask(task, observe), settings or batched.Settings()
    settings = settings if steps is None else replace(settings, steps=steps)
    stream = batched.train(world, settings, seed, cell, initial_weights)
    threshold = world.spec.reward_threshold if world.spec else None

    def validate(agent: Agent, episodes: int) -> Array:
        return episode_returns(world, agent.act, episodes, seed=1)  # not the episodes of the final score

    stream = keep_best(stream, validate, enough=math.inf if threshold is None else threshold)
    return Training(stream, lambda agent: scores(world, agent), NOTE, **origin(world))


def scores(task: GymTask, agent: Agent, episodes: int = 100, seed: int = 0) -> dict[str, float]:
    """The mean and the spread of the return, without noise."""
    returns = episode_returns(task, agent.act, episodes, seed)
    return {"mean return": float(returns.mean()), "deviation": float(returns.std())}


def origin(task: GymTask) -> dict[str, object]:
    """What an agent's file records of its environment. A function cannot be recorded."""
    return {"task": task.source if isinstance(task.source, str) else None, "observe": task.observed}
