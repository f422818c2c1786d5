"""Pictures of the one-goal robot: its network, what it senses, and what it has learned."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm

from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.analysis.playback import Recording, play
from memrl_edu.arrays import Weights
from memrl_edu.lessons.acting.rule import guarded_steer
from memrl_edu.lessons.layers import draw_layers
from memrl_edu.plots import robot as plots
from memrl_edu.plots import style
from memrl_edu.tasks import robot
from memrl_edu.tasks.one_goal import OneGoalRobot, posed
from memrl_edu.widgets import Explorer, RobotScene, Trace, slider
from memrl_edu.widgets.controls import add_play_button

TASK = OneGoalRobot()
START = robot.layout((0, 0), (1, 1), (0, 0), robot=(-1.2, -0.8), heading=-0.5, flag=1)
SENSORS = ("exp(-distance)", "cos(bearing)", "sin(bearing)")
REACH, PIXELS = 3.0, 91  # of the map


def diagram() -> style.Drawing:
    """One hidden layer under two heads."""
    alt = "Three sensors feed one hidden layer, which feeds the critic's neuron and the actor's two."
    figure, axes = style.figure(size=(8, 2.4), alt=alt)
    outputs = ["critic: value $V$", "actor: left wheel", "actor: right wheel"]
    draw_layers(axes, SENSORS, outputs, ["shared", "two heads"])
    return figure


def senses(recording: Recording) -> list[Trace]:
    """For a scene's `traces`: the robot's three inputs."""
    return [Trace("what the robot senses", recording.observations[:, 0], SENSORS, (-1, 1))]


def steering(steer: Callable[..., Any]) -> RobotScene:
    """A scene in which the reader's policy drives."""
    policy = guarded_steer(steer)
    return RobotScene(lambda seen, _: (policy(seen), None), START, task=TASK, traces=senses, yours=[policy])


def as_agent(weights: Weights) -> ActorCritic:
    """The lesson's network as the library's agent, which is the same but for its feedback weights."""
    units = len(weights["bias"])
    return ActorCritic(weights | {"feedback": np.zeros((units, units))}, TASK.observation_size, TASK.actions)


def map_lab(snapshots: Mapping[int, Weights]) -> Explorer:
    """What do the critic and the actor know, as training goes on? The keys are evenly spaced steps from 0."""
    times: Sequence[int] = sorted(snapshots)
    x, y = np.reshape(np.meshgrid(*[np.linspace(-REACH, REACH, PIXELS)] * 2), (2, -1))
    ring = np.linspace(0, 2 * np.pi, 8, endpoint=False) + 0.2
    alt = "Left: the critic's value for a robot at each place. Right: the actor's paths from eight starts."
    figure, (values, paths) = style.figure(2, size=(8, 3.7), alt=alt)
    colours = ScalarMappable(BoundaryNorm(np.linspace(0, 1, 21), 256), "viridis")
    figure.colorbar(colours, ax=values, label="value", ticks=np.linspace(0, 1, 6))
    plots.draw_field(paths, posed(x, y, 0)[0], REACH, TASK.objects)
    values.set(title="The critic", xlabel="x", ylabel="y", xlim=(-REACH, REACH), ylim=(-REACH, REACH))
    values.set_aspect("equal")
    paths.set_title("The actor, without noise")

    def draw(steps: int, heading: int) -> str:
        agent, angle = (
            as_agent(snapshots[min(times, key=lambda time: abs(time - steps))]),
            np.radians(heading),
        )
        states = posed(x, y, angle)
        seen = agent.value(agent.act(TASK.observe(states))[1])
        seen = np.ma.masked_where(robot.touching(states)[robot.GOAL_1], seen)  # no step starts on the goal
        picture = {"cmap": colours.cmap, "norm": colours.norm, "origin": "lower"}
        values.imshow(seen.reshape(PIXELS, PIXELS), extent=(-REACH, REACH) * 2, **picture)
        values.plot(0, 0, marker=(3, 0, heading - 90), color=style.PURPLE, markersize=13)
        values.plot([0, -0.4 * np.cos(angle)], [0, -0.4 * np.sin(angle)], color=style.PURPLE)
        run = play(TASK, agent.act, posed(2.5 * np.cos(ring), 2.5 * np.sin(ring), angle), TASK.time_limit)
        for index, length in enumerate(run.lengths):
            plots.draw_path(paths, run.states[: length + 1, index])
        return (
            f"Values run from {seen.min():.2f} to {seen.max():.2f}, and {run.terminated.sum()} of the 8 "
            "robots arrive. The arrow on the map shows which way every robot faces."
        )

    controls = {
        "steps": slider("training steps", 0, times[-1], times[-1], times[1] if len(times) > 1 else 1),
        "heading": slider("heading (°)", -180, 180, 0, 15),
    }
    add_play_button(lab := Explorer(figure, draw, controls), "steps")
    return lab
