"""Levenberg-Marquardt, an optimiser for the RCNN's phase 1 that gives a very exact model in few steps."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import autograd.numpy as anp
import numpy as np
from autograd import make_vjp
from autograd.misc import flatten
from numpy.random import Generator

from memrl_edu.arrays import Array, Weights
from memrl_edu.learners.rcnn_dynamics import Errors, Fit, Windows, lbfgs

MAX_WEIGHTS, MAX_WINDOWS = 800, 4000  # the Jacobian has a row of all the weights for each window
PROBES = 3  # backward passes an iteration
MIN_DAMPING = 1e-13
MAX_DAMPING = 1e6  # steps this cautious that still do not help mean that the fit is over


def levenberg_marquardt(
    errors: Errors, weights: Weights, windows: Windows, iterations: int, decay: float, rng: Generator
) -> Fit:
    """As `lbfgs`, which takes over for a large problem or a cell that cannot take weights for each window."""
    count = windows.real.shape[1]

    def by_window(copies: Weights, windows: Windows = windows) -> Array:
        count, apart = windows.real.shape[1], Windows(*(part[:, :, None] for part in windows))  # batches of 1
        copies = {n: W if weights[n].ndim > 1 else anp.reshape(W, (count, 1, -1)) for n, W in copies.items()}
        return anp.reshape(anp.swapaxes(errors(copies, apart), 0, 1), (count, -1))

    def keeps_windows_apart() -> bool:
        trial = {name: np.cos(np.arange(W.size)).reshape(W.shape) / 4 for name, W in weights.items()}
        few = Windows(*(part[:, :3] for part in windows))
        with suppress(Exception):
            expected = np.swapaxes(errors(trial, few), 0, 1)
            return np.allclose(by_window(_copies(trial, len(expected)), few).ravel(), expected.ravel())
        return False

    if (
        sum(W.size for W in weights.values()) > MAX_WEIGHTS
        or count > MAX_WINDOWS
        or not keeps_windows_apart()
    ):
        return lbfgs(errors, weights, windows, iterations, decay, rng)
    steps = islice(damped_steps(by_window, weights, decay, count, rng), iterations + 1)
    return ((done, *step) for done, step in enumerate(steps))


def _copies(weights: Weights, count: int) -> Weights:
    return {name: np.broadcast_to(W, (count, *W.shape)) for name, W in weights.items()}


def damped_steps(
    errors: Callable[[Weights], Array], weights: Weights, decay: float, examples: int, rng: Generator
) -> Iterator[tuple[Weights, float]]:
    """Gauss-Newton steps, w -= (J'J + damping I)^-1 J'e, for as long as mean(e^2) + decay |w|^2 falls.

    The method needs each example's own gradient. So each gets its own copy of the weights, along a new first
    axis, and one backward pass gives them all. `errors` returns (examples, outputs). A pass for each output
    would give the whole Jacobian; a few random mixtures of the outputs tell its curvature well enough.
    """
    flat, unflatten = flatten(weights)

    def evaluate(flat: Array) -> tuple[Callable[[Array], Array], Array, float]:
        backward, residuals = make_vjp(errors)(_copies(unflatten(flat), examples))

        def rows(mixture: Array) -> Array:
            parts = sorted(backward(mixture).items())  # by name, as `flatten` orders them
            return np.hstack([part.reshape(examples, -1) for _, part in parts])

        return rows, residuals, float(np.mean(residuals**2) + decay * flat @ flat)

    rows, residuals, loss = evaluate(flat)
    outputs, identity, damping = residuals.shape[1], np.eye(len(flat)), 1e-3
    probes = min(PROBES, outputs)
    while True:
        yield unflatten(flat), loss
        # The first mixture is the errors themselves, and so gives the exact gradient too.
        mixtures = np.dstack([residuals, rng.normal(size=(examples, outputs, probes - 1))])
        mixtures, lengths = np.linalg.qr(mixtures)
        jacobian = np.stack([rows(mixtures[..., probe]) for probe in range(probes)])
        gradient = lengths[:, 0, 0] @ jacobian[0] / residuals.size + decay * flat
        jacobian[1:] *= np.sqrt((outputs - 1) / max(probes - 1, 1))  # these few stand for all the others
        jacobian = jacobian.reshape(-1, len(flat))
        curvature = jacobian.T @ jacobian / residuals.size + decay * identity
        while True:
            trial = flat - np.linalg.solve(curvature + damping * identity, gradient)
            outcome = evaluate(trial)
            if outcome[-1] < loss:
                break
            damping *= 4
            if damping > MAX_DAMPING:
                return
        flat, (rows, residuals, loss), damping = trial, outcome, max(damping / 3, MIN_DAMPING)
