"""Each kind of widget, driven in real JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.lab import CHROMIUM, jupyterlab

pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(CHROMIUM is None, reason="There is no Chromium on PATH."),
]
expect.set_options(timeout=30_000)

SETUP = """
import itertools, time
import numpy as np
from memrl_edu.analysis.car_scores import trivial_policy
from memrl_edu.learners.progress import Progress
from memrl_edu.lessons import predicting
from memrl_edu.tasks.robot import layout
from memrl_edu.widgets import *
from memrl_edu.widgets import panel, robot_scene

start = layout((0, 0), (2, 0), (0, 2), robot=(-1.2, 0), heading=0, flag=1)

def endless():
    for step in itertools.count(1):
        time.sleep(0.01)
        yield Progress(step, 0.5, step, "counting", {"error": 1 / step})
"""


@pytest.fixture(scope="module")
def session():
    with jupyterlab() as lab:
        lab.new("widgets.ipynb")
        lab.run(SETUP)
        yield lab


@pytest.fixture
def lab(session):
    yield session
    errors, session.errors = session.errors, []
    assert errors == []


def printed(lab, source):
    return lab.run(source).locator(".jp-OutputArea-output")


def drag(page, handle, right, down):
    handle.hover()
    box = handle.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down, steps=4)
    page.mouse.up()


def test_explorer(lab):
    cell = lab.run("def rule(v, r, n, a, g): return v + a\npredicting.update_lab(rule)")
    caption = cell.locator(".memrl-caption")
    cell.get_by_role("button", name="One step").click()
    expect(caption).to_contain_text("0.500 → 0.600")
    cell.get_by_role("slider").first.press("ArrowRight")
    expect(caption).to_contain_text("0.500 → 0.610")
    expect(cell.locator("img.memrl-picture")).to_have_attribute("alt", re.compile("true values"))
    lab.run("def rule(v, r, n, a, g): return v + typo")
    expect(lab.page.locator(".memrl-problem:visible")).to_contain_text("return v + typo")


def test_a_play_button_runs_its_slider_again_from_the_start(lab):
    cell = lab.run("from memrl_edu.lessons import gradients\ngradients.fit_lab(gradients.network.gradient)")
    caption = cell.locator(".memrl-caption")
    expect(caption).to_contain_text("after 1000 steps")
    cell.locator("button:has(.fa-play)").click()
    expect(caption).to_contain_text(re.compile(r"after \d{2,3} steps"))
    cell.locator("button:has(.fa-stop)").click()
    expect(caption).to_contain_text("after 0 steps")


def test_robot_scene(lab):
    cell = lab.run(
        "RobotScene(lambda seen, _: (np.full((1, 2), 0.4), None), start, traces=robot_scene.sensors)"
    )
    caption = cell.locator(".memrl-caption")
    cell.locator(".memrl-flip").click()
    expect(caption).to_contain_text("No reward")
    cell.locator(".memrl-flip").click()
    expect(caption).to_contain_text("Rewarded at step 6")
    for _ in range(4):
        cell.locator("[data-name=goal_1]").press("ArrowRight")
    expect(caption).to_contain_text("Rewarded at step 7")
    drag(lab.page, cell.locator("[data-name=switch] circle"), 0, 90)
    expect(caption).not_to_contain_text("switch")
    drag(lab.page, cell.locator("[data-name=heading] circle"), -30, -60)
    expect(caption).not_to_contain_text("goal 1")

    busy = lab.run("time.sleep(60)", wait=False)  # playback must not need the kernel
    scene = lab.page.locator(".memrl").first
    clock = scene.locator(".memrl-clock")
    scene.get_by_role("slider").fill("45")
    expect(clock).to_have_text("step 45 of 50")
    scene.get_by_role("button", name="Play").click()
    expect(clock).to_have_text("step 50 of 50")
    lab.command("notebook:interrupt-kernel")
    expect(busy).to_contain_text("KeyboardInterrupt")


def test_a_teleport_breaks_the_path_and_values_stand_in_the_legend(lab):
    cell = lab.run(
        "def lift(now):\n"
        "    now.state = now.state.copy()\n"
        "    now.state['y'] = -2 * (now.time > 2)\n"
        "places = lambda run: [Trace('place', np.c_[run.states['x'], run.states['y']], ['x', 'y'])]\n"
        "ahead = lambda seen, _: (np.full((1, 2), 0.4), None)\n"
        "RobotScene(ahead, start, steps=6, intervention=lambda: lift, traces=places)"
    )
    cell.get_by_role("slider").fill("3")
    expect(cell.locator(".memrl-field")).to_contain_text("teleported")
    expect(cell.locator(".memrl-trail")).to_have_attribute("d", re.compile(r"L-0.2,0M0.3,-2"))
    expect(cell.locator(".memrl-legend .memrl-value")).to_have_text(["0.30", "-2.00"])


def test_driving_the_robot(lab):
    cell = lab.run("RobotScene('keyboard', start)")
    cell.locator(".memrl-field").click(position={"x": 30, "y": 40})
    lab.page.keyboard.down("ArrowUp")
    expect(cell.locator(".memrl-caption")).to_contain_text("Rewarded at step 11")
    lab.page.keyboard.up("ArrowUp")
    cell.get_by_role("button", name="Start again").click()
    expect(cell.locator(".memrl-clock")).to_have_text("step 0 of 0")


def test_driving_the_car(lab):
    cell = lab.run("car = CarScene({'you': 'keyboard', 'rule': trivial_policy}, steps=8); car")
    cell.locator(".memrl-field").click()
    lab.page.keyboard.down("ArrowLeft")
    expect(cell.locator(".memrl-clock")).to_have_text("step 8 of 8")
    lab.page.keyboard.up("ArrowLeft")
    expect(printed(lab, "set(car.driven)")).to_have_text("{0}")


def test_stop_keeps_what_was_learned(lab):
    cell = lab.run("view = TrainingView(endless()); view")
    cell.get_by_role("button", name="Train").click()
    expect(cell.locator(".memrl-chart")).to_be_visible()
    cell.get_by_role("button", name="Stop").click()
    expect(cell.locator(".memrl-status")).to_contain_text("Stopped")
    expect(printed(lab, "view.training.agent > 0, view.running")).to_have_text("(True, False)")


def test_an_interrupt_keeps_the_agent(lab):
    cell = lab.run("run = watch(endless())", wait=False)
    expect(cell.locator(".memrl-chart")).to_be_visible()
    lab.command("notebook:interrupt-kernel")
    expect(cell.locator(".memrl-status")).to_contain_text("Stopped")
    expect(printed(lab, "run.agent > 0")).to_have_text("True")


def test_no_training_goes_on_unseen(lab):
    running = "sum(getattr(widget, 'running', False) for widget in panel.OPEN)"
    lab.run("watch(endless(), background=True);")
    lab.run_again()
    expect(lab.page.locator(".memrl-status").first).to_contain_text("Training")
    expect(printed(lab, running)).to_have_text("1")
    lab.command("notebook:clear-all-cell-outputs")
    expect(printed(lab, f"import asyncio; await asyncio.sleep(1); {running}")).to_have_text("0")
