"""The loss and gradient of a 50-unit layer on 13 inputs, in float32; and a step of the online rule."""

from functools import partial
from typing import Any

import autograd.numpy as anp
import jax
import numpy as np
import torch
from autograd import value_and_grad
from threadpoolctl import threadpool_limits

from benchmarks.measuring import header, row, seconds_per_call
from memrl_edu.arrays import Weights
from memrl_edu.learners import online_compiled, online_rule
from memrl_edu.networks import elman, elman_fused, heads
from memrl_edu.tasks.robot import Robot

UNITS = 50
RNG = np.random.default_rng(0)
WEIGHTS = {name: array.astype(np.float32) for name, array in elman.initial_weights(13, UNITS, RNG).items()}


@jax.jit
@jax.value_and_grad
def jitted(weights: Any, hidden: Any, observations: Any) -> Any:
    """The same network in JAX."""

    def step(hidden: Any, drive: Any) -> Any:
        hidden = jax.nn.sigmoid(drive + hidden @ weights["feedback"]) - 0.5
        return hidden, hidden

    return (jax.lax.scan(step, hidden, observations @ weights["input"] + weights["bias"])[1] ** 2).sum()


def compare(steps: int, batch: int) -> None:
    """One line of the table."""
    observations = RNG.random((steps, batch, 13), np.float32)
    hidden, keep = np.zeros((batch, UNITS), np.float32), np.ones((steps, batch), np.float32)
    layer, inputs = torch.nn.RNN(13, UNITS), torch.from_numpy(observations)

    def loss(weights: Weights) -> Any:
        states = anp.ravel(elman_fused.unroll(weights, hidden, observations, keep))
        return anp.dot(states, states)

    def in_torch() -> None:
        states = layer(inputs)[0].ravel()
        torch.autograd.grad(states @ states, list(layer.parameters()))

    def in_jax() -> None:
        jax.block_until_ready(jitted(WEIGHTS, hidden, observations))

    in_jax()
    ours = seconds_per_call(partial(value_and_grad(loss), WEIGHTS))
    theirs, compiled = seconds_per_call(in_torch), seconds_per_call(in_jax)
    target = 2 if batch <= 32 else 1
    verdict = f"{target}: {'met' if theirs / ours >= target else 'NOT MET'}"
    row(steps, batch, f"{ours * 1000:.3g}", f"{theirs / ours:.2f}", verdict, f"{compiled / ours:.2f}")


def online_step(kind: Any, steps: int) -> float:
    """Seconds for a step with the window full. The robot starts far from every object, so it never wins."""
    learner = kind(WEIGHTS | heads.initial_weights(UNITS, 2), online_rule.Rule())
    start, noises = Robot().draw(1, RNG), RNG.uniform(-1, 1, (steps, 2))
    start["objects"] += 100
    learner.begin(Robot(), start)
    learner.learn(noises, 0.5)
    return seconds_per_call(lambda: learner.learn(noises, 0.5)) / steps


if __name__ == "__main__":
    torch.set_num_threads(1)
    threadpool_limits(1)
    header(
        "Steps",
        "Batch",
        "Our ms",
        "Times faster than `torch.nn.RNN`",
        "Target",
        "Times faster than jitted JAX",
    )
    for steps in (20, 200):
        for batch in (1, 32, 256):
            compare(steps, batch)
    plain, compiled = online_step(online_rule.Learner, 25), online_step(online_compiled.Learner, 500)
    print(f"\nAn online step: {plain * 1e6:.0f} microseconds in autograd and {compiled * 1e6:.1f} compiled,")
    print(f"which is {plain / compiled:.0f} times faster (target 300).")
