"""Rewriting a graph so that less of its work is inside the loop. Values change by rounding at most.

Each rule gets an operation and its arguments, and returns a cheaper equal of it, or None.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from memrl_edu.fast.graph import Op, Stage, ancestors, call, cast, substitute, take
from memrl_edu.fast.recording import scatter


def rewritten(ends: Sequence[Op]) -> list[Op]:
    """The same values as `ends`, with the rules applied from the arguments upwards."""
    new: dict[Op, Op] = {}
    for op in ancestors(ends):
        new[op] = (
            build(op.function, *substitute(op.args, new.__getitem__), **op.kwargs) if op.function else op
        )
    return [new[end] for end in ends]


def build(function: Any, *args: Any, **kwargs: Any) -> Op:
    """`call`, and then the function's rule. The result always keeps its shape and its dtype."""
    op = call(function, *args, **kwargs)
    better = RULES[function](op, *args, **kwargs) if function in RULES and op.dtype.kind == "f" else None
    if isinstance(better, Op) and (better.shape, better.dtype) == (op.shape, op.dtype):
        op = better
    if op.function in (np.add, np.multiply):
        # NumPy is three times as fast on equal shapes, so a bias or a mask is broadcast before the loop.
        early, late = sorted(op.args, key=stage)
        is_small = (
            isinstance(early, Op) and early.shape != op.shape and (not early.stage or early.ndim == op.ndim)
        )
        if is_small and stage(early) < Stage.STATE <= stage(late):
            return call(op.function, late, call(np.multiply, early, call(np.ones, op.shape, op.dtype)))
    return op


def stage(value: Any) -> Stage:
    """A constant is known as early as the weights."""
    return value.stage if isinstance(value, Op) else Stage.WEIGHTS


def is_basic(index: Any) -> bool:
    """Whether an index holds no array or list."""
    parts = index if isinstance(index, tuple) else [index]
    return all(part is None or part is ... or type(part) in (int, slice) for part in parts)


def _made_by(function: Any, value: Any) -> bool:
    return isinstance(value, Op) and value.function is function


def is_matrix_of_weights(value: Any) -> bool:
    """Whether a value is a matrix that is the same at every step, and not empty."""
    return isinstance(value, Op) and not value.stage and value.ndim == 2 and 0 not in value.shape


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _add(op: Op, *terms: Any) -> Op | None:
    early, late = sorted(terms, key=stage)
    if _made_by(np.zeros, early) or _made_by(np.zeros, late):
        return late if _made_by(np.zeros, early) else early
    if stage(early) >= Stage.D_OUTPUTS:
        (gradient, a), (other, b) = _factors(early), _factors(late)
        if gradient is other:  # g * a + g * b = g * (a + b)
            return build(
                np.multiply, gradient, a + b if _is_number(a) and _is_number(b) else call(np.add, a, b)
            )
        if all(_edges(term) and term.shape == op.shape for term in terms):  # [a, 0] + [0, b] = [a, b]
            spans = pairwise(sorted({*_edges(early), *_edges(late)}))
            sums = [build(np.add, *(_columns(term, *span) for term in terms)) for span in spans]
            return call(np.concatenate, tuple(sums), -1)
    if _made_by(np.add, late):  # (h @ W + x @ U) + b = h @ W + (x @ U + b)
        first, last = sorted(late.args, key=stage)
        if max(stage(early), stage(first)) < stage(last) and all(
            _is_like(op, term) for term in (first, early)
        ):
            return call(np.add, last, build(np.add, first, early))
    return None


def _is_like(op: Op, value: Any) -> bool:
    return isinstance(value, Op) and value.dtype == op.dtype


def _factors(gradient: Op) -> tuple[Op, Any]:
    """A gradient as g * a, where a is known before the backward pass."""
    if _made_by(np.multiply, gradient) and stage(gradient.args[1]) < Stage.D_OUTPUTS:
        return gradient.args
    return gradient, 1


def _multiply(op: Op, *factors: Any) -> Op | None:
    early, late = sorted(factors, key=stage)
    if stage(late) >= Stage.D_OUTPUTS > stage(early):  # (g * a) * b = g * (a * b)
        gradient, factor = _factors(late)
        factor = _product(op, factor, early)
        return gradient if _is_number(factor) and factor == 1 else call(np.multiply, gradient, factor)
    return None


def _product(op: Op, *factors: Any) -> Any:
    """A product in the dtype of `op`, with all its plain numbers gathered into one."""
    number, product = 1, None
    for factor in factors:
        if _made_by(np.multiply, factor) and _is_like(op, factor) and _is_number(factor.args[1]):
            factor, number = factor.args[0], number * factor.args[1]
        if _is_number(factor):
            number *= factor
        else:
            factor = factor if _is_like(op, factor) else call(cast, factor, op.dtype)
            product = call(np.multiply, product, factor) if product else factor
    if not product:
        return number
    return product if number == 1 else call(np.multiply, product, number)


def _divide(op: Op, top: Any, bottom: Any) -> Op | None:
    if not stage(top) >= Stage.D_OUTPUTS > stage(bottom):
        return None
    if _made_by(np.square, bottom) and _made_by(np.cosh, bottom.args[0]):  # the slope of a tanh that is known
        return build(
            np.multiply, top, call(np.subtract, 1, call(np.square, call(np.tanh, *bottom.args[0].args)))
        )
    return build(np.multiply, top, call(np.divide, 1, bottom))


def _edges(value: Any) -> list[int]:
    """Where each part of a concatenation of columns begins and ends. Empty for any other value."""
    if _made_by(np.concatenate, value) and value.args[1:] == (-1,):
        return list(accumulate((np.shape(part)[-1] for part in value.args[0]), initial=0))
    return []


def _columns(value: Op, start: int, end: int) -> Op:
    """`value[..., start:end]`, without computing the other columns where that is possible."""
    if (start, end) == (0, value.shape[-1]):
        return value
    if _made_by(np.zeros, value):
        return call(np.zeros, (*value.shape[:-1], end - start), value.dtype)
    for number, (left, right) in enumerate(pairwise(_edges(value))):
        if left <= start and end <= right and isinstance(value.args[0][number], Op):
            return _columns(value.args[0][number], start - left, end - left)
    if _made_by(np.matmul, value) and is_matrix_of_weights(value.args[1]):
        return call(np.matmul, value.args[0], _columns(value.args[1], start, end))
    if _made_by(np.add, value) and all(
        _is_like(value, a) and a.shape[-1:] == value.shape[-1:] for a in value.args
    ):
        return call(np.add, *(_columns(term, start, end) for term in value.args))
    return call(take, value, (..., slice(start, end)))


def _from_the_right(index: Any, ndim: int) -> tuple:
    """A basic index in the form (..., a, b)."""
    parts = list(index) if isinstance(index, tuple) else [index]
    at = parts.index(...) if ... in parts else len(parts)
    parts[at : at + 1] = [slice(None)] * (ndim - sum(part not in (None, ...) for part in parts))
    while parts and parts[0] == slice(None):
        parts.pop(0)
    return ..., *parts


def _span(index: Any, shape: tuple[int, ...]) -> tuple[int, int] | None:
    """The start and the end, if `index` picks one or more neighbouring columns."""
    match is_basic(index) and _from_the_right(index, len(shape)):
        case (_, slice(step=None) as columns) if range(shape[-1])[columns]:
            return columns.indices(shape[-1])[:2]
    return None


def _take(op: Op, array: Op, index: Any) -> Op | None:
    if span := _span(index, array.shape):
        return _columns(array, *span)
    return call(take, array, _from_the_right(index, array.ndim)) if is_basic(index) else None


def _scatter(op: Op, values: Op, index: Any, shape: tuple[int, ...]) -> Op | None:
    """The gradient of some columns is those columns, between zeros."""
    if not (span := _span(index, shape)):
        return None
    before, after = (
        call(np.zeros, (*shape[:-1], width), op.dtype) for width in (span[0], shape[-1] - span[1])
    )
    return call(np.concatenate, tuple(part for part in (before, values, after) if part.shape[-1]), -1)


def _sum(
    op: Op, array: Op, axis: Any = None, *more: Any, keepdims: bool = False, **options: Any
) -> Op | None:
    if more or options or type(axis) is not int or not array.ndim:
        return None
    return (
        array
        if array.shape == op.shape
        else call(np.sum, array, axis % array.ndim - array.ndim, keepdims=keepdims)
    )


def _concatenate(op: Op, parts: Any, axis: Any = 0, **options: Any) -> Op | None:
    return None if axis is None or options else call(np.concatenate, tuple(parts), axis % op.ndim - op.ndim)


RULES: dict[Any, Any] = {
    np.add: _add,
    np.multiply: _multiply,
    np.divide: _divide,
    np.sum: _sum,
    np.concatenate: _concatenate,
    take: _take,
    scatter: _scatter,
    np.negative: lambda op, value: build(np.multiply, -1, value),
    np.power: lambda op, base, power: call(np.square, base) if _is_number(power) and power == 2 else None,
    np.dot: lambda op, a, b: build(np.matmul, a, b) if {np.ndim(a), np.ndim(b)} <= {1, 2} else None,
    np.swapaxes: lambda op, array, *axes: call(np.swapaxes, array, *(a % op.ndim - op.ndim for a in axes)),
}
