"""`scan`: a loop over time for any step function, at the speed of a backward pass written by hand.

`plain_scan` is its meaning. docs/scan.md explains how it gets the same values and gradients sooner.
"""

import gc
import pickle
import random
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import CellType
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import make_vjp
from autograd.builtins import list as traced_list
from autograd.core import VJPNode
from autograd.extend import defvjp_argnums, primitive
from autograd.tracer import getval, isbox

from memrl_edu.arrays import Array, Weights
from memrl_edu.fast.graph import Stage, Unrecordable, argument
from memrl_edu.fast.program import Program
from memrl_edu.fast.recording import Recording, record

Arrays = Sequence[Array]
Step = Callable[[Weights, Arrays, Arrays], tuple[Arrays, Arrays]]
Scan = Callable[[Step, Weights, Arrays, Arrays], Arrays]

MAX_PROGRAMS = 64
_programs: dict[tuple, Program] = {}

# Linux's allocator returns freed memory to the system, and fetching it again can double a gradient's time.
# Once it has seen a large array freed, it keeps that much (see M_MMAP_THRESHOLD in `man mallopt`).
np.empty(30 * 2**20, np.uint8)


class SlowStepWarning(UserWarning):
    """A step cannot be recorded, so plain autograd differentiates it."""


def plain_scan(step: Step, weights: Weights, state: Arrays, inputs: Arrays) -> Arrays:
    """Run `state, outputs = step(weights, state, inputs at t)` for each time t, and stack each output.

    Args:
        step: a pure function in `autograd.numpy`. Its state, inputs and outputs are each a list of arrays.
        state: the first state.
        inputs: one or more arrays, each (time, ...).
    """
    rows = []
    for now in zip(*inputs, strict=True):
        state, outputs = step(weights, state, now)
        rows.append(outputs)
    return [anp.stack(column) for column in zip(*rows, strict=True)]


def scan(step: Step, weights: Weights, state: Arrays, inputs: Arrays) -> Arrays:
    """`plain_scan`, but faster to differentiate. A step that cannot be recorded gets a `SlowStepWarning`."""
    weights = {name: weights[name] for name in weights}
    boxes = list(filter(isbox, [*weights.values(), *state, *inputs]))
    is_first_order = all(type(box._node) is VJPNode and not isbox(box._value) for box in boxes)
    if not is_first_order or len({box._trace for box in boxes}) != 1 or len(inputs[0]) < 2:
        return plain_scan(step, weights, state, inputs)
    arrays = {name: value for name, value in weights.items() if isbox(value) or type(value) is np.ndarray}
    constants = {name: value for name, value in weights.items() if name not in arrays}
    try:
        run = _Run(step, constants, list(arrays), len(state), [*arrays.values(), *state, *inputs])
        reached = run.prepare()
    except Exception as error:
        outputs = plain_scan(step, weights, state, inputs)  # this raises any mistake in the step itself
        reason = error if isinstance(error, Unrecordable) else f"recording it raises {error!r}"
        message = f"This step function gets plain autograd, which is slower, because {reason}."
        warnings.warn(message, SlowStepWarning, stacklevel=1)
        return outputs
    outputs = _forward(run, *reached)
    return [outputs[number] for number in range(len(outputs))]


SCANS: dict[str, Scan] = {"fast": scan, "autograd": plain_scan}  # by the setting `gradient`


@dataclass
class _Run:
    """One call of `scan`. `arrays` holds the weights, then the `parts` of the state, and then the inputs."""

    step: Step
    constants: dict[str, Any]  # the weights that are not arrays
    names: list[str]  # of the others
    parts: int
    arrays: list[Any]

    def split(self, arrays: Sequence[Any]) -> tuple[Weights, Arrays, Arrays]:
        weights, rest = arrays[: len(self.names)], arrays[len(self.names) :]
        return (
            self.constants | dict(zip(self.names, weights, strict=True)),
            rest[: self.parts],
            rest[self.parts :],
        )

    def record(self) -> Recording:
        def flat_step(*arrays: Any) -> list[Any]:
            state, outputs = self.step(*self.split(arrays))
            if len(state) != self.parts:
                raise Unrecordable(f"its state goes from {self.parts} arrays to {len(state)}")
            return [*state, *outputs]

        weights, state, inputs = self.split(list(map(getval, self.arrays)))
        if len({len(array) for array in inputs}) != 1:
            raise Unrecordable("its inputs differ in length")
        groups = {
            Stage.WEIGHTS: map(weights.get, self.names),
            Stage.STATE: state,
            Stage.INPUTS: [a[0] for a in inputs],
        }
        ops = [argument(stage, *pair) for stage, group in groups.items() for pair in enumerate(group)]
        return record(flat_step, ops, list(map(isbox, self.arrays)))

    def prepare(self) -> Arrays:
        """Find the program, and return the arrays that it has gradients for.

        The step is recorded at every call, because a global that it reads may have changed.
        """
        recording, first = self.record(), len(self.names)
        for at, new in enumerate(recording.results[: self.parts], first):
            old = recording.arguments[at]
            if old.shape != new.shape or not np.can_cast(old.dtype, new.dtype):
                raise Unrecordable(f"its state goes from {old.dtype}{old.shape} to {new.dtype}{new.shape}")
            if old.dtype != new.dtype:  # as when float32 zeros meet float64 weights
                self.arrays[at] = self.arrays[at] + np.zeros((), new.dtype)
                return self.prepare()
        key = recording, *_code_of(self.step)  # so that each new cell is checked, even if its graph is known
        if key not in _programs:
            if len(_programs) >= MAX_PROGRAMS:
                _programs.clear()
            if self.record() != recording or _draws_random_numbers(self.record):
                raise Unrecordable("it draws random numbers, or differs from call to call")
            _programs[key] = Program(recording)
        self.program = _programs[key]
        reached, self.arrays = (
            [self.arrays[at] for at in self.program.reached],
            list(map(getval, self.arrays)),
        )
        return reached

    def forward(self) -> Arrays:
        weights, state, inputs = self.split(list(map(np.asarray, self.arrays)))
        forward = self.program.start(*map(weights.get, self.names))
        self.backwards, blocks = [], []
        for start in range(0, len(inputs[0]), self.program.block):
            times = slice(start, start + self.program.block)
            state, outputs, backward = forward(len(inputs[0][times]), *state, *(a[times] for a in inputs))
            blocks.append(outputs)
            self.backwards.append((times, backward))
        return _joined(blocks)

    def backward(self, d_outputs: Arrays, outputs: Arrays) -> Arrays:
        if isbox(d_outputs) or any(map(isbox, d_outputs)):  # the backward pass is itself differentiated
            return self.plain_backward(dict(enumerate(d_outputs)))
        d_outputs = [np.asarray(d, output.dtype) for d, output in zip(d_outputs, outputs, strict=True)]
        d_state, totals, blocks = list(map(np.zeros_like, self.split(self.arrays)[1])), list[Array](), []
        with np.errstate(all="ignore"):
            for times, backward in reversed(self.backwards):
                d_weights, d_state, d_inputs = backward(*d_state, *(d[times] for d in d_outputs))
                totals = list(map(np.add, totals, d_weights)) if totals else d_weights
                blocks.append(d_inputs)
        gradients = [*totals, *d_state, *_joined(blocks[::-1])]
        if all(np.isfinite(gradient).all() for gradient in gradients):
            return gradients
        # This may be 0 * infinity from a value that the loss does not use, which plain autograd never visits.
        return self.plain_backward({n: d for n, d in enumerate(d_outputs) if d.any()})

    def plain_backward(self, d_outputs: dict[int, Array]) -> Arrays:
        def used_outputs(reached: Arrays) -> Arrays:
            arrays = dict(enumerate(self.arrays)) | dict(zip(self.program.reached, reached, strict=True))
            outputs = plain_scan(self.step, *self.split(list(arrays.values())))
            return traced_list([outputs[n] for n in d_outputs])

        backward, _ = make_vjp(used_outputs)([self.arrays[at] for at in self.program.reached])
        return backward(list(d_outputs.values()))


def _code_of(function: Any, depth: int = 4) -> list[Any]:
    """The code of a function, and of the functions that it wraps."""
    function = getattr(function, "func", function)  # of a `partial`
    cells = getattr(function, "__closure__", None) or ()
    inner = [cell.cell_contents for cell in cells if depth and cell != CellType()]  # one may not be bound yet
    wrapped = [code for each in filter(callable, inner) for code in _code_of(each, depth - 1)]
    return [getattr(function, "__code__", type(function)), *wrapped]


def _draws_random_numbers(run: Callable) -> bool:
    """Whether `run` moves any generator. A rare event, such as a dropout of 1%, seldom shows in a graph."""
    kinds = {random.Random, *np.random.BitGenerator.__subclasses__()}
    generators = [thing for thing in gc.get_objects() if type(thing) in kinds]
    before = pickle.dumps(generators)
    run()
    return pickle.dumps(generators) != before


def _joined(blocks: list[Arrays]) -> Arrays:
    return blocks[0] if len(blocks) == 1 else list(map(np.concatenate, zip(*blocks, strict=True)))


@primitive
def _forward(run: _Run, *reached: Array) -> Arrays:
    return run.forward()


def _backward(wanted: tuple[int, ...], outputs: Arrays, args: tuple, kwargs: dict) -> Callable:
    def gradients(d_outputs: Arrays) -> list[Array]:
        found = args[0].backward(d_outputs, outputs)
        return [found[position - 1] for position in wanted]

    return gradients


defvjp_argnums(_forward, _backward)
