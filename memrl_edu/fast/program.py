"""Writing a recording out as Python: one loop forwards in time, one backwards, and the rest outside them.

In that code, `v3` is operation 3 at every step of a block, time first. `r3` is its value at one step.
"""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from memrl_edu.fast.graph import Op, Stage, ancestors, argument, call, take
from memrl_edu.fast.recording import Recording
from memrl_edu.fast.rewriting import is_matrix_of_weights, rewritten
from memrl_edu.fast.time_axis import is_summed, schedule, summed_over_time

BLOCK_BYTES = 2**18  # of one array: time is cut into blocks whose arrays stay in a processor's cache

Ops = list[Op]

TEMPLATE = """\
def start({weights}):
    {once}
    def forward(steps, {state}{inputs}):
        {forward}
        def backward({d_state}{d_outputs}):
            {backward}
            return [{d_weights}], [{d_state}], [{d_inputs}]
        return [{state}], [{outputs}], backward
    return forward
"""


class Program:
    """`start` is the function in `TEMPLATE`, and `source` is its text."""

    def __init__(self, recording: Recording) -> None:
        weights, state, inputs = map(recording.arguments_of, (Stage.WEIGHTS, Stage.STATE, Stage.INPUTS))
        results = rewritten(recording.results)
        next_state, outputs = results[: len(state)], results[len(state) :]
        d_state = [argument(Stage.D_STATE, number, op) for number, op in enumerate(next_state)]
        d_outputs = [argument(Stage.D_OUTPUTS, number, op) for number, op in enumerate(outputs)]

        found = recording.gradients(d_state + d_outputs)
        found = {op: call(np.zeros, op.shape, op.dtype) for op in state} | found
        d = dict(zip(found, rewritten(list(found.values())), strict=True))
        self.reached = [at for at, op in enumerate(recording.arguments) if op in d]  # those with a gradient
        d_weights = [summed_over_time(d[op]) for op in weights if op in d]
        d_earlier, d_inputs = [d[op] for op in state], [d[op] for op in inputs if op in d]

        in_forward = [op for op in ancestors(results + state + inputs) if op.stage]
        needed = _parents(ancestors(d_weights + d_earlier + d_inputs, in_forward))
        saved = [op for op in in_forward if op in needed]

        code = _Writer()
        forward = code.loop(state, next_state, outputs + saved, inputs, "")
        backward = code.loop(d_state, d_earlier, d_inputs + d_weights, saved + d_outputs, "[::-1]")
        self.source = TEMPLATE.format(
            weights=code.names(weights, "v"),
            state=code.names(state, "r"),
            inputs=code.names(inputs, "v"),
            outputs=code.sequences(outputs),
            d_weights=code.names(d_weights, "v"),
            d_state=code.names(d_state, "r"),
            d_inputs=code.sequences(d_inputs),
            d_outputs=code.names(d_outputs, "v"),
            forward="\n        ".join(forward),
            backward="\n            ".join(backward),
            once="\n    ".join(code.once()),
        )
        exec(self.source, code.constants)
        self.start: Callable = code.constants["start"]
        widest = max(math.prod(op.shape) * op.dtype.itemsize for op in in_forward)
        self.block = max(1, BLOCK_BYTES // max(widest, 1))


class _Writer:
    """Gives every operation a number and every constant a name, and writes the lines."""

    def __init__(self) -> None:
        self.numbers: dict[Op, int] = {}
        self.constants: dict[str, Any] = {"np": np}
        self.nested: set[Op] = set()  # written inside their one user, so that their memory is free at once

    def loop(self, state: Ops, updates: Ops, wanted: Ops, known: Ops, order: str) -> list[str]:
        """A loop in which `state` becomes `updates`, and which finds the `wanted` values at every step."""
        before, inside, after = schedule(state, updates, wanted, known)
        kept = [op for op in state + inside if op in wanted + _parents(after)]
        read = [op for op in before + known if op in updates + _parents(inside)]
        uses = Counter(updates + wanted + _parents(before + inside + after))
        self.nested = {
            op for ops in (before, inside, after) for op in _parents(ops) if uses[op] == 1 and op in ops
        }

        lines = [self.assignment(op, "v") for op in before if op not in self.nested]
        lines += [f"{self.name(op, 'v')} = np.empty((steps, *{op.shape}), '{op.dtype}')" for op in kept]
        lines.append(f"for t in range(steps){order}:")
        lines += [f"    {self.name(op, 'r')} = {self.name(op, 'v')}[t]" for op in read]
        for op in state + inside:
            row = f"{self.name(op, 'v')}[t]" if op in kept else ""
            if row and op.ndim and isinstance(op.function, np.ufunc) and not op.function.signature:
                lines.append(f"    {self.name(op, 'r')} = {self.expression(op, 'r', out=row)}")
            elif op.function and op not in self.nested:
                lines.append(f"    {row and row + ' = '}{self.assignment(op, 'r')}")
            elif row:
                lines.append(f"    {row} = {self.name(op, 'r')}")
        lines.append(f"    [{self.names(state, 'r')}] = [{self.names(updates, 'r')}]")
        return lines + [self.assignment(op, "v") for op in after if op not in self.nested]

    def once(self) -> list[str]:
        """The lines for all that depends on the weights alone, such as their transposes."""
        ops = [op for op in ancestors([op for op in self.numbers if not op.stage]) if op.function]
        return [f"{self.name(op, 'v')} = np.asarray({self.expression(op, 'v')}, order='C')" for op in ops]

    def assignment(self, op: Op, prefix: str) -> str:
        return f"{self.name(op, prefix)} = {self.expression(op, prefix)}"

    def expression(self, op: Op, prefix: str, out: str = "") -> str:
        function, args = op.function, [self.text(arg, op, prefix) for arg in op.args]
        if function is take:
            return f"{args[0]}[{args[1]}]"
        if function is np.matmul and op.stage and is_matrix_of_weights(op.args[1]):
            return _one_product(op, args[0], args[1], has_time_axis=prefix == "v" and not is_summed(op))
        if function is np.matmul and min(map(np.ndim, op.args)) > 1 and np.shape(op.args[0])[-1] == 1:
            function = np.multiply  # an outer product
        args += [f"{key}={self.constant(value)}" for key, value in op.kwargs.items()]
        if out:
            args.append(f"out={out}")
        return f"{self.constant(function)}({', '.join(args)})"

    def text(self, arg: Any, user: Op, prefix: str) -> str:
        if isinstance(arg, Op):
            return self.expression(arg, prefix) if arg in self.nested else self.name(arg, prefix)
        if isinstance(arg, tuple | list) and any(isinstance(part, Op) for part in arg):
            return f"[{', '.join(self.text(part, user, prefix) for part in arg)}]"
        is_arithmetic = user.function in (np.add, np.subtract, np.multiply, np.divide)
        if is_arithmetic and type(arg) in (int, float) and user.dtype.kind == "f":
            return self.constant(np.array(arg, user.dtype))  # or NumPy would convert it at every step
        return self.constant(arg)

    def name(self, op: Op, prefix: str) -> str:
        return f"{prefix if op.stage else 'v'}{self.numbers.setdefault(op, len(self.numbers))}"

    def names(self, ops: Ops, prefix: str) -> str:
        return "".join(f"{self.name(op, prefix)}, " for op in ops)

    def sequences(self, ops: Ops) -> str:
        """The names of values at every step, although some may be the same at all of them."""
        return ", ".join(
            ("{}" if op.stage else "np.stack([{}] * steps)").format(self.name(op, "v")) for op in ops
        )

    def constant(self, value: Any) -> str:
        name = getattr(value, "__name__", "c")
        if not name.isidentifier() or self.constants.get(name, value) is not value or name == "c":
            name = f"c{len(self.constants)}"
        self.constants[name] = value
        return name


def _one_product(op: Op, rows: str, matrix: str, has_time_axis: bool) -> str:
    """`rows @ matrix` in one call of BLAS. NumPy would make one for each index of the leading axes."""
    if op.ndim <= 2 and not has_time_axis:
        return f"{rows}.dot({matrix})"
    shape = ", ".join(map(str, ["steps", *op.shape] if has_time_axis else op.shape))
    return f"{rows}.reshape(-1, {op.args[0].shape[-1]}).dot({matrix}).reshape({shape})"


def _parents(ops: Ops) -> Ops:
    return [parent for op in ops for parent in op.parents]
