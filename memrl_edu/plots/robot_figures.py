"""Figures 3 to 6 of Utsunomiya and Shibata, redrawn from a network of ours, and three figures beyond them.

Like the paper, each shows one episode: the first in which the effect appears. The title gives its rate.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.analysis import lesions, robot_memory, robot_scores
from memrl_edu.analysis.lesions import Lab, Trial
from memrl_edu.analysis.neurons import SETTLE, Visit, mean_change
from memrl_edu.analysis.representation import principal_components
from memrl_edu.arrays import Array
from memrl_edu.plots import robot, style
from memrl_edu.plots.style import Drawing


def all_of(agent: ActorCritic, caption: str) -> dict[str, Drawing]:
    """Every figure of one network, by file name, each under a caption that says which network it is."""
    lab = Lab(agent.act, robot_scores.layouts())
    drawn = {
        "robot-figure-3": behaviour(agent, lab),
        "robot-figure-4": neuron_types(lab),
        "robot-figure-5": group_reset(lab),
        "robot-figure-6": memory_swap(agent, lab),
        "robot-memory": memory_views(agent, lab),
    }
    for drawing in drawn.values():
        drawing.supxlabel(caption, fontsize=9)
    return drawn


def behaviour(agent: ActorCritic, lab: Lab) -> Drawing:
    """Figure 3: one layout under both flags, with the critic's and the actor's outputs."""
    alt = "Two paths that part at the switch, a critic's value that rises along both, and the wheel commands."
    drawing, ((field, critic), wheels) = style.figure(2, 2, (8.5, 7), alt)
    episode = _typical(lab)
    paths = [_path(seen, episode) for seen in lab.visits.values()]
    layout = paths[0][0].copy()
    layout["flag"] = -1  # star neither goal
    robot.draw_field(field, layout, robot.reach(np.concatenate(paths)))
    for index, (flag, seen) in enumerate(lab.visits.items()):
        robot.draw_path(field, paths[index], style.COLOURS[index])
        field.lines[-2].set(label=f"flag {flag}", **style.line(index))
        _trace(critic, seen, episode, agent.value(seen.run.memories[:, episode]), f"flag {flag}", index)
        for wheel, side in enumerate(("left", "right")):
            _trace(wheels[index], seen, episode, seen.run.actions[:, episode, wheel], side, wheel + 2)
        wheels[index].set(
            title=f"({'cd'[index]}) Actor under flag {flag}", ylabel="wheel command", ylim=(-0.5, 0.5)
        )
    field.set_title("(a) Paths under both flags")
    field.legend()
    critic.set(title="(b) Critic (shaded: on the switch)", ylabel="value", ylim=(0, 1))
    return drawing


def neuron_types(lab: Lab) -> Drawing:
    """Figure 4: the neuron of each type that changes most, on the layout of figure 3."""
    drawing, panels = style.figure(3, 1, (9.5, 3.3), "One neuron of each type, under each flag.", sharey=True)
    for kind, axes in enumerate(panels, start=1):
        axes.set(title=f"Type {kind}: {np.sum(lab.types == kind)} neurons", ylim=(-0.55, 0.55))
        for index, (flag, seen) in enumerate(lab.visits.items() if kind in lab.types else ()):
            episode = _typical(lab)
            _trace(
                axes,
                seen,
                episode,
                seen.run.memories[:, episode, _clearest(lab, kind)],
                f"flag {flag}",
                index,
            )
    panels[0].set_ylabel("output (shaded: on the switch)")
    return drawing


def group_reset(lab: Lab) -> Drawing:
    """Figure 5: every type 1 neuron is put back as it was before the switch."""
    alt = "After its type 1 neurons are reset, the robot returns to the switch, and the neuron changes again."
    drawing, (field, neuron) = style.figure(2, 1, (8.5, 4.2), alt)
    trial = lab.reset(lab.types == 1, flag=1)
    episode = _example(drawing, trial, lesions.goes_back(trial.edited, trial.when), "returns to the switch")
    _leg(field, trial, episode, slice(None), "(a) Type 1 neurons reset at the cross")
    _compare(neuron, trial, episode, lambda memories: memories[:, _clearest(lab, 1)])
    neuron.set(title="(b) One type 1 neuron", ylabel="output", ylim=(-0.55, 0.55))
    return drawing


def memory_swap(agent: ActorCritic, lab: Lab) -> Drawing:
    """Figure 6: under flag 2, the robot is given its memory of flag 1."""
    alt = "With a swapped memory the robot drives to the wrong goal, then the switch, then the right goal."
    drawing, ((there, back), (critic, neuron)) = style.figure(2, 2, (8.5, 7.4), alt)
    trial = lab.swap(flag=2)
    episode = _example(drawing, trial, lesions.mends_mistake(trial.edited, trial.when), "mends its mistake")
    turn = min(lesions.mistake(trial.edited, trial.when)[episode] + 1, trial.edited.run.lengths[episode])
    _leg(there, trial, episode, slice(turn + 1), "(a) Memory swapped at the cross")
    _leg(back, trial, episode, slice(turn, None), "(b) On from the wrong goal")
    _compare(critic, trial, episode, agent.value)
    _compare(neuron, trial, episode, lambda memories: memories[:, _clearest(lab, 1)])
    critic.set(title="(c) Critic", ylabel="value", ylim=(0, 1))
    neuron.set(title="(d) One type 1 neuron", ylabel="output", ylim=(-0.55, 0.55))
    return drawing


def memory_views(agent: ActorCritic, lab: Lab) -> Drawing:
    """A linear read-out of the flag through time, and hidden states on their first principal components."""
    alt = "The flag becomes readable at the switch and stays so. Hidden states form a cloud for each flag."
    drawing, (curve, plane) = style.figure(2, 1, (9.5, 4.2), alt)
    offsets = range(-4, 11)
    curve.plot(offsets, robot_memory.flag_probe(agent.act, robot_scores.layouts(), offsets), "o-")
    curve.locator_params(axis="x", integer=True)
    curve.axhline(0.5, color=style.INK, linestyle=":")
    curve.set(
        title="Linear read-out of the flag",
        xlabel="steps since reaching the switch",
        ylabel="held-out accuracy",
    )

    first = lab.visits[1]
    clouds = {f"after flag {flag}": _after(seen) for flag, seen in lab.visits.items()}
    clouds["before the switch"] = first.run.memories[first.run.live & (_clock(first) < first.arrival)]
    components = principal_components(np.concatenate(list(clouds.values())))
    for (label, cloud), marker in zip(clouds.items(), "ov+", strict=True):
        plane.plot(
            *components.project(cloud[:: len(cloud) // 300 + 1]).T, marker, ms=3, alpha=0.5, label=label
        )
    points = robot_memory.resting_points(agent, lab)
    for stable, marker in ((True, "*"), (False, "X")):
        hidden = np.reshape([point.hidden for point in points if point.stable == stable], (-1, agent.units))
        label = f"{'stable' if stable else 'unstable'} fixed point"
        plane.plot(*components.project(hidden).T, marker, ms=11, color="black", mec="white", label=label)
    xlabel, ylabel = (f"component {n} ({share:.0%})" for n, share in enumerate(components.shares, start=1))
    plane.set(title="Hidden states", xlabel=xlabel, ylabel=ylabel)
    plane.legend(fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    return drawing


def rates(results: Sequence[Mapping[str, Any]]) -> Drawing:
    """Each rate of `Lab.rates`, with a dot for each network."""
    names = [name for name in results[0] if ", " in name]
    drawing, axes = style.figure(
        size=(8.5, 5), alt="The rate of each outcome, edited and not, for every network."
    )
    for row, name in enumerate(names):
        values = [result[name] for result in results if result[name] is not None]
        look = (
            {"marker": "s", "color": style.INK}
            if "unedited" in name
            else {"marker": "o", "color": style.BLUE}
        )
        axes.plot(values, [row] * len(values), linestyle="none", alpha=0.5, **look)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="share of layouts", xlim=(-0.02, 1.02), title=f"{len(results)} networks, none selected")
    axes.invert_yaxis()
    axes.grid(axis="y")
    return drawing


def _typical(lab: Lab) -> int:
    """The first layout on which both runs win, and last long enough to show a memory being held."""
    shows = [
        s.run.terminated & (s.arrival > 2) & (s.run.lengths > s.departure + SETTLE)
        for s in lab.visits.values()
    ]
    return int(np.argmax(shows[0] & shows[1]))


def _clearest(lab: Lab, kind: int) -> int:
    change = sum(np.abs(mean_change(seen)) for seen in lab.visits.values())
    return int(np.argmax(change * (lab.types == kind)))


def _example(drawing: Drawing, trial: Trial, outcome: Array, effect: str) -> int:
    drawing.suptitle(f"The robot {effect} on {trial.rate(outcome) or 0:.0%} of layouts", fontsize=11)
    return int(np.argmax(outcome & trial.counted & trial.edited.run.terminated))


def _clock(seen: Visit) -> Array:
    return np.arange(len(seen.on_switch))[:, None]


def _after(seen: Visit) -> Array:
    return seen.run.memories[seen.run.live & (_clock(seen) >= seen.departure)]


def _path(seen: Visit, episode: int) -> Array:
    return seen.run.states[: seen.run.lengths[episode] + 1, episode]


def _leg(axes: Axes, trial: Trial, episode: int, part: slice, title: str) -> None:
    path = _path(trial.edited, episode)
    robot.draw_field(axes, path[0], robot.reach(path))
    robot.draw_path(axes, path[part])
    if not part.start:
        edit = path[min(trial.when[episode] + 1, len(path) - 1)]
        axes.plot(edit["x"], edit["y"], "X", color=style.RED, markersize=11)
    axes.set_title(title)


def _trace(axes: Axes, seen: Visit, episode: int, values: Array, label: str, index: int) -> None:
    axes.plot(values[: seen.run.lengths[episode]], marker=".", label=label, **style.line(index))
    for time in np.flatnonzero(seen.on_switch[:, episode]):
        axes.axvspan(time - 0.5, time + 0.5, color=style.GREEN, alpha=0.1, linewidth=0)
    axes.locator_params(axis="x", integer=True)
    axes.set_xlabel("step")
    axes.legend()


def _compare(axes: Axes, trial: Trial, episode: int, read: Callable[[Array], Array]) -> None:
    for index, (label, seen) in enumerate((("edited", trial.edited), ("unedited", trial.unedited))):
        _trace(axes, seen, episode, read(seen.run.memories[:, episode]), label, index)
    axes.axvline(min(trial.when[episode], len(trial.edited.on_switch)) + 0.5, color=style.RED, linewidth=1)
