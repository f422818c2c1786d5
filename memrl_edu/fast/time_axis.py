"""Which operations can leave the loop and do all time steps in one call."""

from typing import Any

import numpy as np

from memrl_edu.fast.graph import Op, Stage, ancestors, call, cast, substitute, take
from memrl_edu.fast.rewriting import is_basic, stage


def schedule(state: list[Op], updates: list[Op], wanted: list[Op], known: list[Op]) -> list[list[Op]]:
    """The operations before a loop, inside it and after it. Only those that must be are inside."""
    ops = [op for op in ancestors(updates + wanted, known + state) if op.stage]
    early = set(known)
    for op in ops:
        if accepts_time_axis(op) and early.issuperset(parent for parent in op.parents if parent.stage):
            early.add(op)
    stepwise = set(
        ancestors(updates + [op for op in ops if not (accepts_time_axis(op) or is_summed(op))], early)
    )
    late = set(ops) - early - stepwise
    return [[op for op in ops if op in group] for group in (early, stepwise, late)]


def accepts_time_axis(op: Op) -> bool:
    """Whether the same call is right if each argument that varies in time has one more axis in front.

    That holds for calls that count axes from the right. Any other call stays in the loop.
    """
    function, args = op.function, op.args
    aligned = all(parent.ndim == op.ndim for parent in op.parents if parent.stage)
    if function is np.matmul:
        by_weights = stage(args[1]) <= Stage.WEIGHTS and np.ndim(args[1]) <= 2
        return by_weights or (aligned and min(map(np.ndim, args)) >= 2)
    if function in (np.where, np.clip, cast) or (isinstance(function, np.ufunc) and not function.signature):
        return aligned
    if function is np.concatenate:
        return args[1:] == (-1,) and all(stage(part) > Stage.WEIGHTS for part in args[0])
    if function is take:
        return is_basic(args[1]) and isinstance(args[1], tuple) and args[1][:1] == (...,)
    axes = args[1:] if function in (np.sum, np.swapaxes) else ()
    return bool(axes) and all(type(axis) is int and axis < 0 for axis in axes)


def summed_over_time(gradient: Op) -> Op:
    """The sum of a weight's gradient over time, taken as early as possible.

    A backward pass is linear in the gradient that enters it, so the sum can move up through every operation
    until one that multiplies by a value of the forward pass.
    """
    if not gradient.stage:  # a weight, or zeros
        return gradient
    varying = [parent for parent in gradient.parents if parent.stage]
    if varying and all(parent.stage >= Stage.D_OUTPUTS for parent in varying):
        args = substitute(gradient.args, summed_over_time)
        return call(gradient.function, *args, **gradient.kwargs)
    if gradient.function is np.matmul and len(varying) == 2 and accepts_time_axis(gradient):
        return call(sum_of_products, *gradient.args, gradient.ndim)
    return call(sum_of_steps, gradient, gradient.shape)


def is_summed(op: Op) -> bool:
    """Whether a value comes after a sum over time, and so has no time axis."""
    return any(earlier.function in (sum_of_steps, sum_of_products) for earlier in ancestors([op]))


def sum_of_steps(steps: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The sum over time of arrays of one `shape`."""
    return steps.sum(axis=0) if steps.ndim > len(shape) else steps


def sum_of_products(left: np.ndarray, right: np.ndarray, ndim: int) -> np.ndarray:
    """The sum over time of `left[t] @ right[t]`, as one product whose inner axis holds time too."""

    def rows(steps: Any) -> np.ndarray:
        by_time = steps.transpose(*range(1, ndim - 1), 0, -2, -1) if steps.ndim > ndim else steps
        return by_time.reshape(*steps.shape[-ndim:-2], -1, steps.shape[-1])

    return rows(left.mT).mT @ rows(right)
