"""Learning a table of values from episodes, by Monte Carlo and by TD(0) (Sutton and Barto, section 6.1)."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.arrays import Array

Episode = tuple[Sequence[int], Sequence[float]]  # the states visited, and the one fewer rewards between them


def returns(rewards: Sequence[float], discount: float) -> Array:
    """The discounted sum of the rewards from each step to the episode's end."""
    following, backwards = 0.0, []
    for reward in reversed(rewards):
        following = reward + discount * following
        backwards.append(following)
    return np.array(backwards[::-1])


def td_update(value: float, reward: float, next_value: float, step_size: float, discount: float) -> float:
    """A state's new value after one step from it (Sutton and Barto, eq. 6.2)."""
    return value + step_size * (reward + discount * next_value - value)


def td_learning(
    values: ArrayLike,
    episodes: Iterable[Episode],
    step_size: float,
    discount: float,
    update: Callable[..., float] = td_update,
) -> Array:
    """The table before any episode and after each, (episodes + 1, states). Terminal states should hold 0."""
    table = _table(values, step_size, discount)
    history = [table.copy()]
    for states, rewards in episodes:
        for state, reward, after in zip(states[:-1], rewards, states[1:], strict=True):
            table[state] = update(table[state], reward, table[after], step_size, discount)
        history.append(table.copy())
    return np.array(history)


def monte_carlo(values: ArrayLike, episodes: Iterable[Episode], step_size: float, discount: float) -> Array:
    """As `td_learning`, but every visit moves a value towards the return that followed (eq. 6.1)."""
    table = _table(values, step_size, discount)
    history = [table.copy()]
    for states, rewards in episodes:
        for state, target in zip(states[:-1], returns(rewards, discount).tolist(), strict=True):
            table[state] += step_size * (target - table[state])
        history.append(table.copy())
    return np.array(history)


def _table(values: ArrayLike, step_size: float, discount: float) -> list[float]:
    """The values as a list, whose single entries are far quicker to reach than an array's."""
    checks.between("step_size", step_size, 0, 1)
    checks.between("discount", discount, 0, 1)
    return checks.finite_array("values", values, ("states",)).astype(float).tolist()
