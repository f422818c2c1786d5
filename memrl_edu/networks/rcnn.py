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

Decide = Callable[[Array], Array]  # from a pre-state to an action
Cell = Callable[[Weights, Array, Array, Decide], tuple[Array, Array]]

DYNAMICS = ("A", "B", "C", "D", "theta")
CONTROL = ("E", "b", "F")


def step(weights: Weights, state: Array, observation: Array, decide: Decide) -> tuple[Array, Array]:
    """The next state, (batch, units), and the predicted next observation, (batch, entries) (eq. 1).

    `decide` gives the action: the logged one in phase 1, and the control network's in phase 2.
    """
    pre_state = state @ weights["A"] + observation @ weights["B"]
    state = np.tanh(pre_state + decide(pre_state) @ weights["D"] + weights["theta"])
    return state, state @ weights["C"]


def control(weights: Weights, pre_state: Array, ordered: bool = True) -> Array:
    """The control network's action, (batch, action entries) (eq. 2)."""
    drive = np.tanh(pre_state @ weights["E"] + weights["b"]) @ weights["F"]
    return np.tanh(drive) if ordered else softmax(drive)  # the paper's f


def softmax(drive: Array) -> Array:
    """A share for each of several actions that have no order. The shares sum to 1."""
    odds = np.exp(drive - np.max(drive, axis=-1, keepdims=True))
    return odds / np.sum(odds, axis=-1, keepdims=True)


def logged(action: Array) -> Decide:
    """Take `action`, whatever the pre-state."""
    return lambda pre_state: action


def blank_state(weights: Weights, observation: Array) -> Array:
    """The state before anything has been seen."""
    return np.zeros((*observation.shape[:-1], weights["C"].shape[-2]), observation.dtype)


def recall(cell: Cell, weights: Weights, observations: Array, actions: Array) -> Array:
    """The past unfolding: the state after logged observations and actions, both (time, batch, ...)."""
    state = blank_state(weights, observations.sum(axis=0))
    for observation, action in zip(observations, actions, strict=True):
        state, _ = cell(weights, state, observation, logged(action))
    return state


def predict(cell: Cell, weights: Weights, observations: Array, actions: Array) -> Array:
    """What the network expects to see after each of `actions`, (time, batch, entries) (eq. 1).

    `observations` are the past and the present. Where they run out, the network is fed its own predictions,
    which the paper calls dynamically consistent overshooting.
    """
    state, predictions = blank_state(weights, observations[0]), list[Array]()
    for t, action in enumerate(actions):
        observation = observations[t] if t < len(observations) else predictions[-1]
        state, prediction = cell(weights, state, observation, logged(action))
        predictions.append(prediction)
    return np.stack(predictions)


def imagine(
    cell: Cell, weights: Weights, state: Array, observation: Array, noise: Array, ordered: bool = True
) -> tuple[Array, Array]:
    """The future under the control network: predictions and the actions before them, time first (eq. 3).

    It starts from the `state` that `recall` gave and the present `observation`. `noise`, (horizon, batch,
    entries), disturbs each prediction as it is fed back. In the paper it is 0.
    """
    predictions, actions = [], []

    def decide(pre_state: Array) -> Array:
        actions.append(control(weights, pre_state, ordered))
        return actions[-1]

    for disturbance in noise:
        state, prediction = cell(weights, state, observation, decide)
        predictions.append(prediction)
        observation = prediction + disturbance
    return np.stack(predictions), np.stack(actions)


def initial_dynamics(entries: int, action_entries: int, units: int, spread: float, rng: Generator) -> Weights:
    """A network that as yet remembers and predicts nothing. `spread` is the deviation of B and theta."""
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
    """A control network with mild, random preferences. `spread` is the deviation of E and b."""
    return {
        "E": rng.normal(0, spread, (units, control_units)),
        "b": rng.normal(0, spread, (1, control_units)),
        "F": rng.normal(0, 0.1, (control_units, action_entries)),
    }
