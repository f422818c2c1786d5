"""Lesson 02: its checks name mistakes, and its widgets and cells do what its prose says."""

import re

import numpy as np
import pytest
from autograd import grad

from memrl_edu.lessons import gradients as lesson
from memrl_edu.lessons.gradients import network, walk
from tests.lessons import reading
from tests.lessons.playing import caption, unwritten

POSITIONS, TRUTH = walk.examples()


@pytest.fixture(scope="module")
def notebook():
    _, adam = lesson.guarded_rules(unwritten, unwritten)
    return reading.definitions("02", readings=np.array([[0.5], [1.0], [4.0]]), adam_rule=adam)


def error_of(weights):
    return np.sqrt(np.mean((network.forward(weights, POSITIONS)[1] - TRUTH) ** 2))


def changed_gradient(change):
    return lambda *problem: {name: change(part) for name, part in network.gradient(*problem).items()}


def adam_storing_its_corrections(gradient, memory):
    memory["count"] += 1
    memory["mean"] = (0.9 * memory["mean"] + 0.1 * gradient) / (1 - 0.9 ** memory["count"])
    memory["square"] = (0.99 * memory["square"] + 0.01 * gradient**2) / (1 - 0.99 ** memory["count"])
    return memory["mean"] / np.sqrt(memory["square"])


def published_adam(gradient, memory):
    t = memory["count"] = memory["count"] + 1
    memory["mean"] = 0.9 * memory["mean"] + 0.1 * gradient
    memory["square"] = 0.999 * memory["square"] + 0.001 * gradient**2
    return memory["mean"] / (1 - 0.9**t) / np.sqrt(memory["square"] / (1 - 0.999**t))


def slopes_without_a_copy(function, point):
    def slope(index):
        up = down = point
        up[index] += 1e-5
        down[index] -= 1e-5
        return (function(up) - function(down)) / 2e-5

    return [slope(index) for index in range(len(point))]


def uncorrected_adam(gradient, memory):
    memory["mean"] = 0.9 * memory["mean"] + 0.1 * gradient
    memory["square"] = 0.99 * memory["square"] + 0.01 * gradient**2
    return memory["mean"] / np.sqrt(memory["square"])


@pytest.mark.parametrize(
    ("check", "attempt", "hint"),
    [
        (lesson.check_gradient, changed_gradient(np.negative), "sign is reversed"),
        (lesson.check_gradient, changed_gradient(np.transpose), "'input' needs shape (2, 3)"),
        (
            lesson.check_gradient,
            lambda *p: network.gradient(*p, hidden_slope=np.ones_like),
            "hidden neurons'",
        ),
        (lesson.check_gradient, lambda *_: [1, 2], "a dict with the keys"),
        (lesson.check_slopes, lambda f, x: [(f(x + e) - f(x - e)) / 1e-5 for e in 1e-5 * np.eye(2)], "by 2ε"),
        (lesson.check_momentum, lambda g, memory: 0.9 * memory["mean"] + 0.1 * g, "Store the new mean"),
        (lesson.check_slopes, slopes_without_a_copy, "Copy the point"),
        (lesson.check_adam, lambda g, memory: -np.sign(g), "the caller subtracts"),
        (lesson.check_adam, published_adam, "not 0.999"),
        (lesson.check_adam, adam_storing_its_corrections, "without their corrections"),
        (lesson.check_adam, uncorrected_adam, "Correct both averages"),
    ],
)
def test_a_check_names_the_mistake(check, attempt, hint):
    verdict = check(attempt)
    assert verdict.status == "failed" and hint in verdict.message


def test_autograd_on_the_notebooks_loss_passes_the_check(notebook):
    assert lesson.check_gradient(grad(notebook["loss"])).status == "passed"


def test_the_true_values_have_no_expected_td_error_anywhere():
    positions, values = walk.examples(300)
    steps = walk.steps(200_000, np.random.default_rng(0))
    here, there = (
        np.interp(x[:, 0], positions[:, 0], values) for x in (steps.observation, steps.next_observation)
    )
    errors = steps.reward + walk.DISCOUNT * ~steps.terminated * there - here
    region = np.floor(steps.observation[:, 0] + walk.END).astype(int)
    assert np.bincount(region, errors) / np.bincount(region) == pytest.approx(np.zeros(6), abs=0.004)


def test_the_fit_needs_two_neurons_and_a_moderate_rate():
    widget = lesson.fit_lab(unwritten)

    def errors(**values):
        caption(widget, **values)
        return widget.figure.axes[2].lines[-1].get_ydata()

    assert errors()[-1] < 0.015 and errors(rate=1)[-1] > 0.04
    assert np.ptp(errors(rate=100)[500:]) > 0.1
    assert errors(rate=10, units=1)[-1] > 0.06


def test_each_trap_is_silently_wrong(notebook):
    widget = lesson.trap_lab(
        {name: notebook[f"with_{name}"] for name in ("dot", "buffer", "where")}, unwritten
    )
    assert "They agree" in caption(widget)
    assert "autograd [0]" in caption(widget, integer=True)
    assert "disagree" in caption(widget, integer=False, version="buffer")
    assert "autograd [0.118 0.197 0.071]" in caption(widget, version="where")


def test_each_rule_diverges_where_the_prose_says():
    widget = lesson.valley_lab(unwritten, unwritten)
    diverged = [
        re.findall(r"(\w+) diverged", caption(widget, rate=rate)) for rate in (0.039, 0.043, 0.75, 0.8, 2)
    ]
    assert diverged == [[], ["plain"], ["plain"], ["plain", "momentum"], ["plain", "momentum"]]


@pytest.mark.parametrize("seed", [1000, 1001])
def test_momentum_and_adam_fit_sooner(notebook, seed):
    start = notebook["initial_weights"](8, np.random.default_rng(seed))

    def best(rule, rate):
        run = notebook["descend"](start, lambda w: network.gradient(w, POSITIONS, TRUTH), rule, rate, 500)
        return min(map(error_of, run))

    momentum, adam = lesson.guarded_rules(unwritten, unwritten)
    assert max(best(momentum, 100), best(adam, 0.1)) < 0.7 * best(lambda gradient, _: gradient, 20)


def test_differentiating_the_target_lowers_the_loss_and_spoils_the_values(notebook):
    notebook["start"] = notebook["initial_weights"](8, np.random.default_rng(1000))
    ours, theirs = (
        notebook["learn_values"](notebook[name])[-1] for name in ("td_gradient", "whole_gradient")
    )
    assert error_of(ours) < 0.06 and error_of(theirs) > 0.3
    steps = walk.steps(10_000, np.random.default_rng(1000))
    losses = [notebook["loss"](w, steps.observation, notebook["td_target"](w, steps)) for w in (ours, theirs)]
    assert losses[1] < losses[0]
