"""Agent files: an `.npz` of plain arrays, which holds no pickle and names no code to run.

| Entry | Holds |
|---|---|
| `format_version` | an integer |
| `description` | JSON: the kind of agent, its cell's name, and its other fields, `origin` among them |
| `weights/NAME` | one array of weights each |
| `fingerprint` | for a user's own cell, its states on fixed inputs, by which `load` knows it again |
"""

import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import asdict, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from memrl_edu import checks, storage
from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.agents.base import Agent, in_double_precision
from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.agents.table import Grid, Table
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.networks import cell_names, cells, rcnn
from memrl_edu.tasks.base import Continuous, Discrete, MultiDiscrete

FORMAT_VERSION = 2  # it only adds to version 1
MAX_BYTES = 256 * 2**20  # unpacked; the robot's network takes 14 kB
KINDS: dict[str, Any] = {"actor-critic": ActorCritic, "rcnn": Rcnn, "table": Table}
CELLS: dict[str, Callable] = {"rcnn": rcnn.step} | {name: cell for name, (cell, _) in cells.SHIPPED.items()}


def save(agent: Agent, path: str | PathLike[str]) -> None:
    """Write `agent` to exactly `path`. An agent file there is replaced; any other file is left alone."""
    path = Path(path)
    require_replaceable(path)
    for name, array in agent.weights.items():
        checks.finite_array(f"weights {name!r}", array, np.shape(array))
    entries: dict[str, Any] = {f"weights/{name}": array for name, array in agent.weights.items()}
    description = _describe(agent)
    if description.get("cell", "") is None and np.array_equal(
        states := _fingerprint(agent), _fingerprint(agent)
    ):
        entries["fingerprint"] = states  # a cell that draws random numbers has none
    text = json.dumps(description, default=lambda array: array.tolist())
    with storage.atomic_write(path) as file:
        np.savez(file, format_version=FORMAT_VERSION, description=text, **entries)


def load(path: str | PathLike[str], cell: Callable | str | None = None) -> Agent:
    """Read any learner's agent file. One that was trained with your own step function needs it as `cell`."""
    path = Path(path)
    entries = _read(path)
    try:
        return _build(entries, None if cell is None else cell_names.resolve(cell)[0])
    except BadInput as error:
        raise BadInput(f"Cannot load '{path}': {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise BadInput(f"Cannot load '{path}': its contents do not fit together ({error!r}).") from None


def require_replaceable(path: Path) -> None:
    """Refuse a path that cannot be written, or where something other than an agent file would be lost."""
    storage.require_writable(path)
    if path.exists() and not (path.is_file() and path.stat().st_size == 0):
        try:
            _read(path)
        except BadInput:
            raise BadInput(f"Will not overwrite '{path}', which is not a readable agent file.") from None


def _describe(agent: Any) -> dict[str, Any]:
    kinds = [name for name, kind in KINDS.items() if isinstance(agent, kind)]
    if not kinds:
        raise BadInput(f"Only a trained agent can be saved, not a {type(agent).__name__}.")
    description = {field.name: getattr(agent, field.name) for field in fields(agent)}
    del description["weights"]
    if isinstance(agent, Table):
        return description | {"kind": kinds[0], "grid": asdict(agent.grid)}
    cell = next((name for name, cell in CELLS.items() if cell is agent.cell), None)
    return description | {"kind": kinds[0], "cell": cell, "actions": asdict(agent.actions)}


def _read(path: Path) -> dict[str, Any]:
    """The arrays of an agent file whose format we know."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            assert archive.zip  # it is None only once closed
            size = sum(member.file_size for member in archive.zip.infolist())
            entries = dict(archive) if size <= MAX_BYTES else {}
        version = int(entries["format_version"]) if "description" in entries else None
    except OSError as error:
        raise BadInput(f"Cannot load '{path}': {error.strerror or error}.") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        RuntimeError,
        MemoryError,
    ):
        raise BadInput(f"Cannot load '{path}': it is truncated, damaged or not an agent file.") from None
    if size > MAX_BYTES:
        raise BadInput(f"Cannot load '{path}': it unpacks to more than the limit of {MAX_BYTES >> 20} MB.")
    if version is None or version < 1:
        raise BadInput(f"Cannot load '{path}': it is not an agent file.")
    if version > FORMAT_VERSION:
        raise BadInput(f"Cannot load '{path}': its format, version {version}, needs a newer memrl_edu.")
    return entries


def _build(entries: dict[str, Any], cell: Callable | None) -> Agent:
    description = json.loads(str(entries["description"]))
    checks.one_of("the kind of agent", kind := description.pop("kind"), KINDS)
    weights = {
        key.removeprefix("weights/"): checks.finite_array(key, array, array.shape)
        for key, array in entries.items()
        if key.startswith("weights/")
    }
    if kind == "table":
        grid = description.pop("grid")
        grid = Grid(tuple(grid["low"]), tuple(grid["high"]), grid["bins"])
        checks.finite_array("its table", weights["q"], (grid.size, "actions"))
        return Table(weights, grid, **description)
    name, actions = description.pop("cell"), description.pop("actions")
    if name is None and cell is None:
        raise BadInput(
            "it was trained with your own step function, so name that again: load(path, cell=...), or --cell."
        )
    if "count" in actions:
        description["actions"] = Discrete(**actions)
    elif "counts" in actions:
        start = actions.get("start", 0)
        description["actions"] = MultiDiscrete(tuple(actions["counts"]), start and tuple(start))
    else:
        description["actions"] = Continuous(tuple(actions["low"]), tuple(actions["high"]))
    agent = KINDS[kind](weights=weights, cell=CELLS[name] if name else cell, **description)
    checks.whole("observation_size", agent.observation_size, 1, MAX_BYTES // 8)
    if cell and name:
        _require_same_cell(replace(agent, cell=cell), _fingerprint(agent), f"the cell {name!r}")
    elif "fingerprint" in entries:
        _require_same_cell(agent, entries["fingerprint"], "another step function")
    _, memory = agent.act(np.zeros((1, agent.observation_size)))  # fails now, not later, if shapes disagree
    if isinstance(agent, ActorCritic):
        agent.value(memory)
    return agent


def _require_same_cell(agent: Any, fingerprint: Array, original: str) -> None:
    try:
        is_same = np.allclose(_fingerprint(agent), fingerprint, rtol=1e-4, atol=1e-5, equal_nan=True)
    except Exception:  # it needs other weights
        is_same = False
    if not is_same:
        raise BadInput(f"it was trained with {original}, which computes other states than this cell does.")


def _fingerprint(agent: Any) -> Array:
    """The states of four short episodes, in double precision so that every processor agrees on them."""
    policy = in_double_precision(agent)
    inputs = 2 * np.sin(np.arange(5 * 4 * agent.observation_size) ** 2.0).reshape(5, 4, -1)
    if "observation_mean" in agent.weights:  # so that they are of the size that the cell knows
        entries = slice(agent.observation_size)
        inputs = (
            agent.weights["observation_mean"][entries] + agent.weights["observation_scale"][entries] * inputs
        )
    state = None
    for seen in inputs:
        _, state = policy(seen, state)
    return np.asarray(state)
