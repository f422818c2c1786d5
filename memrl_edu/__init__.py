"""Reinforcement learning with memory: the library behind the course."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memrl_edu.agents.files import load, save
    from memrl_edu.course import init, lab
    from memrl_edu.experiments.catalogue import prepare, train
    from memrl_edu.experiments.own_logs import learn_from_logs
    from memrl_edu.experiments.playing import play, record
    from memrl_edu.experiments.sweeps import sweep
    from memrl_edu.reproduction.report import reproduce

__version__ = "0.1.1"
__all__ = [
    "init",
    "lab",
    "learn_from_logs",
    "load",
    "play",
    "prepare",
    "record",
    "reproduce",
    "save",
    "sweep",
    "train",
]

_HOMES = {
    "init": "course",
    "lab": "course",
    "learn_from_logs": "experiments.own_logs",
    "load": "agents.files",
    "play": "experiments.playing",
    "prepare": "experiments.catalogue",
    "record": "experiments.playing",
    "reproduce": "reproduction.report",
    "save": "agents.files",
    "sweep": "experiments.sweeps",
    "train": "experiments.catalogue",
}


def __getattr__(name: str) -> Any:
    """Import each public name on first use, so that `memrl --help` does not wait for NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'memrl_edu' has no attribute {name!r}")
    return getattr(import_module(f"memrl_edu.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
