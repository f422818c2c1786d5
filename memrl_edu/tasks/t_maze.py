"""The T-maze: a sign at the start of a corridor says which way to turn at its end."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.tasks.base import Discrete
from memrl_edu.tasks.simulation import Simulation

LEFT, RIGHT = 0, 1  # the actions
PLACE, TURN, SIGN = 0, 1, 2  # the first columns of a state
MAX_LENGTH = 1000


@dataclass(frozen=True)
class TMaze(Simulation):
    """Every step carries the agent one place on, so only its action at the junction counts.

    An observation is (sign, junction). The sign reads -1 for left or 1 for right at place 0, and 0 elsewhere,
    give or take the noise. The junction reads 1 at place `length`. The turn there ends the episode, and pays
    1 if it obeys the sign. So the mean return is the success rate, and without memory it is 0.5.

    A state holds the place, the turn taken (-1, 1, or 0 until then), and the sign sensor's reading at every
    place, beginning with the sign itself.
    """

    length: int = 10  # steps from the sign to the junction
    noise: float = 0.0  # after place 0, the sign sensor reads uniformly within this distance of 0

    actions = Discrete(2)
    observation_size = 2
    time_limit = MAX_LENGTH + 2  # never reached, whatever the length

    def __post_init__(self) -> None:
        checks.whole("length", self.length, 1, MAX_LENGTH)
        checks.between("noise", self.noise, 0, 1)

    @property
    def observation_bounds(self) -> Array:
        """The lowest and the highest observation."""
        return np.array([[-1.0, 0.0], [1.0, 1.0]])

    def with_signs(self, signs: ArrayLike, rng: Generator) -> Array:
        """The first states of episodes whose signs are chosen, each -1 or 1."""
        signs = checks.finite_array("signs", signs, ("batch",))
        if not (np.abs(signs) == 1).all():
            raise BadInput("signs must be -1 (left) or 1 (right).")
        readings = rng.uniform(-self.noise, self.noise, (len(signs), self.length))
        return np.column_stack([np.zeros((len(signs), SIGN)), signs, readings])

    def draw(self, count: int, rng: Generator) -> Array:
        """Either sign, with equal chance."""
        return self.with_signs(rng.choice([-1, 1], count), rng)

    def observe(self, state: Array) -> Array:
        """The sign sensor's reading here, and whether this is the junction."""
        place = state[:, PLACE].astype(int)
        return np.column_stack([state[np.arange(len(state)), SIGN + place], place == self.length])

    def labels(self, state: Array) -> dict[str, Array]:
        """The sign, and the place in the corridor."""
        return {"sign": state[:, SIGN].astype(int), "place": state[:, PLACE].astype(int)}

    def advance(self, state: Array, actions: Array) -> tuple[Array, Array, Array]:
        """Move one place on, or turn if this is the junction."""
        turn = 2.0 * checks.finite_array("actions", actions, (len(state),)) - 1
        if not (np.abs(turn) == 1).all():
            raise BadInput("actions must be 0 (left) or 1 (right).")
        turning = state[:, PLACE] == self.length
        state = state.copy()
        state[:, PLACE] += ~turning
        state[:, TURN] = turn * turning
        return state, (state[:, TURN] == state[:, SIGN]).astype(float), turning
