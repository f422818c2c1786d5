"""Long short-term memory (LSTM; Hochreiter and Schmidhuber, 1997), with Gers et al.'s (2000) forget gate."""

import autograd.numpy as np
from numpy.random import Generator

from memrl_edu.arrays import Array, Weights
from memrl_edu.networks.gru import layer_weights, logistic, time_scales

LAYERS = ("input_gate", "forget_gate", "candidate", "output_gate")


def step(weights: Weights, state: tuple[Array, Array], observation: Array) -> tuple[Array, Array]:
    """c' = f * c + i * tanh([x, h] W + b) and h' = o * tanh(c'). The gates i, f and o are sigmoids of [x, h].

    The state is (h, c), each (batch, units). Each matrix is (entries + units, units).
    """
    hidden, cell_state = state
    both = np.concatenate([observation, hidden], axis=1)
    i, f, candidate, o = (both @ weights[name] + weights[f"{name}_bias"] for name in LAYERS)
    cell_state = logistic(f) * cell_state + logistic(i) * np.tanh(candidate)
    return logistic(o) * np.tanh(cell_state), cell_state


def initial_weights(entries: int, units: int, rng: Generator) -> Weights:
    """Small random weights, and gates that give the GRU's time scales (Tallec and Ollivier, 2018)."""
    gates = {"forget_gate_bias": time_scales(units), "input_gate_bias": -time_scales(units)}
    return layer_weights(LAYERS, entries, units, rng) | gates | {"state/cell": np.zeros(units)}
