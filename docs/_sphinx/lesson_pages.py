"""Give Sphinx each lesson with its outputs. A lesson runs again only after it or the library has changed."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError

import memrl_edu
from memrl_edu import storage
from memrl_edu.slides import stills

AT_ONCE = 2


@cache
def library_digest() -> bytes:
    files = sorted(Path(memrl_edu.__file__).parent.rglob("*"))
    return hashlib.sha256(b"".join(f.read_bytes() for f in files if f.suffix in (".py", ".npz"))).digest()


def kept(app: Sphinx, name: str) -> Path:
    """Where the executed copy of a lesson, as it is now, belongs."""
    digest = hashlib.sha256(library_digest() + app.env.doc2path(name).read_bytes()).hexdigest()[:16]
    return Path(app.doctreedir, f"{Path(name).name}-{digest}.ipynb")


def execute(source: Path, target: Path) -> None:
    with TemporaryDirectory() as scratch:
        notebook = stills.run(source, Path(scratch))
    for cell in notebook.cells:
        outputs = cell.get("outputs", [])
        if any(stills.WIDGET in output.get("data", {}) for output in outputs):
            raise SphinxError(f"A widget of {source.name} has no picture to stand for it:\n{cell.source}")
        pictures = [output.get("metadata", {}).get("image/png", {}) for output in outputs]
        if alt := " ".join(picture["alt"] for picture in pictures if "alt" in picture):
            cell.metadata.mystnb = {"image": {"alt": alt}}  # myst-nb looks for it on the cell
    for older in target.parent.glob(f"{source.stem}-*.ipynb"):
        older.unlink()
    with storage.atomic_write(target) as file:
        file.write(nbformat.writes(notebook).encode())


def execute_stale(app: Sphinx, env: BuildEnvironment, *_: object) -> list[str]:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # for the kernels, which share the cores
    Path(app.doctreedir).mkdir(parents=True, exist_ok=True)
    lessons = sorted(name for name in env.found_docs if name.startswith("notebooks/"))
    stale = [name for name in lessons if not kept(app, name).exists()]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(execute, map(env.doc2path, stale), [kept(app, name) for name in stale]))
    return stale


def substitute(app: Sphinx, name: str, source: list[str]) -> None:
    if name.startswith("notebooks/"):
        source[0] = kept(app, name).read_text(encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("env-get-outdated", execute_stale)
    app.connect("source-read", substitute)
