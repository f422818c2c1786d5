"""The online rule on the robot, compiled by numba: `online_rule.Learner`, several hundred times faster.

It calls the task's own equations. It differs from the definition in rounding alone: float32 weights, a
rational tanh, and no tracing back of a gradient that has vanished. This is the only module that uses numba.
"""

import hashlib
import inspect
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput, MemrlError
from memrl_edu.learners import td
from memrl_edu.learners.online_rule import TARGET_BOUND, Rule
from memrl_edu.networks.heads import CRITIC_OFFSET
from memrl_edu.tasks import robot_physics as physics
from memrl_edu.tasks.robot import Robot

SENSORS = Robot.observation_size
MEMORY = SENSORS + 1  # a row of inputs holds the sensors, a 1 for the bias, and from here on the hidden state
VANISHED = 1e-12  # smaller gradients change no float32 weight, and arithmetic on the smallest is very slow
f32 = np.float32

# Reordered sums let the compiler use vector instructions. NaN and infinity keep their meaning.
jitable = register_jitable(fastmath={"reassoc", "contract", "nsz", "arcp"}, error_model="numpy")


class Learner:
    """The same three members as `online_rule.Learner`: `weights`, `begin` and `learn`."""

    STEPS_PER_REPORT = 10_000

    def __init__(self, weights: Weights, rule: Rule) -> None:
        if _fingerprint() != _COMPILED_FROM:
            raise MemrlError("The robot's equations have changed since they were compiled: restart Python.")
        self.constants = (float(rule.discount), float(rule.rate), float(rule.feedback_rate))
        self.layer = np.vstack([weights["input"], weights["bias"], weights["feedback"]], dtype=f32)
        self.output = np.vstack([weights["critic"], *weights["actor"].T], dtype=f32)
        self.output_bias = np.concatenate([weights["critic_bias"], weights["actor_bias"]], dtype=f32)
        self.history = np.zeros((rule.window + 1, len(self.layer)), f32)  # rows of inputs, used in rotation

    @property
    def weights(self) -> Weights:
        """A copy, under the usual names."""
        layer, output, bias = self.layer.copy(), self.output.copy(), self.output_bias.copy()
        hidden = {"input": layer[:SENSORS], "bias": layer[SENSORS], "feedback": layer[MEMORY:]}
        return hidden | {
            "critic": output[0],
            "critic_bias": bias[:1],
            "actor": output[1:].T,
            "actor_bias": bias[1:],
        }

    def begin(self, task: Robot, start: Array) -> None:
        """Start an episode from a state, a batch of one, with an empty memory."""
        if type(task) is not Robot:
            raise BadInput(f"Only the plain robot task is compiled, not {type(task).__name__}.")
        self.state, self.age = start.copy(), 0
        self.history[0] = 0

    def learn(self, noises: Array, size: float) -> tuple[int, float, bool]:
        """Take a step for each row of `noises`, times `size`, unless the episode terminates first."""
        network = (self.layer, self.output, self.output_bias)
        steps, earned, won = _entry(
            *network, self.history, self.state, self.age, noises, size, *self.constants
        )
        self.age += steps
        return steps, earned, won


@jitable
def _learn(
    layer: Array, output: Array, output_bias: Array, history: Array, state: Array, age: int,
    noises: Array, size: float, discount: float, rate: float, feedback_rate: float,
) -> tuple[int, float, bool]:  # fmt: skip
    robot, units, earned = state[0], layer.shape[1], 0.0
    outputs, d_outputs, ahead = np.empty(3, f32), np.empty(3, f32), np.empty(units, f32)
    d_drives, change = np.empty((len(history), units), f32), np.empty_like(layer)
    _sense(robot, history[age % len(history)])

    for step in range(len(noises)):
        inputs, following = history[(age + step) % len(history)], history[(age + step + 1) % len(history)]
        hidden = following[MEMORY:]
        _think(layer, inputs, hidden)
        for k in range(3):
            outputs[k] = _sigmoid(np.dot(output[k], hidden) + output_bias[k])

        left, right = size * noises[step, 0], size * noises[step, 1]
        reward, won = _advance(robot, outputs[1] + left, outputs[2] + right)
        _sense(robot, following)
        _think(layer, following, ahead)
        next_value = _sigmoid(np.dot(output[0], ahead) + output_bias[0]) + CRITIC_OFFSET
        error = td.td_error(reward, outputs[0] + CRITIC_OFFSET, next_value, discount * (not won))

        for k, push in enumerate((error, left * error, right * error)):  # equations 1 and 2
            target = min(max(outputs[k] + push, -TARGET_BOUND), TARGET_BOUND)
            d_outputs[k] = (outputs[k] - target) * _slope(outputs[k])
        _trace_back(layer, output, d_outputs, history, age + step, d_drives)

        np.dot(history.T, d_drives, change)
        _descend(layer[:MEMORY].ravel(), change[:MEMORY].ravel(), rate)
        _descend(layer[MEMORY:].ravel(), change[MEMORY:].ravel(), feedback_rate)
        _descend(output_bias, d_outputs, rate)
        for k in range(3):
            _descend(output[k], hidden, rate * d_outputs[k])

        earned += reward
        if won:
            return step + 1, earned, True
    return len(noises), earned, False


@jitable
def _trace_back(
    layer: Array, output: Array, d_outputs: Array, history: Array, now: int, d_drives: Array
) -> None:
    """Backpropagation through time: fill `d_drives`, row for row with `history`, back from step `now`."""
    rows, feedback = len(history), layer[MEMORY:]
    d_drives[:] = 0
    np.dot(d_outputs, output, d_drives[now % rows])
    oldest = max(0, now - rows + 2)
    for time in range(now, oldest - 1, -1):
        d_drive, hidden, size = d_drives[time % rows], history[(time + 1) % rows, MEMORY:], f32(0)
        for i in range(len(d_drive)):
            value = d_drive[i] * _slope(hidden[i])
            d_drive[i] = value if abs(value) > f32(VANISHED) else f32(0)
            size += abs(d_drive[i])
        if size == 0 or time == oldest:
            break
        np.dot(feedback, d_drive, d_drives[(time - 1) % rows])


@jitable
def _sense(robot: Array, inputs: Array) -> None:
    """`Robot.observe`, for one robot."""
    x, y, cos, sin = robot["x"], robot["y"], np.cos(robot["heading"]), np.sin(robot["heading"])
    for k in range(3):
        dx, dy = robot["objects"][k, 0] - x, robot["objects"][k, 1] - y
        inputs[k], inputs[5 + k], inputs[8 + k] = physics.sense_object(dx, dy, cos, sin)
    inputs[3], inputs[4] = physics.sense_walls(x, y, cos, sin)
    shown = robot["flag"] * _is_on(robot, 0)
    inputs[11], inputs[12], inputs[SENSORS] = shown == 1, shown == 2, 1


@jitable
def _advance(robot: Array, left: float, right: float) -> tuple[float, bool]:
    """`Robot.advance`, for one robot and in place."""
    robot["x"], robot["y"], robot["heading"], bumped = physics.move(
        robot["x"], robot["y"], robot["heading"], left, right
    )
    robot["pressed"] |= _is_on(robot, 0)
    return physics.judge(robot["pressed"], robot["flag"], _is_on(robot, 1), _is_on(robot, 2), bumped)


@jitable
def _is_on(robot: Array, k: int) -> bool:
    return physics.is_on(robot["objects"][k, 0] - robot["x"], robot["objects"][k, 1] - robot["y"])


@jitable
def _think(layer: Array, inputs: Array, hidden: Array) -> None:
    """`elman.step`, written into `hidden`."""
    np.dot(inputs, layer, hidden)
    for i in range(len(hidden)):
        hidden[i] = _sigmoid(hidden[i])


@jitable
def _sigmoid(drive: np.float32) -> np.float32:
    """tanh(drive / 2) / 2, to within 2e-6, from Lambert's continued fraction cut after 11 terms."""
    x = min(max(f32(0.5) * drive, f32(-6.9)), f32(6.9))
    square, above, below = x * x, f32(0), f32(0)
    for term in (1.0, 2145.0, 675675.0, 64324260.0, 1964187225.0, 13749310575.0):
        above = above * square + f32(term)
    for term in (66.0, 45045.0, 7567560.0, 413513100.0, 6547290750.0, 13749310575.0):
        below = below * square + f32(term)
    return f32(0.5) * x * above / below


@jitable
def _slope(output: np.float32) -> np.float32:
    return f32(0.25) - output * output


@jitable
def _descend(weights: Array, gradient: Array, rate: float) -> None:
    for i in range(len(weights)):
        weights[i] -= f32(rate) * gradient[i]


def _shared() -> list[Callable]:
    """The plain functions of other modules that the loop calls."""
    return [td.td_error, *filter(inspect.isfunction, vars(physics).values())]


def _fingerprint() -> str:
    """Changes with any equation or constant that the loop takes from another module, as it is now loaded."""
    code = [
        (f.__code__.co_code, f.__code__.co_consts, f.__code__.co_names, f.__defaults__) for f in _shared()
    ]
    constants = [(name, value) for name, value in vars(physics).items() if name.isupper()]
    return hashlib.sha256(repr((code, constants, SENSORS, TARGET_BOUND, CRITIC_OFFSET)).encode()).hexdigest()


def _compile(fingerprint: str) -> Callable:
    """numba's disk cache notices edits to this file only. But it also keys on what a function closes over."""

    def entry(*arguments: Any) -> tuple[int, float, bool]:
        fingerprint  # noqa: B018
        return _learn(*arguments)

    for function in _shared():
        register_jitable(function)
    try:
        return numba.njit(cache=True)(entry)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return numba.njit(entry)


_COMPILED_FROM = _fingerprint()
_entry = _compile(_COMPILED_FROM)
