"""Warn, and so fail the build, if the site holds a homework's solution or offers a master to download."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

import nbformat
from sphinx.application import Sphinx
from sphinx.util import logging

TELLING = 60  # characters; a shorter solution may well be a line that a lesson has too


def squeeze(text: str) -> str:
    return "".join(text.split())


def solutions(root: Path) -> Iterator[tuple[str, str]]:
    for master in root.glob("exercises/source/*/*.ipynb"):
        for cell in nbformat.read(master, as_version=4).cells:
            for code in re.findall(r"# BEGIN SOLUTION(.*?)#+ END SOLUTION", cell.source, re.DOTALL):
                if len(squeeze(code)) >= TELLING:
                    yield f"{master.stem}, {cell.metadata.nbgrader.grade_id}", squeeze(code)


def search(app: Sphinx, error: Exception | None) -> None:
    warn = logging.getLogger(__name__).warning
    for file in app.env.dlfiles:
        if Path(file).parts[:2] in {("exercises", "source"), ("exercises", "answers")}:
            warn(f"A link would put {file} on the site.")
    secrets = list(solutions(Path(app.srcdir)))
    for page in Path(app.outdir).rglob("*.html"):
        text = squeeze(html.unescape(re.sub(r"<[^>]*>", "", page.read_text(encoding="utf-8"))))
        for question, code in secrets:
            if code in text:
                warn(f"{page} shows the solution of {question}.")


def setup(app: Sphinx) -> None:
    app.connect("build-finished", search)
