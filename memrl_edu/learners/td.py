"""Temporal-difference errors, and the advantages built from them."""

import numpy as np

from memrl_edu.arrays import Array, Numbers


def td_error(reward: Numbers, value: Numbers, next_value: Numbers, discount: Numbers) -> Numbers:
    """How much better a step went than the critic expected (Utsunomiya and Shibata, eq. 3).

    `discount` is 0 where the episode terminated, but not where it only ran out of time.
    """
    return reward + discount * next_value - value


def advantages(td_errors: Array, carry: Array) -> Array:
    """Each step's TD error plus a fading share of those that follow (Schulman et al., 2016).

    Both arrays are (time, batch). `carry` is discount x lambda, and 0 where an episode ended in either way.
    """
    summed = np.array(td_errors)
    for t in reversed(range(len(summed) - 1)):
        summed[t] += carry[t] * summed[t + 1]
    return summed
