"""The errors that a user can cause or meet. Each message is one sentence that names the cause."""


class MemrlError(Exception):
    """The command line prints these without a traceback."""


class BadInput(MemrlError, ValueError):
    """A wrong option, setting, array or file."""


class TrainingFailed(MemrlError, RuntimeError):
    """Training diverged or ran out of budget, so it has no result."""
