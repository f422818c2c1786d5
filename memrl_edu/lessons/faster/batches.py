"""Pictures of a batch of robots: its shape, its advantages, its gradient and its paths."""

from collections.abc import Mapping

import numpy as np
from matplotlib.patches import Rectangle
from numpy.random import Generator

from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.analysis.playback import play
from memrl_edu.arrays import Array, as_float32
from memrl_edu.learners import td
from memrl_edu.learners.batched import Rollout, Settings
from memrl_edu.lessons.faster import answers
from memrl_edu.lessons.faster.racing import STARTS, TASK
from memrl_edu.networks import elman, heads
from memrl_edu.plots import robot, style
from memrl_edu.widgets import Explorer, choice, slider


def diagram() -> style.Drawing:
    """Robots by time, cut into stretches."""
    alt = "Four robots' episodes lie end to end in rows. Pauses for updates cut them into stretches of time."
    figure, axes = style.figure(size=(8, 2.7), alt=alt)
    axes.set(xlim=(-3.5, 51), ylim=(4.5, -1.4))
    axes.set_axis_off()
    for row, ends in enumerate([(9, 27, 40), (21, 30), (6, 13, 37), (25, 43)]):
        axes.text(-0.5, row, f"robot {row + 1}", ha="right", va="center")
        for number, (begin, end) in enumerate(zip((0, *ends), (*ends, 48), strict=True)):
            colour = style.COLOURS[number % 2]
            axes.add_patch(Rectangle((begin, row - 0.3), end - begin, 0.6, fc=(colour, 0.25), ec=colour))
            axes.plot(begin + 0.6, row, "o", color=style.INK, markersize=5)
    for pause in (16, 32, 48):
        axes.plot([pause, pause], [-0.6, 3.6], "--", color=style.PURPLE)
        axes.text(pause, -0.8, "update", ha="center", color=style.PURPLE)
        axes.text(pause - 8, -0.8, "act for a stretch", ha="center")
    axes.text(24, 4.3, "time →      ● an episode begins: the memory is cleared", ha="center")
    return figure


def advantage_lab(advantages: answers.Function, experience: Rollout, discount: float) -> Explorer:
    """How far back does the credit for a reward reach?"""
    summed = answers.guarded_advantages(advantages)
    steps = np.arange(len(experience.rewards))
    alt = "One robot's TD errors as bars and its advantages as a line, with the ends of its episodes."
    figure, axes = style.figure(alt=alt)
    axes.set(
        xlabel="step of the stretch", ylabel="TD error, advantage", xlim=(-1, len(steps)), ylim=(-0.6, 1)
    )
    axes.locator_params(axis="x", integer=True)
    axes.axhline(0, color=style.FAINT, linewidth=1)
    bar = {"color": style.ORANGE, "alpha": 0.6, "linewidth": 8}
    style.key(figure, {"TD error δ": bar, "advantage A": style.line(0), "an episode ends": style.line(3)})
    ended = experience.terminated | experience.truncated

    def draw(trace: float, trained: bool, number: int) -> str:
        values, next_values = trained * experience.values, trained * experience.next_values
        errors = td.td_error(experience.rewards, values, next_values, discount * ~experience.terminated)
        found, row = summed(errors, discount * trace * ~ended), number - 1
        axes.vlines(steps, 0, errors[:, row], **bar)
        axes.plot(steps, found[:, row], ".-", color=style.BLUE)
        axes.vlines(steps[ended[:, row]] + 0.5, -0.6, 1, **style.line(3))
        return (
            f"Over the whole batch, {np.mean(np.abs(found) > 0.01):.0%} of the steps get credit or blame "
            f"of more than 0.01, and the advantages have deviation {found.std():.3f}."
        )

    controls = {
        "trace": slider("trace λ", 0.0, 1.0, 0.0, 0.05),
        "trained": choice("critic", {"always says 0": False, "trained": True}),
        "number": slider("robot", 1, min(10, ended.shape[1]), 1),
    }
    return Explorer(figure, draw, controls, yours=[summed])


def directions(matrices: Mapping[str, Array]) -> style.Drawing:
    """The singular values of each matrix, as shares of its largest."""
    figure, axes = style.figure(size=(8, 2.8), alt="Singular values of a gradient, raw and evened out.")
    for index, (name, matrix) in enumerate(matrices.items()):
        sizes = np.linalg.svd(matrix, compute_uv=False)
        axes.semilogy(np.arange(1, len(sizes) + 1), sizes / sizes[0], label=name, **style.line(index))
    axes.set(xlabel="direction, strongest first", ylabel="singular value / largest", ylim=(1e-4, 2))
    axes.legend(loc="lower left")
    return figure


def paths(agent: ActorCritic) -> style.Drawing:
    """What the robot does without noise, in three layouts."""
    figure, row = style.figure(3, size=(8, 2.9), alt="The robot's paths in three layouts.")
    run = play(TASK, agent.act, STARTS[:3], 50)
    for episode, axes in enumerate(row):
        robot.draw_field(axes, STARTS[episode], half_side=2.5)
        robot.draw_path(axes, run.states[: run.lengths[episode] + 1, episode])
    return figure


def newborn(settings: Settings, rng: Generator) -> ActorCritic:
    """The paper's untrained network, in float32."""
    weights = elman.initial_weights(TASK.observation_size, settings.units, rng)
    weights |= heads.initial_weights(settings.units, 2, settings.critic_bias)
    return ActorCritic(as_float32(weights), TASK.observation_size, TASK.actions)
