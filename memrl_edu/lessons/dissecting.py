"""Widgets and checks for lesson 07, "Inside the memory"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.analysis import neurons
from memrl_edu.analysis.interventions import NEVER, store
from memrl_edu.analysis.lesions import DELAY, Lab
from memrl_edu.analysis.playback import Intervention, Moment, Recording
from memrl_edu.analysis.robot_scores import TELEPORT_STEPS, Teleport
from memrl_edu.arrays import Array
from memrl_edu.lessons.checking import check, expect
from memrl_edu.lessons.robot_task import START
from memrl_edu.plots import robot_figures, style
from memrl_edu.tasks import robot
from memrl_edu.widgets import Explorer, RobotScene, Trace, Yours, choice, slider, toggle

# Chosen so that the shipped robot without recurrence drives a path that is easy to read.
CHEAT_START = robot.layout((-0.4, -0.6), (-2, 1.4), (1.1, 1.6), robot=(1.2, -1.1), heading=-2.5, flag=1)
_TYPES = (  # label, colour and marker
    ("no type", style.INK, "."),
    ("type 1", style.BLUE, ">"),
    ("type 2", style.ORANGE, "^"),
    ("type 3", style.GREEN, "s"),
)
_EFFECTS = {  # a rate of `Lab.rates`, and its name in the figure
    "returns, type 1 reset, flag 1": "back to the switch, type 1 reset under flag 1",
    "returns, type 1 reset, flag 2": "back to the switch, type 1 reset under flag 2",
    "returns, type 2 reset, flag 2": "back to the switch, type 2 reset under flag 2",
    "returns, unedited, flag 1": "back to the switch, unedited under flag 1",
    "straight on, one neuron reset": "straight on, one neuron reset",
    "straight on, unedited": "straight on, unedited",
    "wrong goal, swapped": "to the wrong goal, swapped",
    "wrong goal, switch, right goal, swapped": "and then switch and right goal, swapped",
    "wrong goal, unedited": "to the wrong goal, unedited",
}


def neuron_lab(neuron_type: Callable[..., int], lab: Lab) -> Explorer:
    """What does each neuron do at the switch, under each flag?"""
    classify = Yours(neuron_type, shape=(), fallback=neurons.classify)
    changes = np.column_stack([neurons.mean_change(seen) for seen in lab.visits.values()])
    offsets = np.arange(-4, 9)
    traces = [_around_arrival(seen, offsets) for seen in lab.visits.values()]
    alt = (
        "Left: each neuron's change under flag 1 against flag 2. Right: one neuron's output near the switch."
    )
    figure, (plane, output) = style.figure(2, size=(8.6, 3.9), alt=alt)
    plane.set(xlabel="change under flag 1", ylabel="change under flag 2", xlim=(-1, 1), ylim=(-1, 1))
    plane.set_aspect("equal")
    for rule in (plane.axhline, plane.axvline, output.axvline):
        rule(0, color=style.FAINT)
    output.set(xlabel="steps since reaching the switch", ylabel="output", xlim=(-4, 8), ylim=(-0.55, 0.55))
    looks: dict[str, Any] = {
        label: {"color": colour, "marker": marker, "linestyle": ""} for label, colour, marker in _TYPES
    }
    style.key(figure, looks | {"flag 1": style.line(0), "flag 2": style.line(1)})

    def draw(neuron: int) -> str:
        types = np.array([classify(*change) for change in changes.tolist()])
        for kind, look in enumerate(looks.values()):
            plane.plot(*changes[types == kind].T, **look)
        plane.plot(*changes[neuron], "o", color=style.RED, fillstyle="none", markersize=15)
        for index, trace in enumerate(traces):
            low, middle, high = trace[..., neuron]
            output.fill_between(offsets, low, high, color=style.COLOURS[index], alpha=0.15, linewidth=0)
            output.plot(offsets, middle, **style.line(index))
        members = (f"Type {kind}: {np.flatnonzero(types == kind).tolist()}." for kind in (1, 2, 3))
        return f"Neuron {neuron} (ringed): median and middle half of the episodes.\n{' '.join(members)}"

    first = int(np.argmax(np.abs(changes[:, 0]) * (lab.types == 1)))
    return Explorer(figure, draw, {"neuron": slider("neuron", 0, len(changes) - 1, first)}, yours=[classify])


def guarded_edit(edit_memory: Callable[..., Any]) -> Yours:
    """The reader's `edit_memory`, or the course's until it is written."""
    return Yours(edit_memory, shape=lambda memory, *others: memory.shape, fallback=_edit_memory)


def memory_lab(edit_memory: Callable[..., Any], agent: ActorCritic, lab: Lab) -> RobotScene:
    """What does the robot do when chosen neurons are reset, swapped or clamped in mid-episode?"""
    edit, units = guarded_edit(edit_memory), np.arange(agent.units)
    groups = {f"type {kind}": lab.types == kind for kind in (1, 2, 3)}
    groups |= {"all three types": lab.types > 0, "those of no type": lab.types == 0}
    groups |= {"one type 1 neuron": units == np.argmax(lab.types == 1), "every neuron": units >= 0}
    resting = store(lab.visits[1].run, lab.visits[1].before).mean(axis=0)
    direction = np.sign(sum(neurons.mean_change(seen) for seen in lab.visits.values()))
    values, when, until = resting, NEVER, NEVER

    def intervention(kind: str, group: str, delay: int, level: float) -> Intervention:
        def intervene(now: Moment) -> None:
            nonlocal values, when, until
            if now.time > 0:
                edited = edit(now.memory[0], now.time - 1, groups[group], values, when, until)
                now.memory = edited[None].astype(np.float32)
                return
            # The layout is known only now. Its unedited runs give the moment and the values for the edit.
            flag = int(now.state["flag"][0])
            own, other = (neurons.record(agent.act, now.state, shown) for shown in (flag, 3 - flag))
            when = NEVER if kind == "none" else int(own.departure[0]) + delay
            until = NEVER if kind == "clamp" else when
            stored = {"reset": store(own.run, own.before), "swap": store(other.run, other.departure + delay)}
            values = stored[kind][0] if kind in stored else np.full(agent.units, level)

        return intervene

    def traces(run: Recording) -> list[Trace]:
        moved, time = (run.memories[:, 0] - resting) * direction, np.arange(len(run.memories))
        lines = [moved[:, lab.types == kind].mean(axis=1) for kind in (1, 2, 3)]
        editing = (when <= time) & (time <= until)
        labels = ("type 1", "type 2", "type 3", "being edited")
        return [Trace("neurons", np.column_stack([*lines, editing]), labels, (-0.3, 1))]

    controls = {
        "kind": choice("edit", ["none", "reset", "swap", "clamp"], "reset"),
        "group": choice("neurons", list(groups)),
        "delay": slider("steps after leaving", 0, 8, DELAY),
        "level": slider("clamp at", -0.5, 0.5, 0.0, 0.1),
    }
    options: dict[str, Any] = {"intervention": intervention, "traces": traces, "controls": controls}
    return RobotScene(agent, START, steps=TELEPORT_STEPS, yours=[edit], **options)


def all_seeds(agent: ActorCritic) -> style.Drawing:
    """The rates of the paper's experiments for every finished run, with the selected one starred."""
    runs = [run for run in agent.origin["all seeds"] if run]
    figure = robot_figures.rates([{label: run[name] for name, label in _EFFECTS.items()} for run in runs])
    figure.set_size_inches(8.5, 3.8)
    axes, own = figure.axes[0], next(run for run in runs if run["episodes"] == agent.origin["episodes"])
    stars = [own[name] for name in _EFFECTS]
    axes.plot(stars, range(len(stars)), "*", color=style.RED, markersize=12, label="the selected robot")
    axes.set_title(f"All {len(runs)} runs that finished, of {len(agent.origin['all seeds'])}")
    figure.legend(loc="outside lower left")
    return figure


def teleport_lab(drivers: dict[str, ActorCritic]) -> RobotScene:
    """Which robot still knows the flag once it is put back where it began?"""

    def intervention(teleported: bool) -> Intervention | None:
        teleport: Teleport

        def intervene(now: Moment) -> None:
            nonlocal teleport
            if now.time == 0:
                teleport = Teleport(now.state)
            teleport(now)

        return intervene if teleported else None

    controls = {"teleported": toggle("teleport", True)}
    return RobotScene(
        drivers, CHEAT_START, steps=TELEPORT_STEPS, intervention=intervention, controls=controls
    )


@check
def check_neuron_type(neuron_type: Callable[..., int]) -> str:
    """Check `neuron_type(change_1, change_2)`."""
    cases = [
        (0.6, 0.05, 1, "It changes under flag 1 alone."),
        (-0.1, 0.5, 2, "It changes under flag 2 alone."),
        (0.4, 0.7, 3, "It changes the same way under both."),
        (0.1, -0.05, 0, "It hardly changes under either."),
        (-0.6, 0.05, 1, "A fall is as much a change as a rise: compare sizes."),
        (0.05, -0.6, 2, "A fall is as much a change as a rise: compare sizes."),
        (-0.4, -0.7, 3, "Two falls are the same way too."),
        (0.6, -0.5, 0, "It changes under both flags, but in opposite ways."),
        (-0.5, 0.6, 0, "It changes under both flags, but in opposite ways."),
        (0.6, 0.2, 0, "A change between 0.15 and 0.3 is neither large nor small."),
        (0.2, 0.6, 0, "A change between 0.15 and 0.3 is neither large nor small."),
        (0.2, 0.0, 0, "A change must exceed 0.3 to be large."),
    ]
    for change_1, change_2, right, hint in cases:
        got = neuron_type(change_1, change_2)
        expect(got, right, f"With changes {change_1} and {change_2}", {hint: got})
    return "The next widget sorts the neurons by your rule."


@check
def check_edit_memory(edit_memory: Callable[..., Any]) -> str:
    """Check `edit_memory(memory, time, chosen, values, when, until)`."""
    memory, values = np.array([0.1, 0.2, 0.3]), np.array([-0.4, -0.5, 0.0])
    chosen, edited = np.array([True, False, True]), [-0.4, 0.2, 0.0]
    given = f"With memory {memory.tolist()}, chosen {chosen.tolist()} and values {values.tolist()}"
    for time in (5, 4, 6, 3, 7):
        due = 4 <= time <= 6
        mistakes: dict[str, Any] = {
            "Only the chosen neurons change.": values,
            "You changed the neurons that were not chosen.": [0.1, -0.5, 0.3],
            "The neurons that were not chosen keep their values.": values * chosen,
            "The edit acts at `when`, at `until`, and at every time between.": memory,
            "Before `when` and after `until`, the memory is left alone.": edited,
        }
        got = edit_memory(memory, time, chosen, values, 4, 6)
        expect(got, edited if due else memory, f"{given}, at time {time} of an edit from 4 to 6", mistakes)
    return "The lab now runs your edit."


def _edit_memory(memory: Array, time: int, chosen: Array, values: Array, when: int, until: int) -> Array:
    return np.where(chosen & (when <= time <= until), values, memory)


def _around_arrival(seen: neurons.Visit, offsets: Array) -> Array:
    """Each neuron's three quartiles, (3, offsets, units), over the episodes that include each offset."""
    times = [seen.arrival + offset for offset in offsets]
    outputs = [store(seen.run, time.clip(0))[(time >= 0) & (time < seen.run.lengths)] for time in times]
    return np.stack([np.percentile(each, [25, 50, 75], axis=0) for each in outputs], axis=1)
