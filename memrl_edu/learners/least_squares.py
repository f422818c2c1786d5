"""Two ways to make a sum of squared errors very small. Adam's noisy steps are too inexact for a model.

Both take `errors(weights)`, an array that autograd can differentiate, and add `decay` times the squared
weights to its mean square.
"""

from collections.abc import Callable, Iterator

import autograd.numpy as anp
import numpy as np
from autograd import make_vjp, value_and_grad
from autograd.misc import flatten
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from memrl_edu.arrays import Array, Weights

Errors = Callable[[Weights], Array]

PROBES = 3  # backward passes an iteration
MIN_DAMPING = 1e-13
MAX_DAMPING = 1e6  # steps this cautious that still do not help mean that the fit is over


def lbfgs(errors: Errors, weights: Weights, decay: float, iterations: int) -> tuple[Weights, float]:
    """SciPy's L-BFGS, which needs only the gradient. Gives the new weights and their loss."""
    from scipy.optimize import minimize  # importing it takes longer than a small fit

    start, unflatten = flatten(weights)

    def log_loss(flat: Array) -> float:
        return anp.log(anp.mean(errors(unflatten(flat)) ** 2) + decay * anp.sum(flat**2) + 1e-30)

    options = {"maxiter": iterations, "maxcor": 50, "ftol": 0, "gtol": 0}
    with threadpool_limits(1):  # SciPy has a BLAS of its own, which may only just have been loaded
        fit = minimize(value_and_grad(log_loss), start, jac=True, method="L-BFGS-B", options=options)
    return unflatten(fit.x), float(np.exp(fit.fun))


def levenberg_marquardt(
    errors: Errors, weights: Weights, decay: float, examples: int, rng: Generator
) -> Iterator[tuple[Weights, float]]:
    """Damped Gauss-Newton steps, each giving weights and their loss, for as long as the loss falls.

    The method needs each example's own gradient. So each gets its own copy of the weights, along a new first
    axis, and one backward pass gives them all. `errors` returns (examples, outputs). A pass for each output
    would give the whole Jacobian; a few random mixtures of the outputs tell its curvature well enough.
    """
    flat, unflatten = flatten(weights)

    def evaluate(flat: Array) -> tuple[Callable[[Array], Array], Array, float]:
        copies = {name: np.broadcast_to(W, (examples, *W.shape)) for name, W in unflatten(flat).items()}
        backward, residuals = make_vjp(errors)(copies)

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
