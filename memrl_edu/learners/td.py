"""The TD error, and tabular Monte Carlo and TD(0) prediction (Sutton and Barto, section 6.1)."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.arrays import Array, Numbers

Episode = tuple[Sequence[int], Sequence[float]]  # the states visited, and the one fewer rewards between them


def td_error(reward: Numbers, value: Numbers, next_value: Numbers, discount: Numbers) -> Numbers:
    """delta = r + discount * V(x') - V(x) (Utsunomiya and Shibata, eq. 3).

    `discount` is 0 where the episode terminated, but not where it only ran out of time.
    """
    return reward + discount * next_value - value


def returns(rewards: Sequence[float], discount: float) -> Array:
    """The return from each step: G[t] = r[t] + discount * G[t + 1]."""
    following, backwards = 0.0, []
    for reward in reversed(rewards):
        following = reward + discount * following
        backwards.append(following)
    return np.array(backwards[::-1])


def td_update(value: float, reward: float, next_value: float, step_size: float, discount: float) -> float:
    """TD(0): V(x) + step_size * delta (Sutton and Barto, eq. 6.2)."""
    return value + step_size * td_error(reward, value, next_value, discount)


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
