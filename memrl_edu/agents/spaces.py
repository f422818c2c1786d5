"""A Gymnasium observation space as plain data, so that a saved agent can read its task's observations."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from memrl_edu.arrays import Array
from memrl_edu.tasks.base import Discrete, MultiDiscrete

Description = dict[str, Any]


def describe(space: Any) -> Description | None:
    """All that flattening needs to know, or None for a kind of space that we cannot record."""
    from gymnasium import spaces  # slow to import, and a saved agent does without it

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


def flatten(description: Description, observations: Sequence[Any]) -> Array:
    """What `gymnasium.spaces.flatten` gives, but for a whole batch at once: (batch, entries)."""
    if "parts" in description:
        if "keys" in description:
            observations = [[observation[key] for key in description["keys"]] for observation in observations]
        columns = zip(description["parts"], zip(*observations, strict=True), strict=True)
        return np.concatenate([flatten(part, column) for part, column in columns], axis=1)
    rows = np.array(observations, np.float32).reshape(len(observations), -1)
    size = math.prod(description["shape"]) if "shape" in description else np.size(description["start"])
    if rows.shape[1] != size:
        raise ValueError(f"its observation has {rows.shape[1]} entries, but its space has {size}")
    if "shape" in description:
        return rows
    if "count" in description:
        one_hot = Discrete(**description).encode(rows[:, 0])
    else:
        counts, start = (tuple(np.ravel(description[key])) for key in ("counts", "start"))
        one_hot = MultiDiscrete(counts, start).encode(rows)
    if np.count_nonzero(one_hot) != rows.size:
        raise ValueError(f"its observation {observations[one_hot.sum(axis=1).argmin()]} is not in its space")
    return one_hot.astype(np.float32)
