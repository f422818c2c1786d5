import asyncio
from types import SimpleNamespace

import ipywidgets
import numpy as np
import pytest
from IPython import InteractiveShell

from memrl_edu.plots import style
from memrl_edu.widgets import Explorer, Yours, panel, slider
from tests.lessons import probe


def explorer(function, buttons=None):
    curve = Yours(function, shape=(3,), fallback=lambda k: np.full(3, k))
    figure, axes = style.figure(size=(2, 1.5), alt="A line.")
    axes.set(xlim=(0, 2), ylim=(0, 5))

    def draw(k):
        axes.plot(curve(k))
        axes.bar(1, k)
        return f"k is {k}."

    return Explorer(figure, draw, {"k": slider("k", 0, 4, 1)}, buttons, yours=[curve])


def ramp(k):
    return k * np.arange(3.0)


def test_a_picture_depends_on_the_controls_alone():
    widget = explorer(ramp)
    first = widget.still()
    widget.controls["k"].value = 3
    assert widget.still() != first and widget.notes.caption == "k is 3."
    widget.controls["k"].value = 1
    assert widget.still() == first


def test_a_title_set_while_drawing_reaches_the_picture():
    figure, axes = style.figure(size=(2, 1.5))
    widget = Explorer(figure, lambda k: axes.set_title(k) and None, {"k": slider("k", 0, 4, 1)})
    first = widget.still()
    widget.controls["k"].value = 2
    assert widget.still() != first


def test_readers_without_a_kernel_get_a_picture_with_alt_text():
    data, metadata = explorer(ramp)._repr_mimebundle_()
    assert data["image/png"].startswith(b"\x89PNG") and "application/vnd.jupyter.widget-view+json" in data
    assert metadata["image/png"]["alt"] == "A line. k is 1."


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: np.zeros(4), "must have shape (3,), not (4,)"),
        (lambda: np.array([0, np.nan, 0]), "entry [1] is nan"),
        (lambda: None, "returned nothing"),
    ],
)
def test_a_fault_in_the_readers_function_shows_until_it_has_gone(faulty, message):
    widget = explorer(lambda k: faulty() if k == 2 else ramp(k))
    widget.controls["k"].value = 2
    assert message in widget.notes.problem
    widget.controls["k"].value = 3
    assert widget.notes.problem == ""


def test_the_widget_says_when_it_stands_in_and_follows_a_new_definition():
    scope = {"ramp": ramp}
    exec("def mine(k): raise NotImplementedError", scope)
    widget = explorer(scope["mine"])
    before = widget.still()
    assert "course's mine" in widget.notes.notice
    exec("def mine(k): return ramp(k)", scope)
    panel._follow_definitions(None)
    assert widget.notes.notice == "" and widget.still() != before


def test_running_a_cell_again_closes_only_its_own_widgets():
    mine, other = explorer(ramp), explorer(ramp)
    mine.cell, other.cell = "a", "b"
    panel._close_earlier_run(SimpleNamespace(cell_id="a"))
    assert mine.comm is None and other.comm is not None


def test_the_probe_passes_a_sound_widget():
    pressed = []
    asyncio.run(probe.work(explorer(ramp, {"Go": lambda: pressed.append(1)})))
    assert len(pressed) == 3  # as it stands, and at both ends of the slider


def test_the_probe_finds_planted_errors(monkeypatch):
    with pytest.raises(AssertionError, match="moving 'k' to 0"):
        asyncio.run(probe.work(explorer(lambda k: ramp(1 / k))))
    with pytest.raises(AssertionError, match="pressing 'Go'"):
        asyncio.run(probe.work(explorer(ramp, {"Go": lambda: 1 / 0})))

    shell = InteractiveShell.__new__(InteractiveShell)
    monkeypatch.setattr("ipywidgets.widgets.widget_output.get_ipython", lambda: shell)
    monkeypatch.setattr(shell, "get_parent", dict, raising=False)
    widget, output = explorer(ramp), ipywidgets.Output()
    widget.controls["k"].observe(output.capture()(lambda change: 1 / 0), "value")
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        asyncio.run(probe.work(widget))
