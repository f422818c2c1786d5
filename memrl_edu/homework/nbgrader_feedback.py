"""A step for nbgrader's own `generate_feedback`, whose pages would otherwise show the hidden tests."""

from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader.preprocessors import ClearHiddenTests


class HideHiddenTests(ClearHiddenTests):
    """Removes hidden tests, and what their cells printed, since a traceback quotes them."""

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> tuple[NotebookNode, Any]:
        if self.begin_test_delimeter in cell.source and cell.cell_type == "code":
            failed = any(output.output_type == "error" for output in cell.outputs)
            verdict = "A check failed. If this cell passes in your notebook, it was a hidden one."
            cell.outputs = [new_output("stream", text=verdict if failed else "All checks pass.")]
        return super().preprocess_cell(cell, resources, index)
