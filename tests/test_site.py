"""Building the site is its own test. These show that the build's guards can fail."""

from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from pygments import formatters, highlight, lexers
from sphinx.errors import SphinxError

from docs._sphinx import lesson_pages, no_solutions

SOLUTION = "return [first < second for first, second in zip(values, values[1:], strict=False)]"


def save(path, source, **metadata):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source, metadata=metadata)]), path
    )
    return path


def test_a_solution_on_a_page_and_a_master_to_download_are_both_found(tmp_path, monkeypatch):
    master = Path("exercises/source/hw/hw.ipynb")
    save(tmp_path / master, f"# BEGIN SOLUTION\n{SOLUTION}\n# END SOLUTION", nbgrader={"grade_id": "rising"})
    page = highlight(SOLUTION, lexers.PythonLexer(), formatters.HtmlFormatter())
    (tmp_path / "page.html").write_text(page, encoding="utf-8")
    warnings = []
    monkeypatch.setattr("sphinx.util.logging.getLogger", lambda _: SimpleNamespace(warning=warnings.append))
    app = SimpleNamespace(srcdir=tmp_path, outdir=tmp_path, env=SimpleNamespace(dlfiles=[master]))
    no_solutions.search(app, None)
    assert len(warnings) == 2 and "hw.ipynb" in warnings[0] and "solution of hw, rising" in warnings[1]


def test_a_widget_without_a_picture_stops_the_build(tmp_path):
    lesson = save(tmp_path / "lesson.ipynb", "import ipywidgets; ipywidgets.IntSlider()")
    with pytest.raises(SphinxError, match="no picture"):
        lesson_pages.execute(lesson, tmp_path / "run.ipynb")
