"""Generating the student editions from the masters, with nbgrader."""

import io
import logging
import re
import tempfile
from pathlib import Path

from memrl_edu.errors import BadInput
from memrl_edu.homework import notebooks
from memrl_edu.storage import atomic_write

EXERCISES = Path("exercises")


def assignments(exercises: Path) -> list[str]:
    """The names of the sets that have a master in `exercises`."""
    names = sorted(path.stem for path in exercises.glob("source/*/*.ipynb") if path.stem == path.parent.name)
    if not names:
        raise BadInput(
            f"There are no masters in '{exercises / 'source'}': run this in a clone of the course, "
            "or name its exercises folder with --exercises."
        )
    return names


def master_path(exercises: Path, name: str) -> Path:
    """Where the master of a set is."""
    names = assignments(exercises)
    if name not in names:
        raise BadInput(f"There is no assignment '{name}': choose from {', '.join(names)}.")
    return exercises / "source" / name / f"{name}.ipynb"


def student_edition(exercises: Path, name: str) -> dict[str, bytes]:
    """The files of a set as students get them: what `nbgrader generate_assignment` would write."""
    master = master_path(exercises, name)
    try:
        from nbgrader.converters import GenerateAssignment, NbGraderException
        from nbgrader.coursedir import CourseDirectory
        from nbgrader.preprocessors import SaveCells
        from traitlets.config import Config, PyFileConfigLoader
    except ModuleNotFoundError:
        raise BadInput('This needs nbgrader: install it with pip install "memrl-edu[instructor]".') from None

    log, complaints = logging.Logger("nbgrader"), io.StringIO()
    log.addHandler(logging.StreamHandler(complaints))
    settings = exercises.resolve() / "nbgrader_config.py"
    config = PyFileConfigLoader(str(settings)).load_config() if settings.exists() else Config()
    with tempfile.TemporaryDirectory() as folder:
        config.CourseDirectory.merge(
            Config(
                root=str(exercises.resolve()), assignment_id=name, student_id=".", release_directory=folder
            )
        )
        converter = GenerateAssignment(
            CourseDirectory(config=config), config=config, no_database=True, log=log
        )
        converter.preprocessors.remove(SaveCells)  # leaves the gradebook alone
        try:
            converter.start()
        except NbGraderException as error:
            causes = re.findall(r"^[\w.]*Error: (.*)", complaints.getvalue(), re.MULTILINE) or [str(error)]
            raise BadInput(f"nbgrader rejects '{master}': {causes[-1].rstrip('.')}.") from None
        return contents(Path(folder, name))


def contents(folder: Path) -> dict[str, bytes]:
    """The files under a folder, but for the hidden ones and Python's caches. Notebooks get Unix line ends."""
    files = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in relative.parts):
            data = path.read_bytes()
            files[relative.as_posix()] = data.replace(b"\r\n", b"\n") if path.suffix == ".ipynb" else data
    return files


def holds_answers(path: Path) -> bool:
    """Whether a student edition has been worked in, by the checksums that nbgrader left in it."""
    import nbformat
    from nbgrader.utils import compute_checksum, is_solution

    notebooks.read(path)  # refuses a corrupt file in a sentence
    cells = filter(is_solution, nbformat.read(path, as_version=4).cells)
    return any(cell.metadata.nbgrader.get("checksum") != compute_checksum(cell) for cell in cells)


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
        for file, data in student_edition(exercises, name).items()
    }
    present = {
        file: data for file, data in contents(folder).items() if not names or file.split("/")[0] in names
    }
    stale = [file for file, data in fresh.items() if present.get(file) != data]
    if not check:
        for file in stale:
            if file.endswith(".ipynb") and file in present and holds_answers(folder / file):
                raise BadInput(f"Someone has written answers in '{folder / file}': move it away first.")
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(folder / file) as draft:
                draft.write(fresh[file])
    if strays := sorted(present.keys() - fresh.keys()):
        raise BadInput(f"'{folder / strays[0]}' comes from no master but would reach students: move it away.")
    return [folder / file for file in stale]
