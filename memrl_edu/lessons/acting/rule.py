"""The three functions that the reader writes: their checks, and the course's versions that stand in."""

from collections.abc import Callable
from typing import Any

import numpy as np

from memrl_edu.analysis.playback import play
from memrl_edu.arrays import Array
from memrl_edu.learners import online_rule, td
from memrl_edu.lessons.checking import Mistake, check, expect
from memrl_edu.tasks.one_goal import OneGoalRobot
from memrl_edu.widgets import Yours


def guarded_steer(steer: Callable[..., Any]) -> Yours:
    """The reader's policy, or the course's until theirs is written."""
    return Yours(steer, _two_wheels, fallback=_steer)


def guarded_td_error(td_error: Callable[..., Any]) -> Yours:
    """The reader's equation 3, or the library's until theirs is written."""
    return Yours(td_error, _like_the_first, fallback=_td_error)


def guarded_actor_target(actor_target: Callable[..., Any]) -> Yours:
    """The reader's equation 2, or the library's until theirs is written."""
    return Yours(actor_target, _like_the_first, fallback=_actor_target)


def guarded_rule(td_error: Callable[..., Any], actor_target: Callable[..., Any]) -> tuple[Yours, Yours]:
    """Both of the reader's equations."""
    return guarded_td_error(td_error), guarded_actor_target(actor_target)


@check
def check_steer(steer: Yours) -> str:
    """Check `steer(observations)` by letting it drive."""
    task, policy = OneGoalRobot(), Yours(steer.function, _two_wheels)
    starts = task.draw(200, np.random.default_rng(0))
    run = play(task, lambda seen, _: (policy(seen), None), starts, task.time_limit)
    result = f"{run.terminated.mean():.0%} of the robots arrived within {task.time_limit} steps"
    if run.terminated.mean() >= 0.95:
        return f"{result}, in {run.lengths[run.terminated].mean():.1f} steps on average."
    left, right = policy(np.array([[0.2, 0.8, 0.6]]))[0]
    if left >= right:
        hint = "A positive sine means a goal on the left, and to turn left the right wheel must go further."
    elif right - left > 0.3:
        hint = "It turns past the goal: wheels that differ by 0.1 already turn it by 22°."
    else:
        hint = "It turns the right way. Does it keep moving, and does it slow down to turn?"
    raise Mistake(f"Only {result}. {hint}")


@check
def check_td_error(td_error: Callable[..., Any]) -> str:
    """Check `td_error(reward, value, next_value, terminated, discount)`."""
    reward, value, next_value = np.array([[0.0, 0.9], [0.3, 0.7], [0.8, 0.6]])
    mistakes = {
        "The second step terminated, so its next value counts as 0.": [0.1, 0.5],
        "The mask is reversed: keep the next value where the step did not terminate.": [-0.3, 0.5],
        "A step that terminates still has a TD error: the reward minus the value.": [0.1, 0],
        "The discount has not been used.": [0.5, 0.2],
        "That is the critic's target. Subtract the value.": [0.4, 0.9],
        "The sign is reversed: the error is the target minus the value.": [-0.1, -0.2],
    }
    given = (
        "With rewards [0, 0.9], values [0.3, 0.7], next values [0.8, 0.6], terminated [False, True] "
        "and discount 0.5"
    )
    expect(td_error(reward, value, next_value, np.array([False, True]), 0.5), [0.1, 0.2], given, mistakes)
    return "That one number will train both the critic and the actor."


@check
def check_actor_target(actor_target: Callable[..., Any]) -> str:
    """Check `actor_target(output, noise, error)`."""
    output, noise = np.array([[0.1, 0.0], [0.2, -0.1]]), np.array([[0.2, -0.4], [0.1, 0.3]])
    error = np.array([0.5, -0.2])
    mistakes = {
        "Each robot's error scales its own row: use error[:, None].": output + noise * error,
        "That is the change. Add it to the output.": noise * error[:, None],
        "The sign is reversed: after a good surprise, move towards the noise.": output
        - noise * error[:, None],
        "That is the action that was tried. Scale the noise by the TD error.": output + noise,
        "Scale the noise alone, not the whole action.": output + (output + noise) * error[:, None],
    }
    given = f"With outputs {output.tolist()}, noise {noise.tolist()} and errors {error.tolist()}"
    expect(actor_target(output, noise, error), [[0.2, -0.2], [0.18, -0.16]], given, mistakes)
    beyond = actor_target(np.array([[0.3, -0.3]]), np.array([[0.5, -0.5]]), np.array([0.8]))
    bounds = {"Keep the target within ±0.4.": [[0.7, -0.7]], "The bound is 0.4, not 0.5.": [[0.5, -0.5]]}
    expect(beyond, [[0.4, -0.4]], "With outputs [[0.3, -0.3]], noise [[0.5, -0.5]] and error [0.8]", bounds)
    return "The first robot moves towards its noise, and the second away from it."


def _two_wheels(observations: Array) -> tuple[int, int]:
    return len(observations), 2


def _like_the_first(first: Array, *_: object) -> tuple[int, ...]:
    return first.shape


def _steer(observations: Array) -> Array:
    _, cos, sin = observations.T
    return 0.3 * np.maximum(cos, 0)[:, None] + np.outer(np.arctan2(sin, cos), [-0.1, 0.1])


def _td_error(reward: Array, value: Array, next_value: Array, terminated: Array, discount: float) -> Array:
    return td.td_error(reward, value, next_value, discount * ~terminated)


def _actor_target(output: Array, noise: Array, error: Array) -> Array:
    return online_rule.targets(np.zeros(1), output, noise, error[:, None])[1]
