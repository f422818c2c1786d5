"""Showing figures and values as Jupyter would, where there is no browser."""

import base64
import io
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from memrl_edu.homework.outputs import PNG, Outputs

RICH = ("html", "markdown", "latex", "svg", "png", "jpeg", "mimebundle")


class Screen:
    """Where the running cell's outputs go."""

    def __init__(self) -> None:
        self.clear(draws=False)

    def clear(self, draws: bool) -> None:
        """Begin a cell. Drawing takes time, so it is done only for cells whose figures will be read."""
        self.outputs, self.draws = Outputs(), draws

    def show_figures(self) -> None:
        """Show the open figures and close them, as `plt.show()` and the end of a cell do."""
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            for number in pyplot.get_fignums():
                self.show_figure(pyplot.figure(number))
            pyplot.close("all")

    def show_figure(self, figure: Any) -> None:
        if self.draws and self.outputs.displayed_left >= 0:
            with suppress(Exception):  # a label that cannot be typeset costs only the picture
                figure.savefig(png := io.BytesIO(), format="png", dpi=80)
                self.show({PNG: png.getvalue()})

    def show(self, data: Mapping[str, Any], *_: Any, **__: Any) -> None:
        """Take what IPython publishes."""
        self.outputs.show(
            {kind: base64.b64encode(v).decode() if isinstance(v, bytes) else v for kind, v in data.items()}
        )


SCREEN = Screen()  # a process has one, as it has one standard output


def is_plain(value: object) -> bool:
    """Whether Jupyter would show only the value's `repr`."""
    return not any(hasattr(type(value), f"_repr_{kind}_") for kind in RICH)


def start_shell(names: dict[str, Any]) -> Any:
    """IPython, for magics and rich values, with its displays sent to the screen."""
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    class Shell(InteractiveShell):
        def enable_gui(self, gui: str | None = None) -> None:
            """There are no windows."""

        def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
            return None, "agg"

    ours = dict(names)
    shell: Any = InteractiveShell.instance() if InteractiveShell.initialized() else None
    shell = shell or Shell.instance(user_ns=names, config=Config(HistoryManager={"enabled": False}))
    names.update(ours)  # IPython has put in an exit() of its own
    shell.display_pub.publish = SCREEN.show
    figures = shell.display_formatter.ipython_display_formatter
    figures.for_type_by_name("matplotlib.figure", "Figure", SCREEN.show_figure)
    return shell
