"""Each kind of widget in real JupyterLab, at its usual size and at ten times that."""

from statistics import median
from typing import Any

from benchmarks.measuring import header, row
from tests.browser.lab import jupyterlab

CHANGES = 9

SETUP = """
from itertools import count
import numpy as np
from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.learners.progress import Progress
from memrl_edu.networks import elman, heads
from memrl_edu.plots import style
from memrl_edu.tasks.robot import Robot
from memrl_edu.widgets import CarScene, Explorer, RobotScene, TrainingView, robot_scene

rng = np.random.default_rng(0)

def explorer(points):
    figure, axes = style.figure()
    x = np.linspace(0, 6, points)
    return Explorer(figure, lambda: axes.plot(x, np.sin(x + rng.normal())) and None)

def robot(units=50, steps=50):  # it stands still, so its episode runs to the end
    weights = elman.initial_weights(13, units, rng) | heads.initial_weights(units, 2)
    return RobotScene(ActorCritic(weights, 13, Robot.actions), steps=steps, traces=robot_scene.neurons)

def nudge(scene):
    scene.display.arrangement = scene.display.arrangement | {"heading": rng.normal()}

def cars(number=3, steps=300):
    def coasting(seen, memory):
        return np.ones(len(seen), int), None
    return CarScene({f"car {k}": coasting for k in range(number)}, steps=steps)

def move_start(scene):
    scene.controls["start"].value += 0.01

def driven(scene, steps):  # in circles or to and fro, and nearly to the end
    scene.refresh(lambda: scene.driven.extend([scene.action_of(["left"])] * (steps - 20)))
    return scene

def curves(records):
    view = TrainingView(Progress(None, 0.5, k, "", {"a": rng.random(), "b": rng.random()}) for k in count())
    view.wait(pause_at=records)
    return view
"""
DRIVE = "widget.drive(['left'])"

# A widget, what grows, its usual size, the code that makes it for a size, and the code that changes it.
WIDGETS = [
    ("`Explorer`", "points", 200, "explorer({})", "widget.refresh()"),
    ("`RobotScene`, a drag", "units", 50, "robot(units={})", "nudge(widget)"),
    ("`RobotScene`, a drag", "steps", 50, "robot(steps={})", "nudge(widget)"),
    (
        "`RobotScene`, a key",
        "steps",
        200,
        "driven(RobotScene('keyboard', steps={0}, traces=robot_scene.sensors), {0})",
        DRIVE,
    ),
    ("`CarScene`, a slider", "cars", 3, "cars(number={})", "move_start(widget)"),
    ("`CarScene`, a slider", "steps", 300, "cars(steps={})", "move_start(widget)"),
    ("`CarScene`, a key", "steps", 300, "driven(CarScene(dict(You='keyboard'), steps={0}), {0})", DRIVE),
    ("`TrainingView`, a redraw", "records", 200, "curves({})", "widget.refresh(widget.training.__next__)"),
]

# Milliseconds from sending the code to the kernel until the browser has redrawn the cell's picture.
CHANGE = """(cell, code) => new Promise(done => {
    const began = performance.now(), finish = () => done(performance.now() - began);
    const drawing = cell.querySelector(".memrl-clock, .memrl-status");
    const observer = new MutationObserver(() => requestAnimationFrame(finish));
    if (drawing) observer.observe(drawing, { childList: true });
    else cell.addEventListener("load", finish, { capture: true, once: true });
    jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({ code });
})"""


def milliseconds(lab: Any, make: str, change: str) -> float:
    """The median wait for a change."""
    cell, times = lab.run(f"(widget := {make})"), []
    cell.locator(".memrl svg, .memrl img").first.wait_for()
    for _ in range(CHANGES):
        lab.page.wait_for_timeout(200)
        times.append(cell.evaluate(CHANGE, change))
    lab.run("widget.close()")
    return median(times)


if __name__ == "__main__":
    header("Widget", "Usual size", "Milliseconds", "At ten times")
    with jupyterlab() as session:
        session.new("scaling.ipynb")
        session.run(SETUP)
        for widget, what, size, make, change in WIDGETS:
            waits = (milliseconds(session, make.format(n), change) for n in (size, 10 * size))
            row(widget, f"{size:,} {what}", *(f"{wait:.0f}" for wait in waits))
