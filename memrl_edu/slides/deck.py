"""A lesson as slides, in one HTML file that needs no network."""

from os import PathLike
from pathlib import Path

import jinja2
from nbconvert.filters import Highlight2HTML, strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter

from memrl_edu import storage
from memrl_edu.errors import BadInput
from memrl_edu.slides import stills


def write(notebook: str | PathLike[str], out: str | PathLike[str] | None = None) -> Path:
    """Run a notebook, write its slides and return their path. The notebook's file is not changed.

    Each heading starts a slide. Without `out`, the slides get a new name beside the notebook.
    """
    source = Path(notebook).expanduser()
    if not source.is_file():
        raise BadInput(f"There is no notebook '{source}'.")
    target = (
        Path(out).expanduser() if out else storage.free_name(source.with_name(f"{source.stem}-slides.html"))
    )
    if target.suffix != ".html":
        raise BadInput(f"Slides are a web page, so '{target}' must end in .html.")
    storage.require_writable(target)
    mathjax = stills.mathjax().read_text(encoding="utf-8")

    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "templates"), autoescape=True)
    templates.filters |= {"markdown": _markdown, "highlight": Highlight2HTML("python"), "plain": strip_ansi}
    templates.tests["worth_showing"] = _worth_showing
    page = templates.get_template("deck.html").render(
        title=source.stem,
        cells=stills.run(source, source.parent).cells,
        colours=HtmlFormatter().get_style_defs(".highlight"),
        mathjax=mathjax,
    )
    with storage.atomic_write(target) as file:
        file.write(page.encode())
    return target


def _markdown(cell: NotebookNode) -> str:
    """Jupyter's own flavour, which leaves equations alone and embeds pasted pictures."""
    renderer = IPythonRenderer(
        escape=False, exclude_anchor_links=True, attachments=cell.get("attachments", {})
    )
    return MarkdownWithMath(renderer=renderer).render(cell.source)


def _worth_showing(cell: NotebookNode) -> bool:
    """Not a lesson's opening imports, nor the one line that calls for a picture."""
    picture = any("image/png" in output.get("data", {}) for output in cell.outputs)
    return 'find_spec("memrl_edu")' not in cell.source and not (picture and "\n" not in cell.source)
