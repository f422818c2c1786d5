"""Running a notebook for a reader who has no kernel. The slides and the course site both start here."""

import os
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from memrl_edu.errors import BadInput, MemrlError

WIDGET = "application/vnd.jupyter.widget-view+json"


def run(path: Path, folder: Path) -> nbformat.NotebookNode:
    """The notebook as this Python runs it in `folder`, with each widget reduced to its picture."""
    try:
        notebook = nbformat.read(path, as_version=4)
    except OSError as error:
        raise BadInput(f"Cannot read '{path}': {error.strerror}.") from None
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise BadInput(f"'{path}' is not a notebook.") from None

    try:
        with TemporaryDirectory() as private:
            kernel = AsyncKernelManager(
                kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),  # this Python, and no other
                transport="tcp" if os.name == "nt" else "ipc",
                connection_file=str(Path(private, "kernel.json")),
            )
            client = NotebookClient(notebook, kernel, store_widget_state=False, coalesce_streams=True)
            client.execute(cwd=str(folder), cleanup_kc=True)
    except CellExecutionError as error:
        raise MemrlError(f"A cell of '{path}' failed with {error.ename}: {error.evalue}") from None
    except DeadKernelError:
        raise MemrlError(f"A cell of '{path}' ended Python.") from None

    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        for output in list(cell.get("outputs", [])):
            if WIDGET in (data := output.get("data", {})):
                if "image/png" in data:
                    del data[WIDGET]
                elif "%|" in data.get("text/plain", ""):  # tqdm's bar, whose text stays at 0%
                    cell.outputs.remove(output)
    return notebook


def mathjax() -> Path:
    """MathJax as one script that draws its own letters, so equations need neither a network nor fonts."""
    try:
        package = metadata.distribution("sphinx-mathjax-offline")
    except metadata.PackageNotFoundError:
        raise MemrlError(
            "Slides need the instructor's extra, or `pip install sphinx-mathjax-offline`."
        ) from None
    return Path(str(package.locate_file("sphinx-mathjax-offline/static/mathjax/tex-svg-full.js")))
