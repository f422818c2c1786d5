"""The robot's equations (Utsunomiya and Shibata, section 3).

Every function takes separate components and uses only arithmetic, `minimum`, `maximum` and masks. The same
code therefore serves NumPy arrays, in `tasks.robot`, and plain numbers, in the compiled online learner.
"""

import numpy as np

from memrl_edu.arrays import Numbers

HALF_FIELD = 7.5  # the field is a square, centred on the origin
RADIUS = 0.5  # of the switch and of each goal
TRACK = 0.32  # the distance between the wheels
WHEEL_GAIN = 1.25
MAX_TRAVEL = 0.5  # of one wheel in one step
REWARD = 0.9
PENALTY = -0.1
TINY = 1e-12  # keeps a division by zero finite


def wheel_travel(action: Numbers) -> Numbers:
    """How far a wheel rolls in one step."""
    return np.minimum(np.maximum(WHEEL_GAIN * action, -MAX_TRAVEL), MAX_TRAVEL)


def move(x: Numbers, y: Numbers, heading: Numbers, left: Numbers, right: Numbers) -> tuple[Numbers, ...]:
    """Drive along the arc that two wheel actions give; return x, y, heading and whether a wall was hit.

    The robot ends up along the arc's chord, which points half way through the turn. A move that would
    leave the field is cancelled, but its turn is kept.
    """
    left, right = wheel_travel(left), wheel_travel(right)
    turn = (right - left) / TRACK
    half_turn = turn / 2 + TINY * (turn == 0)
    chord = (left + right) / 2 * (np.sin(half_turn) / half_turn)
    direction = heading + turn / 2
    dx, dy = chord * np.cos(direction), chord * np.sin(direction)
    reach = np.maximum(np.abs(x + dx), np.abs(y + dy))
    inside = reach <= HALF_FIELD
    return x + inside * dx, y + inside * dy, heading + turn, reach > HALF_FIELD


def is_on(dx: Numbers, dy: Numbers) -> Numbers:
    """Whether the robot stands on an object whose centre is (dx, dy) away from its own."""
    return dx * dx + dy * dy < RADIUS * RADIUS


def sense_object(dx: Numbers, dy: Numbers, cos: Numbers, sin: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """exp(-distance), and the cosine and sine of the bearing, of an object at offset (dx, dy).

    The robot faces along (cos, sin), and bearings run counter-clockwise from there.
    """
    distance = np.sqrt(dx * dx + dy * dy) + TINY
    return np.exp(-distance), (dx * cos + dy * sin) / distance, (dy * cos - dx * sin) / distance


def sense_walls(x: Numbers, y: Numbers, cos: Numbers, sin: Numbers) -> tuple[Numbers, Numbers]:
    """exp(-distance) to the wall straight ahead, and to the wall straight behind."""
    along_x, along_y = np.sign(cos) * x, np.sign(sin) * y
    speed_x, speed_y = np.abs(cos) + TINY, np.abs(sin) + TINY
    ahead = np.minimum((HALF_FIELD - along_x) / speed_x, (HALF_FIELD - along_y) / speed_y)
    behind = np.minimum((HALF_FIELD + along_x) / speed_x, (HALF_FIELD + along_y) / speed_y)
    return np.exp(-ahead), np.exp(-behind)


def judge(
    pressed: Numbers, flag: Numbers, on_goal_1: Numbers, on_goal_2: Numbers, bumped: Numbers
) -> tuple[Numbers, Numbers]:
    """The reward for a step, and whether it won: the flagged goal wins once the switch has been pressed.

    Any other step that ends on a goal, or against a wall, is penalised.
    """
    won = pressed & ((on_goal_1 & (flag == 1)) | (on_goal_2 & (flag == 2)))
    return won * REWARD + (1 - won) * (on_goal_1 | on_goal_2 | bumped) * PENALTY, won
