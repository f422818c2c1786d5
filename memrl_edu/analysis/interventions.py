"""Editing the memory of any recurrent agent in mid-episode. Pass the result to `memrl_edu.record`.

Playback has no noise, so an edited run equals the unedited one up to the edit. The moment for an edit can
therefore be read off an unedited `Recording`. A time t always means `memories[t]`, which step t + 1 reads.
It is one number, or one for each episode.
"""

from dataclasses import astuple

import numpy as np
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.analysis.playback import Intervention, Moment, Recording
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput

NEVER = 10**9  # the time of something that does not happen


def store(run: Recording, when: ArrayLike) -> Array:
    """Each episode's memory, (batch, units), at a time, or at the episode's last step if that is earlier."""
    episodes = len(run.lengths)
    return run.memories[np.minimum(_times(when, episodes), run.lengths - 1), np.arange(episodes)]


def clamp(neurons: ArrayLike, values: ArrayLike, when: ArrayLike, until: ArrayLike = NEVER) -> Intervention:
    """Hold `neurons` at `values` from time `when` to time `until`, both included.

    `neurons` is a list of indices, or a mask of shape (units,) or (batch, units). `values` is one number, or
    whole memories of shape (units,) or (batch, units), of which only those neurons are read.
    """
    values = checks.finite_array("values", values, np.shape(values))

    def intervene(now: Moment) -> None:
        if now.memory is None:
            return
        shape, time = now.memory.shape, now.time - 1
        due = (_times(when, shape[0]) <= time) & (time <= _times(until, shape[0]))
        chosen = due[:, None] & _mask(neurons, shape)
        now.memory = np.where(chosen, _spread("values", values, shape), now.memory).astype(now.memory.dtype)

    return intervene


def overwrite(neurons: ArrayLike, values: ArrayLike, when: ArrayLike) -> Intervention:
    """Set `neurons` to `values` once, and then leave them to the network."""
    return clamp(neurons, values, when, until=when)


def reset(neurons: ArrayLike, run: Recording, to: ArrayLike, when: ArrayLike) -> Intervention:
    """At time `when`, put `neurons` back as they were at time `to` of `run`."""
    return overwrite(neurons, store(run, to), when)


def swap(neurons: ArrayLike, donor: Recording, taken: ArrayLike, when: ArrayLike) -> Intervention:
    """Activation patching: at time `when`, `neurons` get their values from time `taken` of another run."""
    return overwrite(neurons, store(donor, taken), when)


def together(*interventions: Intervention) -> Intervention:
    """Several interventions as one, applied in order."""

    def intervene(now: Moment) -> None:
        for intervention in interventions:
            intervention(now)

    return intervene


class Watched:
    """An intervention that notes whether it has changed anything, since one that has not proves nothing."""

    def __init__(self, intervention: Intervention) -> None:
        if not callable(intervention):
            raise BadInput("intervene must be one function. Join several with interventions.together(a, b).")
        self.intervention, self.changed_something = intervention, False

    def __call__(self, now: Moment) -> None:
        before = None if self.changed_something else astuple(now)  # which copies
        self.intervention(now)
        if before is not None:
            self.changed_something = not all(map(np.array_equal, before, astuple(now)))


def first_time(happens: Array, after: ArrayLike = -1) -> Array:
    """For each episode, the first time later than `after` at which `happens`, (time, batch), or `NEVER`."""
    happens = happens & (np.arange(len(happens))[:, None] > np.asarray(after))
    return np.where(happens.any(axis=0), happens.argmax(axis=0), NEVER)


def _times(when: ArrayLike, episodes: int) -> Array:
    times = _spread("times", np.asarray(when), (episodes,))
    if times.dtype.kind not in "iu" or (times < 0).any():
        raise BadInput("A time must be a whole number of steps, 0 or more.")
    return times


def _mask(neurons: ArrayLike, shape: tuple[int, int]) -> Array:
    neurons = np.asarray(neurons)
    if neurons.dtype == bool:
        return _spread("a mask of neurons", neurons, shape)
    for neuron in neurons.ravel().tolist():
        checks.whole("each neuron", neuron, 0, shape[1] - 1)
    return np.isin(np.arange(shape[1]), neurons)


def _spread(name: str, array: Array, shape: tuple[int, ...]) -> Array:
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise BadInput(f"The shape of {name}, {array.shape}, does not fit {shape}.") from None
