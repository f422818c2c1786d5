"""Names for the arrays that the library passes around. Sequences are time first: (time, batch, ...)."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Numbers = Any  # one number, or an array of them
Weights = dict[str, Array]  # autograd differentiates dicts, but not dataclasses or named tuples
