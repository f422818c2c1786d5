"""Mountain car: an underpowered car must rock back and forth to climb out of a valley."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.tasks.base import Discrete
from memrl_edu.tasks.simulation import Simulation

# The constants of Gymnasium's MountainCar-v0.
LEFT_WALL, RIGHT_END = -1.2, 0.6
MAX_SPEED = 0.07
FORCE, GRAVITY = 0.001, 0.0025
START_RANGE = (-0.6, -0.4)

HOLD_OF_SETTING = {"standard": 1, "simplified": 5}  # simulator steps to a decision


def roll(position: Array, velocity: Array, push: Array) -> tuple[Array, Array]:
    """One simulator step, under a push of -1, 0 or 1. The left wall stops the car dead."""
    velocity = velocity + (FORCE * push - GRAVITY * np.cos(3 * position))
    velocity = np.minimum(np.maximum(velocity, -MAX_SPEED), MAX_SPEED)
    position = np.minimum(np.maximum(position + velocity, LEFT_WALL), RIGHT_END)
    return position, velocity * ((position > LEFT_WALL) | (velocity > 0))


def height(position: Array) -> Array:
    """The hill, for drawing. Gravity pulls in proportion to its slope."""
    return 0.45 * np.sin(3 * position) + 0.55


def at_rest(positions: ArrayLike) -> Array:
    """States, (batch, 2), of cars that stand still at `positions`."""
    positions = checks.finite_array("positions", positions, ("batch",))
    return np.column_stack([positions, np.zeros(len(positions))])


@dataclass(frozen=True)
class MountainCar(Simulation):
    """A state is (position, velocity). Actions 0, 1 and 2 push left, coast and push right.

    The reward is the one of Schaefer, Udluft and Zimmermann: 1 at the goal, and 0 elsewhere. Their simplified
    setting holds each decision for five simulator steps.
    """

    setting: str = "standard"
    goal: float = 0.5
    observed: tuple[int, ...] = (0, 1)  # (0,) hides the velocity
    time_limit: int = 200  # decisions

    actions = Discrete(3)

    def __post_init__(self) -> None:
        checks.one_of("setting", self.setting, HOLD_OF_SETTING)
        checks.between("goal", self.goal, START_RANGE[1], RIGHT_END)
        checks.entries(self.observed, 2)
        checks.whole("time_limit", self.time_limit, 1, 10_000_000)

    @property
    def observation_size(self) -> int:
        """How many of position and velocity the agent sees."""
        return len(self.observed)

    @property
    def observation_bounds(self) -> Array:
        """The lowest and the highest observation."""
        return self.observe(np.array([[LEFT_WALL, -MAX_SPEED], [RIGHT_END, MAX_SPEED]]))

    @property
    def hold(self) -> int:
        """Simulator steps to a decision."""
        return HOLD_OF_SETTING[self.setting]

    def draw(self, count: int, rng: Generator) -> Array:
        """Cars at rest near the bottom of the valley."""
        return at_rest(rng.uniform(*START_RANGE, count))

    def observe(self, state: Array) -> Array:
        """The entries of the state that are not hidden."""
        return state[:, list(self.observed)]

    def labels(self, state: Array) -> dict[str, Array]:
        """Both entries of the state, observed or not."""
        return {"position": state[:, 0], "velocity": state[:, 1]}

    def advance(self, state: Array, actions: Array) -> tuple[Array, Array, Array]:
        """Carry out one decision. A car that arrives in the middle of it stops there."""
        push = checks.finite_array("actions", actions, (len(state),)) - 1.0
        if not ((push == 0) | (np.abs(push) == 1)).all():
            raise BadInput("actions must be 0 (left), 1 (coast) or 2 (right).")
        arrived = np.zeros(len(state), bool)
        for _ in range(self.hold):
            rolled = np.column_stack(roll(state[:, 0], state[:, 1], push))
            state = np.where(arrived[:, None], state, rolled)
            arrived = (state[:, 0] >= self.goal) & (state[:, 1] >= 0)
        return state, arrived.astype(float), arrived
