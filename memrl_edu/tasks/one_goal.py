"""The robot with one goal and nothing to remember: the first task in which the agent has a choice."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.tasks import robot
from memrl_edu.tasks import robot_physics as physics
from memrl_edu.tasks.simulation import Simulation

START_DISTANCES = (robot.ROBOT_GAP, 3.0)  # from the goal, at least and at most


@dataclass(frozen=True)
class OneGoalRobot(Simulation):
    """Reaching the goal pays 0.9 and ends the episode. No other step pays or costs anything.

    An action is (left wheel, right wheel). The observation is exp(-distance) to the goal, and the cosine and
    sine of its bearing. States are those of `tasks.robot`, of whose three objects only goal 1 exists.
    """

    time_limit: int = 30

    observation_size = 3
    observation_bounds = ([0, -1, -1], [1, 1, 1])
    actions = robot.Robot.actions
    objects = (robot.GOAL_1,)  # the rows of a state's "objects" to draw

    def __post_init__(self) -> None:
        checks.whole("time_limit", self.time_limit, 1, 1_000_000)

    def draw(self, count: int, rng: Generator) -> Array:
        """The goal in the centre, and the robot somewhere around it with a random heading."""
        distance = rng.uniform(*START_DISTANCES, count)
        angle, heading = rng.uniform(-np.pi, np.pi, (2, count))
        return posed(distance * np.cos(angle), distance * np.sin(angle), heading)

    def observe(self, state: Array) -> Array:
        """The three sensor values, (batch, 3)."""
        dx, dy = robot.offsets(state)
        cos, sin = np.cos(state["heading"]), np.sin(state["heading"])
        return np.column_stack(physics.sense_object(dx[robot.GOAL_1], dy[robot.GOAL_1], cos, sin))

    def advance(self, state: Array, actions: Array) -> tuple[Array, Array, Array]:
        """Drive one step."""
        left, right = checks.finite_array("actions", actions, (len(state), 2)).astype(float).T
        state = state.copy()
        state["x"], state["y"], state["heading"], _ = physics.move(
            state["x"], state["y"], state["heading"], left, right
        )
        arrived = robot.touching(state)[robot.GOAL_1]
        return state, physics.REWARD * arrived, arrived


def posed(x: Array, y: Array, heading: Array | float) -> Array:
    """A batch of states with the goal in the centre and the robot at each (x, y)."""
    state = np.zeros(len(x), robot.STATE)
    state["x"], state["y"], state["heading"], state["flag"] = x, y, heading, 1
    return state
