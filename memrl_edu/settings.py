"""Settings are frozen dataclasses. Each field's type states what it allows, as `Annotated[int, 1, 100]`."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from memrl_edu import checks
from memrl_edu.errors import BadInput

Fraction = Annotated[float, 0, 1]
Factor = Annotated[float, 0, 1e6]
Count = Annotated[int, 1, 10**6]
Gradient = Literal["fast", "autograd"]  # `scan` or the compiled loop, or else plain autograd
Changes = Mapping[str, Any]  # new values by name

S = TypeVar("S", bound="Checked")


class Checked:
    """The base of all settings. It refuses a value that a field's type does not allow."""

    def __post_init__(self) -> None:
        for field in fields(self):  # type: ignore[arg-type]
            name, value, kind = field.name, getattr(self, field.name), field.type
            if get_origin(kind) is Annotated:
                number, low, high = get_args(kind)
                (checks.whole if number is int else checks.between)(name, value, low, high)
            elif kind is bool or get_origin(kind) is Literal:
                checks.one_of(name, value, get_args(kind) or (False, True))
            elif not (isinstance(value, kind) if is_dataclass(kind) else callable(value)):  # type: ignore[arg-type]
                raise BadInput(f"{name} cannot be {value!r}: set it in Python, to one like the default.")


def choose(default: S, given: S | Changes | None = None, **options: Any) -> S:
    """The `given` settings, or `default` with the `given` changes, and then each option that is not None.

    A name that two parts share needs a prefix, as in `control.units`. Only `gradient` may mean both.
    """
    changes = {name: value for name, value in options.items() if value is not None}
    if isinstance(given, type(default)):
        default = given
    elif isinstance(given, Mapping):
        changes = {**given, **changes}
    elif given is not None:
        kind = type(default)
        raise BadInput(f"settings must be a dict of changes, or a {kind.__module__}.{kind.__name__}.")
    known, by_path = list(_paths(default)), dict[str, Any]()
    for name, value in changes.items():
        paths = [path for path in known if f".{path}".endswith(f".{name}")]
        if not paths or (paths[1:] and name != "gradient"):
            problem = f"{name} could be {' or '.join(paths)}" if paths else f"There is no setting {name!r}"
            raise BadInput(f"{problem}. The settings are {', '.join(known)}.")
        by_path |= dict.fromkeys(paths, value)
    return _replaced(default, by_path, "")


def describe(settings: Any) -> Any:
    """Settings as plain data for an agent's file. A function or a class appears by its name."""
    if isinstance(settings, Checked):
        return {name: describe(value) for name, value in vars(settings).items()}
    settings = getattr(settings, "func", settings)  # of a `partial`
    return getattr(settings, "__name__", type(settings).__name__) if callable(settings) else settings


def _paths(settings: Checked) -> Iterator[str]:
    for name, value in vars(settings).items():
        yield from (f"{name}.{path}" for path in _paths(value)) if isinstance(value, Checked) else [name]


def _replaced(settings: Any, changes: Changes, path: str) -> Any:
    if not isinstance(settings, Checked):
        return changes.get(path.removeprefix("."), settings)
    values = {name: _replaced(value, changes, f"{path}.{name}") for name, value in vars(settings).items()}
    return replace(settings, **values)  # type: ignore[type-var]
