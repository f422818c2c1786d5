"""What can be seen of a notebook without running it."""

import re

import pytest

from tests.lessons import reading

pytestmark = pytest.mark.parametrize("path", reading.NOTEBOOKS, ids=lambda path: path.stem)


def test_no_outputs_are_committed(path):
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in reading.cells(path))


def test_the_first_cell_says_when_the_package_is_missing(path, monkeypatch):
    first = next(cell for cell in reading.cells(path) if cell.cell_type == "code")
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(SystemExit, match="memrl lab"):
        exec(first.source, {})


def test_a_lesson_has_two_checked_cells(path):
    assert len(reading.exercises(path)) >= (2 if reading.is_lesson(path) else 0)


def test_links_lead_to_notebooks(path):
    text = "\n".join(cell.source for cell in reading.cells(path) if cell.cell_type == "markdown")
    assert [
        name for name in re.findall(r"\]\(([\w./]+\.ipynb)", text) if not (path.parent / name).exists()
    ] == []
