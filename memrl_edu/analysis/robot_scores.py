"""The robot's three scores, taken without exploration noise on fresh level-3 layouts."""

from collections.abc import Callable

import numpy as np

from memrl_edu import checks
from memrl_edu.agents.base import Policy
from memrl_edu.analysis.playback import Moment, Recording, play
from memrl_edu.analysis.returns import fresh_generator
from memrl_edu.arrays import Array
from memrl_edu.tasks.robot import FLAGS, GOAL_1, GOAL_2, SWITCH, Robot, touching, with_flag

STEPS, TELEPORT_STEPS = 50, 70
TASK = Robot(level=3)
PART = 1000  # layouts played at once, which bounds the memory that their recordings take


def layouts(count: int = 1000, seed: int = 0) -> Array:
    """Starts for measuring, which no training run has seen."""
    checks.whole("count", count, 1, 100_000)
    return TASK.draw(count, fresh_generator(seed))


def score(policy: Policy, count: int = 1000, seed: int = 0, task: Robot = TASK) -> dict[str, float]:
    """The share of layouts that pass each test.

    - success: the reward comes within 50 steps.
    - first goal: and the wrong goal is not touched after the switch.
    - teleport: see `teleport_score`. Only this one proves memory.
    """
    starts = layouts(count, seed)
    won, straight = _in_parts(_outcomes, policy, starts, task)
    return {
        "success": float(won.mean()),
        "first goal": float(straight.mean()),
        "teleport": teleport_score(policy, starts, task),
    }


def on_wrong_goal(run: Recording) -> Array:
    """Whether step t ended on the unflagged goal, with the switch pressed, (time, batch)."""
    reached = run.states[1:]
    on = touching(reached)
    return np.where(reached["flag"] == 1, on[GOAL_2], on[GOAL_1]) & reached["pressed"] & run.live


class Teleport:
    """An intervention: one step after a robot leaves the switch, put it back in its start pose.

    From then on it sees no flag, even on the switch. Make a new one for each playback.
    """

    def __init__(self, starts: Array, task: Robot = TASK) -> None:
        self.starts, self.task = starts, task
        self.when = np.full(len(starts), np.inf)  # steps that each robot takes before it is moved

    def __call__(self, now: Moment) -> None:
        due = self.when == now.time
        if due.any():
            now.state = now.state.copy()
            for part in ("x", "y", "heading"):
                now.state[part][due] = self.starts[part][due]
            now.observation = self.task.observe(now.state)
        now.observation[self.when <= now.time, FLAGS] = 0
        left = now.state["pressed"] & ~touching(now.state)[SWITCH]
        self.when[left & np.isinf(self.when)] = now.time + 1


def teleport_score(policy: Policy, starts: Array, task: Robot = TASK) -> float:
    """The share of teleported robots that reach the flagged goal before the wrong one, by step 70.

    Each layout is played under both flags. After the teleport the two runs differ in nothing but memory, so
    without it at most one can pass. A layout is dropped if either run won too soon to be teleported.
    """
    passed = _in_parts(_teleported, policy, starts, task)
    return float(passed.mean()) if passed.size else 0.0


def _outcomes(policy: Policy, starts: Array, task: Robot) -> Array:
    """Whether each layout was won, and whether without the wrong goal, (2, layouts)."""
    run = play(task, policy, starts, STEPS, keep_memories=False)
    return np.array([run.terminated, run.terminated & ~on_wrong_goal(run).any(axis=0)])


def _teleported(policy: Policy, starts: Array, task: Robot) -> Array:
    """Whether each layout that counts was passed under each flag, (2, layouts)."""
    both = np.concatenate([with_flag(starts, 1), with_flag(starts, 2)])
    teleport = Teleport(both, task)
    run = play(task, policy, both, TELEPORT_STEPS, teleport, keep_memories=False)
    afterwards = np.arange(len(run.actions))[:, None] >= teleport.when
    passed = run.terminated & ~(on_wrong_goal(run) & afterwards).any(axis=0)
    too_soon = run.terminated & (run.lengths <= teleport.when)
    return passed.reshape(2, -1)[:, ~too_soon.reshape(2, -1).any(axis=0)]


def _in_parts(test: Callable[..., Array], policy: Policy, starts: Array, task: Robot) -> Array:
    parts = (starts[first : first + PART] for first in range(0, len(starts), PART))
    return np.concatenate([test(policy, part, task) for part in parts], axis=1)
