"""Our tasks as Gymnasium environments, and Gymnasium's environments as our tasks.

Importing this package registers ours, so `gymnasium.make("memrl_edu.gym:memrl_edu/Robot-v0")` works anywhere.
"""

from functools import partial
from typing import Any

import gymnasium

from memrl_edu.tasks.mountain_car import MountainCar
from memrl_edu.tasks.one_goal import OneGoalRobot
from memrl_edu.tasks.robot import Robot
from memrl_edu.tasks.t_maze import TMaze

TASKS: dict[str, Any] = {
    "memrl_edu/Robot-v0": Robot,
    "memrl_edu/OneGoalRobot-v0": OneGoalRobot,
    "memrl_edu/MountainCar-v0": MountainCar,
    "memrl_edu/SimplifiedMountainCar-v0": partial(MountainCar, setting="simplified"),
    "memrl_edu/TMaze-v0": TMaze,
}

for name, task in TASKS.items():
    gymnasium.register(
        name,
        entry_point="memrl_edu.gym.environments:Environment",
        vector_entry_point="memrl_edu.gym.environments:VectorEnvironment",
        max_episode_steps=task().time_limit,
        kwargs={"task": task},
    )
