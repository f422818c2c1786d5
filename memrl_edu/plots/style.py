"""One look for every figure: no background, and colours that read on a light page and a dark one alike."""

from io import BytesIO
from typing import Any

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from PIL import Image

# After Okabe and Ito's colour-blind safe palette, with the blue lightened for dark pages.
BLUE, ORANGE, GREEN, PURPLE, RED = "#2a86cc", "#dd8a00", "#009e73", "#c4699d", "#d55e00"
INK = "#787878"  # text and axes: equally far from white and from black
FAINT = "#78787838"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, INK)
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))  # so that colour is never the only cue
SIGNED = LinearSegmentedColormap.from_list("signed", [BLUE, "#a0a0a018", ORANGE])  # negative, zero, positive

DPI = 130
PAGE_DPI = 90  # CSS pixels to a figure's inch; the surplus keeps text sharp

_SETTINGS: dict[Any, Any] = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK),
    **dict.fromkeys(["figure.facecolor", "axes.facecolor"], "none"),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.titlesize": 11,
    "font.size": 10.5,
    "grid.color": FAINT,
    "lines.linewidth": 2,
}


class Drawing(Figure):
    """A figure that shows itself, with its alt text, when it is the last value of a cell."""

    alt = ""

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        return bundle(png(self), self.alt)


def figure(
    columns: int = 1, rows: int = 1, size: tuple[float, float] = (8, 3.2), alt: str = "", **options: Any
) -> tuple[Drawing, Any]:
    """A figure and its axes, as from `pyplot.subplots`, which gets `options`. Sets the course's style."""
    mpl.rcParams.update(_SETTINGS)
    drawing = Drawing(figsize=size, dpi=DPI, layout="constrained")
    drawing.alt = alt
    FigureCanvasAgg(drawing)
    return drawing, drawing.subplots(rows, columns, **options)


def line(index: int) -> dict[str, Any]:
    """The colour and dashes of the `index`-th line of a plot."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def key(drawing: Figure, looks: dict[str, Any]) -> None:
    """A legend above the figure, for lines yet to be drawn. `looks` maps a name to options for `plot`."""
    handles = [drawing.axes[0].plot([], [], label=name, **look)[0] for name, look in looks.items()]
    drawing.legend(handles=handles, loc="outside upper right", ncols=len(handles))


def png(drawing: Figure) -> bytes:
    """Draw a whole figure."""
    drawing.canvas.draw()
    return encode(drawing.canvas)


def encode(canvas: Any) -> bytes:
    """What is on an Agg canvas now, as a PNG that is quick to make rather than small."""
    file = BytesIO()
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba(), "raw", "RGBA", 0, 1)
    pixels.save(file, "png", compress_level=1)
    return file.getvalue()


def page_width(picture: bytes) -> int:
    """How wide a PNG of ours should be on the page, in CSS pixels."""
    return round(Image.open(BytesIO(picture)).width * PAGE_DPI / DPI)


def bundle(picture: bytes, alt: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Jupyter's display data and metadata for a PNG."""
    metadata = {"width": page_width(picture), "alt": alt}
    return {"image/png": picture, "text/plain": alt}, {"image/png": metadata}
