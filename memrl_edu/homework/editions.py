"""Finding a set's master, and making its student edition with nbgrader."""

import bisect
import io
import json
import logging
import re
import tempfile
from pathlib import Path

from memrl_edu.errors import BadInput, needs_instructor_extra
from memrl_edu.homework import notebooks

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
    cells = notebooks.read(master)
    files, complaint = generate(exercises, exercises / "source", name)
    if not complaint:
        return files
    # nbgrader does not say where. The culprit is the last cell of the shortest start that it also rejects.
    content = json.loads(master.read_bytes())
    with tempfile.TemporaryDirectory() as folder:
        start = Path(folder, name, master.name)
        start.parent.mkdir()

        def is_rejected(length: int) -> bool:
            start.write_text(json.dumps(content | {"cells": content["cells"][:length]}), encoding="utf-8")
            return bool(generate(exercises, Path(folder), name)[1])

        at = bisect.bisect_left(range(len(cells) + 1), True, key=is_rejected) - 1
    where = f"{describe(at, cells[at])} of " if 0 <= at < len(cells) else ""
    raise BadInput(f"nbgrader rejects {where}'{master}': {complaint}.")


def describe(position: int, cell: notebooks.Cell) -> str:
    """A cell, as its author can find it."""
    start = cell.source.strip().partition("\n")[0][:40]
    return f"cell {position + 1} ({f'ID {cell.name}, ' if cell.name else ''}which starts `{start}`)"


def generate(exercises: Path, source: Path, name: str) -> tuple[dict[str, bytes], str]:
    """Run nbgrader on the set `name` in the folder `source`. Returns the files, or else its complaint."""
    try:
        from nbgrader.converters import GenerateAssignment, NbGraderException
        from nbgrader.coursedir import CourseDirectory
        from nbgrader.preprocessors import SaveCells
        from traitlets.config import Config, PyFileConfigLoader
    except ModuleNotFoundError as error:
        raise needs_instructor_extra(error) from None

    log, complaints = logging.Logger("nbgrader"), io.StringIO()
    log.addHandler(logging.StreamHandler(complaints))
    settings = exercises.resolve() / "nbgrader_config.py"
    config = PyFileConfigLoader(str(settings)).load_config() if settings.exists() else Config()
    with tempfile.TemporaryDirectory() as folder:
        places = Config(source_directory=str(source.resolve()), release_directory=folder)
        config.CourseDirectory.merge(places)
        config.CourseDirectory.merge(
            Config(root=str(exercises.resolve()), assignment_id=name, student_id=".")
        )
        converter = GenerateAssignment(
            CourseDirectory(config=config), config=config, no_database=True, log=log
        )
        converter.preprocessors.remove(SaveCells)  # leaves the gradebook alone
        try:
            converter.start()
        except NbGraderException as error:
            causes = re.findall(r"^[\w.]*Error: (.*)", complaints.getvalue(), re.MULTILINE) or [str(error)]
            return {}, causes[-1].rstrip(".")
        return contents(Path(folder, name)), ""


def contents(folder: Path) -> dict[str, bytes]:
    """The files under a folder, but for the hidden ones and Python's caches. Notebooks get Unix line ends."""
    files = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in relative.parts):
            data = path.read_bytes()
            files[relative.as_posix()] = data.replace(b"\r\n", b"\n") if path.suffix == ".ipynb" else data
    return files
