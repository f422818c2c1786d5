"""Linear probes: what can be read from an agent's state, on rows that the probe has not seen."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.analysis.playback import Recording
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput

FEWEST_EPISODES = 20  # for a probe to be fitted and tested
MOST_CLASSES = 20  # whole numbers with more distinct values than this count as real values
PENALTIES = (10, 1, 0.1, 1e-2, 1e-3, 1e-5)  # ridge penalties, in units of a column's variance

Kind = Literal["classes", "values"]


class Probe(NamedTuple):
    """A probe's score on held-out rows, beside that of the best guess that ignores the state."""

    score: float
    chance: float
    measure: str  # "accuracy" for classes, and "R²", the share of the variance explained, for real values

    def __repr__(self) -> str:
        return f"{self.measure} {self.score:.3f} (chance {self.chance:.3f})"


def linear_probe(
    memories: ArrayLike, labels: ArrayLike, kind: Kind | None = None, groups: ArrayLike | None = None
) -> Probe:
    """Fit a linear probe to a random half of `memories`, (rows, units), and test it on the other half.

    Classes get linear discriminant analysis, and real values ridge regression.

    Args:
        labels: one for each row. Text, and whole numbers with up to 20 distinct values, count as classes.
        kind: "classes" or "values", to overrule that.
        groups: one for each row, such as its episode. The rows of a group stay in the same half.
    """
    memories = checks.finite_array("memories", memories, ("rows", "units")).astype(float)
    targets, kind = _targets(labels, len(memories), kind)
    groups = (
        np.arange(len(memories))
        if groups is None
        else checks.finite_array("groups", groups, (len(memories),))
    )
    names, groups = np.unique(groups, return_inverse=True)
    checks.whole("The number of rows, or of groups of rows,", len(names), 8, 10**8)
    place = np.random.default_rng(0).permutation(len(names))[groups] / len(names)  # from 0 to 1

    def score(predictions: Any, rows: Array) -> float:
        if kind == "classes":
            return float(np.mean(predictions == targets[rows]))
        return float(1 - np.mean((predictions - targets[rows]) ** 2) / max(targets[rows].var(), 1e-300))

    # The penalty is chosen within the first half, so that the test plays no part in it.
    first, test, trial = place < 0.5, place >= 0.5, (place >= 0.35) & (place < 0.5)
    if min(np.ptp(targets[first]), np.ptp(targets[test])) == 0:
        raise BadInput("The labels vary too rarely: in one half of the rows they are all the same.")
    rough = _fit(memories[place < 0.35], targets[place < 0.35], kind)
    penalty = max(PENALTIES, key=lambda penalty: score(rough(memories[trial], penalty), trial))
    found = score(_fit(memories[first], targets[first], kind)(memories[test], penalty), test)
    if kind == "classes":
        return Probe(found, float(np.bincount(targets[test]).max() / test.sum()), "accuracy")
    return Probe(found, 0.0, "R²")


def probe(
    run: Recording, labels: str | ArrayLike, when: ArrayLike | None = None, kind: Kind | None = None
) -> Probe:
    """`linear_probe` on a recording, tested on episodes that it was not fitted to.

    Args:
        labels: a key of `run.info`; or an array, either (time, batch) or (batch,).
        when: a time, one time for each episode, or a mask, (time, batch). By default, every step.
    """
    if isinstance(labels, str):
        checks.one_of("The key of the labels", labels, run.info)
        labels = run.info[labels]
    if np.shape(labels) not in (run.live.shape, run.lengths.shape):
        raise BadInput(
            f"labels must have shape {run.live.shape} or {run.lengths.shape}, not {np.shape(labels)}."
        )
    rows, times = run.live, np.arange(len(run.live))[:, None]
    if when is not None:
        is_mask = np.asarray(when).dtype == bool
        when = checks.finite_array(
            "when", when, rows.shape if is_mask else run.lengths.shape[: np.ndim(when)]
        )
        rows = rows & (when if is_mask else times == when)
    if (count := rows.any(axis=0).sum()) < FEWEST_EPISODES:
        raise BadInput(
            f"A probe needs {FEWEST_EPISODES} episodes or more, but {count} have the chosen steps. "
            "Times count from 0, and each episode's last is run.lengths - 1."
        )
    labels = np.broadcast_to(labels, rows.shape)
    if blank := [
        time for time, row in enumerate(rows) if any(x is None or x != x for x in labels[time, row])
    ]:
        raise BadInput(f"Some labels are missing, first at time {blank[0]}: choose other steps with `when`.")
    return linear_probe(run.memories[rows], labels[rows], kind, np.nonzero(rows)[1])


def probe_through_time(
    run: Recording, labels: str | ArrayLike, event: ArrayLike, offsets: Sequence[int]
) -> list[Probe]:
    """`probe` at each offset from an event's time. It gives NaN where too few episodes reach that far."""
    results = []
    for offset in offsets:
        when = np.add(event, offset)
        is_reached = np.sum((when >= 0) & (when < run.lengths)) >= FEWEST_EPISODES
        results.append(probe(run, labels, when) if is_reached else Probe(np.nan, np.nan, "too few episodes"))
    return results


def _targets(labels: ArrayLike, rows: int, kind: Kind | None) -> tuple[Array, Kind]:
    """Real values as floats, or classes as numbers from 0."""
    checks.one_of("kind", kind, (None, "classes", "values"))
    given = np.asarray(labels)
    given = np.array(given.tolist()) if given.dtype == object else given
    if given.dtype.kind in "US" and kind != "values":
        given = np.unique(given, return_inverse=True)[1].reshape(given.shape)
        kind = "classes"
    values = checks.finite_array("labels", given, (rows,)).astype(float)
    distinct, classes = np.unique(values, return_inverse=True)
    is_few = len(distinct) == 2 or (len(distinct) <= MOST_CLASSES and not (distinct % 1).any())
    return (classes, "classes") if kind == "classes" or (kind is None and is_few) else (values, "values")


def _fit(memories: Array, targets: Array, kind: Kind) -> Callable[[Array, float], Array]:
    """A function from other memories and a penalty to predictions."""
    centre, spread = memories.mean(axis=0), memories.std(axis=0)
    scale = np.where(spread > 1e-6 * np.abs(centre), spread, np.inf)  # leave out what only rounding moves
    inputs = (memories - centre) / scale
    if kind == "classes":
        classes, index, counts = np.unique(targets, return_inverse=True, return_counts=True)
        pulls = np.array([inputs[index == number].mean(axis=0) for number in range(len(classes))])
        inputs = inputs - pulls[index]  # the covariance within a class
    else:
        pulls = ((targets - targets.mean()) @ inputs / len(inputs))[None]
    variances, directions = np.linalg.eigh(inputs.T @ inputs / len(inputs))

    def predict(others: Array, penalty: float) -> Array:
        weights = pulls @ directions / (variances + penalty) @ directions.T
        outputs = (others - centre) / scale @ weights.T
        if kind == "values":
            return targets.mean() + outputs[:, 0]
        return classes[np.argmax(outputs - 0.5 * np.sum(weights * pulls, axis=1) + np.log(counts), axis=1)]

    return predict
