"""The browser's side of each widget. Its JavaScript only draws and reports; `static/common.js` is shared."""

import json
from importlib.resources import files

import anywidget
import traitlets

from memrl_edu.plots import style


def _read(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


def script(*names: str) -> str:
    """One module from files in `static`, since anywidget cannot import from beside itself."""
    palette = {name: getattr(style, name.upper()) for name in ("blue", "orange", "green", "purple", "red")}
    header = f"const PALETTE = {json.dumps(palette)}, COLOURS = {json.dumps(style.COLOURS)};"
    return "\n".join([header, *map(_read, ["common.js", *names])])


class Display(anywidget.AnyWidget):
    """What a panel shows. `alt` describes it to a screen reader."""

    alt = traitlets.Unicode().tag(sync=True)


class Notes(anywidget.AnyWidget):
    """The words under a display, always as plain text. Every panel has one, so it brings the style sheet."""

    _esm = script("notes.js")
    _css = _read("widgets.css")
    caption = traitlets.Unicode().tag(sync=True)
    notice = traitlets.Unicode().tag(sync=True)
    problem = traitlets.Unicode().tag(sync=True)
