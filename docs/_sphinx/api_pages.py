"""The API reference: a page in docs/api for each part of the package, from docstrings written in Markdown."""

import inspect
import pkgutil
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from docutils import nodes, utils
from myst_parser.parsers.sphinx_ import MystParser
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

import memrl_edu

# The rest of these is the machinery of scan, of single lessons and of the grader.
ONLY = {
    "fast": ["scan"],
    "lessons": ["checking"],
    "homework": ["checking", "grading", "release", "selfcheck"],
}


class Markdown(SphinxDirective):
    """Markdown within the reStructuredText that autodoc writes."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        document = utils.new_document(self.get_source_info()[0], self.state.document.settings)
        MystParser().parse("\n".join(self.content), document)
        return document.children


def as_markdown(app: Sphinx, what: str, name: str, thing: object, options: object, lines: list[str]) -> None:
    if any(lines):
        lines[:] = [".. markdown::", "", *(f"   {line}" for line in lines), ""]


def autodoc(directive: str, name: str) -> str:
    return f"```{{eval-rst}}\n.. {directive}:: {name}\n```"


def section(module: str) -> str:
    return f"## `{module.removeprefix('memrl_edu.')}`\n\n{autodoc('automodule', module)}"


def modules(path: Iterable[str]) -> list[pkgutil.ModuleInfo]:
    return [found for found in pkgutil.iter_modules(path) if not found.name.startswith("_")]


def write_pages(app: Sphinx) -> None:
    parts = modules(memrl_edu.__path__)
    plain = [f"memrl_edu.{part.name}" for part in parts if not part.ispkg and part.name != "cli"]
    shortcuts = [autodoc("autofunction", f"memrl_edu.{name}") for name in memrl_edu.__all__]
    pages = {"memrl_edu": ["# `memrl_edu`", *shortcuts, *map(section, plain)]}
    for name in (part.name for part in parts if part.ispkg):
        package = import_module(f"memrl_edu.{name}")
        every = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        inside = ONLY.get(name) or [found.name.split(".", 2)[2] for found in every if "._" not in found.name]
        sections = [section(f"{package.__name__}.{module}") for module in inside]
        opening = inspect.getdoc(package) if inside else autodoc("automodule", package.__name__)
        pages[package.__name__] = [f"# `{package.__name__}`", opening or "", *sections]

    folder = Path(app.confdir, "api")
    folder.mkdir(exist_ok=True)
    for page in folder.glob("*.md"):
        if page.stem not in pages:
            page.unlink()
    for name, blocks in pages.items():
        page, text = folder / f"{name}.md", "\n\n".join(blocks).encode()
        if not page.exists() or page.read_bytes() != text:  # an untouched page need not be built again
            page.write_bytes(text)


def setup(app: Sphinx) -> None:
    app.add_directive("markdown", Markdown)
    app.connect("autodoc-process-docstring", as_markdown)
    app.connect("builder-inited", write_pages)
