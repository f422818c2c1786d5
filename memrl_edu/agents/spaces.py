"""A Gymnasium observation space as plain data, so that a saved agent can read its task's observations."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces

from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput

Description = dict[str, Any]


def describe(space: spaces.Space) -> Description | None:
    """All that flattening needs to know, or None for a kind of space that we cannot record."""
    match space:
        case spaces.Box() | spaces.MultiBinary():
            return {"shape": list(space.shape)}
        case spaces.Discrete():
            return {"count": int(space.n), "start": int(space.start)}
        case spaces.MultiDiscrete():
            return {"counts": space.nvec.tolist(), "start": space.start.tolist()}
        case spaces.Tuple():
            parts = [describe(part) for part in space.spaces]
            return {"parts": parts} if all(parts) else None
        case spaces.Dict():
            whole = describe(spaces.Tuple(space.spaces.values()))
            return whole and whole | {"keys": list(space.spaces)}
    return None


def flatten(description: Description, observations: Iterable[Any]) -> Array:
    """Rows of numbers, (batch, entries), from an observation for each episode, as the task gave it."""
    try:
        space = _rebuild(description)
        rows = [_in_order(description, observation) for observation in observations]
        if all(row in space for row in rows):
            return np.array([spaces.flatten(space, row) for row in rows])
    except (LookupError, TypeError, ValueError):
        pass
    raise BadInput(
        f"observations must hold one for each episode, flattened or else of the form {description}."
    )


def _rebuild(description: Description) -> spaces.Space:
    if "shape" in description:
        return spaces.Box(-np.inf, np.inf, description["shape"], np.float64)
    if "count" in description:
        return spaces.Discrete(description["count"], start=description["start"])
    if "counts" in description:
        return spaces.MultiDiscrete(description["counts"], start=description["start"])
    return spaces.Tuple(map(_rebuild, description["parts"]))


def _in_order(description: Description, observation: Any) -> Any:
    """An observation as a member of the rebuilt space, in which every dict has become a tuple."""
    if "parts" not in description:
        return np.asarray(observation, float if "shape" in description else None)
    parts = [observation[key] for key in description["keys"]] if "keys" in description else observation
    return tuple(_in_order(*pair) for pair in zip(description["parts"], parts, strict=True))
