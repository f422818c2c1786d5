"""Any Gymnasium environment, under recurrent PPO or the RCNN, each with its one set of defaults."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from memrl_edu import checks, rewards
from memrl_edu.agents.base import Agent
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.analysis import returns
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.experiments import own_logs, resuming, saved_tasks
from memrl_edu.experiments.gym_ppo import Recipe
from memrl_edu.experiments.search import race
from memrl_edu.experiments.training import Training
from memrl_edu.experiments.tuning.checkpoints import keep_best
from memrl_edu.gym.outside import GymTask, Source
from memrl_edu.learners import batched, logs, rcnn
from memrl_edu.learners.objective import Objective
from memrl_edu.learners.progress import Progress
from memrl_edu.networks import cell_names, cells, elman
from memrl_edu.settings import Changes, Gradient, choose

NOTE = "This is recurrent PPO. It keeps the best checkpoint of the run."
SEARCH_NOTE = "This is recurrent PPO. It races a few cells and discounts, and trains the winner to the end."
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
    cell: cells.Cell | str | None = None,
    initial_weights: cells.Initialiser | None = None,
    settings: batched.Settings | rcnn.Settings | Changes | None = None,
    learner: str = "batched",
    reward: rewards.Reward | None = None,
    observations: int | None = None,
    gradient: Gradient | None = None,
    normalise: bool | None = None,
    env: Mapping[str, Any] | None = None,
    previous_action: bool | None = None,
    previous_reward: bool | None = None,
    action_masks: bool | None = None,
    resume: resuming.Resume | None = None,
    search: bool = False,
) -> Training:
    """Set up a run. docs/own-problem.md explains the options.

    `settings` may be a dict of changes to the learner's own, and `env` holds the environment's options. The
    RCNN needs a smooth `reward`, and logs `observations` (or `steps`) decisions.
    """
    checks.seed(seed)
    checks.one_of("learner", learner, ("batched", "rcnn"))
    checks.one_of("search", search, (False, True))
    checks.one_of("action_masks", action_masks, (None, False, True))
    inputs = _given(previous_action=previous_action, previous_reward=previous_reward, normalise=normalise)
    network = _given(cell=cell, initial_weights=initial_weights, resume=resume)
    if learner == "rcnn":
        _refuse("to the RCNN", **network, **inputs, search=search or None, action_masks=action_masks)
        sizes = [size for size in (observations, steps) if size is not None] or [OBSERVATIONS]
        if sizes[0] != sizes[-1]:
            raise BadInput(
                "For the RCNN, steps and observations both mean the size of the log, so give only one."
            )
        world, objective = GymTask(task, observe, env, action_masks=False), Objective(rewards.resolve(reward))
        return _rcnn(world, seed, sizes[0], objective, settings=settings, gradient=gradient)

    _refuse("without --learner rcnn", reward=reward, observations=observations)
    budget = _given(steps=steps, gradient=gradient)
    if resume is not None and not search:
        kept = _given(initial_weights=initial_weights, action_masks=action_masks)
        _refuse("to a resumed agent, which keeps its network and its inputs", **kept, **inputs)
        agent = resuming.load(resume, cell)
        world = saved_tasks.rebuild(agent, task, observe, env)
        if world.observed != agent.origin.get("observe", world.observed):
            raise BadInput(
                f"A resumed agent keeps its inputs, so observe must stay {agent.origin['observe']}."
            )
        recipe = Recipe(resuming.settings_for(agent, batched.Settings(), settings, **budget)).resuming(agent)
        return _training(world, seed, _best_of(world, seed, recipe), NOTE)

    world = GymTask(task, observe, env, action_masks is not False)
    if search:
        _refuse("to a search, which chooses the network", **network)
        if not isinstance(settings or {}, Mapping):
            raise BadInput("For a search, settings must be a dict of changes. They apply to every candidate.")
        changes = {**cast(Changes, settings or {}), **budget}
        return _training(world, seed, race(world, seed, changes, **inputs), SEARCH_NOTE)

    step, initialiser = cell_names.resolve(cell or elman.step)
    chosen = choose(batched.Settings(), cast(Changes, settings), **budget)
    recipe = Recipe(chosen, step, initial_weights or initialiser, **inputs)
    return _training(world, seed, _best_of(world, seed, recipe), NOTE)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _refuse(where: str, **options: Any) -> None:
    for name in _given(**options):
        raise BadInput(f"The option '{name}' does not apply {where}.")


def _rcnn(world: GymTask, seed: int, observations: int, objective: Objective, **options: Any) -> Training:
    """The log is made at once, so that a reward that does not fit it is refused before any training."""
    checks.whole("observations", observations, own_logs.FEWEST_DECISIONS, logs.MAX_DECISIONS)
    rng = np.random.default_rng([seed, 1])  # not the learner's stream
    behaviour = logs.random_behaviour(world.actions, rng, HOLD)
    log = logs.collect(world, observations, rng, behaviour, min(COPIES, observations // SHORTEST))
    study = own_logs.Study(log, objective, **options)

    def score(agent: Agent) -> dict[str, float]:
        learned = study.assess(cast(Rcnn, agent))
        return returns.scores(world, agent.act, seed=seed) | {
            "held-out error, % of a standard deviation": 100 * float(np.mean(learned.error[0] / log.std)),
            "share of decisions not covered": learned.coverage.uncovered,
        }

    return Training(
        study.train(seed), score, RCNN_NOTE, **saved_tasks.describe(world), observations=observations
    )


def _best_of(world: GymTask, seed: int, recipe: Recipe) -> Iterator[Progress]:
    """Keep the best checkpoint, and end early if it passes the environment's own `reward_threshold`."""

    def validate(agent: Agent, episodes: int) -> Array:
        return returns.episode_returns(world, agent.act, episodes, seed, world.patience, returns.VALIDATION)

    start = recipe.start and replace(
        recipe.start, origin=recipe.start.origin | {"search": None, "is as resumed": True}
    )
    return keep_best(recipe.train(world, seed), validate, enough=world.reward_threshold, start=start)


def _training(world: GymTask, seed: int, stream: Iterator[Progress], note: str) -> Training:
    def score(agent: Agent) -> dict[str, float]:
        return returns.scores(world, agent.act, seed=seed)

    return Training(stream, score, note, **saved_tasks.describe(world), seed=seed)
