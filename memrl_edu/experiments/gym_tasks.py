"""Any Gymnasium environment, under recurrent PPO or the RCNN, each with its one set of defaults."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np

from memrl_edu import checks, rewards
from memrl_edu.agents import files
from memrl_edu.agents.base import Agent, require_fit
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.analysis import returns
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.experiments import own_logs, resuming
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
    inputs = _given(previous_action=previous_action, previous_reward=previous_reward, normalise=normalise)
    if learner == "rcnn":
        _refuse(
            "to the RCNN",
            cell=cell,
            initial_weights=initial_weights,
            resume=resume,
            search=search or None,
            **inputs,
        )
        sizes = [size for size in (observations, steps) if size is not None] or [OBSERVATIONS]
        if sizes[0] != sizes[-1]:
            raise BadInput(
                "For the RCNN, steps and observations both mean the size of the log, so give only one."
            )
        world, objective = GymTask(task, observe, env, action_masks=False), Objective(rewards.resolve(reward))
        return _rcnn(world, seed, sizes[0], objective, settings=settings, gradient=gradient)

    _refuse("without --learner rcnn", reward=reward, observations=observations)
    if search:
        _refuse(
            "to a search, which chooses the network",
            cell=cell,
            initial_weights=initial_weights,
            resume=resume,
        )
        if not isinstance(settings or {}, Mapping):
            raise BadInput("For a search, settings must be a dict of changes. They apply to every candidate.")
        world, changes = (
            GymTask(task, observe, env),
            {**cast(Changes, settings or {}), **_given(gradient=gradient, steps=steps)},
        )
        return _training(world, seed, race(world, seed, changes, **inputs), SEARCH_NOTE)

    if resume is not None:
        _refuse("to a resumed agent, which keeps its network", initial_weights=initial_weights, **inputs)
        agent = resuming.load(resume, cell)
        world = task_of(agent, task, observe, env)
        chosen = resuming.settings_for(agent, batched.Settings(), settings, steps=steps, gradient=gradient)
        recipe = Recipe(chosen).resuming(agent)
    else:
        world, (step, initialiser) = GymTask(task, observe, env), cell_names.resolve(cell or elman.step)
        chosen = choose(batched.Settings(), cast(Changes, settings), steps=steps, gradient=gradient)
        recipe = Recipe(chosen, step, initial_weights or initialiser, **inputs)
    return _training(world, seed, _best_of(world, seed, recipe), NOTE)


def task_of(
    agent: Any, source: Source, observe: Sequence[int] | None = None, env: Mapping[str, Any] | None = None
) -> GymTask:
    """The task as `agent` was trained on it, but for what is given here. It must fit the agent."""
    origin = getattr(agent, "origin", {})
    is_same = str(getattr(source, "id", source)).split(":")[-1] == str(origin.get("task")).split(":")[-1]
    recorded = origin.get("env", {}) if is_same or (origin.get("task") is None and callable(source)) else {}
    if missing := set(origin.get("unsaved env", ()) if is_same else ()) - set(env or ()):
        raise BadInput(
            f"An agent's file cannot hold the environment's {sorted(missing)}, so pass env= again."
        )
    observe = origin.get("observe") if observe is None else observe
    task = GymTask(source, observe, {**recorded, **(env or {})}, origin.get("action masks", not origin))
    require_fit(agent, task)
    return task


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

    return Training(study.train(seed), score, RCNN_NOTE, **_origin(world), observations=observations)


def _best_of(world: GymTask, seed: int, recipe: Recipe) -> Iterator[Progress]:
    """Keep the best checkpoint, and end early if it passes the environment's own `reward_threshold`."""
    threshold = world.spec.reward_threshold if world.spec else None

    def validate(agent: Agent, episodes: int) -> Array:
        return returns.episode_returns(world, agent.act, episodes, seed, world.patience, returns.VALIDATION)

    enough = math.inf if threshold is None else threshold
    return keep_best(recipe.train(world, seed), validate, enough=enough, start=recipe.start)


def _training(world: GymTask, seed: int, stream: Iterator[Progress], note: str) -> Training:
    return Training(stream, lambda agent: returns.scores(world, agent.act, seed=seed), note, **_origin(world))


def _origin(task: GymTask) -> dict[str, object]:
    """What an agent's file records of its environment. It has no room for a function or another object."""
    plain = {name: value for name, value in task.options.items() if files.can_record(value)}
    origin: dict[str, object] = {"task": task.id, "observe": task.observed, "action masks": task.action_masks}
    return origin | {"env": plain, "unsaved env": [name for name in task.options if name not in plain]}
