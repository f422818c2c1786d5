"""What a study and a claim are. A study does the work, once a seed; several claims may read its results."""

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
    """How a verdict follows from the values."""

    text: str
    holds: Callable[[Values], bool]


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
    """Holds if `share` of the seeds, failures counted, reach `bound`."""
    return _on_share(f"at least {bound:g}", lambda value: value >= bound, share)


def at_most(bound: float, share: float = 0.5) -> Criterion:
    """Holds if `share` of the seeds, failures counted, stay within `bound`."""
    return _on_share(f"at most {bound:g}", lambda value: value <= bound, share)


def within(low: float, high: float, share: float = 0.5) -> Criterion:
    """Holds if `share` of the seeds, failures counted, lie from `low` to `high`."""
    text = f"exactly {low:g}" if low == high else f"{low:g} to {high:g}"
    return _on_share(text, lambda value: low <= value <= high, share)


def _on_share(text: str, passes: Callable[[float], bool], share: float) -> Criterion:
    def holds(values: Values) -> bool:
        passed = sum(value is not None and passes(value) for value in values) / len(values)
        return passed > share if share == 0.5 else passed >= share

    return Criterion(f"{text} on {'most' if share == 0.5 else f'{share:.0%} of'} seeds", holds)
