"""What an agent's file says of its Gymnasium task, and the same task again from that."""

import ast
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from memrl_edu.agents.base import require_fit
from memrl_edu.errors import BadInput
from memrl_edu.gym.outside import GymTask, Source


def describe(task: GymTask) -> dict[str, Any]:
    """Entries for an agent's `origin`. Each option is a Python literal as text, or None if it has none.

    A lambda or a `partial` has no name to be known by again, so its options are not kept.
    """
    name = _name(task.source)
    options = {
        key: _literal(value) if task.id or name.isidentifier() else None
        for key, value in task.options.items()
    }
    return {
        "task": task.id,
        "maker": name,
        "env": options,
        "observe": task.observed,
        "action masks": task.action_masks,
    }


def rebuild(
    agent: Any, source: Source, observe: Sequence[int] | None = None, env: Mapping[str, Any] | None = None
) -> GymTask:
    """The task as `agent` was trained on it, but for what is given here. Another task gets no old options."""
    origin = getattr(agent, "origin", {})
    saved = origin.get("env", {}) if origin.get("maker") == _name(source) else {}
    saved = {key: text for key, text in saved.items() if key not in (env or ())}
    if missing := [key for key, text in saved.items() if text is None]:
        raise BadInput(f"An agent's file cannot hold the environment's {missing}, so pass env= again.")
    options = {**{key: ast.literal_eval(text) for key, text in saved.items()}, **(env or {})}
    observe = origin.get("observe") if observe is None else observe
    task = GymTask(source, observe, options, origin.get("action masks", not origin))
    require_fit(agent, task)
    return task


def _name(source: Any) -> str:
    """An id without its module, or the name of a class or a function."""
    name = (
        source if isinstance(source, str) else getattr(source, "id", getattr(source, "__name__", "<unnamed>"))
    )
    return str(name).split(":")[-1]


def _literal(value: Any) -> str | None:
    text = repr(value.item() if isinstance(value, np.generic) else value)
    with suppress(ValueError, SyntaxError):
        if ast.literal_eval(text) == value:
            return text
    return None
