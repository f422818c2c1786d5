"""`memrl release`: bringing the student editions up to date, with no secret in them."""

import warnings
from pathlib import Path

from memrl_edu.errors import BadInput
from memrl_edu.homework import leaks, notebooks
from memrl_edu.homework.editions import (
    EXERCISES,
    assignments,
    contents,
    describe,
    master_path,
    student_edition,
)
from memrl_edu.storage import atomic_write, make_folder


def release(
    exercises: Path = EXERCISES, names: list[str] | None = None, *, check: bool = False
) -> list[Path]:
    """Update the student editions, or with `check` change nothing. Returns the files that were stale.

    A file that no master accounts for may be somebody's work, so it is refused and never deleted.
    """
    folder = exercises / "release"
    fresh = {
        f"{name}/{file}": data
        for name in names or assignments(exercises)
        for file, data in safe_edition(exercises, name).items()
    }
    present = {
        file: data for file, data in contents(folder).items() if not names or file.split("/")[0] in names
    }
    stale = [file for file, data in fresh.items() if present.get(file) != data]
    if not check:
        for file in stale:
            if file.endswith(".ipynb") and file in present and holds_answers(folder / file):
                raise BadInput(f"Someone has written answers in '{folder / file}': move it away first.")
            make_folder((folder / file).parent)
            with atomic_write(folder / file) as draft:
                draft.write(fresh[file])
    if strays := sorted(present.keys() - fresh.keys()):
        raise BadInput(f"'{folder / strays[0]}' comes from no master but would reach students: move it away.")
    return [folder / file for file in stale]


def safe_edition(exercises: Path, name: str) -> dict[str, bytes]:
    """The files of a student edition, unless they would give anything away."""
    path = master_path(exercises, name)
    master, files = notebooks.read(path), student_edition(exercises, name)
    if found := leaks.find(name, master, files):
        raise BadInput("\n  ".join([f"'{path.parent}' was not released:", *found]))
    for position, cell in enumerate(master):
        if cell.is_graded and not cell.points:
            warnings.warn(f"In '{path}', {describe(position, cell)} is worth 0 points.", stacklevel=1)
    for file in files:
        if file.casefold().endswith(leaks.OPAQUE):
            warnings.warn(f"{file} goes to students, but could not be searched for solutions.", stacklevel=1)
    return files


def holds_answers(path: Path) -> bool:
    """Whether a student edition has been worked in."""
    return any(cell.role in ("answer", "written") and not cell.untouched for cell in notebooks.read(path))
