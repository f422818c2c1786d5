"""The checks in a homework's test cells. Each is silent on a right answer and diagnoses a wrong one."""

import copy
import inspect
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np

from memrl_edu.errors import is_from_stub
from memrl_edu.homework import traps
from memrl_edu.homework.comparing import TOLERANCE, AnyOf, Between, difference, show

__all__ = [
    "AnyOf",
    "Between",
    "Mistake",
    "Unanswered",
    "expect",
    "expect_gradient",
    "expect_trainable",
    "expect_value",
    "once_answered",
    "passed",
    "require",
    "without",
]

Mistakes = Mapping[str, Any] | None  # a diagnosis, and the value that a student with that mistake gets
PASSED = "The visible checks pass."
SLOPE_TOLERANCE = 1e-2  # finite differences are rougher than autograd


class Mistake(AssertionError):
    """A failed check: what is probably wrong, then the input, the expected value and the actual one."""

    def __init__(self, diagnosis: str, given: str = "", expected: str = "", actual: str = "") -> None:
        rows = {"input": given, "expected": expected, "actual": actual}
        self.diagnosis = diagnosis
        self.evidence = "\n".join(f"  {label + ':':<10}{text}" for label, text in rows.items() if text)
        super().__init__(f"{diagnosis}\n{self.evidence}")

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows this in place of a traceback through the checker."""
        return str(self).splitlines()


class Unanswered(NotImplementedError):
    """The check met a question that has no answer yet."""

    def _render_traceback_(self) -> list[str]:
        return [f"Not answered yet: {self}"]


def expect(
    function: Callable[..., Any],
    *inputs: Any,
    gives: Any,
    mistakes: Mistakes = None,
    otherwise: str | None = None,
    view: Callable[[Any], Any] | None = None,
    tolerance: float = TOLERANCE,
    keeps_inputs: bool = False,
    dtype: type | None = None,
) -> None:
    """Check that `function(*inputs)` gives the expected value. The function works on copies of the inputs.

    A wrong result is diagnosed by the entry of `mistakes` that it equals, or else by `otherwise`, or else by
    how it differs. `view` picks what to compare from the result. Set `keeps_inputs` or `dtype` only where
    the question asks for it, since they fail answers that are otherwise right.
    """
    given, copies = describe_call(function, inputs), copy.deepcopy(inputs)
    with blaming(given, gives):
        actual = function(*copies)
        actual = list(actual) if isinstance(actual, Iterator) else actual
        actual = view(actual) if view and actual is not None else actual
    compare(given, actual, gives, mistakes, otherwise, tolerance)
    for before, after in zip(traps.leaves(inputs), traps.leaves(copies), strict=False):
        if keeps_inputs and isinstance(before, np.ndarray) and not np.array_equal(before, after):
            diagnosis = "Your function changes the caller's array. Work on a copy."
            raise Mistake(diagnosis, given, f"still {show(before)}", show(after))
    for leaf in traps.leaves(actual):
        if dtype and np.asarray(leaf).dtype != dtype:
            diagnosis = "The result has the wrong dtype. mean, var, max and where can widen a gradient."
            raise Mistake(diagnosis, given, np.dtype(dtype).name, np.asarray(leaf).dtype.name)


def expect_value(
    name: str,
    actual: Any,
    *,
    equals: Any,
    mistakes: Mistakes = None,
    otherwise: str | None = None,
    tolerance: float = TOLERANCE,
) -> None:
    """Check a variable, or a result that the test has worked out. None counts as no answer."""
    if actual is None:
        raise Unanswered(f"{name} is still None.")
    compare(name, actual, equals, mistakes, otherwise, tolerance)


def expect_gradient(
    function: Callable[..., Any],
    *inputs: Any,
    argument: int = 0,
    gives: Any = None,
    mistakes: Mistakes = None,
    view: Callable[[Any], Any] | None = None,
    tolerance: float = TOLERANCE,
) -> None:
    """Check autograd's gradient of the sum of `function(*inputs)` with respect to one of the inputs.

    It must equal `gives`, or without that the function's own slopes by finite differences. Give `gives`
    where the function should stop a gradient on purpose, as a TD target does.
    """
    import autograd
    import autograd.numpy as anp

    def total(varied: Any) -> Any:
        copies = list(copy.deepcopy(inputs))
        copies[argument] = varied
        result = function(*copies)
        return anp.sum(anp.array(view(result) if view else result))

    at = inputs[argument]
    expect_trainable(at)
    given = f"the gradient of {describe_call(function, inputs)} with respect to input {argument + 1}"
    with blaming(given, gives):
        slopes = traps.finite_differences(total, at)
    expected = slopes if gives is None else gives
    with blaming(given, expected, assignment=traps.PLAIN_NUMPY):
        gradient = autograd.grad(total)(copy.deepcopy(at))
    # A trap is to blame only if the function's own slopes are the expected ones.
    sound = difference(slopes, expected, SLOPE_TOLERANCE) is None
    trap = traps.explain_gradient(gradient, slopes, SLOPE_TOLERANCE) if sound else None
    compare(given, gradient, expected, mistakes, trap, SLOPE_TOLERANCE if gives is None else tolerance)


def expect_trainable(weights: Any) -> None:
    """Check that autograd can differentiate with respect to `weights`, and will not round the gradient."""
    if diagnosis := traps.explain_weights(weights):
        raise Mistake(diagnosis, "the weights", "arrays of floats, alone or in a dict", show(weights))


def require(condition: Any, diagnosis: str, *, given: str, expected: str, actual: Any) -> None:
    """Check anything else. Say in words what was `given` and `expected`."""
    if not condition:
        raise Mistake(diagnosis, given, expected, show(actual))


@contextmanager
def without(*banned: str) -> Iterator[None]:
    """Fail if the checks inside call a banned package, module or function, such as "scipy.stats".

    A name is a module's, with or without a function that is written in Python there. Only calls count, so an
    import that is not used costs nothing.
    """
    used: set[str] = set()

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "call":
            called = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}."
            found = [name for name in banned if called.startswith(f"{name}.")]
            if found and not is_importing(frame):
                used.update(found)

    earlier = sys.getprofile()
    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(earlier)
    if used:
        diagnosis = "Your answer calls a library function that the question asks you to write yourself."
        raise Mistake(diagnosis, "the checks above", "your own code", f"a call of {', '.join(sorted(used))}")


def is_importing(frame: FrameType) -> bool:
    """Whether an `import` in the notebook's code led to this call."""
    for caller, _ in traceback.walk_stack(frame):
        if (module := caller.f_globals.get("__name__")) in ("__main__", "importlib._bootstrap"):
            return module != "__main__"
    return False


def passed() -> None:
    """End the visible part of a test cell."""
    print(PASSED)


@contextmanager
def once_answered() -> Iterator[None]:
    """Skip an experiment, with a note, while a function that it needs is still unwritten."""
    try:
        yield
    except NotImplementedError as error:
        if not is_from_stub(error):
            raise
        print("This cell uses your answers above. Run it again once they pass their checks.")


def compare(
    given: str, actual: Any, expected: Any, mistakes: Mistakes, otherwise: str | None, tolerance: float
) -> None:
    """Raise the most specific diagnosis that fits, unless `actual` is right."""
    if fault := difference(actual, expected, tolerance):
        known = (text for text, value in (mistakes or {}).items() if not difference(actual, value, tolerance))
        fallback = otherwise if otherwise and actual is not None else fault
        raise Mistake(next(known, fallback), given, show(expected), show(actual))


@contextmanager
def blaming(given: str, expected: Any, assignment: str | None = None) -> Iterator[None]:
    """Turn an error in a student's function into a `Mistake` that shows the line.

    `assignment` is the diagnosis for NumPy's refusal to store something in an array. Warnings are silenced,
    since nbgrader fails a test that writes any.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (Mistake, MemoryError):
        raise
    except Exception as error:
        if is_from_stub(error):
            raise Unanswered("replace `raise NotImplementedError()` with your code, and run it.") from None
        stored = assignment if "setting an array element" in str(error) else None
        diagnosis = traps.explain_error(error) or stored or "Your code raised an error."
        raise Mistake(diagnosis, given, "" if expected is None else show(expected), locate(error)) from None


def locate(error: BaseException) -> str:
    """An error's message, with the last line of notebook code that led to it."""
    frames = traceback.walk_tb(error.__traceback__)
    own = [(frame, line) for frame, line in frames if frame.f_globals.get("__name__") == "__main__"]
    message = f"{type(error).__name__}: {error}"[:500]
    return f"{message}, at `{traceback.StackSummary.extract(iter(own))[-1].line}`" if own else message


def describe_call(function: Callable[..., Any], inputs: tuple[Any, ...]) -> str:
    """The call as a student could type it, with each input named."""
    try:
        bound = inspect.signature(function).bind(*inputs).arguments
        shown = [f"{name}={show(value)}" for name, value in bound.items()]
    except (TypeError, ValueError):  # the call itself will report that
        shown = [show(value) for value in inputs]
    return f"{show(function)}({', '.join(shown)})"
