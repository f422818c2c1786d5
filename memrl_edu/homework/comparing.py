"""Comparing an answer with the expected value: blind to its form, and quick to see how it is off."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from memrl_edu.arrays import Array

TOLERANCE = 1e-4  # passes float32 arithmetic, and expected values written to five digits
WRONG = "The value is not the expected one."


class AnyOf:
    """An expected value with several right answers, such as either side of a tie."""

    def __init__(self, *options: object) -> None:
        self.options = options

    def __repr__(self) -> str:
        return " or ".join(map(show, self.options))


@dataclass(frozen=True, repr=False)
class Between:
    """An expected value for a noisy result: every number in it lies from `low` to `high`."""

    low: float
    high: float

    def __repr__(self) -> str:
        return f"from {self.low:g} to {self.high:g}"


def difference(actual: Any, expected: Any, tolerance: float = TOLERANCE) -> str | None:
    """A sentence on how `actual` differs from `expected`, or None if it is a right answer.

    The expected value decides how: a dict is compared by key, a tuple part by part, a set in any order, a
    string whatever its case, and anything else as an array of numbers.
    """
    if isinstance(expected, AnyOf):
        found = [difference(actual, option, tolerance) for option in expected.options]
        return found[0] if all(found) else None
    if actual is None and expected is not None:
        return "The result is None. Is a `return` missing?"
    if isinstance(expected, Mapping):
        if not isinstance(actual, Mapping) or set(actual) != set(expected):
            return "The result should be a dict with the same keys as the expected one."
        return next(filter(None, (difference(actual[k], expected[k], tolerance) for k in expected)), None)
    if isinstance(expected, set):
        is_collection = isinstance(actual, set | frozenset | list | tuple | np.ndarray)
        return None if is_collection and set(actual) == expected else WRONG
    if isinstance(expected, str):
        return None if isinstance(actual, str) and actual.strip().casefold() == expected.casefold() else WRONG
    if expected is None:
        return None if actual is None else WRONG
    if isinstance(expected, tuple) or (isinstance(expected, list) and numbers(expected) is None):
        if not (isinstance(actual, tuple | list) or np.ndim(actual)) or len(actual) != len(expected):
            return "The result has the wrong number of parts."
        parts = zip(actual, expected, strict=True)
        return next(filter(None, (difference(got, wanted, tolerance) for got, wanted in parts)), None)
    return numeric_difference(actual, expected, tolerance)


def numeric_difference(actual: Any, expected: Any, tolerance: float) -> str | None:
    """`difference` for numbers and arrays of them."""
    got = numbers(actual)
    if got is None:
        return "The result should be a number or a rectangular array of numbers."
    if isinstance(expected, Between):
        inside = got.size and np.all((expected.low <= got) & (got <= expected.high))
        return None if inside else "The value is outside the expected range."
    wanted = np.asarray(expected, dtype=float)
    if wanted.ndim == 0 and got.size == 1:
        got = got.reshape(())
    if got.shape != wanted.shape:
        return (
            "The result has the wrong shape. Look for a wrong axis, an off-by-one or unwanted broadcasting."
        )

    def same(left: Array, right: Array) -> bool:
        return np.allclose(left, right, rtol=tolerance, atol=tolerance / 10, equal_nan=True)

    if same(got, wanted):
        return None
    if not np.isfinite(got).all():
        return "The result holds NaN or infinity. Look for a division by zero, log(0) or an overflow."
    if got.ndim and np.asarray(actual).dtype.kind in "iu" and not same(wanted, wanted.round()):
        return "The result is an array of integers, which drops every fraction stored in it."
    if same(-got, wanted):
        return "The result has the wrong sign."
    if got.ndim and same(got[::-1], wanted):
        return "The result is in reverse order."
    if got.T.shape == wanted.shape and same(got.T, wanted):
        return "The result is transposed."
    if np.count_nonzero(wanted) > 2 and got.any() and same(got * abs(wanted).sum() / abs(got).sum(), wanted):
        return "The result is off by a constant factor. Look for a sum in place of a mean, or the reverse."
    return WRONG


def numbers(value: Any) -> Array | None:
    """`value` as an array of floats, or None if it is not one."""
    try:
        array = np.asarray(list(value) if isinstance(value, Iterator) else value)
    except (ValueError, TypeError):
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None


def show(value: Any) -> str:
    """A value as a student would type it, with numbers to five digits and long arrays cut short."""
    if isinstance(value, np.ndarray) and value.size > 40:
        return f"{show(value.ravel()[:6].tolist())[:-1]}, ...] with shape {value.shape}"
    if isinstance(value, np.ndarray | np.generic):
        return show(value.tolist())
    if isinstance(value, float):
        return repr(float(f"{value:.5g}"))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{show(key)}: {show(part)}" for key, part in value.items()) + "}"
    if type(value) in (list, tuple):
        parts = ", ".join([*map(show, value[:40]), *["..."] * (len(value) > 40)])
        return f"[{parts}]" if isinstance(value, list) else f"({parts}{',' * (len(value) == 1)})"
    return getattr(value, "__name__", None) or repr(value)[:400]
