"""A search for the quickest way up the hill, which the paper's authors tuned by hand."""

import numpy as np

from memrl_edu import checks
from memrl_edu.analysis.car_scores import TABLE_START
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.tasks.mountain_car import LEFT_WALL, MountainCar, at_rest


def quickest_actions(task: MountainCar, position: float = TABLE_START, bins: int = 300) -> Array:
    """The shortest sequence of actions found that takes a car from rest at `position` to the goal.

    The search is breadth first, but follows only the rim of the states that can be reached: in each of `bins`
    ranges of position, the car that is fastest to the left and the one that is fastest to the right. The
    sequence does arrive. That none is shorter is not proved.
    """
    checks.between("position", position, LEFT_WALL, task.goal)
    checks.whole("bins", bins, 1, 100_000)
    choices, states, survivors = task.actions.count, at_rest([position]), list[Array]()
    for _ in range(task.time_limit):
        # Row i of the new states comes from row i // choices of the old, by action i % choices.
        actions = np.tile(np.arange(choices), len(states))
        states, _, arrived = task.advance(states.repeat(choices, axis=0), actions)
        if arrived.any():
            rows = [int(arrived.argmax())]
            for kept in reversed(survivors):
                rows.append(kept[rows[-1] // choices])
            return np.array(rows[::-1]) % choices
        survivors.append(_rim(states, bins))
        states = states[survivors[-1]]
    raise BadInput(
        f"The search found no way to the goal within the time limit of {task.time_limit} decisions."
    )


def _rim(states: Array, bins: int) -> Array:
    position, velocity = states.T
    ranges = np.digitize(position, np.linspace(position.min(), position.max(), bins))
    order = np.lexsort((velocity, ranges))
    lowest = np.diff(ranges[order], prepend=-1) > 0
    return order[lowest | np.roll(lowest, -1)]
