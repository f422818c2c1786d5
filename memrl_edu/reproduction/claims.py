"""What a study and a claim are. A study does the work, once a seed; several claims may read its results."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Result = dict[str, Any]  # plain JSON values
Values = Sequence[float | None]  # one a seed; None where the run failed or never arrived


@dataclass(frozen=True)
class Study:
    """One measurement, repeated over seeds."""

    name: str  # unique, and fit for a file name
    measure: Callable[[int], Result]  # of a seed; may raise `TrainingFailed`
    seeds: int  # how many by default; 1 if nothing in it is random
    seconds: float  # roughly, for a seed: orders the work and paces the progress bar


@dataclass(frozen=True)
class Criterion:
    """A claim holds if `share` of the seeds, failures counted, give a value from `low` to `high`."""

    bounds: str  # in words
    low: float
    high: float
    share: float  # 0.5 means more than half

    @property
    def text(self) -> str:
        """The whole criterion in words."""
        return f"{self.bounds} on {'most' if self.share == 0.5 else f'{self.share:.0%} of'} seeds"

    def passes(self, values: Values) -> int:
        """How many seeds meet the bounds."""
        return sum(value is not None and self.low <= value <= self.high for value in values)

    def holds(self, values: Values) -> bool:
        """The verdict."""
        passed = self.passes(values) / len(values)
        return passed > self.share if self.share == 0.5 else passed >= self.share


@dataclass(frozen=True)
class Claim:
    """One row of the table."""

    name: str  # such as "robot/success"; a prefix of it selects the claim
    statement: str
    paper: float | str | None  # the paper's value, or None for a claim of our own
    study: Study
    entry: str  # of the study's result
    rule: Criterion


def at_least(bound: float, share: float = 0.5) -> Criterion:
    """A lower bound."""
    return Criterion(f"at least {bound:g}", bound, math.inf, share)


def at_most(bound: float, share: float = 0.5) -> Criterion:
    """An upper bound."""
    return Criterion(f"at most {bound:g}", -math.inf, bound, share)


def within(low: float, high: float, share: float = 0.5) -> Criterion:
    """Both bounds."""
    return Criterion(f"exactly {low:g}" if low == high else f"{low:g} to {high:g}", low, high, share)
