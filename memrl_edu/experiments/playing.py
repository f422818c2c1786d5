"""`memrl play` and `memrl_edu.record`: score a trained agent on its task, film it, or record its states."""

import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from memrl_edu import checks, storage
from memrl_edu.agents import files
from memrl_edu.agents.base import Agent, Policy, require_fit
from memrl_edu.analysis import car_scores, interventions, playback, returns, robot_scores
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.experiments import saved_tasks
from memrl_edu.gym.outside import GymTask, Source, draw_seeds
from memrl_edu.tasks.mountain_car import MountainCar
from memrl_edu.tasks.robot import FlagBlindRobot, Robot
from memrl_edu.tasks.simulation import Simulation

MOST_FRAMES = 500
ROBOT_EPISODES = 6  # in one film, since each is over in a second


def play(
    file: str | PathLike[str],
    task: Source | None = None,
    gif: str | PathLike[str] | None = None,
    seed: int | None = None,
    cell: Callable | str | None = None,
    env: Mapping[str, Any] | None = None,
) -> dict[str, float]:
    """The scores of the agent in `file`, and an animation in `gif` if that is given.

    The file names its task. But an id of the `module:id` form would import code, so it must be given again as
    `task`, and so must a function that makes the environment. `env` changes the environment's options.
    Without a `seed`, the episodes are those that scored the agent after training.
    """
    agent, film = files.load(file, cell), None if gif is None else Path(gif).expanduser()
    name = task or agent.origin.get("task")
    if task is None and (not isinstance(name, str) or ":" in name):
        example = f", such as --task {name!r} if you trust that module" if name else ""
        raise BadInput(f"This agent's file cannot set up its environment, so name it again{example}.")
    world = _task_of(agent, name, None, env)
    if seed is None:
        seed = agent.origin.get("seed", 0) if isinstance(world, GymTask) else 0
    checks.seed(seed)
    if film:
        storage.require_writable(film)
        if film.suffix.lower() != ".gif":
            raise BadInput(f"The animation's name must end in .gif, which '{film}' does not.")

        from memrl_edu.plots import frames  # matplotlib is slow to import

        frames.save_gif(_film(world, agent, seed), film, per_second=8 if isinstance(world, Robot) else 30)

    if isinstance(world, Robot):
        return robot_scores.score(agent.act, seed=seed, task=world)
    if isinstance(world, MountainCar):
        return car_scores.scores(world, agent.act)
    return returns.scores(world, agent.act, seed=seed)


def record(
    task: Source | GymTask | Simulation,
    agent: Agent | Policy | str | PathLike[str],
    episodes: int = 100,
    seed: int = 0,
    intervene: playback.Intervention | None = None,
    observe: Sequence[int] | None = None,
    env: Mapping[str, Any] | None = None,
) -> playback.Recording:
    """Play episodes without noise, and keep the agent's states, its actions and the environment's `info`.

    `task` is anything that `train` takes, with the agent's own `observe` and `env` unless they are given.
    `agent` may also be its file, or a function like `act`. One seed always gives the same starts, so two
    recordings differ only from where `intervene` first changes something.
    """
    checks.whole("episodes", episodes, 1, 100_000)
    player: Any = files.load(agent) if isinstance(agent, str | PathLike) else agent
    policy, rng = getattr(player, "act", player), returns.fresh_generator(seed)
    try:
        inspect.signature(policy).bind("observations", "state")
    except TypeError:
        raise BadInput("agent must be an agent, its file, or a function of (observations, state).") from None
    world = _task_of(getattr(policy, "__self__", player), task, observe, env)
    watched = None if intervene is None else interventions.Watched(intervene)
    if isinstance(world, GymTask):
        run = playback.play(world, policy, draw_seeds(episodes, rng), intervene=watched)
    else:
        run = _labelled(
            world, playback.play(world, policy, world.draw(episodes, rng), world.time_limit, watched)
        )
    if watched and not watched.changed_something:
        advice = "Its time may lie after the episodes' ends. A function must assign to `moment.memory`."
        warnings.warn(f"The intervention changed nothing. {advice}", stacklevel=2)
    return run


def _labelled(world: Simulation, run: playback.Recording) -> playback.Recording:
    labels = world.labels(np.concatenate(run.states))
    labels = {
        name: values.reshape(*run.states.shape[:2], *values.shape[1:]) for name, values in labels.items()
    }
    info, final = ({name: values[rows] for name, values in labels.items()} for rows in (slice(-1), -1))
    return replace(run, info=info, final_info=final)


def _task_of(agent: Any, task: Any, observe: Sequence[int] | None, env: Mapping[str, Any] | None) -> Any:
    origin = getattr(agent, "origin", {})
    if not (isinstance(task, GymTask | Simulation) or task in ("robot", "mountain-car")):
        return saved_tasks.rebuild(agent, task, observe, env)
    if env or observe:
        raise BadInput(f"observe and env apply to a Gymnasium id or a function, not to {task!r}.")
    if task == "robot":
        task = FlagBlindRobot() if origin.get("control") == "flags alike" else Robot()
    elif task == "mountain-car":
        observed = tuple(origin.get("observe") or (0, 1))
        task = MountainCar(origin.get("setting", "standard"), origin.get("goal", 0.5), observed)
    require_fit(agent, task)
    return task


def _film(task: Any, agent: Agent, seed: int) -> Iterator[Array]:
    from memrl_edu.plots import frames

    if isinstance(task, GymTask):
        yield from _film_outside(task, agent, seed)
        return
    run = record(task, agent, ROBOT_EPISODES if isinstance(task, Robot) else 1, seed)
    for episode, length in enumerate(run.lengths):
        for time in range(length + 1):
            pixels = frames.picture(task, run.states[: length + 1, episode], time)
            yield from [pixels] * (5 if time == length else 1)  # linger on the end


def _film_outside(task: GymTask, agent: Agent, seed: int) -> Iterator[Array]:
    with task.make() as environment:
        if "rgb_array" not in environment.metadata.get("render_modes", ()):
            raise BadInput(
                f"{task.name} cannot be filmed: it needs render(), and 'rgb_array' in its render_modes."
            )
    running = task.start_from(draw_seeds(1, returns.fresh_generator(seed)), render_mode="rgb_array")

    def picture() -> Array:
        try:
            pixels = checks.finite_array(
                "its picture", running.environments[0].render(), ("height", "width", 3)
            )
        except Exception as error:
            raise BadInput(f"{task.name} cannot be filmed: {error!r}.") from error
        return pixels.astype(np.uint8)

    yield picture()
    for _ in playback.follow(running, agent.act, MOST_FRAMES - 1):
        yield picture()
