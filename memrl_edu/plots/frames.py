"""Pictures of a task's state as arrays of pixels, and animations made of them."""

from collections.abc import Iterable
from functools import singledispatch
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from PIL import Image

from memrl_edu import storage
from memrl_edu.arrays import Array
from memrl_edu.plots import car, maze, robot, style
from memrl_edu.tasks.mountain_car import MountainCar, height
from memrl_edu.tasks.one_goal import OneGoalRobot
from memrl_edu.tasks.robot import Robot
from memrl_edu.tasks.t_maze import TMaze


def picture(task: Any, states: Array, upto: int | None = None) -> Array:
    """RGB pixels, (height, width, 3), of an episode's states, (time, ...), at time `upto` or at its end."""
    drawing, axes = style.figure(size=(3.2, 3.2))
    drawing.set(facecolor="white", layout_engine="none")
    axes.set_position((0.02, 0.02, 0.96, 0.96))
    draw(task, axes, states, len(states) - 1 if upto is None else upto)
    axes.set_axis_off()
    canvas: Any = drawing.canvas
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def save_gif(pictures: Iterable[Array], path: Path, per_second: float) -> None:
    """Write an animation that loops."""
    first, *rest = (Image.fromarray(pixels).quantize(64, Image.Quantize.FASTOCTREE) for pixels in pictures)
    with storage.atomic_write(path) as file:
        first.save(
            file, "gif", save_all=True, append_images=rest, duration=max(20, 1000 / per_second), loop=0
        )


@singledispatch
def draw(task: Any, axes: Axes, states: Array, time: int) -> None:
    """Draw one moment of an episode. Each kind of task registers its own way."""
    raise NotImplementedError(f"There is no picture of a {type(task).__name__}.")


@draw.register
def _robot(task: Robot, axes: Axes, states: Array, time: int) -> None:
    robot.draw_field(axes, states[0], robot.reach(states))
    robot.draw_path(axes, states[: time + 1])


@draw.register
def _one_goal(task: OneGoalRobot, axes: Axes, states: Array, time: int) -> None:
    robot.draw_field(axes, states[0], robot.reach(states), task.objects)
    robot.draw_path(axes, states[: time + 1])


@draw.register
def _car(task: MountainCar, axes: Axes, states: Array, time: int) -> None:
    car.draw_hill(axes, task.goal)
    axes.plot(states[time, 0], height(states[time, 0]) + 0.04, "o", markersize=12, clip_on=False)


@draw.register
def _maze(task: TMaze, axes: Axes, states: Array, time: int) -> None:
    axes.set(xlim=(-2, 2), ylim=(-1, task.length + 1))
    maze.draw_maze(axes, task.length)
    maze.draw_episode(axes, task.length, states[time])
