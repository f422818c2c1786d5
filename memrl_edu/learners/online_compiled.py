"""The online rule on the robot, compiled by numba: `online_rule.Learner`, over a thousand times faster.

It calls the task's own equations. It differs from the definition in rounding alone: float32 weights, a
rational tanh, and no tracing back of a gradient that has vanished. This is the only module that uses numba.
"""

import hashlib
import inspect
import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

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
BLOCK = 64  # sums that are formed side by side; the paper's 13 + 1 + 50 inputs are just one block
f32 = np.float32

# Reordered sums let the compiler use vector instructions. NaN and infinity keep their meaning. The loops
# below are written out because, at this size, a call to BLAS costs more than its arithmetic.
jitable = register_jitable(
    fastmath={"reassoc", "contract", "nsz", "arcp"}, error_model="numpy", forceinline=True
)


class Learner:
    """The same three members as `online_rule.Learner`: `weights`, `begin` and `learn`."""

    STEPS_PER_REPORT = 10_000

    def __init__(self, weights: Weights, rule: Rule) -> None:
        if _fingerprint() != _COMPILED_FROM:
            raise MemrlError("The robot's equations have changed since they were compiled: restart Python.")
        incoming = np.vstack([weights["input"], weights["bias"], weights["feedback"]]).T
        units, entries = incoming.shape
        width = BLOCK * math.ceil(entries / BLOCK)  # rows are padded with zeros
        self.layer = _aligned_zeros(units, width)  # a row of weights for each hidden neuron
        self.layer[:, :entries] = incoming
        self.output = np.vstack([weights["critic"], *weights["actor"].T], dtype=f32)
        self.output_bias = np.concatenate([weights["critic_bias"], weights["actor_bias"]], dtype=f32)
        self.history = _aligned_zeros(rule.window + 1, width)  # rows of inputs, the newest first
        self.constants = (float(rule.discount), float(rule.rate), float(rule.feedback_rate))

    @property
    def weights(self) -> Weights:
        """A copy, under the usual names."""
        layer, output, bias = self.layer.T.copy(), self.output.copy(), self.output_bias.copy()
        return {
            "input": layer[:SENSORS],
            "bias": layer[SENSORS],
            "feedback": layer[MEMORY : MEMORY + len(self.layer)],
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


def _aligned_zeros(rows: int, width: int) -> Array:
    """Zeros that begin on a 64-byte cache line, so that no vector instruction has to read two lines."""
    spare = np.zeros(rows * width + 16, f32)
    return spare[-spare.ctypes.data % 64 // 4 :][: rows * width].reshape(rows, width)


@jitable
def _learn(
    layer: Array, output: Array, output_bias: Array, history: Array, state: Array, age: int,
    noises: Array, size: float, discount: float, rate: float, feedback_rate: float,
) -> tuple[int, float, bool]:  # fmt: skip
    robot, (units, width), earned = state[0], layer.shape, 0.0
    newest, inputs, hidden = history[0], history[1], history[0, MEMORY : MEMORY + units]
    outputs, d_outputs, ahead = np.empty(3, f32), np.empty(3, f32), np.empty(units, f32)
    d_drives = np.empty((len(history) - 1, units), f32)
    scratch, rates = np.empty(width, f32), np.empty(width, f32)
    rates[:MEMORY], rates[MEMORY:] = rate, feedback_rate
    _sense(robot, newest)

    for step in range(len(noises)):
        _shift(history)
        _think(layer, inputs, hidden)
        for k in range(3):
            outputs[k] = _sigmoid(_dot(output[k], hidden) + output_bias[k])

        left, right = size * noises[step, 0], size * noises[step, 1]
        reward, won = _advance(robot, outputs[1] + left, outputs[2] + right)
        _sense(robot, newest)
        _think(layer, newest, ahead)
        next_value = _sigmoid(_dot(output[0], ahead) + output_bias[0]) + CRITIC_OFFSET
        error = td.td_error(reward, outputs[0] + CRITIC_OFFSET, next_value, discount * (not won))

        for k, push in enumerate((error, left * error, right * error)):  # equations 1 and 2
            target = min(max(outputs[k] + push, -TARGET_BOUND), TARGET_BOUND)
            d_outputs[k] = (outputs[k] - target) * _slope(outputs[k])
        depth = _trace_back(layer, output, d_outputs, history, d_drives[: age + step + 1], scratch)

        _descend_layer(layer, d_drives[:depth], history[1:], rates, scratch)
        _descend(output_bias, d_outputs, rate)
        for k in range(3):
            _descend(output[k], hidden, rate * d_outputs[k])

        earned += reward
        if won:
            return step + 1, earned, True
    return len(noises), earned, False


@jitable
def _trace_back(
    layer: Array, output: Array, d_outputs: Array, history: Array, d_drives: Array, d_inputs: Array
) -> int:
    """Backpropagation through time: fill `d_drives`, newest step first, and say how many rows it took."""
    units, d_hidden = len(layer), d_inputs[MEMORY:]
    for j in range(units):
        d_hidden[j] = d_outputs[0] * output[0, j] + d_outputs[1] * output[1, j] + d_outputs[2] * output[2, j]
    for back in range(len(d_drives)):
        if back:
            for block in range(len(d_inputs) // BLOCK):
                _weighted_sum(d_drives[back - 1], layer, block, d_inputs)
        alive = False
        for j in range(units):
            value = d_hidden[j] * _slope(history[back, MEMORY + j])
            d_drives[back, j] = f32(0) if abs(value) < f32(VANISHED) else value
            alive |= d_drives[back, j] != 0
        if not alive:
            return back
    return len(d_drives)


@jitable
def _descend_layer(layer: Array, d_drives: Array, inputs: Array, rates: Array, gradient: Array) -> None:
    """A weight's gradient is its input times its neuron's `d_drive`, summed over time."""
    for block in range(len(rates) // BLOCK):
        for j in range(len(layer)):
            _weighted_sum(d_drives[:, j], inputs, block, gradient)
            for i in range(BLOCK):
                at = block * BLOCK + i
                layer[j, at] -= rates[at] * gradient[at]


@jitable
def _weighted_sum(shares: Array, rows: Array, block: int, total: Array) -> None:
    """One block of `shares @ rows`, written into `total`. Nearly all of the rule's arithmetic is here."""
    sums: Any = _registers()  # type: ignore[call-arg]  # numba supplies the argument
    for i in range(BLOCK):
        sums[i] = 0
    for k in range(len(shares)):
        share = shares[k]
        for i in range(BLOCK):
            sums[i] += share * rows[k, block * BLOCK + i]
    for i in range(BLOCK):
        total[block * BLOCK + i] = sums[i]


@intrinsic
def _registers(_: Any) -> tuple[Any, Callable]:
    """Room for `BLOCK` numbers on the stack. Unlike an array, it can stay in the processor's registers."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(numba.float32), BLOCK)

    return numba.types.CPointer(numba.float32)(), generate


@jitable
def _dot(a: Array, b: Array) -> np.float32:
    total = f32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@jitable
def _shift(history: Array) -> None:
    """Move every row one place down."""
    for row in range(len(history) - 1, 0, -1):
        for i in range(history.shape[1]):
            history[row, i] = history[row - 1, i]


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
    for j in range(len(layer)):
        hidden[j] = _dot(layer[j], inputs)
    for j in range(len(layer)):  # a loop of its own, so that it takes several neurons at once
        hidden[j] = _sigmoid(hidden[j])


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
