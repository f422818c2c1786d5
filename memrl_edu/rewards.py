"""Smooth rewards for the RCNN: an example to copy, and the forms in which you may give your own."""

import inspect
import pkgutil
from collections.abc import Callable

from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput

Reward = str | Callable[..., Array]


def pendulum(observations: Array) -> Array:
    """For `Pendulum-v1`: be near the top, and slow.

    The cosine alone would pay the policy for steering the model to a cosine above 1. A distance does not.
    """
    cosine, sine, velocity = (observations[..., entry] for entry in range(3))
    return -((cosine - 1) ** 2) - sine**2 - 0.02 * velocity**2


def resolve(reward: Reward | None) -> Callable[[Array, Array], Array]:
    """A function of observations and actions, from one of observations alone, or a "MODULE:FUNCTION"."""
    if reward is None:
        raise BadInput(
            "The RCNN learns by following the slope of the reward through its model, and an environment's "
            "own reward is a bare number with no slope, so give it a smooth function of the observations: "
            "--reward MODULE:FUNCTION (reward= in Python), such as memrl_edu.rewards:pendulum."
        )
    function = _imported(reward) if isinstance(reward, str) else reward
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        raise BadInput(f"The reward must be a Python function, which {reward!r} is not.") from None
    second = list(signature.parameters)[1:2]
    if _takes(signature, 2) and (second in (["action"], ["actions"]) or not _takes(signature, 1)):
        return function
    if _takes(signature, 1):  # any further parameter is a setting with a default, not a place for the actions
        return lambda observations, actions: function(observations)
    raise BadInput(f"The reward must take (observations) or (observations, actions), not {signature}.")


def _imported(name: str) -> Callable[..., Array]:
    module, _, function = name.partition(":")
    if not module or not function or module.endswith(".py"):
        raise BadInput(f"Name the reward as MODULE:FUNCTION, like mine:reward for mine.py, not {name!r}.")
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise BadInput(f"Cannot import the reward {name!r}: {error!r}.") from error


def _takes(signature: inspect.Signature, count: int) -> bool:
    try:
        signature.bind(*range(count))
    except TypeError:
        return False
    return True
