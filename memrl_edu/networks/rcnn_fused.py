"""The RCNN's two unfoldings as one autograd primitive each, with backpropagation through time by hand.

`predict` has a derivative by the dynamics (phase 1), and `imagine` by the control network (phase 2). The
tests hold both to the values and gradients of their definitions in `rcnn`. Each primitive's last argument
is an empty list, the tape, which carries its activations over to the backward pass.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from autograd.extend import defvjp_argnums, primitive

from memrl_edu import checks
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput
from memrl_edu.networks import rcnn
from memrl_edu.networks.cells import GRADIENTS

Gradients = Callable[[Array], tuple[Array, ...]]


def choose(cell: rcnn.Cell, gradient: str) -> tuple[Callable, Callable]:
    """`predict` and `imagine`: the primitives if they are asked for and fit `cell`, else plain autograd."""
    checks.one_of("gradient", gradient, GRADIENTS)
    if gradient == "fused" and cell is rcnn.step:
        return predict, imagine
    return partial(rcnn.predict, cell), partial(rcnn.imagine, cell)


def predict(weights: Weights, observations: Array, actions: Array) -> Array:
    """What `rcnn.predict` gives for `rcnn.step`, only faster."""
    return _predict(*(weights[name] for name in rcnn.DYNAMICS), observations, actions, [])


def imagine(
    weights: Weights, state: Array, observation: Array, noise: Array, ordered: bool = True
) -> tuple[Array, Array]:
    """What `rcnn.imagine` gives for `rcnn.step`, only faster."""
    arrays = (weights[name] for name in rcnn.CONTROL + rcnn.DYNAMICS)
    both, entries = _imagine(*arrays, state, observation, noise, ordered, []), observation.shape[-1]
    return both[..., :entries], both[..., entries:]


@primitive
def _predict(*arguments: Array) -> Array:
    A, B, C, D, theta, observations, actions, tape = arguments
    states = actions @ D + theta  # each row is then overwritten by its state
    predictions = np.empty((*states.shape[:-1], C.shape[-1]), states.dtype)
    for t, drive in enumerate(states):
        drive += (observations[t] if t < len(observations) else predictions[t - 1]) @ B
        if t:
            drive += states[t - 1] @ A
        predictions[t] = np.tanh(drive, out=drive) @ C
    tape += [states]
    return predictions


def _predict_backward(wanted: tuple[int, ...], predictions: Array, arguments: tuple, _: dict) -> Gradients:
    A, B, C, _D, _theta, observations, actions, (states,) = arguments
    _require(wanted, rcnn.DYNAMICS)
    known = len(observations)
    fed = np.concatenate([observations, predictions[known - 1 :]])[: len(states)]
    slopes = 1 - states * states

    def gradients(d_predictions: Array) -> tuple[Array, ...]:
        d_predictions = d_predictions.astype(states.dtype)
        d_drives, d_state = np.empty_like(states), np.zeros_like(states[0])
        for t in reversed(range(len(states))):
            d_drives[t] = slopes[t] * (d_predictions[t] @ C.mT + d_state)
            if t:
                d_state = d_drives[t] @ A.mT
            if t >= known:  # this step's input was the last step's prediction
                d_predictions[t - 1] += d_drives[t] @ B.mT
        by_argument = (
            _products(states[:-1], d_drives[1:]),
            _products(fed, d_drives),
            _products(states, d_predictions),
            _products(actions, d_drives),
            d_drives.sum(axis=0).sum(axis=-2, keepdims=True),
        )
        return tuple(by_argument[position] for position in wanted)

    return gradients


@primitive
def _imagine(*arguments: Array) -> Array:
    E, b, F, A, B, C, D, theta, state, observation, noise, ordered, tape = arguments
    squash = np.tanh if ordered else rcnn.softmax
    onwards = A + C @ B  # a state reaches the next pre-state directly, and through its prediction
    pre_states = np.concatenate([observation[None], noise[:-1]]) @ B  # so far, without the state's share
    hiddens, actions, states = (np.empty((*noise.shape[:-1], W.shape[-1]), A.dtype) for W in (E, F, A))
    b, theta = b + np.zeros_like(hiddens[0]), theta + np.zeros_like(state)  # broadcast once, not at each step
    carried = state @ A
    for pre_state, hidden, action, state in zip(pre_states, hiddens, actions, states, strict=True):
        pre_state += carried
        action[:] = squash(np.tanh(pre_state @ E + b, out=hidden) @ F)
        carried = np.tanh(pre_state + action @ D + theta, out=state) @ onwards
    tape += [pre_states, hiddens, actions, states, onwards]
    return np.concatenate([states @ C, actions], axis=-1)


def _imagine_backward(wanted: tuple[int, ...], _both: Array, arguments: tuple, _: dict) -> Gradients:
    E, _b, F, _A, _B, C, D, *_others, ordered, (pre_states, hiddens, actions, states, onwards) = arguments
    _require(wanted, rcnn.CONTROL)
    E, F, C, D, onwards = (np.ascontiguousarray(W.mT) for W in (E, F, C, D, onwards))  # now run backwards

    def gradients(d_both: Array) -> tuple[Array, ...]:
        d_predictions, d_actions = np.split(d_both.astype(states.dtype), [C.shape[-2]], axis=-1)
        d_states = d_predictions @ C
        # So far, these three are only the slopes of tanh.
        d_drives, d_outputs, d_hiddens = 1 - states * states, 1 - actions * actions, 1 - hiddens * hiddens
        d_carried = np.zeros_like(states[0])  # what the later steps hand back to this one
        rows = zip(d_states, d_drives, d_actions, actions, d_outputs, d_hiddens, strict=True)
        for d_state, d_drive, d_action, action, d_output, d_hidden in reversed(list(rows)):
            d_drive *= d_state + d_carried
            d_action = d_action + d_drive @ D
            if ordered:
                d_output *= d_action
            else:
                d_output[:] = action * (d_action - (d_action * action).sum(axis=-1, keepdims=True))
            d_hidden *= d_output @ F
            d_carried = (d_drive + d_hidden @ E) @ onwards
        by_argument = (
            _products(pre_states, d_hiddens),
            d_hiddens.sum(axis=0).sum(axis=-2, keepdims=True),
            _products(hiddens, d_outputs),
        )
        return tuple(by_argument[position] for position in wanted)

    return gradients


def _products(inputs: Array, d_outputs: Array) -> Array:
    """A matrix's gradient: input times the output's derivative, summed over time and batch."""

    def rows(sequence: Array) -> Array:
        time, *networks, batch, entries = sequence.shape
        return np.moveaxis(sequence, 0, -3).reshape(*networks, time * batch, entries)

    return rows(inputs).mT @ rows(d_outputs)


def _require(wanted: tuple[int, ...], names: tuple[str, ...]) -> None:
    if max(wanted) >= len(names):
        raise BadInput(f"This primitive has a gradient by {', '.join(names)} alone: use plain autograd.")


defvjp_argnums(_predict, _predict_backward)
defvjp_argnums(_imagine, _imagine_backward)
