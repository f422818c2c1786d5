"""`memrl play`: score a saved agent on its task, and film it."""

from collections.abc import Callable, Iterator
from dataclasses import astuple
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from memrl_edu import checks, storage
from memrl_edu.agents import files
from memrl_edu.agents.base import Agent
from memrl_edu.analysis import car_scores, playback, robot_scores
from memrl_edu.analysis.returns import fresh_generator
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.experiments import gym_tasks
from memrl_edu.gym.outside import GymEpisodes, GymTask, Source
from memrl_edu.tasks.mountain_car import MountainCar
from memrl_edu.tasks.robot import FlagBlindRobot, Robot

MOST_FRAMES = 500
ROBOT_EPISODES = 6  # in one film, since each is over in a second


def play(
    file: str | PathLike[str],
    task: Source | None = None,
    gif: str | PathLike[str] | None = None,
    seed: int = 0,
    cell: Callable | None = None,
) -> dict[str, float]:
    """The scores of the agent in `file`, and an animation in `gif` if that is given.

    The file names its task. But an id of the `module:id` form would import code, so it must be given again as
    `task`, and so must a function that makes the environment.
    """
    agent, film = files.load(file, cell), None if gif is None else Path(gif).expanduser()
    checks.seed(seed)
    world = _task_of(agent, task)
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
    return gym_tasks.scores(world, agent, seed=seed)


def _task_of(agent: Any, named: Source | None) -> Robot | MountainCar | GymTask:
    origin = agent.origin
    name, observe = named or origin.get("task"), origin.get("observe")
    if named is None and (not isinstance(name, str) or ":" in name):
        example = f", such as --task {name!r} if you trust that module" if name else ""
        raise BadInput(f"This agent's file cannot set up its environment, so name it again{example}.")

    task: Robot | MountainCar | GymTask
    if name == "robot":
        task = FlagBlindRobot() if origin.get("control") == "flags alike" else Robot()
    elif name == "mountain-car":
        task = MountainCar(
            origin.get("setting", "standard"), origin.get("goal", 0.5), tuple(observe or (0, 1))
        )
    else:
        task = GymTask(name, observe)
    if task.observation_size != agent.observation_size or not _alike(task.actions, agent.actions):
        raise BadInput(
            f"The agent sees {agent.observation_size} entries and has the actions {agent.actions}, "
            f"but the task shows {task.observation_size} and takes {task.actions}."
        )
    return task


def _alike(first: Any, second: Any) -> bool:
    """Whether two action spaces are the same, but for float32's rounding of their bounds."""
    ours, theirs = (np.array(astuple(space), np.float32) for space in (first, second))
    return np.array_equal(ours, theirs)


def _film(task: Robot | MountainCar | GymTask, agent: Agent, seed: int) -> Iterator[Array]:
    from memrl_edu.plots import frames

    rng = fresh_generator(seed)
    if isinstance(task, GymTask):
        yield from _film_outside(task, agent, rng)
        return
    starts = task.draw(ROBOT_EPISODES if isinstance(task, Robot) else 1, rng)
    run = playback.play(task, agent.act, starts, task.time_limit)
    for episode, length in enumerate(run.lengths):
        for time in range(length + 1):
            pixels = frames.picture(task, run.states[: length + 1, episode], time)
            yield from [pixels] * (5 if time == length else 1)  # linger on the end


def _film_outside(task: GymTask, agent: Agent, rng: np.random.Generator) -> Iterator[Array]:
    with task.make(render_mode="rgb_array") as environment:
        episode, memory = GymEpisodes(task, [environment], rng), None
        for _ in range(MOST_FRAMES):
            try:
                pixels = checks.finite_array("its picture", environment.render(), ("height", "width", 3))
            except Exception as error:
                raise BadInput(f"{task.name} cannot be filmed: {error!r}.") from error
            yield pixels.astype(np.uint8)
            actions, memory = agent.act(episode.observation, memory)
            step = episode.step(actions)
            if step.terminated[0] or step.truncated[0]:
                return
