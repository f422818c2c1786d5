"""Checks on what users pass in. Each raises `BadInput` with a sentence that names the cause."""

from collections.abc import Collection, Sequence
from numbers import Integral, Real

import numpy as np

from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput


def whole(name: str, value: object, low: int, high: int) -> None:
    """Require a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise BadInput(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")


def between(name: str, value: object, low: float, high: float) -> None:
    """Require a number from `low` to `high`, which NaN never is."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise BadInput(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")


def one_of(name: str, value: object, options: Collection[object]) -> None:
    """Require one of `options`."""
    if value not in list(options):
        raise BadInput(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")


def seed(value: object) -> None:
    """Require a seed that NumPy accepts and an agent file can record."""
    whole("seed", value, 0, 2**63 - 1)


def entries(value: Sequence[int], size: int) -> None:
    """Require a choice of distinct entries from an observation of `size` values."""
    if np.ndim(value) != 1 or len(value) == 0 or len(set(value)) < len(value):
        raise BadInput(f"observe must list one or more observation entries, each once, not {value!r}.")
    for entry in value:
        whole("each entry of observe", entry, 0, size - 1)


def finite_array(name: str, value: object, shape: tuple[int | str, ...]) -> Array:
    """Return `value` as finite numbers of the given shape, in which a word stands for any length."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise BadInput(f"{name} must have rows of equal length.") from None
    if array.dtype.kind not in "biuf":
        raise BadInput(f"{name} must hold real numbers, not values of type {array.dtype}.")
    sizes = zip(shape, array.shape, strict=True)
    if array.ndim != len(shape) or any(not isinstance(want, str) and want != got for want, got in sizes):
        wanted = str(shape).replace("'", "")
        raise BadInput(f"{name} must have shape {wanted}, not {array.shape}.")
    if not np.isfinite(array).all():
        where = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise BadInput(f"{name} must be finite, but entry {list(where)} is {array[where]}.")
    return array
