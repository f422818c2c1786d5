"""The loss and gradient of a recurrent layer with episode resets, in float32; and a whole run of PPO."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import autograd.numpy as anp
import jax
import numpy as np
import torch
from autograd import value_and_grad
from threadpoolctl import threadpool_limits

import memrl_edu
from benchmarks.measuring import FIRST_SEED, header, race, race_header, row, seconds_per_call
from memrl_edu.arrays import Array, Weights, as_float32
from memrl_edu.fast.scan import Arrays, Scan, plain_scan, scan
from memrl_edu.networks import elman, gru
from memrl_edu.networks.gru import logistic

STEPS, ENTRIES, UNITS = 64, 13, 64
RNG = np.random.default_rng(0)


def lstm(weights: Weights, state: Arrays, observation: Array) -> Arrays:
    """The LSTM as a textbook has it."""
    hidden, memory = state
    z = observation @ weights["input"] + hidden @ weights["feedback"] + weights["bias"]
    write, forget, candidate, show = (z[:, part * UNITS : (part + 1) * UNITS] for part in range(4))
    memory = logistic(forget) * memory + logistic(write) * anp.tanh(candidate)
    return [logistic(show) * anp.tanh(memory), memory]


LSTM_SHAPES = {"input": (ENTRIES, 4 * UNITS), "feedback": (UNITS, 4 * UNITS), "bias": (4 * UNITS,)}
CELLS: dict[
    str, tuple[Callable, Weights, int, Any]
] = {  # a step, its weights, its state's parts, and PyTorch's
    "Elman": (
        lambda w, s, x: [elman.step(w, s[0], x)],
        elman.initial_weights(ENTRIES, UNITS, RNG),
        1,
        torch.nn.RNNCell,
    ),
    "GRU": (
        lambda w, s, x: [gru.step(w, s[0], x)],
        gru.initial_weights(ENTRIES, UNITS, RNG),
        1,
        torch.nn.GRUCell,
    ),
    "LSTM": (
        lstm,
        {name: RNG.normal(0, 0.1, shape) for name, shape in LSTM_SHAPES.items()},
        2,
        torch.nn.LSTMCell,
    ),
}


def compare(name: str, batch: int) -> None:
    """One line of the table: the medians of five turns."""
    cell, weights, parts, torch_kind = CELLS[name]
    inputs: list[Any] = [
        RNG.random((STEPS, batch, ENTRIES), np.float32),
        np.float32(RNG.random((STEPS, batch, 1)) > 0.05),
    ]
    first, layer = [np.zeros((batch, UNITS), np.float32)] * parts, torch_kind(ENTRIES, UNITS)

    def step(weights: Weights, state: Arrays, inputs: Arrays) -> tuple[Arrays, Arrays]:
        state = cell(weights, [part * inputs[1] for part in state], inputs[0])
        return state, state[:1]

    def loss(weights: Weights, loop: Scan) -> Any:
        return anp.sum(anp.square(loop(step, weights, first, inputs)[0]))

    def in_torch() -> None:
        state, rows = list(map(torch.from_numpy, first)), []
        for observation, keep in zip(*map(torch.from_numpy, inputs), strict=True):
            kept = [part * keep for part in state]
            state = layer(observation, tuple(kept)) if parts > 1 else [layer(observation, kept[0])]
            rows.append(state[0])
        torch.autograd.grad(torch.stack(rows).square().sum(), list(layer.parameters()))

    calls: list[Callable] = [
        partial(value_and_grad(loss), as_float32(weights), loop) for loop in (scan, plain_scan)
    ]
    turns = [[seconds_per_call(call, 0.15) for call in (*calls, in_torch)] for _ in range(5)]
    ours, plain, theirs = map(median, zip(*turns, strict=True))
    row(name, batch, f"{ours * 1000:.3g}", f"{plain / ours:.1f}", f"{theirs / ours:.2f}")


@jax.jit
@jax.value_and_grad
def jitted(weights: Any, hidden: Any, observations: Any) -> Any:
    """The Elman network in JAX, without resets."""

    def step(hidden: Any, from_input: Any) -> Any:
        hidden = jax.nn.sigmoid(from_input + hidden @ weights["feedback"]) - 0.5
        return hidden, hidden

    return (jax.lax.scan(step, hidden, observations @ weights["input"] + weights["bias"])[1] ** 2).sum()


def fused_peers(batch: int) -> str:
    """Milliseconds for two kernels that are compiled whole, and have no resets."""
    observations, layer = RNG.random((STEPS, batch, ENTRIES), np.float32), torch.nn.LSTM(ENTRIES, UNITS)
    arguments = as_float32(CELLS["Elman"][1]), np.zeros((batch, UNITS), np.float32), observations
    jitted(*arguments)
    in_jax = seconds_per_call(lambda: jax.block_until_ready(jitted(*arguments)))
    in_torch = seconds_per_call(lambda: layer(torch.from_numpy(observations))[0].square().sum().backward())
    return f"Batch {batch}: JAX's Elman {in_jax * 1000:.2g} ms, torch.nn.LSTM {in_torch * 1000:.2g} ms."


def gated(weights: Weights, hidden: Array, observation: Array) -> Array:
    """A minimal gated unit, as a student might write it."""
    gate = 1 / (1 + anp.exp(-(observation @ weights["U"] + hidden @ weights["W"] + weights["b"])))
    return (1 - gate) * hidden + gate * anp.tanh(observation @ weights["V"] + (gate * hidden) @ weights["R"])


def gated_weights(entries: int, units: int, rng: np.random.Generator) -> Weights:
    """Its gates begin nearly shut."""
    weights = {
        name: rng.normal(0, rows**-0.5, (rows, units))
        for name, rows in zip("UVWR", [entries] * 2 + [units] * 2, strict=True)
    }
    return weights | {"b": np.full(units, -2.0)}


def whole_run(gradient: str, seed: int) -> float:
    """Seconds to train and score that cell on the T-maze."""
    began = time.process_time()
    options = {"cell": gated, "initial_weights": gated_weights, "gradient": gradient}
    training = memrl_edu.prepare("memrl_edu/TMaze-v0", seed=seed, steps=100_000, **options).finish()
    assert training.scores["mean return"] == 1
    return time.process_time() - began


if __name__ == "__main__":
    torch.set_num_threads(1)
    threadpool_limits(1)
    header("Cell", "Batch", "Our ms", "Times faster than plain autograd", "Than PyTorch's cell in a loop")
    for name in CELLS:
        for batch in (1, 8, 32, 256):
            compare(name, batch)
    print("", *map(fused_peers, (1, 32, 256)), sep="\n")
    seeds = range(FIRST_SEED, FIRST_SEED + 5)
    ours, plain = zip(
        *([whole_run(kind, seed) for kind in ("fast", "autograd")] for seed in seeds), strict=True
    )
    race_header()
    race("The T-maze with a gated cell of one's own", ours, '`gradient="autograd"`', plain, 5)
