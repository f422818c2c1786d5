"""Calling a function that the reader wrote, and saying plainly what went wrong with it."""

import linecache
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from memrl_edu import checks
from memrl_edu.errors import BadInput, MemrlError, is_from_stub

Shape = tuple[int | str, ...]


class Unwritten(MemrlError):
    """The reader has not yet attempted the function."""


class Yours:
    """A reader's function, guarded. It follows the name, so running an edited definition takes effect."""

    def __init__(
        self,
        function: Callable[..., Any],
        shape: Shape | Callable[..., Shape] | None = None,
        fallback: Callable[..., Any] | None = None,
    ) -> None:
        """`shape` is the result's, or a function that gives it from the arguments; None accepts any result.

        `fallback` stands in for as long as the function raises `NotImplementedError`.
        """
        if not callable(function):
            raise BadInput(
                f"Pass the function itself, with no brackets after its name, not {function!r:.40}."
            )
        self.function, self.shape, self.fallback = function, shape, fallback
        self.name = getattr(function, "__name__", "your function")
        self.stood_in = False  # whether the fallback has been used for the present definition
        scope = getattr(function, "__globals__", {})
        self._scope = scope if scope.get(self.name) is function else {}

    def follow(self) -> bool:
        """Take up a new definition of the same name, and say whether there was one."""
        latest = self._scope.get(self.name, self.function)
        if latest is self.function or not callable(latest):
            return False
        self.function, self.stood_in = latest, False
        return True

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        """Call it on copies of any arrays, so that it cannot spoil the caller's."""
        copies = [item.copy() if isinstance(item, np.ndarray) else item for item in arguments]
        try:
            result = self.function(*copies, **named)
        except NotImplementedError as error:
            if not is_from_stub(error):
                raise BadInput(f"{self.name} uses a function with no derivative. {explain(error)}") from error
            if self.fallback is None:
                raise Unwritten(f"{self.name} is not written yet.") from None
            self.stood_in = True
            return self.fallback(*arguments, **named)
        except Exception as error:
            raise BadInput(f"{self.name} failed. {explain(error)}") from error
        if result is None:
            raise BadInput(f"{self.name} returned nothing: does it end with a return statement?")
        if self.shape is not None:
            shape = self.shape(*arguments, **named) if callable(self.shape) else self.shape
            return checks.finite_array(f"The result of {self.name}", result, shape)[()]
        if not _finite(result):
            raise BadInput(f"The result of {self.name} must be finite, but it holds NaN or infinity.")
        return result


def explain(error: Exception) -> str:
    """An error as a sentence or two, quoting the innermost line that ran in a notebook cell."""
    if isinstance(error, MemrlError):
        return str(error)
    message = f"{type(error).__name__}: {error}"
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__") == "__main__":
            source = linecache.getline(frame.f_code.co_filename, number).strip()
            return f"{message}\nLine {number} of its cell: {source}"
    return message


def _finite(result: Any) -> bool:
    if isinstance(result, dict | tuple | list):
        return all(map(_finite, result.values() if isinstance(result, dict) else result))
    if isinstance(result, float | np.floating | np.ndarray) and np.asarray(result).dtype.kind == "f":
        return bool(np.isfinite(result).all())
    return True
