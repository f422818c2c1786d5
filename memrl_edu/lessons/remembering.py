"""Widgets and checks for lesson 04, "Why memory"."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from memrl_edu import checks
from memrl_edu.arrays import Array
from memrl_edu.lessons.checking import Mistake, check, expect
from memrl_edu.networks.elman import sigmoid
from memrl_edu.plots import maze, style
from memrl_edu.tasks.t_maze import LEFT, PLACE, RIGHT, SIGN, TURN, TMaze
from memrl_edu.widgets import Explorer, Yours, choice, slider

SHORT = TMaze(length=4)
HARD = TMaze(length=200, noise=0.4)  # what a memory must survive to pass a check
SIDES = {-1: "left", 1: "right"}
SIGN_LOOKS = {"sign said left": style.line(0), "sign said right": style.line(1)}


def diagram() -> style.Drawing:
    """Both kinds of episode, with the observation at every place."""
    alt = "Two T-mazes. The signs at the start differ, and so do the arms that pay. All else looks the same."
    figure, both = style.figure(2, size=(8, 3), alt=alt)
    for axes, sign in zip(both, SIDES, strict=True):
        _maze_axes(axes, f"The sign says {SIDES[sign]}")
        maze.draw_maze(axes, SHORT.length)
        maze.draw_episode(axes, SHORT.length, SHORT.with_signs([sign], np.random.default_rng(0))[0])
        axes.set_xlim(-2, 5)
        for place in range(SHORT.length + 1):
            seen = f"({sign * (place == 0)}, {int(place == SHORT.length)})".replace("-", "\N{MINUS SIGN}")
            axes.text(1.9, place, f"sees {seen}", va="center", weight=400 if place else 700)
    return figure


@dataclass
class _Player:
    """The reader's episode and score. Each episode is handed over at the place `first`."""

    first: int
    rng: np.random.Generator
    played: int = 0
    won: int = 0

    def __post_init__(self) -> None:
        self.begin()

    def begin(self) -> None:
        self.state = SHORT.draw(1, self.rng)
        self.state[:, PLACE] = self.first

    def act(self, action: int) -> None:
        if self.state[0, TURN]:
            self.begin()
        else:
            self.state, reward, over = SHORT.advance(self.state, np.array([action]))
            self.played, self.won = self.played + int(over[0]), self.won + int(reward[0])


def agent_lab() -> Explorer:
    """How well can the reader do, with the agent's sensors?"""
    players = {first: _Player(first, np.random.default_rng(first)) for first in (0, SHORT.length)}
    start = choice("you take over", {"at the sign": 0, "at the junction": SHORT.length})
    alt = "Left: the two sensor readings. Right: the maze, which is hidden until you have turned."
    figure, (sensors, world) = style.figure(2, size=(8, 2.8), alt=alt)
    sensors.set(title="What you see", xlabel="reading", xlim=(-1.2, 1.2), ylim=(1.6, -0.6), xticks=[-1, 0, 1])
    sensors.set_yticks([0, 1], ["sign", "junction"])
    sensors.axvline(0, color=style.FAINT)
    _maze_axes(world, "What is there")

    def draw(first: int) -> str:
        player = players[first]
        state, score = player.state[0], f"You have won {player.won} of {player.played}."
        if state[TURN]:
            maze.draw_maze(world, SHORT.length)
            maze.draw_episode(world, SHORT.length, state)
            turned = f"The sign said {SIDES[state[SIGN]]}, and you turned {SIDES[state[TURN]]}."
            return f"{turned} {score} Either button begins the next episode."
        sign, junction = SHORT.observe(player.state)[0]
        sensors.barh([0, 1], [sign, junction], 0.5, color=[style.ORANGE, style.PURPLE])
        world.text(0, SHORT.length / 2, "hidden until you turn", ha="center")
        if junction:
            return f"A junction: which way? {score}"
        return (
            f"{f'A sign says {SIDES[sign]}' if sign else 'Bare walls'}. Either button carries you on. {score}"
        )

    buttons = {
        "Left": lambda: players[start.value].act(LEFT),
        "Right": lambda: players[start.value].act(RIGHT),
    }
    return Explorer(figure, draw, {"first": start}, buttons)


def memoryless_lab(memoryless_success: Callable[..., float]) -> Explorer:
    """What is the best that a policy without memory can do?"""
    formula = Yours(memoryless_success, shape=(), fallback=_memoryless_success)
    chances = np.linspace(0, 1, 11)
    sign_luck, turn_luck = np.random.default_rng(0).random((2, len(chances), 1000))
    figure, axes = style.figure(
        alt="The success rate of a memoryless policy, against its chance of turning right."
    )
    axes.set(
        xlabel="chance of turning right, p", ylabel="success rate", xlim=(-0.02, 1.02), ylim=(-0.04, 1.04)
    )
    dots: dict[str, Any] = {"color": style.ORANGE, "marker": "o", "linestyle": ""}
    style.key(figure, {"formula": style.line(0), "1,000 episodes": dots})

    def draw(sign_right: float) -> str:
        rates = [formula(chance, sign_right) for chance in chances]
        axes.plot(chances, rates, **style.line(0))
        axes.plot(chances, ((sign_luck < sign_right) == (turn_luck < chances[:, None])).mean(axis=1), **dots)
        return f"By the formula, the best memoryless policy wins {max(rates):.0%} of its episodes."

    controls = {"sign_right": slider("signs that say right, q", 0.0, 1.0, 0.8, 0.05)}
    return Explorer(figure, draw, controls, yours=[formula])


def memory_lab(remember: Callable[..., float]) -> Explorer:
    """What does the reader's memory hold along the corridor?"""
    rule = Yours(remember, shape=(), fallback=_remember)
    signs, jitter = _corridors(episodes=12, length=60)
    figure, axes = style.figure(
        alt="The memory along a corridor of 60 places, in six episodes with each sign."
    )
    axes.set(xlabel="place", ylabel="memory", xlim=(0, 60), ylim=(-3, 3))
    style.key(figure, SIGN_LOOKS)

    def draw(noise: float) -> str:
        return _draw_memories(axes, signs, _follow(rule, np.vstack([signs, noise * jitter])))

    return Explorer(figure, draw, {"noise": _noise(0.4)}, yours=[rule])


def latch_lab(neuron: Callable[..., float]) -> Explorer:
    """For which weights does one neuron hold the sign?"""
    rule = Yours(neuron, shape=(), fallback=_neuron)
    signs, jitter = _corridors(episodes=8, length=40)
    alt = (
        "Left: a neuron's next output against its last, with its resting points. Right: its output over time."
    )
    figure, (curve, corridor) = style.figure(2, size=(8, 3.4), alt=alt, width_ratios=(2, 3))
    reach = (-0.55, 0.55)
    curve.set(title="One step, reading 0", xlabel="last output", ylabel="next output", xlim=reach, ylim=reach)
    curve.plot(reach, reach, color=style.INK, linewidth=0.8)
    corridor.set(title="Along the corridor", xlabel="place", ylabel="output", xlim=(0, 40), ylim=reach)
    style.key(figure, SIGN_LOOKS)
    # An even count steps over 0, so that a resting point there is a crossing.
    grid = np.linspace(-0.5, 0.5, 100)

    def draw(input_weight: float, feedback: float, bias: float, noise: float) -> str:
        def update(hidden: float, reading: float) -> float:
            return rule(hidden, reading, input_weight, feedback, bias)

        following = np.array([update(hidden, 0.0) for hidden in grid])
        curve.plot(grid, following, color=style.GREEN)
        rising = following > grid
        (crossings,) = np.nonzero(rising[:-1] != rising[1:])
        for index in crossings:
            rest, fill = grid[index : index + 2].mean(), "full" if rising[index] else "none"
            curve.plot(rest, rest, "o", color=style.INK, markersize=9, fillstyle=fill)
        outcome = _draw_memories(corridor, signs, _follow(update, np.vstack([signs, noise * jitter])))
        return f"Stable resting points (●): {rising[crossings].sum()}. {outcome}"

    controls = {
        "feedback": slider("feedback w", 0.0, 10.0, 2.0, 0.1),
        "input_weight": slider("input weight u", 0.0, 6.0, 2.0, 0.1),
        "bias": slider("bias b", -1.0, 1.0, 0.0, 0.05),
        "noise": _noise(0.0),
    }
    return Explorer(figure, draw, controls, yours=[rule])


def span_lab() -> Explorer:
    """How long a corridor can each neuron cross?"""
    signs, jitter = _corridors(episodes=1000, length=200)
    feedbacks = np.array([2.0, 4.0, 5.0, 8.0])
    figure, axes = style.figure(alt="Success against the corridor's length, for four strengths of feedback.")
    axes.set(
        xlabel="length of the corridor", ylabel="success rate", xlim=(1, 200), ylim=(0.4, 1.03), xscale="log"
    )
    axes.set_xticks([1, 10, 100], ["1", "10", "100"])
    axes.axhline(0.5, color=style.FAINT)
    style.key(figure, {f"w = {feedback:g}": style.line(index) for index, feedback in enumerate(feedbacks)})

    def draw(noise: float) -> str:
        outputs = _outputs(np.vstack([signs, noise * jitter]), 2.0, feedbacks[:, None], 0.0)
        rates = ((outputs > 0) == (signs > 0)).mean(axis=-1)[1:]
        for index, rate in enumerate(rates.T):
            axes.plot(np.arange(1, 201), rate, **style.line(index))
        last = (
            f"{rate:.2f} with w = {feedback:g}" for feedback, rate in zip(feedbacks, rates[-1], strict=True)
        )
        return f"Success at length 200: {', '.join(last)}."

    return Explorer(figure, draw, {"noise": _noise(0.1)})


def guarded_weights(latch_weights: Callable[[], Any]) -> Array:
    """The reader's (u, w, b), or the course's until theirs are written."""
    return Yours(latch_weights, shape=(3,), fallback=lambda: np.array([2.0, 8.0, 0.0]))()


@check
def check_memoryless_success(memoryless_success: Callable[..., float]) -> str:
    """Check `memoryless_success(turn_right, sign_right)`."""
    mistakes = {
        "That counts only the wins on the right. The agent also wins when both are left.": 0.63,
        "That counts only the wins on the left. The agent also wins when both are right.": 0.03,
        "That is the chance of losing.": 0.34,
        "One half holds only if the two signs are equally likely.": 0.5,
    }
    expect(memoryless_success(0.7, 0.9), 0.66, "With turn_right 0.7 and sign_right 0.9", mistakes)
    expect(memoryless_success(0.2, 0.5), 0.5, "With turn_right 0.2 and sign_right 0.5")
    return "It is a straight line in turn_right, so its highest point is at one end."


@check
def check_remember(remember: Callable[..., float]) -> str:
    """Check `remember(memory, reading)` by what it holds, since many rules are right."""

    def rule(memory: float, reading: float) -> Array:
        return checks.finite_array("The result of remember", remember(memory, reading), ())

    signs, jitter = _corridors(episodes=20, length=HARD.length)
    quiet, noisy = (_follow(rule, np.vstack([signs, noise * jitter])) * signs for noise in (0, HARD.noise))
    if not (quiet[0] > 0).all():
        raise Mistake("From a memory of 0, a reading of 1 should leave it positive, and -1 negative.")
    if not (quiet > 0).all():
        raise Mistake("Your memory takes in the sign, but loses it when the reading is 0.")
    if not (noisy[-1] > 0).all():
        raise Mistake(
            f"It works in a quiet corridor, but with noise it ends wrong in {(noisy[-1] <= 0).sum()} "
            "of 20 episodes. Small readings must neither replace it nor add up."
        )
    return "One number is enough, however long the corridor."


@check
def check_neuron(neuron: Callable[..., float]) -> str:
    """Check `neuron(hidden, reading, input_weight, feedback, bias)`."""
    mistakes: dict[str, Any] = {
        "That is the drive. Pass it through the sigmoid.": 1.1,
        "The last output is missing from the drive.": sigmoid(np.array(-0.1)),
        "The bias is missing from the drive.": sigmoid(np.array(0.6)),
        "The input weight multiplies the reading, and the feedback the last output.": sigmoid(np.array(0.4)),
        "This sigmoid runs from -0.5 to 0.5: use the one defined above.": sigmoid(np.array(1.1)) + 0.5,
    }
    given = "With hidden 0.4, reading -0.3, input_weight 2, feedback 3 and bias 0.5"
    expect(neuron(0.4, -0.3, 2.0, 3.0, 0.5), sigmoid(np.array(1.1)), given, mistakes)
    return "The widget now runs your neuron."


@check
def check_latch_weights(latch_weights: Callable[[], Any]) -> str:
    """Check that `latch_weights()` gives a neuron that crosses the hard maze."""
    input_weight, feedback, bias = checks.finite_array("The weights (u, w, b)", latch_weights(), (3,))
    signs, jitter = _corridors(episodes=1000, length=HARD.length)
    right = _outputs(np.vstack([signs, HARD.noise * jitter]), input_weight, feedback, bias) * signs > 0
    if right[-1].all():
        return "It wins all of 1,000 episodes."
    if input_weight <= 0:
        hint = "The input weight must be positive, so that a sign for right makes the output positive."
    elif feedback <= 4:
        hint = "With feedback of 4 or less there is only one resting point."
    elif abs(right[-1] @ signs) > 100:
        hint = "It favours one side: look at the bias."
    else:
        hint = "Noise knocks it over. Raise the feedback, or let less noise in."
    raise Mistake(f"It loses {(~right[-1]).sum()} of 1,000 episodes. {hint}")


def _memoryless_success(turn_right: float, sign_right: float) -> float:
    return turn_right * sign_right + (1 - turn_right) * (1 - sign_right)


def _remember(memory: float, reading: float) -> float:
    return reading if abs(reading) > 0.5 else memory


def _neuron(hidden: Any, reading: Any, input_weight: Any, feedback: Any, bias: Any) -> Array:
    return sigmoid(input_weight * reading + feedback * hidden + bias)


def _corridors(episodes: int, length: int) -> tuple[Array, Array]:
    """Alternating signs, (episodes,), and the later readings at a noise of 1, (length, episodes)."""
    states = TMaze(length, noise=1).with_signs(np.resize([-1, 1], episodes), np.random.default_rng(0))
    return states[:, SIGN], states[:, SIGN + 1 :].T


def _follow(update: Callable[..., Any], readings: Array) -> Array:
    """The memory after each of `readings`, (time, episodes), under a rule that takes single numbers."""
    memories = [np.zeros(readings.shape[1])]
    for row in readings:
        memories.append(np.array([update(*pair) for pair in zip(memories[-1], row, strict=True)], float))
    return np.array(memories[1:])


def _outputs(readings: Array, *weights: Any) -> Array:
    """The course's neuron after each of `readings`, for all episodes at once."""
    outputs: list[Any] = [0.0]
    for row in readings:
        outputs.append(_neuron(outputs[-1], row, *weights))
    return np.array(outputs[1:])


def _draw_memories(axes: Axes, signs: Array, memories: Array) -> str:
    for sign, look in zip(SIDES, SIGN_LOOKS.values(), strict=True):
        axes.plot(memories[:, signs == sign], linewidth=1.3, **look)
    won, size = ((memories[-1] > 0) == (signs > 0)).sum(), np.abs(memories[-1]).mean()
    return f"It wins {won} of {len(signs)} episodes. The memory ends {size:.2g} from 0, on average."


def _maze_axes(axes: Axes, title: str) -> None:
    axes.set(title=title, xlim=(-3, 3), ylim=(-0.6, SHORT.length + 0.6), aspect="equal")
    axes.set_axis_off()


def _noise(value: float) -> Any:
    return slider("noise", 0.0, 0.9, value, 0.01)
