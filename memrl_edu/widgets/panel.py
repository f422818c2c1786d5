"""What every widget shares: controls, errors shown in place, a still picture, and a life tied to its cell."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import Any

import ipywidgets
from IPython.core.getipython import get_ipython

from memrl_edu.plots import style
from memrl_edu.widgets.display import Display, Notes
from memrl_edu.widgets.yours import Unwritten, Yours, explain

Controls = Mapping[str, Any]  # the name of an argument, and the control that sets it
Buttons = Mapping[str, Callable[[], object]]  # a label, and what pressing it does

OPEN: list["Panel"] = []
_TURN = RLock()  # JupyterLab may deliver a control's change while a cell is running


class Panel(ipywidgets.VBox):
    """Controls above a display. A subclass gives `update` and `still`, and calls `refresh` when ready."""

    def __init__(
        self,
        display: Display,
        controls: Controls | None = None,
        buttons: Buttons | None = None,
        yours: Sequence[Yours] = (),
    ) -> None:
        self.display, self.notes = display, Notes()
        self.controls, self.yours = dict(controls or {}), list(yours)
        self.buttons = {label: self._button(label, action) for label, action in (buttons or {}).items()}
        for control in self.controls.values():
            control.observe(self._changed, "value")
        rows = [
            ipywidgets.Box(list(row.values())).add_class("memrl-controls")
            for row in (self.controls, self.buttons)
            if row
        ]
        super().__init__([*rows, display, self.notes])
        self.add_class("memrl")
        self.cell = _enrol(self)

    @property
    def values(self) -> dict[str, Any]:
        """Where the controls stand."""
        return {name: control.value for name, control in self.controls.items()}

    def update(self) -> str | None:
        """Bring the display up to date, and return a caption."""
        raise NotImplementedError

    def still(self) -> bytes:
        """A PNG of the display, for readers without a kernel."""
        raise NotImplementedError

    def refresh(self, action: Callable[[], object] = lambda: None) -> None:
        """Do `action`, then update. If either fails, say why in the widget."""
        with self.reporting():
            action()
            self.notes.caption = self.update() or ""
            borrowed = " and ".join(function.name for function in self.yours if function.stood_in)
            self.notes.notice = borrowed and f"Using the course's {borrowed} until you write your own."
            self.notes.problem = ""

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show an error in the widget, where ipywidgets would send it to a log that nobody reads."""
        with _TURN, self.notes.hold_sync():
            try:
                yield
            except Unwritten as error:
                self.notes.caption, self.notes.notice, self.notes.problem = "", str(error), ""
            except Exception as error:
                self.notes.caption, self.notes.notice, self.notes.problem = "", "", explain(error)

    def close(self) -> None:
        """Remove the widget from the page and free all its parts."""
        if self in OPEN:
            OPEN.remove(self)
            for control in self.controls.values():
                control.unobserve(self._changed, "value")
            for part in (*self.children, *self.buttons.values()):
                part.close()
        super().close()

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        alt = f"{self.display.alt} {self.notes.caption}".strip()
        with _TURN:
            data, metadata = style.bundle(self.still(), alt)
        return {**super()._repr_mimebundle_(**options), **data}, metadata

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.display.alt}>"

    def _changed(self, _: object) -> None:
        self.refresh()

    def _button(self, label: str, action: Callable[[], object]) -> Any:
        button = ipywidgets.Button(description=label, layout={"width": "auto"})
        button.on_click(lambda _: self.refresh(action))
        return button


def _enrol(panel: Panel) -> str | None:
    """Keep track of a new panel, and return the id of the cell that is making it."""
    OPEN.append(panel)
    shell: Any = get_ipython()
    if not hasattr(shell, "kernel"):
        return None
    shell.events.register("pre_run_cell", _close_earlier_run)  # IPython ignores a repeated registration
    shell.events.register("post_run_cell", _follow_definitions)
    return shell.kernel.get_parent().get("metadata", {}).get("cellId")


def _close_earlier_run(info: Any) -> None:
    for panel in list(OPEN):
        if info.cell_id is not None and panel.cell == info.cell_id:
            panel.close()


def _follow_definitions(_: object) -> None:
    changed = {function for panel in OPEN for function in panel.yours if function.follow()}
    for panel in list(OPEN):
        if changed.intersection(panel.yours):
            panel.refresh()
