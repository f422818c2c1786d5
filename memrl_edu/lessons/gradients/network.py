"""The lesson's network, made of the library's parts, and the check on the reader's gradient of it."""

from collections.abc import Callable
from typing import Any

import autograd.numpy as np
from numpy.random import default_rng

from memrl_edu.arrays import Array, Weights
from memrl_edu.lessons.checking import Mistake, check, expect
from memrl_edu.networks import elman, heads


def initial_weights(units: int) -> Weights:
    """The paper's start, for one input."""
    rng = default_rng(0)
    hidden_layer = {"input": rng.uniform(-1, 1, (1, units)), "bias": rng.uniform(-1, 1, units)}
    return hidden_layer | {"critic": np.zeros(units), "critic_bias": np.zeros(1)}


def forward(weights: Weights, observations: Array) -> tuple[Array, Array]:
    """The hidden outputs, (batch, units), and the values, (batch,)."""
    hidden = elman.sigmoid(observations @ weights["input"] + weights["bias"])
    return hidden, heads.critic(weights, hidden)


def gradient(
    weights: Weights,
    observations: Array,
    targets: Array,
    output_slope: Callable[[Array], Any] = elman.slope,
    hidden_slope: Callable[[Array], Any] = elman.slope,
) -> Weights:
    """The gradient of half the mean squared error. Other slopes give the gradients of typical mistakes."""
    hidden, values = forward(weights, observations)
    output_blame = (values - targets) / len(targets) * output_slope(values - heads.CRITIC_OFFSET)
    hidden_blame = np.outer(output_blame, weights["critic"]) * hidden_slope(hidden)
    return {
        "critic_bias": output_blame.sum(keepdims=True),
        "critic": output_blame @ hidden,
        "bias": hidden_blame.sum(axis=0),
        "input": observations.T @ hidden_blame,
    }


def require_shapes(result: Any, weights: Weights) -> Weights:
    """The reader's gradient, if it has an array of the right shape for each of the weights."""
    if not isinstance(result, dict) or set(result) != set(weights):
        raise Mistake(f"The gradient should be a dict with the keys {', '.join(map(repr, weights))}.")
    for name, array in weights.items():
        if np.size(result[name]) != array.size or (array.size > 1 and np.shape(result[name]) != array.shape):
            raise Mistake(
                f"The gradient of {name!r} needs shape {array.shape}, not {np.shape(result[name])}."
            )
    return {name: np.reshape(result[name], array.shape) for name, array in weights.items()}


@check
def check_gradient(gradient_by_hand: Callable[..., Any]) -> str:
    """Check `gradient_by_hand(weights, observations, targets)`, from the output backwards."""
    rng = default_rng(0)
    shapes = {"input": (2, 3), "bias": (3,), "critic": (3,), "critic_bias": (1,)}
    weights = {name: rng.uniform(-2, 2, shape) for name, shape in shapes.items()}
    problem = weights, rng.uniform(-2, 2, (4, 2)), np.array([0.9, 0.1, 0.8, 0.7])
    right, theirs = gradient(*problem), require_shapes(gradient_by_hand(*problem), weights)
    mistakes = {
        "The output neuron's slope is missing.": gradient(*problem, output_slope=np.ones_like),
        "The output of the sigmoid is the value minus 0.5: take the slope of that.": gradient(
            *problem, output_slope=lambda output: elman.slope(output + heads.CRITIC_OFFSET)
        ),
        "The hidden neurons' slope is missing.": gradient(*problem, hidden_slope=np.ones_like),
        "h(1 - h) is the slope of the usual sigmoid, not of the shifted one.": gradient(
            *problem, hidden_slope=lambda hidden: hidden * (1 - hidden)
        ),
    }
    for name, part in right.items():
        hints = {
            "The sign is reversed: the gradient points uphill.": -part,
            "The loss is a mean: divide by the number of examples.": 4 * part,
            "You have divided by the number of examples twice.": part / 4,
            **{hint: wrong[name] for hint, wrong in mistakes.items()},
        }
        expect(theirs[name], part, f"For {name!r}, with 4 examples, 2 inputs and 3 hidden neurons", hints)
    return "The next widget now descends your gradient."
