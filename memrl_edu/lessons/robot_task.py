"""Widgets and checks for lesson 06, "The robot task"."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.analysis.interventions import store
from memrl_edu.analysis.playback import Intervention, Moment, play
from memrl_edu.arrays import Array
from memrl_edu.experiments.robot import ONLINE_LEVELS
from memrl_edu.learners import online, online_rule, td
from memrl_edu.lessons.checking import check, expect
from memrl_edu.networks import elman, heads
from memrl_edu.plots import robot as plots
from memrl_edu.plots import style
from memrl_edu.tasks import robot, robot_physics
from memrl_edu.widgets import Explorer, RobotScene, Yours, choice, slider
from memrl_edu.widgets.robot_scene import SENSORS

TASK = robot.Robot()
START = robot.layout((0, -0.5), (-1.7, 1.7), (1.7, 1.7), robot=(-1.6, -1.8), heading=0.3, flag=1)
MAGNIFIED = 5  # the actor's target lies too near its output to be seen at its true distance


def diagram() -> style.Drawing:
    """The network between the sensors and the wheels."""
    alt = (
        "13 sensors feed 50 hidden neurons, which also feed back to themselves. "
        "These feed one critic neuron, and two actor neurons whose outputs, with noise, drive the wheels."
    )
    figure, axes = style.figure(size=(8.4, 3), alt=alt)
    axes.set(xlim=(-1.2, 10.6), ylim=(-1.75, 1.9))
    axes.set_axis_off()

    def box(x: float, y: float, text: str, colour: str) -> Any:
        look = {"boxstyle": "round,pad=0.6", "facecolor": (colour, 0.15), "edgecolor": colour, "linewidth": 2}
        return axes.text(x, y, text, ha="center", va="center", bbox=look)

    senses = box(0, 0, "13 sensors $x_t$\n\n5 nearnesses\n3 cosines\n3 sines\n2 flags", style.GREEN)
    hidden = box(3.2, 0, "50 hidden\nneurons $h_t$", style.PURPLE)
    value = box(6.3, 0.9, "1 critic neuron", style.BLUE)
    actor = box(6.3, -0.9, "2 actor neurons", style.ORANGE)
    error = box(9.6, 0.9, "value $V_t$,\nfor the TD error", style.INK)
    wheels = box(9.6, -0.9, "left and\nright wheel", style.INK)
    arrow = {"arrowstyle": "-|>", "color": style.INK, "linewidth": 1.5}
    for start, end in [(senses, hidden), (hidden, value), (hidden, actor), (value, error), (actor, wheels)]:
        ends = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
        axes.annotate("", end.get_position(), start.get_position(), arrowprops=arrow | ends)
    axes.annotate("", (2.75, 0.42), (3.65, 0.42), arrowprops=arrow | {"connectionstyle": "arc3,rad=1.3"})
    for x, y, text in [(3.2, 1.3, "$h_{t-1}$"), (8, 1.05, "+ 0.5"), (8.1, -0.75, "+ noise")]:
        axes.text(x, y, text, ha="center")
    return figure


def sensor_lab(sense: Callable[..., Any]) -> Explorer:
    """Which sensors change when the robot turns, and which when it moves?"""
    read = Yours(sense, shape=(3,), fallback=_sense)
    alt = "Left: the robot in its field, with a line to each object. Right: its 13 sensor values as bars."
    figure, (field, bars) = style.figure(2, size=(8, 3.8), alt=alt)
    plots.draw_field(field, START[0], robot_physics.HALF_FIELD + 0.3)
    bars.set(xlim=(-1.05, 1.05), ylim=(12.6, -0.6), xlabel="sensor value")
    bars.set_yticks(range(13), [f"{index}  {name}" for index, name in enumerate(SENSORS)], fontsize=9)
    bars.axvline(0, color=style.INK, linewidth=1)
    colours = [colour for _, colour in plots.OBJECTS]

    def draw(x: float, y: float, degrees: int) -> str:
        state, heading = START.copy(), np.radians(degrees)
        state["x"], state["y"], state["heading"] = x, y, heading
        seen = TASK.observe(state)[0]
        for index, (there_x, there_y) in enumerate(state["objects"][0]):
            seen[[index, 5 + index, 8 + index]] = read(there_x - x, there_y - y, heading)
            field.plot([x, there_x], [y, there_y], ":", color=colours[index], linewidth=1.5)
        field.arrow(x, y, np.cos(heading), np.sin(heading), width=0.12, color=style.PURPLE, zorder=3)
        field.plot(x, y, "o", color=style.PURPLE)
        bars.barh(range(13), seen, color=[*colours, *[style.INK] * 2, *colours * 2, *[style.PURPLE] * 2])
        return f"The switch reads: nearness {seen[0]:.3f}, cosine {seen[5]:+.2f}, sine {seen[8]:+.2f}."

    controls = {name: slider(name, -7.5, 7.5, value, 0.1) for name, value in [("x", -2.0), ("y", -0.5)]}
    return Explorer(figure, draw, {**controls, "degrees": slider("heading", -180, 180, 0, 5)}, yours=[read])


def rule_lab(targets: Callable[..., Any], agent: ActorCritic) -> Explorer:
    """What is the network told to change at each step of an episode?"""
    aim, steps = guarded_targets(targets), 30
    noises = np.random.default_rng(3).uniform(-1, 1, (steps + 1, 1, 2))
    alt = "A noisy episode: the path, the critic's value and target at each step, and the actor's target."
    figure, (field, critic, actor) = style.figure(3, size=(9.4, 3.7), alt=alt)
    plots.draw_field(field, START[0], 3.5)
    critic.set(title="Critic", xlabel="step", ylabel="value", xlim=(-1, steps), ylim=(0, 1))
    actor.set(title="Actor, from its output", xlabel="left wheel", ylabel="right wheel", aspect="equal")
    actor.set(xlim=(-0.32, 0.32), ylim=(-0.32, 0.32))
    said: dict[str, Any] = {"color": style.BLUE, "marker": "o", "markersize": 4}
    told: dict[str, Any] = {"color": style.ORANGE, "marker": "x", "linestyle": "", "mew": 2}
    tried: dict[str, Any] = {"color": style.INK, "marker": "s", "linestyle": ":"}
    style.key(figure, {"output": said, "target": told, "action tried": tried})

    def draw(step: int, size: float) -> str:
        ahead = iter(size * noises)

        def noisy(observation: Array, memory: Array | None) -> tuple[Array, Array]:
            memory = agent.act(observation, memory)[1]
            return heads.actor(agent.weights, memory) + next(ahead), memory

        run = play(TASK, noisy, START, steps + 1)
        values, rewards, count = agent.value(run.memories[:, 0]), run.rewards[:, 0], run.lengths[0]
        errors = td.td_error(rewards, values, np.append(values[1:], 0), np.array(online_rule.Rule.discount))
        outputs, count = heads.actor(agent.weights, run.memories[:, 0]), min(count, steps)
        aims = np.array(
            [aim(np.append(values[t], outputs[t]), size * noises[t, 0], errors[t]) for t in range(count)]
        )
        now = min(step, count - 1)

        plots.draw_path(field, run.states[: now + 2, 0])
        critic.plot(values[:count], **said)
        critic.plot(aims[:, 0], **told)
        critic.axvline(now, color=style.FAINT, linewidth=8)
        actor.plot(*np.outer(size * noises[now, 0], [0, 1]), **tried, markevery=[1])
        actor.plot(0, 0, **said | {"markersize": 8})
        actor.plot(*(MAGNIFIED * (aims[now, 1:] - outputs[now])).clip(-0.3, 0.3), **told, markersize=9)
        return (
            f"Step {now} of 0 to {count - 1}: reward {rewards[now] + 0:g}, δ = {errors[now]:+.3f}. "
            f"The actor's target is drawn {MAGNIFIED} times as far out as it is, up to the edge."
        )

    controls = {"step": slider("step", 0, steps - 1, 8), "size": slider("noise size", 0.0, 0.3, 0.2, 0.05)}
    return Explorer(figure, draw, controls, yours=[aim])


def guarded_targets(targets: Callable[..., Any]) -> Yours:
    """The reader's `targets`, or the course's until it is written."""
    return Yours(targets, shape=(3,), fallback=_targets)


def guarded_trace_back(trace_back: Callable[..., Any]) -> Yours:
    """The reader's `trace_back`, or the course's until it is written."""
    return Yours(trace_back, shape=lambda d_hidden, hiddens, feedback: hiddens.shape, fallback=_trace_back)


def curriculum_lab() -> Explorer:
    """How often does noise alone find the reward?"""
    robots, steps, rng = 400, 200, np.random.default_rng(0)
    noises = rng.uniform(-1, 1, (steps, robots, 2))
    starts = [level.task.draw(robots, rng) for level in ONLINE_LEVELS]
    alt = "Left: one untrained robot's path. Right: the share of such robots rewarded by each step."
    figure, (field, share) = style.figure(2, size=(8, 3.6), alt=alt)
    share.set(xlabel="step", ylabel="share rewarded so far", xlim=(0, steps), ylim=(0, 0.35))
    share.axvline(online.Settings.success_within, color=style.INK, linestyle=":", linewidth=1)

    def draw(level: int, episodes: int) -> str:
        task, first_size = ONLINE_LEVELS[level - 1]
        size, side = first_size * np.exp(-online.Settings.noise_decay * episodes), robot.SIDE_OF_LEVEL[level]
        ahead = iter(size * noises)
        run = play(task, lambda observation, memory: (next(ahead), 0), starts[level - 1], steps)
        plots.draw_field(field, starts[level - 1][0], 2.9)
        field.add_patch(Rectangle((-side / 2, -side / 2), side, side, fill=False, color=style.INK, ls="--"))
        plots.draw_path(field, run.states[: min(run.lengths[0], 50) + 1, 0])
        rewarded = np.cumsum(np.bincount(run.lengths[run.terminated], minlength=steps + 1)) / robots
        share.plot(rewarded, color=style.BLUE)
        return (
            f"Noise ±{size:.2f}. Of {robots} robots, {rewarded[50]:.1%} are rewarded within 50 steps and "
            f"{rewarded[-1]:.1%} within {steps}, at a cost of {np.sum(run.rewards < 0) / robots:.1f} "
            "penalties each. The path is one robot's first 50 steps."
        )

    episodes = slider("episodes on this level", 0, 40_000, 0, 1000)
    return Explorer(figure, draw, {"level": slider("level", 1, 3, 1), "episodes": episodes})


def all_seeds(agent: ActorCritic) -> str:
    """A table of every run among which a shipped robot was chosen."""
    names = ("success", "first goal", "teleport")
    rows = [f"run  episodes  {'  '.join(names)}"]
    for number, run in enumerate(agent.origin["all seeds"], start=1):
        if run is None:
            rows.append(f"{number:>3}  failed: its budget ran out")
            continue
        scores = "  ".join(f"{run[name]:{len(name)}.2f}" for name in names)
        mark = "  <- shipped" if run["episodes"] == agent.origin["episodes"] else ""
        rows.append(f"{number:>3}  {run['episodes']:8,}  {scores}{mark}")
    return "\n".join(rows)


def leftover_lab(agent: ActorCritic) -> RobotScene:
    """What does the robot do when it begins with the memory that its last episode left?"""

    def intervention(flag: int) -> Intervention | None:
        if not flag:
            return None
        leftover = store(play(TASK, agent.act, robot.with_flag(START, flag), 50), 50)

        def begin_with_it(now: Moment) -> None:
            now.memory = leftover if now.time == 0 else now.memory

        return begin_with_it

    options = {"empty": 0, "left by a flag 1 episode": 1, "left by a flag 2 episode": 2}
    controls = {"flag": choice("first memory", options, 2)}
    return RobotScene(agent, START, intervention=intervention, controls=controls)


@check
def check_sense(sense: Callable[..., Any]) -> str:
    """Check `sense(dx, dy, heading)`."""
    near = np.exp(-1)
    mistakes: dict[str, Any] = {
        "The first value is exp(-distance), not the distance.": [1, 0.6, 0.8],
        "The cosine comes before the sine, and np.arctan2 takes dy before dx.": [near, 0.8, 0.6],
        "Bearings run counter-clockwise, so an object on the left has a positive sine.": [near, 0.6, -0.8],
    }
    expect(sense(0.6, 0.8, 0.0), [near, 0.6, 0.8], "With dx 0.6, dy 0.8 and heading 0", mistakes)
    direction, near = np.arctan2(2, -1.5), np.exp(-2.5)
    bearings = {
        "The bearing is measured from the robot's heading, not from the x axis.": direction,
        "Subtract the heading from the object's direction, instead of adding it.": direction + 0.5,
        "arctan(dy / dx) cannot tell opposite directions apart: use np.arctan2.": direction - 0.5 - np.pi,
    }
    right = _sense(-1.5, 2.0, 0.5)
    mistakes = {hint: [near, np.cos(angle), np.sin(angle)] for hint, angle in bearings.items()}
    mistakes["That is exp of minus the squared distance."] = [np.exp(-6.25), *right[1:]]
    expect(sense(-1.5, 2.0, 0.5), right, "With dx -1.5, dy 2 and heading 0.5", mistakes)
    return "The next widget runs your sensors."


@check
def check_targets(targets: Callable[..., Any]) -> str:
    """Check `targets(outputs, noise, error)`."""
    mistakes = {
        "The critic's value runs from 0 to 1, so its target is kept from 0.1 to 0.9.": [0.4, 0.16, -0.22],
        "Those are the changes. Add them to the outputs.": [0.2, 0.06, -0.02],
        "That is the action that was tried. Scale the noise by the TD error.": [0.7, 0.4, -0.3],
        "After a good surprise the actor moves towards its noise, not away.": [0.7, 0.04, -0.18],
        "Each wheel's change is its own noise times the TD error.": [0.7, 0.3, 0.0],
    }
    got = targets(np.array([0.5, 0.1, -0.2]), np.array([0.3, -0.1]), 0.2)
    expect(
        got, [0.7, 0.16, -0.22], "With outputs [0.5, 0.1, -0.2], noise [0.3, -0.1] and error 0.2", mistakes
    )
    mistakes = {
        "No target has been bounded.": [-0.2, 0.55, -0.5],
        "The critic's target is not bounded below by 0.1.": [-0.2, 0.4, -0.4],
        "The actor's targets are not bounded by ±0.4.": [0.1, 0.55, -0.5],
        "The bound stops 0.1 short of each end of the sigmoid.": [0, 0.5, -0.5],
    }
    got = targets(np.array([0.3, 0.35, -0.3]), np.array([-0.4, 0.4]), -0.5)
    given = "With outputs [0.3, 0.35, -0.3], noise [-0.4, 0.4] and error -0.5"
    expect(got, [0.1, 0.4, -0.4], given, mistakes)
    got = targets(np.array([0.8, 0.0, 0.0]), np.zeros(2), 0.5)
    expect(
        got,
        [0.9, 0, 0],
        "With value 0.8, no noise and error 0.5",
        {"Bound the critic above too.": [1.3, 0, 0]},
    )
    return "The widget and the learner below now use your targets."


@check
def check_trace_back(trace_back: Callable[..., Any]) -> str:
    """Check `trace_back(d_hidden, hiddens, feedback)`."""
    d_hidden, feedback = np.array([1.0, -2.0]), np.array([[4.0, 1.0], [-2.0, 3.0]])
    hiddens = np.array([[0.1, -0.3], [0.4, 0.2], [0.0, 0.3]])
    right = _trace_back(d_hidden, hiddens, feedback)
    mistakes = {
        "The rows are in reverse: the oldest step comes first.": right[::-1],
        "The feedback matrix is the wrong way round.": _trace_back(d_hidden, hiddens, feedback.T),
        "The gradient stops at the newest step.": right * [[0], [0], [1]],
        "Those are the gradients of the hidden outputs. Multiply by the slope.": right / elman.slope(hiddens),
        "The slope of this sigmoid is 0.25 - h², and differs from step to step.": _trace_back(
            d_hidden, hiddens[[-1, -1, -1]], feedback
        ),
    }
    given = f"With d_hidden {d_hidden.tolist()}, hiddens {hiddens.tolist()} and feedback {feedback.tolist()}"
    expect(trace_back(d_hidden, hiddens, feedback), right, given, mistakes)
    expect(trace_back(d_hidden, hiddens[-1:], feedback), right[-1:], "With only the newest of those steps")
    return "The learner below now uses your backward pass."


def _sense(dx: float, dy: float, heading: float) -> Array:
    return np.array(robot_physics.sense_object(dx, dy, np.cos(heading), np.sin(heading)))


def _targets(outputs: Array, noise: Array, error: Array) -> Array:
    return np.hstack(online_rule.targets(outputs[0], outputs[1:], noise, error))


def _trace_back(d_hidden: Array, hiddens: Array, feedback: Array) -> Array:
    d_drives = elman.slope(hiddens)
    for d_drive in d_drives[::-1]:
        d_drive *= d_hidden
        d_hidden = feedback @ d_drive
    return d_drives
