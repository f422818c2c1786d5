"""Runs inside a notebook's kernel once all its cells have: see notebooks/conftest.py."""

import ast
import asyncio
from unittest.mock import patch

import ipywidgets
from IPython import get_ipython

from memrl_edu.lessons.checking import Verdict
from memrl_edu.tasks.robot_physics import HALF_FIELD
from memrl_edu.widgets import RobotScene, TrainingView, Yours
from memrl_edu.widgets.panel import OPEN
from memrl_edu.widgets.scene import Scene
from tests.lessons import reading


def count_widgets(path):
    assert len(OPEN) >= 3, f"There are only {len(OPEN)} widgets."
    for panel in OPEN:
        assert panel.display.alt, f"A {type(panel).__name__} has no alt text: pass alt= to style.figure."
        assert not panel.notes.problem, f"{panel} shows an error after Run All: {panel.notes.problem}"
        assert not getattr(panel, "running", False), f"{panel} is still training after Run All."


def try_answers(path):
    """Leaves the answers defined, so that the widgets go on to run them."""
    namespace = get_ipython().user_ns
    for source, answer in reading.exercises(path):
        call = ast.unparse(ast.parse(source).body[-1])
        verdict = eval(call, namespace)
        assert isinstance(verdict, Verdict), f"An exercise must end with its check, not with {call}."
        assert verdict.status != "passed", f"The untouched stub passes {call}."
        exec(answer, namespace)
        verdict = eval(call, namespace)
        assert verdict.status == "passed", f"The folded answer fails {call}: {verdict.message}"


async def work_widgets(path):
    calls, call = [], Yours.__call__

    def counted(self, *arguments, **named):
        result = call(self, *arguments, **named)
        if not calls and not self.stood_in:
            calls.append(self.name)
        return result

    with patch.object(Yours, "__call__", counted):
        for panel in list(OPEN):
            await work(panel)
    assert calls or not reading.is_lesson(path), "No widget runs a function of the reader's, through Yours."


async def work(panel):
    """Move every control to its extremes and press every button. Even a swallowed error fails."""
    swallowed = []

    async def settle(what):
        if isinstance(panel, TrainingView) and panel.running:
            await asyncio.sleep(0.02)  # it trains one slice
            panel.stop()
            await asyncio.sleep(0.02)
        problem = panel.notes.problem or (swallowed and repr(swallowed[0]))
        assert not problem, f"{panel} failed after {what}: {problem}"

    async def press_buttons(where):
        for button in parts(panel, ipywidgets.Button):
            if not button.disabled:
                for callback in button._click_handlers.callbacks:  # `click` would swallow their errors
                    callback(button)
                await settle(f"pressing {button.description!r}{where}")

    # An Output widget swallows an error by handing it to the shell to print.
    with patch(
        "IPython.InteractiveShell.showtraceback", lambda _, error=None, **__: swallowed.append(error or "?")
    ):
        await settle("it was shown")
        await press_buttons("")
        for control in parts(panel, ipywidgets.ValueWidget):
            trait, extremes = ends_of(control)
            home = getattr(control, trait)
            for extreme in extremes:
                if extreme != home:
                    setattr(control, trait, extreme)
                    await settle(f"moving {control.description!r} to {control.value!r}")
                    await press_buttons(f" with {control.description!r} at {control.value!r}")
                    _drive(panel)
                    await settle("driving")
            setattr(control, trait, home)
        if isinstance(panel, RobotScene):
            home = panel.display.arrangement
            corner = dict.fromkeys(["robot", "goal_1"], (HALF_FIELD, HALF_FIELD))
            for changes in ({"flag": 3 - home["flag"]}, corner, {"robot": home["switch"]}, {}):
                panel.display.arrangement = home | changes
                await settle(f"rearranging {changes}")
        _drive(panel)
        await settle("driving")


def _drive(panel):
    if isinstance(panel, Scene):
        for key in ("up", "left", "right", "down"):
            panel.drive([key])


def parts(widget, kind):
    found = [widget] if isinstance(widget, kind) else []
    return found + [part for child in getattr(widget, "children", ()) for part in parts(child, kind)]


def ends_of(control):
    if hasattr(control, "options"):
        return "index", range(len(control.options))
    if isinstance(control, ipywidgets.FloatLogSlider):
        return "value", [control.base**control.min, control.base**control.max]
    if isinstance(control.value, tuple):
        return "value", [(control.min, control.min), (control.max, control.max), (control.min, control.max)]
    if hasattr(control, "max"):
        return "value", [control.min, control.max]
    return "value", [False, True] if isinstance(control.value, bool) else []
