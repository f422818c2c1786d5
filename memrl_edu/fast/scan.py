"""`scan`: a loop over time for any step function, at the speed of a backward pass written by hand.

`plain_scan` is its meaning. docs/scan.md explains how it gets the same values and gradients sooner.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import make_vjp
from autograd.builtins import tuple as traced_tuple
from autograd.core import VJPNode
from autograd.extend import defvjp_argnums, primitive
from autograd.tracer import getval, isbox

from memrl_edu.arrays import Array, Weights
from memrl_edu.fast.graph import Op, Stage, Unrecordable, argument
from memrl_edu.fast.program import Program
from memrl_edu.fast.recording import Recording, record

Arrays = Sequence[Array]
Step = Callable[[Weights, Arrays, Arrays], tuple[Arrays, Arrays]]
Scan = Callable[[Step, Weights, Arrays, Arrays], Arrays]

REPEATS = 20  # a new step is recorded this often, to see whether it always does the same
MAX_PROGRAMS = 64
_programs: dict[Recording, Program] = {}

# Linux's allocator returns freed memory to the system, and fetching it again can double a gradient's time.
# Once it has seen a large array freed, it keeps that much (see M_MMAP_THRESHOLD in `man mallopt`).
np.empty(30 * 2**20, np.uint8)


class SlowStepWarning(UserWarning):
    """A step cannot be recorded, so plain autograd differentiates it. The result is the same."""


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
    """`plain_scan`, but faster to differentiate. A step that cannot be recorded gets a warning."""
    weights = {name: weights[name] for name in weights}
    arrays = [*weights.values(), *state, *inputs]
    boxes = [array for array in arrays if isbox(array)]
    is_one_gradient = boxes and all(type(box._node) is VJPNode and not isbox(box._value) for box in boxes)
    if not is_one_gradient or len({len(array) for array in inputs}) != 1 or not len(inputs[0]):
        return plain_scan(step, weights, state, inputs)
    try:
        run = _Run(step, weights, state, inputs)
    except Exception as error:
        outputs = plain_scan(step, weights, state, inputs)  # this raises any mistake in the step itself
        reason = error if isinstance(error, Unrecordable) else f"recording it raises {error!r}"
        warnings.warn(f"This step gets plain autograd, which is slower, because {reason}.", SlowStepWarning)  # noqa: B028
        return outputs
    return run.outputs()


SCANS: dict[str, Scan] = {"fast": scan, "autograd": plain_scan}  # by the setting `gradient`


class _Run:
    """One call of `scan`. The step is recorded anew each time, in case a global that it reads has changed."""

    def __init__(self, step: Step, weights: Weights, state: Arrays, inputs: Arrays) -> None:
        self.step, self.names, self.parts = step, list(weights), len(state)
        arrays = {Stage.WEIGHTS: weights.values(), Stage.STATE: state, Stage.INPUTS: inputs}
        self.arrays: dict[Op, Array] = {
            argument(
                stage, number, getval(array)[0] if stage == Stage.INPUTS else np.asarray(getval(array))
            ): array
            for stage, group in arrays.items()
            for number, array in enumerate(group)
        }
        self.recording = self.record()
        next_state = self.recording.results[: self.parts]
        pairs = list(zip(self.recording.arguments_of(Stage.STATE), next_state, strict=True))
        if any(old.shape != new.shape or not np.can_cast(old.dtype, new.dtype) for old, new in pairs):
            raise Unrecordable("its state changes shape or loses precision")
        if any(old.dtype != new.dtype for old, new in pairs):
            self.__init__(step, weights, [self.arrays[old].astype(new.dtype) for old, new in pairs], inputs)  # type: ignore[misc]
            return
        if self.recording not in _programs:
            if any(self.record() != self.recording for _ in range(REPEATS)):
                raise Unrecordable("it differs from call to call, as when it draws random numbers")
            if len(_programs) >= MAX_PROGRAMS:
                _programs.clear()
            _programs[self.recording] = Program(self.recording)
        self.program = _programs[self.recording]

    def split(self, arrays: Sequence[Any]) -> tuple[Weights, Arrays, Arrays]:
        weights, rest = arrays[: len(self.names)], arrays[len(self.names) :]
        return dict(zip(self.names, weights, strict=True)), rest[: self.parts], rest[self.parts :]

    def record(self) -> Recording:
        def flat_step(*arrays: Any) -> list[Any]:
            state, outputs = self.step(*self.split(arrays))
            return [*state, *outputs]

        wanted = [
            isbox(a) or (op.stage == Stage.STATE and op.dtype.kind in "fc") for op, a in self.arrays.items()
        ]
        return record(flat_step, list(self.arrays), wanted)

    def outputs(self) -> Arrays:
        outputs = _forward(self, *(self.arrays[op] for op in self.program.reached))
        self.arrays = {op: getval(array) for op, array in self.arrays.items()}  # no cycle through autograd
        return list(outputs) if len(self.recording.results) != self.parts + 1 else [outputs]

    def forward(self) -> Any:
        weights, state, inputs = self.split([getval(array) for array in self.arrays.values()])
        forward, self.backwards, rows = self.program.start(*weights.values()), [], []
        for start in range(0, len(inputs[0]), self.program.block):
            block = slice(start, start + self.program.block)
            state, outputs, backward = forward(len(inputs[0][block]), *state, *(a[block] for a in inputs))
            rows.append(outputs)
            self.backwards.append((block, backward))
        joined = _joined(rows)
        return joined[0] if len(joined) == 1 else tuple(joined)

    def backward(self, gradient: Any) -> list[Array]:
        """The gradient of each argument in `program.reached`."""
        if isbox(gradient):  # the backward pass is itself being differentiated
            return make_vjp(self.plain)([self.arrays[op] for op in self.program.reached])[0](gradient)
        ops = self.recording.results
        d_outputs = gradient if isinstance(gradient, tuple) else [gradient]
        d_outputs = [np.asarray(d, op.dtype) for d, op in zip(d_outputs, ops[self.parts :], strict=True)]
        d_state, totals, rows = [np.zeros(op.shape, op.dtype) for op in ops[: self.parts]], None, []
        for block, backward in reversed(self.backwards):
            d_weights, d_state, d_inputs = backward(*d_state, *(d[block] for d in d_outputs))
            totals = d_weights if totals is None else list(map(np.add, totals, d_weights))
            rows.append(d_inputs)
        return [*(totals or []), *d_state, *_joined(rows[::-1])]

    def plain(self, reached: Arrays) -> Any:
        arrays = self.arrays | dict(zip(self.program.reached, reached, strict=True))
        outputs = plain_scan(self.step, *self.split(list(arrays.values())))
        return outputs[0] if len(outputs) == 1 else traced_tuple(outputs)


def _joined(blocks: list[Arrays]) -> Arrays:
    return blocks[0] if len(blocks) == 1 else [np.concatenate(column) for column in zip(*blocks, strict=True)]


@primitive
def _forward(run: _Run, *reached: Array) -> Any:
    return run.forward()


def _backward(wanted: tuple[int, ...], outputs: Any, args: tuple, kwargs: dict) -> Callable:
    def gradients(d_outputs: Any) -> list[Array]:
        found = args[0].backward(d_outputs)
        return [found[position - 1] for position in wanted]

    return gradients


defvjp_argnums(_forward, _backward)
