"""Names for the arrays that the library passes around. Sequences are time first: (time, batch, ...)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Numbers = Any  # one number, or an array of them
Weights = dict[str, Array]  # autograd differentiates dicts, but not dataclasses or named tuples


def as_float32(weights: Weights) -> Weights:
    """The weights in single precision, which is twice as fast."""
    return {name: np.asarray(array, np.float32) for name, array in weights.items()}
