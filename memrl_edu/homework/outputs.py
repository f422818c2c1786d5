"""What a cell prints and displays, in order, cut to a size that a page can hold."""

import io
from collections.abc import Mapping
from typing import Any

MAX_TEXT = 10_000  # characters kept of what one cell prints
MAX_DISPLAYED = 1_000_000  # characters kept of its pictures and tables
MAX_OUTPUTS = 50

TEXT, PNG = "text/plain", "image/png"
KINDS = ("text/html", "text/markdown", "text/latex", "image/svg+xml", PNG, "image/jpeg")  # best first
CUT = "\n[Further output is not shown.]\n"

Output = dict[str, str]  # Jupyter's form, with one entry: a media type, and the text or base64


class Outputs(io.TextIOBase):
    """Collects one cell's outputs. It stands in for the standard streams too."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.kept: list[Output] = []
        self.text_left, self.displayed_left = MAX_TEXT, MAX_DISPLAYED

    def write(self, text: str) -> int:
        if text and self.text_left >= 0:
            self.add_text(text[: self.text_left] + CUT * (len(text) > self.text_left))
            self.text_left -= len(text)
        return len(text)

    def show(self, bundle: Mapping[str, Any]) -> None:
        """Keep the richest of the forms in which Jupyter could display something."""
        kind = next((kind for kind in KINDS if kind in bundle), None)
        if kind is None:
            self.write("".join(bundle[TEXT]) + "\n" if TEXT in bundle else "")
        elif self.displayed_left >= 0:
            data = "".join(bundle[kind])
            self.displayed_left -= max(len(data), MAX_DISPLAYED // MAX_OUTPUTS)
            if self.displayed_left >= 0:
                self.kept.append({kind: data})
            else:
                self.add_text(CUT)

    def add_text(self, text: str) -> None:
        if not self.kept or TEXT not in self.kept[-1]:
            self.kept.append({TEXT: ""})
        self.kept[-1][TEXT] += text

    def close(self) -> None:
        """Stay writable, whatever the cell does."""
