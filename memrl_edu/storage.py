"""Writing files without losing any: whole or not at all, and beside an existing file if need be."""

import hashlib
import itertools
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from memrl_edu.errors import BadInput


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of `path` only once it is complete."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".memrl-") as folder:
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from None


def require_writable(path: Path) -> None:
    """Find out now, before any long work, whether `path` can be written."""
    try:
        if path.is_dir():
            raise BadInput(f"Cannot write '{path}': it is a folder.")
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise cannot_write(path, error) from None


def cannot_write(path: Path, error: OSError) -> BadInput:
    """The sentence for a failed write."""
    reason = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
    return BadInput(f"Cannot write '{path}': {reason}.")


def free_name(path: Path) -> Path:
    """`path` if nothing is there, or else the first free one of name-2.ext, name-3.ext and so on."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], numbered) if not os.path.lexists(name))


def reserve_name(path: Path) -> Path:
    """A `free_name`, with an empty file put there, so that no other process takes it too."""
    while True:
        try:
            (name := free_name(path)).touch(exist_ok=False)
            return name
        except FileExistsError:
            continue
        except OSError as error:
            raise cannot_write(path, error) from None


def make_folder(folder: Path) -> None:
    """Make a folder to write in, with its parents, unless it is there already."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise cannot_write(folder, error) from None


def digest(*parts: object) -> str:
    """A fingerprint of `parts`. Grades folders store these, so the formula must stay as it is."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
