"""The recurrent control neural network (RCNN) of Schaefer, Udluft and Zimmermann, equations 1 to 3.

Weights carry the paper's names. Vectors are rows here, so each matrix is the transpose of the paper's.

| Dynamics, learned in phase 1 | | Control, learned in phase 2 | |
|---|---|---|---|
| A (units, units) | state to pre-state | E (units, control units) | pre-state to hidden layer |
| B (entries, units) | observation to pre-state | b (1, control units) | the hidden layer's bias |
| D (action entries, units) | action to state | F (control units, action entries) | hidden layer to action |
| theta (1, units) | the state's bias | | |
| C (units, entries) | state to next observation | | |

Every product is a `@`, so a further axis in front of the weights and of the batch runs several networks
side by side.
"""

from collections.abc import Callable

import autograd.numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array, Weights
from memrl_edu.fast.scan import Arrays, Scan, scan
from memrl_edu.networks.distributions import log_softmax

Decide = Callable[[Array], Array]  # from a pre-state to an action
RcnnCell = Callable[[Weights, Array, Array, Decide], tuple[Array, Array]]

CONTROL = ("E", "b", "F")


def step(weights: Weights, state: Array, observation: Array, decide: Decide) -> tuple[Array, Array]:
    """Equation 1: p = s A + x B, then s' = tanh(p + a D + theta), and the prediction x' = s' C.

    The state s is (batch, units), and the observation x is (batch, entries).
    `decide` gives the action: the logged one in phase 1, and the control network's in phase 2.
    """
    pre_state = state @ weights["A"] + observation @ weights["B"]
    state = np.tanh(pre_state + decide(pre_state) @ weights["D"] + weights["theta"])
    return state, state @ weights["C"]


def control(weights: Weights, pre_state: Array, ordered: bool = True) -> Array:
    """Equation 2, a = f(tanh(p E + b) F), (batch, action entries). For unordered actions, f is a softmax."""
    z = np.tanh(pre_state @ weights["E"] + weights["b"]) @ weights["F"]
    return np.tanh(z) if ordered else np.exp(log_softmax(z))


def logged(action: Array) -> Decide:
    """Take `action`, whatever the pre-state."""
    return lambda pre_state: action


def blank_state(weights: Weights, observation: Array) -> Array:
    """The state before anything has been seen."""
    return np.zeros((*observation.shape[:-1], weights["C"].shape[-2]), observation.dtype)


def recall(cell: RcnnCell, weights: Weights, observations: Array, actions: Array) -> Array:
    """The past unfolding: the state after logged observations and actions, both (time, batch, ...)."""
    state = blank_state(weights, observations.sum(axis=0))
    for observation, action in zip(observations, actions, strict=True):
        state, _ = cell(weights, state, observation, logged(action))
    return state


def predict(
    cell: RcnnCell, weights: Weights, observations: Array, actions: Array, scan: Scan = scan
) -> Array:
    """The predicted observation after each of `actions`, (time, batch, entries) (eq. 1).

    The network reads `observations`, the past and the present, while they last: that is teacher forcing.
    After them it reads its own predictions, which the paper calls dynamically consistent overshooting.
    """

    def advance(weights: Weights, carried: Arrays, inputs: Arrays) -> tuple[Arrays, Arrays]:
        (state, prediction), (observation, action, is_future) = carried, inputs
        state, prediction = cell(weights, state, observation + is_future * prediction, logged(action))
        return [state, prediction], [prediction]

    blank, time = np.zeros_like(observations[0]), np.arange(len(actions))
    padded = np.concatenate([observations, np.zeros((len(time), *blank.shape), blank.dtype)])[: len(time)]
    inputs = [padded, actions, time >= len(observations)]
    return scan(advance, weights, [blank_state(weights, blank), blank], inputs)[0]


def imagine(
    cell: RcnnCell, weights: Weights, state: Array, observation: Array, noise: Array, ordered: bool = True,
    scan: Scan = scan,
) -> Arrays:  # fmt: skip
    """The future under the control network: predictions and the actions before them, time first (eq. 3).

    It starts from the `state` that `recall` gave and the present `observation`. `noise`, (horizon, batch,
    entries), is added to each prediction as it is fed back. In the paper it is 0.
    """

    def advance(weights: Weights, carried: Arrays, inputs: Arrays) -> tuple[Arrays, Arrays]:
        actions = []

        def decide(pre_state: Array) -> Array:
            actions.append(control(weights, pre_state, ordered))
            return actions[0]

        state, prediction = cell(weights, carried[0], carried[1], decide)
        return [state, prediction + inputs[0]], [prediction, actions[0]]

    return scan(advance, weights, [state, observation], [noise])


def initial_dynamics(entries: int, action_entries: int, units: int, spread: float, rng: Generator) -> Weights:
    """A network that predicts 0. `spread` is the standard deviation of B and theta."""
    return {
        "A": np.zeros((units, units)),
        "B": rng.normal(0, spread, (entries, units)),
        "C": np.zeros((units, entries)),
        "D": rng.normal(0, 0.1, (action_entries, units)),
        "theta": rng.normal(0, spread, (1, units)),
    }


def initial_control(
    units: int, control_units: int, action_entries: int, spread: float, rng: Generator
) -> Weights:
    """A control network with small random weights. `spread` is the standard deviation of E and b."""
    return {
        "E": rng.normal(0, spread, (units, control_units)),
        "b": rng.normal(0, spread, (1, control_units)),
        "F": rng.normal(0, 0.1, (control_units, action_entries)),
    }
