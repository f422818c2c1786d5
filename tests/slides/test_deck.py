import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import sync_playwright

from memrl_edu.errors import BadInput, MemrlError
from memrl_edu.slides import deck
from tests.browser.lab import CHROMIUM

WIDGET = """
from memrl_edu.plots import style
from memrl_edu.widgets import Explorer, slider

figure, axes = style.figure(alt="A line.")
print("<b>costs $1 or $2</b>")
widget = Explorer(figure, lambda y: axes.plot([0, y]) and "", {"y": slider("y", 0.0, 1.0, 0.5)})
"""


def save(path, *cells):
    nbformat.write(new_notebook(cells=list(cells)), path)
    return path


@pytest.mark.browser
@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_slides_keep_pictures_equations_and_folds_offline_and_change_no_file(tmp_path):
    notebook = save(
        tmp_path / "leçon 1.ipynb",
        new_markdown_cell("# Title\n\n$a_1 < b_2$\n\n## Second"),
        new_code_cell(WIDGET),
        new_markdown_cell("## Third"),
        new_code_cell("widget"),
        new_markdown_cell("<details><summary>Answer</summary>\n\nSecret\n\n</details>"),
        new_markdown_cell("## Long\n\n" + "A paragraph.\n\n" * 15),
    )
    (tmp_path / "leçon 1-slides.html").write_bytes(b"mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    slides = deck.write(notebook)
    assert {path: path.read_bytes() for path in before} == before

    with sync_playwright() as playwright:
        page, fetched = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(slides.as_uri())
        page.get_by_text("1 / 6").wait_for()
        assert page.locator("mjx-container svg").count() == 1
        page.keyboard.press("ArrowRight")
        page.locator("pre.output").get_by_text("<b>costs $1 or $2</b>").wait_for()
        page.keyboard.press("ArrowRight")
        page.get_by_alt_text("A line.").wait_for()
        page.keyboard.press("ArrowRight")
        page.get_by_text("Answer", exact=True).wait_for()
        assert not page.get_by_text("Secret").is_visible()
    assert fetched == [slides.as_uri()]


def test_a_failing_cell_is_named_and_nothing_is_written(tmp_path):
    notebook = save(tmp_path / "a.ipynb", new_code_cell("1 / 0"))
    with pytest.raises(MemrlError, match="ZeroDivisionError"):
        deck.write(notebook)
    assert list(tmp_path.iterdir()) == [notebook]


@pytest.mark.parametrize(
    ("content", "out", "cause"),
    [
        (None, None, "no notebook"),
        (b"text", None, "not a notebook"),
        (b"[]", None, "not a notebook"),
        (b"{}", "a.ipynb", r"end in \.html"),
    ],
)
def test_bad_input(tmp_path, content, out, cause):
    if content:
        (tmp_path / "a.ipynb").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        deck.write(tmp_path / "a.ipynb", out and tmp_path / out)
