"""The course's controls: ipywidgets, sized so that their labels fit."""

from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets
import numpy as np


def slider(label: str, low: float, high: float, value: float, step: float | None = None) -> Any:
    """A slider, over whole numbers if all its numbers are `int`."""
    if all(isinstance(number, int) for number in (low, high, value, step or 1)):
        return ipywidgets.IntSlider(value, low, high, step or 1, **_labelled(label))
    step = step or (high - low) / 100
    digits = max(0, -int(np.floor(np.log10(step))))
    return ipywidgets.FloatSlider(
        value, min=low, max=high, step=step, readout_format=f".{digits}f", **_labelled(label)
    )


def log_slider(label: str, low: float, high: float, value: float) -> Any:
    """A slider on which equal moves multiply the value equally."""
    ends = {"min": np.log10(low), "max": np.log10(high)}
    return ipywidgets.FloatLogSlider(value, step=0.05, readout_format=".2g", **ends, **_labelled(label))


def choice(label: str, options: Sequence[Any] | Mapping[str, Any], value: Any = None) -> Any:
    """One of a few options, the first unless `value` says otherwise. A dict maps labels to values."""
    listed = list(options.items() if isinstance(options, Mapping) else options)
    chosen = {} if value is None else {"value": value}
    return ipywidgets.Dropdown(options=listed, **chosen, **_labelled(label))


def toggle(label: str, value: bool = False) -> Any:
    """On or off."""
    return ipywidgets.Checkbox(value, description=label, indent=False, layout={"width": "auto"})


def add_play_button(panel: Any, name: str) -> None:
    """Put a play button before a panel's controls, which runs its whole-number slider `name` to the end."""
    bar, row = panel.controls[name], panel.children[0]
    play = ipywidgets.Play(
        bar.value, min=bar.min, max=bar.max, step=bar.step, interval=120, show_repeat=False
    )
    ipywidgets.jslink((play, "value"), (bar, "value"))
    row.children = (play, *row.children)


def _labelled(label: str) -> dict[str, Any]:
    return {"description": label, "style": {"description_width": "initial"}, "layout": {"width": "330px"}}
