"""A search for the RCNN's phase 2: several control networks at once, each on a whitened pre-state."""

from dataclasses import dataclass
from itertools import count
from typing import Annotated

import numpy as np

from memrl_edu.arrays import Array, Weights, as_float32
from memrl_edu.learners.logs import thinned
from memrl_edu.learners.rcnn_control import Ascent, Imagination, gradient_ascent
from memrl_edu.networks import rcnn
from memrl_edu.settings import Checked, Fraction

TRIALS = 128  # imagined episodes by which the networks are compared
RIDGE = 1e-3  # directions of the pre-state this much weaker than the strongest are the model's own noise


@dataclass(frozen=True)
class Restarts(Checked):
    """Gradient ascent finds a local optimum, so train several networks and keep the best in the model."""

    restarts: Annotated[int, 1, 100] = 4
    whitening_floor: Annotated[float, 1e-4, 10] = 0.1  # a direction this much weaker is not amplified
    first_horizon: Fraction = 1.0  # the part of the horizon that the first three quarters of the run imagine

    def __call__(self, imagination: Imagination) -> Ascent:
        agent, settings, calls = imagination.agent, imagination.settings, count()
        centre, whiten = whitening(imagination.pre_states, imagination.changes, self.whitening_floor)

        def unwhitened(control: Weights) -> Weights:
            E = whiten @ control["E"]
            return {"E": E, "b": control["b"] - centre @ E, "F": control["F"]}

        def mean_return(control: Weights) -> Array:
            part = self.first_horizon if next(calls) < 0.75 * settings.iterations else 1
            return imagination.mean_return(unwhitened(control), max(1, round(part * settings.horizon)))

        def network(control: Weights, number: int) -> Weights:
            return {name: W[number] for name, W in unwhitened(control).items()}

        def merit(control: Weights) -> float:
            candidate, starts = imagination.agent_with(control), thinned(imagination.starts, TRIALS)
            return imagination.objective.merit(candidate, starts, settings.horizon, settings.discount)

        sizes = whiten.shape[1], settings.units, agent.code.size
        fresh = [rcnn.initial_control(*sizes, settings.spread, imagination.rng) for _ in range(self.restarts)]
        first = as_float32({name: np.stack([each[name] for each in fresh]) for name in rcnn.CONTROL})
        for iteration, (control, values) in enumerate(gradient_ascent(mean_return, first, settings)):
            if iteration < settings.iterations:
                yield network(control, int(values.argmax())), values.max()
            else:
                yield max((network(control, n) for n in range(self.restarts)), key=merit), values.max()


def whitening(pre_states: Array, changes: Array, floor: float) -> tuple[Array, Array]:
    """A centre and a matrix that turn the pre-state, (windows, units), into features of about unit size.

    They are its principal components, and its ridge regression onto the `changes` of the observation: a
    hidden velocity is a weak direction of the pre-state, from which a policy would learn too slowly. All this
    is linear, so it folds into E and b, and equation 2 stands as it is.
    """
    centre = pre_states.mean(axis=0, keepdims=True)
    patterns, sizes, directions = np.linalg.svd(pre_states - centre, full_matrices=False)
    sizes, strongest = sizes / len(pre_states) ** 0.5, sizes[0] / len(pre_states) ** 0.5 + 1e-6
    components = directions.T / np.hypot(sizes, floor * strongest)
    changes = changes / np.maximum(np.linalg.norm(changes, axis=0), 1e-12)
    regression = directions.T * sizes / (sizes**2 + (RIDGE * strongest) ** 2) @ patterns.T @ changes
    return centre.astype(np.float32), np.hstack([components, regression], dtype=np.float32)
