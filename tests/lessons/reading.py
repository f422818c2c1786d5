"""Finding the notebooks, and the exercises in them."""

import ast
import re
from pathlib import Path

import nbformat

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def is_lesson(path):
    return not Path(path).name.startswith("00")


def cells(path):
    return nbformat.read(path, as_version=4).cells


def tagged(cell, tag):
    return tag in cell.metadata.get("tags", [])


def exercises(path):
    """The source of each "your turn" cell, with the code of the folded answer after it."""
    listed, pairs = cells(path), []
    for index, cell in enumerate(listed):
        if tagged(cell, "exercise"):
            answer = listed[index + 1]
            assert tagged(answer, "answer"), f"No cell tagged 'answer' follows:\n{cell.source}"
            assert "<details>" in answer.source, f"This answer is not folded:\n{answer.source}"
            pairs.append((cell.source, "\n".join(re.findall(r"```python\n(.*?)```", answer.source, re.S))))
    return pairs


def definitions(number, **names):
    """A namespace with a lesson's imports and functions, and `names`. None of its other statements is run."""
    (path,) = (path for path in NOTEBOOKS if path.name.startswith(number))
    code = ast.parse("\n".join(cell.source for cell in cells(path) if cell.cell_type == "code"))
    code.body = [
        line for line in code.body if isinstance(line, ast.Import | ast.ImportFrom | ast.FunctionDef)
    ]
    exec(compile(code, path.name, "exec"), names)
    return names
