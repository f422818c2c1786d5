"""The online rule on the robot, compiled by numba: the twin of `learners.online_rule.Learner`.

It calls the task's own equations. It differs from the definition in rounding alone: float32 weights, a
rational tanh, and no BPTT past a gradient that has vanished. This is the only module that uses numba.
"""

import hashlib
import inspect
import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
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
HIDDEN = SENSORS + 1  # a row of inputs holds the sensors, a 1 for the bias, and from here on the hidden state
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
        self.layer = _aligned_zeros(units, width)  # a row of weights for each hidden unit
        self.layer[:, :entries] = incoming
        self.hidden, self.output = slice(HIDDEN, HIDDEN + units), _aligned_zeros(3, width)
        self.output[:, self.hidden] = [weights["critic"], *weights["actor"].T]
        self.output_bias = np.concatenate([weights["critic_bias"], weights["actor_bias"]], dtype=f32)
        self.history = _aligned_zeros(2 * rule.bptt_steps, width)  # rows of inputs; each new one goes above
        self.constants = (
            float(rule.discount),
            float(rule.learning_rate),
            float(rule.recurrent_learning_rate),
        )

    @property
    def weights(self) -> Weights:
        """A copy, under the usual names."""
        layer, output, bias = self.layer.T.copy(), self.output[:, self.hidden].copy(), self.output_bias.copy()
        return {
            "input": layer[:SENSORS],
            "bias": layer[SENSORS],
            "feedback": layer[self.hidden],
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
        self.history[:] = 0

    def learn(self, noises: Array, size: float) -> tuple[int, float, float, bool]:
        """Take a step for each row of `noises`, times `size`, unless the episode terminates first."""
        network = (self.layer, self.output, self.output_bias)
        steps, *outcome = _entry(*network, self.history, self.state, self.age, noises, size, *self.constants)
        self.age += steps
        return steps, *outcome


def _aligned_zeros(rows: int, width: int) -> Array:
    """Zeros that begin on a 64-byte cache line, so that no vector instruction has to read two lines."""
    spare = np.zeros(rows * width + 16, f32)
    return spare[-spare.ctypes.data % 64 // 4 :][: rows * width].reshape(rows, width)


@jitable
def _learn(
    layer: Array, output: Array, output_bias: Array, history: Array, state: Array, age: int,
    noises: Array, size: float, discount: float, rate: float, recurrent_rate: float,
) -> tuple[int, float, float, bool]:  # fmt: skip
    robot, span, width, earned = state[0], len(history) // 2, history.shape[1], 0.0
    outputs, d_outputs, deltas = np.empty(3, f32), np.empty(3, f32), np.empty((span, width), f32)
    ahead, d_hidden, ones = np.zeros(width, f32), np.zeros(width, f32), np.ones(width, f32)
    minus_rates, minus_output_rates = -f32(rate) * ones, -f32(rate) * ones
    minus_rates[HIDDEN:], minus_output_rates[:HIDDEN] = -recurrent_rate, 0
    _sense(robot, history[span - age % span])

    for step in range(len(noises)):
        top = span - 1 - (age + step) % span
        newest, earlier = history[top], history[top + 1 :]
        _elman_step(layer, earlier[0], newest)
        for k in range(3):
            outputs[k] = _sigmoid(_dot(output[k], newest) + output_bias[k])

        left, right = size * noises[step, 0], size * noises[step, 1]
        reward, won = _advance(robot, outputs[1] + left, outputs[2] + right)
        _sense(robot, newest)
        _elman_step(layer, newest, ahead)
        next_value = _sigmoid(_dot(output[0], ahead) + output_bias[0]) + CRITIC_OFFSET
        error = td.td_error(reward, outputs[0] + CRITIC_OFFSET, next_value, discount * (not won))

        for k, change in enumerate((error, left * error, right * error)):  # equations 1 and 2
            target = min(max(outputs[k] + change, -TARGET_BOUND), TARGET_BOUND)
            d_outputs[k] = (outputs[k] - target) * _slope(outputs[k])
        _add_product(d_outputs, output, ones, d_hidden)
        depth = _bptt(layer, history[top:], deltas[: age + step + 1], ones, d_hidden)

        for j in range(len(layer)):  # a weight's gradient is its input times its unit's delta, over all times
            _add_product(deltas[:depth, HIDDEN + j], earlier, minus_rates, layer[j])
        for k in range(3):
            output_bias[k] -= f32(rate) * d_outputs[k]
            _add_product(d_outputs[k : k + 1], history[top:], minus_output_rates, output[k])

        if top == 0:  # no room is left above, so move the rows down
            for row in range(span):
                for i in range(width):
                    history[span + row, i] = history[row, i]
        earned += reward
        if won:
            return step + 1, earned, reward, True
    return len(noises), earned, reward, False


@jitable
def _bptt(layer: Array, history: Array, deltas: Array, ones: Array, d_hidden: Array) -> int:
    """Fill `deltas` from the newest hidden state's gradient, and leave that 0. Returns the rows filled."""
    for back in range(len(deltas)):
        if back:
            _add_product(deltas[back - 1, HIDDEN : HIDDEN + len(layer)], layer, ones, d_hidden)
        any_left = False
        for i in range(len(d_hidden)):
            delta, d_hidden[i] = d_hidden[i] * _slope(history[back, i]), 0
            matters = abs(delta) >= f32(VANISHED)
            deltas[back, i] = delta if matters else f32(0)
            any_left |= matters
        if not any_left:
            return back
    return len(deltas)


@jitable
def _add_product(factors: Array, rows: Array, scales: Array, total: Array) -> None:
    """`total += scales * (factors @ rows)`. Nearly all of the rule's arithmetic is here."""
    for start in range(0, len(total), BLOCK):
        _add_block(factors, rows, scales, total, start)  # type: ignore[call-arg]  # numba adds an argument


@intrinsic
def _add_block(_: Any, factors: Any, rows: Any, scales: Any, total: Any, start: Any) -> tuple[Any, Callable]:
    """`_add_product` for `BLOCK` columns, in LLVM's vector type, which it maps onto any processor.

    Written as plain loops, this compiles well for some processors and ten times worse for others.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        block, zero = ir.VectorType(ir.FloatType(), BLOCK), context.get_constant(numba.intp, 0)
        arrays = [context.make_array(signature.args[n])(context, builder, args[n]) for n in range(4)]

        def pointer(n: int, *index: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, signature.args[n], arrays[n], index)

        def columns(n: int, *row: Any) -> Any:
            return builder.bitcast(pointer(n, *row, args[4]), block.as_pointer())

        def add_to(target: Any, a: Any, b: Any) -> None:
            product = builder.fmul(a, builder.load(b, align=4), flags=["contract"])
            added = builder.fadd(builder.load(target, align=4), product, flags=["contract"])
            builder.store(added, target, align=4)

        sums = cgutils.alloca_once_value(builder, block(None))
        with cgutils.for_range(builder, builder.extract_value(arrays[0].shape, 0)) as loop:
            factor = builder.insert_element(block(None), builder.load(pointer(0, loop.index)), zero)
            factor = builder.shuffle_vector(factor, factor, ir.VectorType(ir.IntType(32), BLOCK)(None))
            add_to(sums, factor, columns(1, loop.index))
        add_to(columns(3), builder.load(sums), columns(2))

    return numba.void(factors, rows, scales, total, start), generate


@jitable
def _dot(a: Array, b: Array) -> np.float32:
    total = f32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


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
def _elman_step(layer: Array, inputs: Array, row: Array) -> None:
    """`elman.step`, written into the hidden part of `row`. The part before it is overwritten too."""
    for j in range(len(layer)):
        row[HIDDEN + j] = _dot(layer[j], inputs)
    for i in range(len(row)):  # a loop of its own, so that it takes several units at once
        row[i] = _sigmoid(row[i])


@jitable
def _sigmoid(z: np.float32) -> np.float32:
    """tanh(z / 2) / 2, to within 2e-6, from Lambert's continued fraction cut after 11 terms."""
    x = min(max(f32(0.5) * z, f32(-6.9)), f32(6.9))
    square, above, below = x * x, f32(0), f32(0)
    for term in (1.0, 2145.0, 675675.0, 64324260.0, 1964187225.0, 13749310575.0):
        above = above * square + f32(term)
    for term in (66.0, 45045.0, 7567560.0, 413513100.0, 6547290750.0, 13749310575.0):
        below = below * square + f32(term)
    return f32(0.5) * x * above / below


@jitable
def _slope(output: np.float32) -> np.float32:
    return f32(0.25) - output * output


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

    def entry(*arguments: Any) -> tuple[int, float, float, bool]:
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
