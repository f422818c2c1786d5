"""Running a step once on symbols, and letting autograd differentiate it. The result is a graph of both."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd.core import VJPNode, backward_pass, primitive_vjps
from autograd.numpy.numpy_boxes import ArrayBox
from autograd.numpy.numpy_vspaces import ArrayVSpace
from autograd.tracer import Node, isbox, new_box, notrace_primitives, trace_stack

from memrl_edu.fast.graph import Op, Stage, Symbol, Unrecordable, call, fingerprint


@dataclass(frozen=True)
class Recording:
    """One step, as a graph. Equal recordings have equal values and equal gradients."""

    arguments: tuple[Op, ...]  # the weights, the parts of the state, and the inputs
    results: tuple[Op, ...]  # the parts of the next state, and the outputs
    path: tuple  # what autograd saw, which `getval` changes even where the values stay the same
    starts: list["_Node | None"] = field(compare=False)  # of the arguments; None if not differentiated
    ends: list["_Node | None"] = field(compare=False)  # of the results

    def arguments_of(self, stage: Stage) -> list[Op]:
        """The weights, the parts of the state, or the inputs."""
        return [op for op in self.arguments if op.stage == stage]

    def gradients(self, d_results: Sequence[Op]) -> dict[Op, Op]:
        """autograd's backward pass, on symbols: the gradient of each argument that one reaches."""
        last = VJPNode.new_root()
        last.parents = list(filter(None, self.ends))
        last.vjp = lambda _: [Symbol(d) for d, end in zip(d_results, self.ends, strict=True) if end]
        backward_pass(None, last)
        pairs = zip(self.arguments, self.starts, strict=True)
        found = {op: start.gradient for op, start in pairs if start}
        return {op: _op(gradient) for op, gradient in found.items() if gradient is not None}


def record(step: Callable[..., Sequence[Any]], arguments: Sequence[Op], wanted: Sequence[bool]) -> Recording:
    """Call `step` on symbols. autograd follows the state and the `wanted` ones, as it would arrays."""
    path: list[Any] = []
    starts = [
        _Node.new_root(path, op) if is_wanted or (op.stage == Stage.STATE and op.dtype.kind in "fc") else None
        for op, is_wanted in zip(arguments, wanted, strict=True)
    ]
    Unrecordable.latest = None
    with trace_stack.new_trace() as trace:
        pairs = zip(map(Symbol, arguments), starts, strict=True)
        results = step(*(new_box(symbol, trace, start) if start else symbol for symbol, start in pairs))
    if Unrecordable.latest:
        raise Unrecordable.latest
    ends = [result._node if isbox(result) and result._trace == trace else None for result in results]
    values = [result._value if end else result for result, end in zip(results, ends, strict=True)]
    path += [end and end.place for end in ends]
    return Recording(tuple(arguments), tuple(map(_op, values)), tuple(path), starts, ends)


def _op(value: Any) -> Op:
    return value.op if isinstance(value, Symbol) else call(np.array, value)


class _Node(Node):
    """One call that autograd has followed. Its rule is applied only if a backward pass asks for it."""

    gradient: Any = None  # of an argument, after a backward pass

    def __init__(self, value: Any, function: Any, args: tuple, kwargs: dict, wanted: tuple, parents: Any):
        self.call, self.parents = (function, wanted, value, args, kwargs), parents
        places = tuple(parent.place for parent in parents)
        self._enter(parents[0].path, (primitive_vjps.get(function), wanted, places, fingerprint(value)))

    def initialize_root(self, path: list[Any], op: Op) -> None:
        self.parents = ()
        self._enter(path, op)

    def _enter(self, path: list[Any], entry: Any) -> None:
        self.path, self.place = path, len(path)
        path.append(entry)

    def vjp(self, gradient: Any) -> list[Any]:
        if not self.parents:
            self.gradient = gradient
            return []
        function, wanted, value, args, kwargs = self.call
        if not _is_autograds(function):  # its rule could read a global that changes
            raise Unrecordable(f"it calls a primitive of its own, {function.__name__}")
        # autograd's rules for these two write into real arrays. The equivalents below do not.
        if function is ArrayBox.__getitem__:
            return [Symbol(call(scatter, gradient, args[1], args[0].shape))]
        if function is anp.dot and all(np.ndim(arg) in (1, 2) for arg in args):
            function = anp.matmul
        gradients = primitive_vjps[function](wanted, value, args, kwargs)(gradient)
        # Some rules turn float32 into float64, which is twice as slow from there on.
        pairs = zip(wanted, gradients, strict=True)
        return [
            d.astype(args[n].dtype) if type(d) is Symbol and args[n].dtype.kind == "f" else d
            for n, d in pairs
        ]


def scatter(values: np.ndarray, index: Any, shape: tuple[int, ...]) -> np.ndarray:
    """The gradient of indexing: `values` added to zeros at `index`."""
    result = np.zeros(shape, values.dtype)
    np.add.at(result, index, values)
    return result


def _is_autograds(function: Any) -> bool:
    homes = [ArrayBox, *(module for name, module in sys.modules.items() if name.startswith("autograd."))]
    return any(function is member for home in homes for member in vars(home).values())


class _SymbolSpace(ArrayVSpace):
    """Tells autograd how to add up gradients that are symbols."""

    def __init__(self, value: Symbol) -> None:
        self.shape, self.dtype = value.shape, value.dtype

    def zeros(self) -> Symbol:
        return Symbol(call(np.zeros, self.shape, self.dtype))

    def _mut_add(self, x: Symbol, y: Symbol) -> Any:
        return np.add(x, y)


# These add our two types to autograd's tables. They change nothing for any other type.
ArrayBox.register(Symbol)
_SymbolSpace.register(Symbol)
notrace_primitives[_Node] = notrace_primitives[VJPNode]
