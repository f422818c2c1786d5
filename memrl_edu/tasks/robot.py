"""The robot task: step on the switch, read the flag there, then drive to the goal that it named."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.tasks import robot_physics as physics
from memrl_edu.tasks.base import Continuous
from memrl_edu.tasks.simulation import Simulation

STATE = np.dtype(
    [
        ("x", float),
        ("y", float),
        ("heading", float),  # radians, counter-clockwise from the x axis
        ("objects", float, (3, 2)),  # x and y of the switch, goal 1 and goal 2
        ("flag", int),  # 1 or 2: which goal pays
        ("pressed", bool),  # whether the robot has been on the switch
    ],
    align=True,
)
SWITCH, GOAL_1, GOAL_2 = range(3)  # rows of "objects"
FLAGS = slice(11, 13)  # entries of the observation
SIDE_OF_LEVEL = {1: 2.0, 2: 3.0, 3: 4.0}  # of the central square in which everything starts
OBJECT_GAP = 2 * physics.RADIUS
ROBOT_GAP = physics.RADIUS + physics.TRACK / 2


@dataclass(frozen=True)
class Robot(Simulation):
    """Utsunomiya and Shibata's task. An action is (left wheel, right wheel); the observation's entries are

    - 0-2: exp(-distance) to the switch, goal 1 and goal 2
    - 3-4: exp(-distance) to the wall ahead and the wall behind
    - 5-7 and 8-10: the cosines and the sines of the three objects' bearings
    - 11-12: the two flags, which are 0 except on the switch
    """

    level: int = 3
    time_limit: int = 64

    observation_size = 13
    observation_bounds = ([0] * 5 + [-1] * 6 + [0] * 2, [1] * 13)
    actions = Continuous(low=(-0.4, -0.4), high=(0.4, 0.4))

    def __post_init__(self) -> None:
        checks.one_of("level", self.level, SIDE_OF_LEVEL)
        checks.whole("time_limit", self.time_limit, 1, 1_000_000)

    def draw(self, count: int, rng: Generator) -> Array:
        """Random layouts in which nothing overlaps, with a random heading and flag."""
        points = _scatter(count, SIDE_OF_LEVEL[self.level], rng)
        state = np.zeros(count, STATE)
        state["objects"] = points[:, :3]
        state["x"], state["y"] = points[:, 3].T
        state["heading"] = rng.uniform(-np.pi, np.pi, count)
        state["flag"] = rng.integers(1, 3, count)
        return state

    def observe(self, state: Array) -> Array:
        """The 13 sensor values, (batch, 13)."""
        dx, dy = offsets(state)
        cos, sin = np.cos(state["heading"]), np.sin(state["heading"])
        on_switch = physics.is_on(dx[SWITCH], dy[SWITCH])
        sensors = np.empty((13, len(state)), np.float32)
        sensors[0:3], sensors[5:8], sensors[8:11] = physics.sense_object(dx, dy, cos, sin)
        sensors[3], sensors[4] = physics.sense_walls(state["x"], state["y"], cos, sin)
        sensors[11], sensors[12] = on_switch & (state["flag"] == 1), on_switch & (state["flag"] == 2)
        return sensors.T

    def labels(self, state: Array) -> dict[str, Array]:
        """The flag, whether the robot has been on the switch, and its pose."""
        return {name: state[name] for name in ("flag", "pressed", "x", "y", "heading")}

    def advance(self, state: Array, actions: Array) -> tuple[Array, Array, Array]:
        """Drive one step."""
        left, right = checks.finite_array("actions", actions, (len(state), 2)).astype(float).T
        state = state.copy()
        state["x"], state["y"], state["heading"], bumped = physics.move(
            state["x"], state["y"], state["heading"], left, right
        )
        on = touching(state)
        state["pressed"] |= on[SWITCH]
        reward, won = physics.judge(state["pressed"], state["flag"], on[GOAL_1], on[GOAL_2], bumped)
        return state, reward, won


class FlagBlindRobot(Robot):
    """A control: both flag sensors light up on the switch, so nothing tells the robot which goal pays."""

    def observe(self, state: Array) -> Array:
        """The 13 sensor values, with the two flags alike."""
        sensors = super().observe(state)
        sensors[:, FLAGS] = sensors[:, FLAGS].sum(axis=1, keepdims=True)
        return sensors


def layout(
    switch: ArrayLike, goal_1: ArrayLike, goal_2: ArrayLike, robot: ArrayLike, heading: float, flag: int
) -> Array:
    """A start of your own choosing, as a batch of one. Each place is (x, y)."""
    places = checks.finite_array("the four places", [switch, goal_1, goal_2, robot], (4, 2))
    checks.between("the largest coordinate", np.abs(places).max(), 0, physics.HALF_FIELD)
    checks.finite_array("heading", heading, ())
    checks.one_of("flag", flag, (1, 2))
    return np.array([(*places[3], heading, places[:3], flag, False)], STATE)


def with_flag(state: Array, flag: int) -> Array:
    """The same layouts under another flag."""
    state = state.copy()
    state["flag"] = flag
    return state


def offsets(state: Array) -> tuple[Array, Array]:
    """dx and dy from the robot to the switch, goal 1 and goal 2, each (3, *state.shape)."""
    x, y = state["objects"].transpose(-1, -2, *range(state.ndim)).copy()  # so that robots lie side by side
    return x - state["x"], y - state["y"]


def touching(state: Array) -> Array:
    """Whether the robot is on the switch, goal 1 and goal 2, (3, *state.shape)."""
    return physics.is_on(*offsets(state))


def _scatter(count: int, side: float, rng: Generator) -> Array:
    """Centres of the three objects and the robot, (count, 4, 2), drawn again until all four are apart."""
    found = np.empty((0, 4, 2))
    while len(found) < count:
        x, y = points = rng.uniform(-side / 2, side / 2, (2, 4, 2 * count + 64))
        apart = np.ones(x.shape[1], bool)
        for i, j in itertools.combinations(range(4), 2):
            gap = ROBOT_GAP if j == 3 else OBJECT_GAP
            apart &= (x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2 > gap**2
        found = np.concatenate([found, points.T[apart]])
    return found[:count]
