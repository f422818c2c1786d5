"""autograd's traps, loud and silent, each put in words that say what to change."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from memrl_edu.homework.comparing import difference

PLAIN_NUMPY = (
    "autograd cannot follow this code. Use autograd.numpy in place of numpy and math, write A @ x for "
    "A.dot(x), and collect results in a list instead of assigning into an array."
)
CONTAINER = "autograd differentiates floats in arrays, dicts and lists: no dataclass or named tuple."
INTEGERS = "The weights are integers, and autograd rounds their gradient without a word. Make them floats."
BROADCAST = (
    "The gradient has another shape than the weights. autograd does that without a word when np.where "
    "broadcasts an argument: give all three the same shape, or multiply by a mask."
)
DETACHED = (
    "The gradient is zero although the value depends on the input. Something has turned it into a plain "
    "number on the way, such as getval, ._value or rounding."
)
OVERWRITTEN = (
    "autograd's gradient disagrees with finite differences of your own function. Either an array is "
    "overwritten after it was used (make a new one at each step), or part of the path is cut off."
)


def explain_error(error: BaseException) -> str | None:
    """What an error from inside autograd means, if it is one of the usual ones."""
    text = f"{error} {error.__cause__}"
    if "Can't differentiate w.r.t. type" in text or "Can't find vector space" in text:
        return CONTAINER
    if text.startswith("VJP of"):
        return "autograd knows no derivative for a function that you used. Write that step in another way."
    return PLAIN_NUMPY if "ArrayBox" in text else None


def explain_weights(weights: Any) -> str | None:
    """Why autograd would not give the true gradient with respect to `weights`, if it would not."""
    if type(weights) in (dict, list, tuple):
        parts = weights.values() if isinstance(weights, dict) else weights
        return next(filter(None, map(explain_weights, parts)), None)
    if not isinstance(weights, np.ndarray | np.generic | float | int):
        return CONTAINER
    return None if np.asarray(weights).dtype.kind == "f" else INTEGERS


def explain_gradient(gradient: Any, slopes: Any, tolerance: float) -> str | None:
    """Why autograd's `gradient` of a function differs from its measured `slopes`, if it does."""
    if difference(gradient, slopes, tolerance) is None:
        return None
    if [np.shape(leaf) for leaf in leaves(gradient)] != [np.shape(leaf) for leaf in leaves(slopes)]:
        return BROADCAST
    return OVERWRITTEN if any(np.any(leaf) for leaf in leaves(gradient)) else DETACHED


def leaves(value: Any) -> list[Any]:
    """The arrays in nested dicts, tuples and lists."""
    if isinstance(value, Mapping):
        return [leaf for key in sorted(value) for leaf in leaves(value[key])]
    return [leaf for part in value for leaf in leaves(part)] if isinstance(value, tuple | list) else [value]


def finite_differences(function: Callable[[Any], Any], at: Any) -> Any:
    """The slopes of a scalar function by central differences, in the structure of `at`."""
    from autograd.misc import flatten

    flat, rebuild = flatten(at)
    step = 1e-3  # wide enough for a function that works in float32
    rises = [
        function(rebuild(flat + move)) - function(rebuild(flat - move)) for move in step * np.eye(len(flat))
    ]
    return rebuild(np.array(rises, dtype=float) / (2 * step))
