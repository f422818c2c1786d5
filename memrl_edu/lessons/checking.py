"""Checks for "your turn" cells. A check never raises: it returns a verdict that names the likely mistake."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from html import escape
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from memrl_edu.errors import MemrlError
from memrl_edu.plots import style
from memrl_edu.widgets.yours import Unwritten, Yours, explain

_LOOKS = {
    "passed": ("✓ Correct.", style.GREEN),
    "failed": ("✗ Not yet.", style.RED),
    "unwritten": ("Your turn.", style.BLUE),
}


class Mistake(MemrlError):
    """Raise it in a check, with a sentence that tells the reader what to look at."""


@dataclass(frozen=True, repr=False)
class Verdict:
    """Shows itself as the last value of a cell."""

    status: Literal["passed", "failed", "unwritten"]
    message: str

    def __repr__(self) -> str:
        return f"{_LOOKS[self.status][0]} {self.message}"

    def _repr_html_(self) -> str:
        heading, colour = _LOOKS[self.status]
        look = f"padding:6px 10px;border-left:4px solid {colour};background:{colour}20;white-space:pre-wrap"
        return f'<div role="status" style="{look}"><b>{heading}</b> {escape(self.message)}</div>'


def check(test: Callable[..., str | None]) -> Callable[..., Verdict]:
    """Decorate a test of the reader's function. It gets that function guarded, and may return a remark."""

    @wraps(test)
    def run(function: Callable[..., Any], *arguments: Any, **named: Any) -> Verdict:
        try:
            return Verdict("passed", test(Yours(function), *arguments, **named) or "")
        except Unwritten:
            return Verdict(
                "unwritten", "Replace the line that raises NotImplementedError, and run the cell again."
            )
        except Exception as error:
            return Verdict("failed", explain(error))

    return run


def expect(
    got: Any,
    right: ArrayLike,
    given: str,
    mistakes: Mapping[str, ArrayLike] | None = None,
    tolerance: float = 1e-6,
) -> None:
    """Require `got` to be `right`. `mistakes` maps a hint to the answer of someone who needs that hint.

    `given` opens the sentence: "With a reward of 1", say.
    """
    try:
        answer = np.asarray(got, float)
    except (TypeError, ValueError):
        raise Mistake(f"{given}, the result should be numbers, not {got!r:.60}.") from None

    def matches(candidate: ArrayLike) -> bool:
        same_shape = answer.shape == np.shape(candidate)
        return same_shape and np.allclose(answer, np.asarray(candidate), rtol=tolerance, atol=tolerance)

    if matches(right):
        return
    hint = next((hint for hint, wrong in (mistakes or {}).items() if matches(wrong)), "")
    if answer.shape != np.shape(right):
        raise Mistake(
            f"{given}, the result should have shape {np.shape(right)}, not {answer.shape}. {hint}".strip()
        )
    raise Mistake(f"{given}, the result should be {_shown(right)}, not {_shown(answer)}. {hint}".strip())


def _shown(numbers: ArrayLike) -> str:
    return np.array2string(
        np.asarray(numbers, float), threshold=12, separator=", ", formatter={"float_kind": "{:.5g}".format}
    )
