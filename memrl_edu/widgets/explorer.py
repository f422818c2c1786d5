"""Controls around a matplotlib figure that is kept, so that a change repaints only what moves."""

from collections.abc import Callable, Sequence
from typing import Any

import traitlets
from matplotlib.artist import Artist

from memrl_edu.plots import style
from memrl_edu.widgets.display import Display, script
from memrl_edu.widgets.panel import Buttons, Controls, Panel
from memrl_edu.widgets.yours import Yours


class Picture(Display):
    """A PNG."""

    _esm = script("picture.js")
    png = traitlets.Bytes().tag(sync=True)
    width = traitlets.Int().tag(sync=True)


class Explorer(Panel):
    """What is on `figure` already is the backdrop. What `draw` adds to its axes lasts until the next change.

    `draw` gets the controls' values by name, and may return a caption. A button's action takes no arguments,
    and `draw` follows it. So does a new definition of any function in `yours`.
    """

    def __init__(
        self,
        figure: style.Drawing,
        draw: Callable[..., str | None],
        controls: Controls | None = None,
        buttons: Buttons | None = None,
        yours: Sequence[Yours] = (),
    ) -> None:
        super().__init__(Picture(alt=figure.alt), controls, buttons, yours)
        self.figure, self._draw = figure, draw
        self._canvas: Any = figure.canvas
        self._fixed = {artist for axes in figure.axes for artist in axes.get_children()}
        self._backdrop: Any = None
        self._backdrop_frame: object = None
        self.refresh()
        self.display.width = style.page_width(self.display.png)

    def update(self) -> str | None:
        self._erase()
        try:
            return self._draw(**self.values)
        finally:
            self._paint()

    def still(self) -> bytes:
        return self.display.png

    def _added(self) -> list[Artist]:
        return [part for axes in self.figure.axes for part in axes.get_children() if part not in self._fixed]

    def _erase(self) -> None:
        for artist in self._added():
            artist.remove()
        for axes in self.figure.axes:
            axes.containers.clear()
            axes.set_prop_cycle(None)

    def _frame(self) -> object:
        """All of the backdrop that `draw` may change."""
        return [
            (axes.get_xlim(), axes.get_ylim(), axes.get_title(), axes.get_xlabel(), axes.get_ylabel())
            for axes in self.figure.axes
        ]

    def _paint(self) -> None:
        added = sorted(self._added(), key=Artist.get_zorder)
        if self._frame() != self._backdrop_frame:
            self._paint_backdrop([artist for artist in added if artist.get_visible()])
        self._canvas.restore_region(self._backdrop)
        for artist in added:
            self.figure.draw_artist(artist)
        self.display.png = style.encode(self._canvas)

    def _paint_backdrop(self, hidden: list[Artist]) -> None:
        for artist in hidden:
            artist.set_visible(False)
        self._canvas.draw()
        for artist in hidden:
            artist.set_visible(True)
        self._backdrop, self._backdrop_frame = self._canvas.copy_from_bbox(self.figure.bbox), self._frame()
        if hidden:  # limits that the author left open have now been fitted to the first picture
            for axes in self.figure.axes:
                axes.set_autoscale_on(False)
