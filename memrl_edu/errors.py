"""The errors that a user can cause or meet. Each message is one sentence that names the cause."""

import traceback
from pathlib import Path

OUT_OF_MEMORY = "Training ran out of memory: try a smaller log, batch or network."


class MemrlError(Exception):
    """The command line prints these without a traceback."""


class BadInput(MemrlError, ValueError):
    """A wrong option, setting, array or file."""


class TrainingFailed(MemrlError, RuntimeError):
    """Training has no result, as when it diverged."""


class FellShort(TrainingFailed):
    """Training ran its course without reaching its aim. The weights are sound, and may be looked at."""


def is_from_stub(error: BaseException) -> bool:
    """Whether an exercise is unwritten. autograd raises the same error for a function with no derivative."""
    return isinstance(error, NotImplementedError) and not str(error).startswith("VJP of")


def needs_instructor_extra(error: ModuleNotFoundError) -> BadInput:
    """The sentence for a package that only instructors install."""
    return BadInput(
        f'This needs the package {error.name}: in your clone, run pip install -e ".[instructor]".'
    )


def one_line(error: Exception) -> str:
    """An error's message, as a sentence. One that says little by itself also gets its type and its place."""
    text = " ".join(str(error).split()) or type(error).__name__
    if isinstance(error, LookupError | ArithmeticError | AssertionError | AttributeError | NameError):
        frame = traceback.extract_tb(error.__traceback__)[-1]
        text += f" ({type(error).__name__} at line {frame.lineno} of {Path(frame.filename).name})"
    return text if text.endswith((".", "?")) else f"{text}."
