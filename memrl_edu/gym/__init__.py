"""Our tasks as Gymnasium environments, and Gymnasium's environments as our tasks.

Importing this package registers ours, so `gymnasium.make("memrl_edu.gym:memrl_edu/Robot-v0")` works anywhere.
"""

import gymnasium

from memrl_edu.gym.environments import TASKS

for name, task in TASKS.items():
    gymnasium.register(
        name,
        entry_point="memrl_edu.gym.environments:Environment",
        vector_entry_point="memrl_edu.gym.environments:VectorEnvironment",
        max_episode_steps=task().time_limit,
        kwargs={"task": name},
    )
