"""The reader's four functions: their checks, and what stands in for each until it is written."""

from collections.abc import Callable
from typing import Any

import numpy as np
from autograd import elementwise_grad

from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.learners import batched
from memrl_edu.lessons.checking import Mistake, check, expect
from memrl_edu.widgets import Yours

Function = Callable[..., Any]


def guarded_gradient(policy_gradient: Function) -> Yours:
    """The reader's `policy_gradient`."""

    def ours(actions: Array, rewards: Array, mean: float, deviation: float, baseline: float) -> float:
        return float(np.mean((rewards - baseline) * (actions - mean)) / deviation**2)

    return Yours(policy_gradient, (), ours)


def guarded_advantages(advantages: Function) -> Yours:
    """The reader's `advantages`."""
    return Yours(advantages, _like_the_first, batched.gae)


def guarded_optimistic(optimistic: Function) -> Yours:
    """The reader's `optimistic`."""

    def ours(advantages: Array, optimism: float) -> Array:
        return advantages - optimism * np.minimum(advantages, 0)

    return Yours(optimistic, _like_the_first, ours)


def guarded_objective(clipped_objective: Function) -> Yours:
    """The reader's `clipped_objective`, with no shape to check, so that autograd can trace it."""
    return Yours(clipped_objective, fallback=batched.clipped_objective)


def guarded(advantages: Function, optimistic: Function, clipped_objective: Function) -> list[Yours]:
    """The three that the learner calls."""
    return [
        guarded_advantages(advantages),
        guarded_optimistic(optimistic),
        guarded_objective(clipped_objective),
    ]


@check
def check_policy_gradient(policy_gradient: Function) -> str:
    """Check `policy_gradient(actions, rewards, mean, deviation, baseline)`."""
    mistakes: dict[str, Any] = {
        "Average over the batch, to give one number.": [10, -1],
        "Average over the batch: a sum would grow with its size.": 9,
        "Divide by the square of the deviation.": 2.25,
        "The deviation has not been used.": 1.125,
        "The baseline has not been subtracted.": 5,
        "Use the noise, which is the action less the mean.": 10.5,
        "The sign is reversed: the noise is the action less the mean.": -4.5,
    }
    got = policy_gradient(np.array([2.0, 0.5]), np.array([3.0, 1.0]), 1.0, 0.5, 0.5)
    given = "With actions [2, 0.5], rewards [3, 1], mean 1, deviation 0.5 and baseline 0.5"
    expect(got, 4.5, given, mistakes)
    got = policy_gradient(np.array([0.0, 1.0, 5.0]), np.array([1.0, 0.0, 2.0]), 3.0, 2.0, 0.0)
    expect(got, 1 / 12, "With actions [0, 1, 5], rewards [1, 0, 2], mean 3, deviation 2 and baseline 0")
    return "It needs no slope of the reward, only the rewards that came."


@check
def check_advantages(advantages: Function) -> str:
    """Check `advantages(td_errors, carry)`."""
    errors = np.array([[1.0, 1.0], [2.0, 2.0], [4.0, 4.0]])
    carry = np.array([[0.5, 0.0], [0.5, 0.5], [0.5, 0.5]])
    mistakes: dict[str, Any] = {
        "Add a share of the next advantage, not of the next TD error alone. Work backwards.": [
            [2, 1],
            [4, 4],
            [4, 4],
        ],
        "carry[t] links step t to step t + 1: you have used carry[t + 1].": [[3, 3], [4, 4], [4, 4]],
        "The carry has not been used.": [[7, 7], [6, 6], [4, 4]],
        "An advantage sums the later errors, not the earlier ones.": [[1, 1], [2.5, 2.5], [5.25, 5.25]],
        "The last step's advantage is its own TD error, not 0.": [[2, 1], [2, 2], [0, 0]],
    }
    given = "With errors 1, 2, 4 for each of two robots, and a carry of 0.5 except at carry[0, 1] = 0"
    expect(advantages(errors, carry), [[3, 1], [4, 4], [4, 4]], given, mistakes)
    return "The second robot's first episode took no credit from its second."


@check
def check_clipped_objective(clipped_objective: Function) -> str:
    """Check `clipped_objective(ratio, advantage, clip)`, and that autograd can follow it."""
    ratio, advantage = np.array([0.5, 1.1, 1.5, 0.5, 1.5]), np.array([2.0, 2.0, 2.0, -2.0, -2.0])
    mistakes: dict[str, Any] = {
        "Nothing has been clipped.": ratio * advantage,
        "Take the smaller of this and the unclipped product.": ratio.clip(0.8, 1.2) * advantage,
        "Take the minimum after multiplying: a negative advantage reverses the order.": [
            1,
            2.2,
            2.4,
            -1,
            -2.4,
        ],
        "Take the smaller of the two products, not the larger.": [1.6, 2.2, 3, -1, -2.4],
        "Give one value for each step, not their mean.": 0.2,
    }
    given = f"With ratio {ratio.tolist()}, advantage {advantage.tolist()} and clip 0.2"
    expect(clipped_objective(ratio, advantage, 0.2), [1, 2.2, 2.4, -1.6, -3], given, mistakes)
    expect(clipped_objective(ratio, advantage, 0.05), [1, 2.1, 2.1, -1.9, -3], "With the same and clip 0.05")
    lost = "The values are right, but autograd cannot follow: use anp in place of np, and no loop."
    try:
        slopes = elementwise_grad(clipped_objective)(ratio, advantage, 0.2)
    except BadInput as error:
        raise Mistake(lost) from error
    expect(slopes, [2, 2, 0, 0, -2], f"{given}, as a slope by the ratio", {lost: np.asarray(slopes, float)})
    return "The slope is 0 only where the ratio has gone far enough in the direction that pays."


@check
def check_optimistic(optimistic: Function) -> str:
    """Check `optimistic(advantages, optimism)`."""
    advantages = np.array([[-2.0, 1.0], [0.5, -4.0]])
    mistakes: dict[str, Any] = {
        "Optimism is the share that is ignored: keep 1 - optimism.": [[-1.5, 1], [0.5, -3]],
        "Leave the positive advantages as they are.": advantages / 4,
        "Ignore only a share of each negative advantage.": [[0, 1], [0.5, 0]],
    }
    given = f"With advantages {advantages.tolist()} and optimism"
    expect(optimistic(advantages, 0.75), [[-0.5, 1], [0.5, -1]], f"{given} 0.75", mistakes)
    expect(optimistic(advantages, 0.0), advantages, f"{given} 0")
    return "With no optimism, nothing changes."


def _like_the_first(array: Array, *_: Any) -> tuple[int, ...]:
    return array.shape
