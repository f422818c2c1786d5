"""From episodes as users hold them (arrays, DataFrames or one table) to a checked log, with names."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from gymnasium import spaces

from memrl_edu import checks
from memrl_edu.agents.action_code import ActionCode
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.experiments import csv_columns
from memrl_edu.experiments.tuning import dead_time
from memrl_edu.learners.logs import Log, Names
from memrl_edu.tasks.base import Actions, Continuous, Discrete, MultiDiscrete

MAX_CHOICES = 20  # more whole numbers than this may as well be a quantity, such as a percentage

RowAction = Literal["next", "previous"]  # a row's action was taken after its observation, or led to it


class Episodes(NamedTuple):
    """The observations or the actions of a log."""

    rows: dict[Any, Array]  # (time, entries) by each episode's label, with NaN for a blank
    columns: Sequence[Any] = ()  # the entries' names, if they have any
    flat: bool = False  # the one entry came without an axis of its own


def from_table(data: Any, observations: Any, actions: Any, episode: str | None) -> tuple[Episodes, Episodes]:
    """The named columns of a CSV file or a DataFrame. The rows of each episode keep their order."""
    seen, done = ([names] if isinstance(names, str) else list(names) for names in (observations, actions))
    wanted = [*seen, *done] if episode is None else [*seen, *done, episode]
    are_names = seen and done and all(isinstance(name, str) for name in wanted)
    if not are_names or len(set(wanted)) < len(wanted):
        raise BadInput("With data=, observations, actions and episode must name its columns, each one once.")
    if isinstance(data, str | PathLike):
        data = csv_columns.read(Path(data).expanduser(), [*seen, *done], episode)
    if not hasattr(data, "keys"):
        raise BadInput(f"data must be the path of a CSV file or a DataFrame, not a {type(data).__name__}.")
    for name in wanted:
        if list(data.keys()).count(name) != 1:
            raise BadInput(f"data needs one column called {name!r}, but its columns are {list(data.keys())}.")
    if len({len(data[name]) for name in wanted}) > 1:
        raise BadInput("The columns of data must be equally long.")
    table = np.column_stack([_floats(f"The column {name!r}", data[name]) for name in [*seen, *done]])
    members: dict[Any, list[int]] = {}
    for row, label in enumerate([0] * len(table) if episode is None else data[episode]):
        if _is_blank(label):
            raise BadInput(f"The column {episode!r} is blank in row {row} of the data, counting from 0.")
        members.setdefault(label, []).append(row)
    return (
        Episodes({label: table[rows, : len(seen)] for label, rows in members.items()}, seen),
        Episodes({label: table[rows, len(seen) :] for label, rows in members.items()}, done, len(done) == 1),
    )


def from_episodes(kind: str, episodes: Iterable[Any]) -> Episodes:
    """Arrays or DataFrames in a list, a generator, a dict or a `groupby`. Columns are matched by name."""
    if (
        isinstance(episodes, str | PathLike)
        or hasattr(type(episodes), "columns")
        or not np.iterable(episodes)
    ):
        raise BadInput(f"{kind} must be a list of episodes, or column names with the table given as data=.")
    if hasattr(episodes, "ngroups"):
        episodes = dict(iter(episodes))
    rows: dict[Any, Array] = {}
    columns, flat = None, False
    for label, part in episodes.items() if hasattr(episodes, "items") else enumerate(episodes):
        name = f"The {kind} of episode {label}"
        if hasattr(part, "columns"):
            columns = columns or list(part.columns)
            are_same = sorted(map(str, part.columns)) == sorted(map(str, columns))
            if not are_same or len(set(columns)) < len(columns):
                raise BadInput(f"{name} need the columns {columns}, each once, not {list(part.columns)}.")
            part = part[columns]
        elif isinstance(getattr(part, "name", None), str):
            columns = columns or [part.name]
        elif isinstance(part, str) or not np.iterable(part):
            raise BadInput(
                f"{name} are just {part!r}: give a list of episodes, even if there is only one, "
                "or give the table that has these columns as data=."
            )
        array = _floats(name, part)
        flat, array = array.ndim == 1, array[:, None] if array.ndim == 1 else array
        entries = next(iter(rows.values()), array).shape[1]
        if array.shape[1:] != (entries,):
            raise BadInput(f"{name} must have shape (time, {entries}), not {array.shape}.")
        rows[label] = array
    return Episodes(rows, columns or (), flat)


def to_log(
    seen: Episodes, done: Episodes, space: Actions | spaces.Space | None, row_action: RowAction | None
) -> tuple[Log, Names]:
    """Check the episodes, and pair each action with the observations before and after it."""
    checks.one_of("row_action", row_action, (None, "next", "previous"))
    if not sum(rows.size for rows in done.rows.values()):
        raise BadInput("The log has no actions.")
    if len(seen.rows) != len(done.rows):
        raise BadInput(
            f"There are {len(seen.rows)} episodes of observations, but {len(done.rows)} of actions."
        )
    if seen.rows.keys() != done.rows.keys():
        if [*range(len(seen.rows))] not in ([*seen.rows], [*done.rows]):  # a list has no labels to match
            odd = next(label for label in seen.rows if label not in done.rows)
            raise BadInput(f"Episode {odd} has observations, but no actions.")
        done = done._replace(rows=dict(zip(seen.rows, done.rows.values(), strict=True)))
    numbered = Names.numbered(*(next(iter(part.rows.values())).shape[1] for part in (seen, done)))
    names = Names(
        *([*map(repr, part.columns)] or plain for part, plain in zip((seen, done), numbered, strict=True))
    )
    for label, rows in seen.rows.items():
        _require(np.isfinite(rows), "a finite number", rows, names.observations, label)
        if len(rows) < 2 or len(done.rows[label]) not in (len(rows) - 1, len(rows)):
            raise BadInput(
                f"Episode {label} has {len(rows)} observations and {len(done.rows[label])} actions, "
                "but needs two or more observations, and an action between each and the next."
            )

    def paired(row_action: RowAction) -> Log:
        actions = {}
        for label, rows in seen.rows.items():
            first = len(done.rows[label]) - len(rows) + 1 if row_action == "previous" else 0
            actions[label] = used = done.rows[label][first : first + len(rows) - 1]
            _require(np.isfinite(used), "a finite number", used, names.actions, label, first)
        ours = _shown_space([*actions.values()], done.flat, names) if space is None else _our_space(space)
        _require_within(ours, actions, names, first)
        given = [rows[:, 0] if isinstance(ours, Discrete) else rows for rows in actions.values()]
        return Log.from_episodes([*seen.rows.values()], given, ours)

    spare = [rows for label, rows in done.rows.items() if len(rows) == len(seen.rows[label])]
    if row_action is None and spare and all(np.isnan(rows[0]).all() for rows in spare):
        row_action = "previous"
    log = paired(row_action or "next")
    log.require_variety(names)
    _require_resolution(log, names)
    if row_action is None and spare and all(np.isfinite(rows).all() for rows in spare):
        _require_next(paired("previous"))
    return log, names


def _require_resolution(log: Log, names: Names) -> None:
    """Refuse an entry so far from 0 that storing it as float32 has rounded its changes away."""
    for name, values, std in zip(names.observations, log.observations.T, log.std, strict=True):
        with np.errstate(over="ignore"):
            rounded = values.astype(np.float32)
        if (rounded == values).all() and (step := np.spacing(np.abs(rounded).max())) > std / 10:
            raise BadInput(
                f"In the log, {name} seems to be rounded to float32, whose steps are {step:g} near "
                f"{values[0]:g}: log it as float64, or subtract the offset before it is rounded."
            )


def _require_next(shifted: Log) -> None:
    """Refuse a log in which the action of the following row helps to explain how an observation changed."""
    code = ActionCode(shifted.space, isinstance(shifted.space, Continuous))
    if 0 in dead_time.first_effects(shifted, code):
        raise BadInput(
            "Each row seems to hold the action that led to its observation. If so, give "
            'row_action="previous"; if a controller chose it after that observation, give row_action="next".'
        )


def _floats(name: str, values: Any) -> Array:
    """Numbers of any type, with NaN for a blank. A last row of None stands for a row of blanks."""
    values = values if hasattr(values, "shape") else list(values)
    if isinstance(values, list) and len(values) > 1 and values[-1] is None:
        values[-1] = np.full(np.shape(values[0]), np.nan)
    try:
        array = np.asarray(values)
    except ValueError:
        raise BadInput(f"{name} must have rows of equal length.") from None
    if array.dtype == object and array.ndim == 1 and len(array) and np.ndim(array[0]):
        return _floats(name, list(array))
    if array.dtype == object:
        array = np.where(np.vectorize(_is_blank, [bool])(array), np.nan, array)
    try:
        return array.astype(float, casting="unsafe" if array.dtype.kind in "OU" else "same_kind")
    except (TypeError, ValueError) as error:
        raise BadInput(f"{name} must hold real numbers ({error}).") from None


def _is_blank(value: Any) -> bool:
    """None, NaN or pandas' NA, which is neither equal nor unequal to itself."""
    return value is None or str(value == value) != "True"


def _require(right: Array, what: Any, rows: Array, names: Sequence[str], label: Any, first: int = 0) -> None:
    """Name the first cell of an episode that is not `right`. `what` it must be may differ by entry."""
    if not right.all():
        row, entry = np.argwhere(~right)[0]
        value = "blank" if np.isnan(rows[row, entry]) else f"{rows[row, entry]:g}"
        wanted = np.broadcast_to(what, len(names))[entry]
        raise BadInput(
            f"In episode {label}, {names[entry]} must be {wanted}, but is {value} at step {first + row}."
        )


def _require_within(space: Actions, actions: Mapping[Any, Array], names: Names, first: int) -> None:
    (low, high), whole = ActionCode(space).bounds(), not isinstance(space, Continuous)
    if len(low) != len(names.actions):
        raise BadInput(f"space has {len(low)} action entries, but the log has {', '.join(names.actions)}.")
    slack = 1e-6 * (high - low)  # the bounds and the actions may differ in precision
    ranges = [f"{'a whole number ' * whole}from {a:g} to {b:g}" for a, b in zip(low, high, strict=True)]
    for label, rows in actions.items():
        wrong = (rows < low - slack) | (rows > high + slack) | (whole & (rows % 1 != 0))
        _require(~wrong, ranges, rows, names.actions, label, first)


def _shown_space(actions: list[Array], flat: bool, names: Names) -> Actions:
    """A few whole numbers from 0 up are discrete actions. Fractions are continuous, in the logged range."""
    columns = np.concatenate(actions).T
    if (columns % 1).any():
        return Continuous(tuple(columns.min(axis=1).tolist()), tuple(columns.max(axis=1).tolist()))
    counts = []
    for name, values in zip(names.actions, map(np.unique, columns), strict=True):
        if len(values) > 1 and not np.array_equal(values, np.arange(min(len(values), MAX_CHOICES))):
            raise BadInput(
                f"The log has whole numbers from {values[0]:g} to {values[-1]:g} for {name}, so give space= "
                "to say which actions there are: Gymnasium's Box for quantities, or its Discrete for choices."
            )
        counts.append(max(0, int(values[-1])) + 1)
    return Discrete(counts[0]) if flat else MultiDiscrete(tuple(counts))


def _our_space(space: Actions | spaces.Space) -> Actions:
    if isinstance(space, Actions):
        return space
    if isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.floating):
        return Continuous(tuple(space.low.ravel().tolist()), tuple(space.high.ravel().tolist()))
    if isinstance(space, spaces.Discrete) and not space.start:
        return Discrete(int(space.n))
    if isinstance(space, spaces.MultiDiscrete) and not space.start.any():
        return MultiDiscrete(tuple(space.nvec.ravel().tolist()))
    raise BadInput(
        f"space must be Gymnasium's Box of floats, or its Discrete or MultiDiscrete from 0, not {space!r}."
    )
