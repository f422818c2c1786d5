"""How long a reader waits for the widgets, beside the alternatives, in one run of real JupyterLab.

From the repository's root: python -m benchmarks.widget_latency
"""

import json
from statistics import quantiles
from typing import Any

from tests.browser.lab import jupyterlab

MOVES, STOPS, PAIRS = 40, 5, 3

SETUP = """
%matplotlib inline
import json, time
import ipywidgets, matplotlib.pyplot as plt, numpy as np
import memrl_edu
from memrl_edu.plots import style
from memrl_edu.widgets import Explorer, TrainingView, slider, watch

x = np.linspace(0, 6, 200)

def backdrop(axes):
    axes.set(xlim=(0, 6), ylim=(-1, 1), xlabel="x", ylabel="y", title="Two waves")

def waves(axes, k):
    axes.plot(x, np.sin(x + k / 5))
    axes.plot(x, np.cos(x + k / 5), "--")

def inline(k):
    _, axes = plt.subplots(figsize=(8, 3.2), dpi=style.DPI)
    backdrop(axes)
    waves(axes, k)
    plt.show()

def seconds(train):
    training, began = memrl_edu.prepare("robot", seed=0), time.perf_counter()
    train(training).scores
    return time.perf_counter() - began
"""
SLIDERS = {
    "Explorer": "figure, axes = style.figure(); backdrop(axes)\n"
    "Explorer(figure, lambda k: waves(axes, k), {'k': slider('k', 0, 99, 0)})",
    "interact": "ipywidgets.interact(inline, k=slider('k', 0, 99, 0));",
}

# Milliseconds from a key on the slider until the cell's new picture has loaded.
MOVE = """cell => new Promise(done => {
    const began = performance.now();
    cell.addEventListener("load", () => done(performance.now() - began), { capture: true, once: true });
    cell.querySelector("[role=slider]").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
})"""
# Milliseconds from a click on Stop until the view says that it has stopped.
STOP = """cell => new Promise(done => {
    const began = performance.now(), status = cell.querySelector(".memrl-status");
    const look = () => status.textContent.startsWith("Stopped") && done(performance.now() - began);
    new MutationObserver(look).observe(status, { childList: true });
    [...cell.querySelectorAll("button")].find(button => button.textContent === "Stop").click();
})"""


def report(name: str, samples: list[float], unit: str = "ms") -> float:
    """Print the median and the quartiles, and return the median."""
    low, middle, high = quantiles(samples, method="inclusive")
    print(f"{name}: {middle:.3g} {unit} (quartiles {low:.3g} to {high:.3g}, n = {len(samples)})", flush=True)
    return middle


def time_sliders(lab: Any) -> None:
    """Move the two sliders in turn, so that both meet the same load."""
    for source in SLIDERS.values():
        lab.run(source).locator("img").wait_for()
    cells = lab.page.locator(".jp-Notebook:visible .jp-Cell")
    times: dict[str, list[float]] = {name: [] for name in SLIDERS}
    for _ in range(MOVES):
        for row, name in enumerate(reversed(SLIDERS)):
            lab.page.wait_for_timeout(100)
            times[name].append(cells.nth(row).evaluate(MOVE))
    ours, theirs = (report(f"Slider to picture, {name}", samples) for name, samples in times.items())
    print(f"Ratio {ours / theirs:.2f}; the target is at most 0.5.")


def time_stop(lab: Any) -> None:
    """Stop the robot's training in the background, several times."""
    cell, times = lab.run("TrainingView(lambda: memrl_edu.prepare('robot'))"), []
    for _ in range(STOPS):
        cell.get_by_role("button", name="Start over").click()
        cell.locator(".memrl-status", has_text="Training").wait_for()
        lab.page.wait_for_timeout(300)
        times.append(cell.evaluate(STOP))
    report("Stop", times)


def time_training(lab: Any) -> None:
    """Train and score the robot with and without the live view, in turn."""
    source = "print(seconds(watch) / seconds(lambda training: training.finish()))"
    ratios = [
        json.loads(lab.run(source).locator("[data-mime-type$=stdout]").inner_text()) for _ in range(PAIRS)
    ]
    report("Training with the live view (target: at most 1.15)", ratios, "times as long")


if __name__ == "__main__":
    with jupyterlab() as session:
        session.new("latency.ipynb")
        session.run(SETUP)
        for benchmark in (time_sliders, time_stop, time_training):
            benchmark(session)
