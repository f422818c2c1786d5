"""Training time until a policy passes a mark. We and the peers are judged by the same code, off the clock."""

import time
from collections.abc import Callable

from memrl_edu.agents.base import Policy
from memrl_edu.analysis import robot_scores
from memrl_edu.analysis.returns import mean_return
from memrl_edu.gym.outside import GymTask

PATIENCE = 240  # seconds of training, after which a run is given up and counted at that figure
# The best score in POPGym's paper, minus 0.03.
POPGYM = {"CountRecallEasy": 0.479, "RepeatPreviousMedium": 0.759, "NoisyPositionOnlyCartPoleEasy": 0.965}


def robot_passes(policy: Policy) -> bool:
    """Success 0.99 and first goal 0.93."""
    scores = robot_scores.score(policy, count=500)
    return scores["success"] >= 0.99 and scores["first goal"] >= 0.93


def pole_passes(policy: Policy) -> bool:
    """A mean return of 475, without velocities."""
    return mean_return(GymTask("CartPole-v1", (0, 2)), policy, episodes=20) >= 475


class Stopwatch:
    """Counts the CPU seconds of training, and stands still while the policy is judged."""

    def __init__(self, passes: Callable[[Policy], bool], every: int, patience: float = PATIENCE) -> None:
        self.passes, self.every, self.due, self.patience = passes, every, every, patience
        self.seconds, self.began = 0.0, time.process_time()

    def finished(self, policy: Policy, steps: int) -> bool:
        """Whether to stop, after so many steps."""
        if steps < self.due:
            return False
        self.seconds += time.process_time() - self.began
        passed = self.passes(policy)
        self.due, self.began = self.due + self.every, time.process_time()
        return passed or self.seconds > self.patience


def stopwatch(task: str) -> Stopwatch:
    """For "robot" or "cart-pole"."""
    return Stopwatch(robot_passes, 50_000) if task == "robot" else Stopwatch(pole_passes, 5_000)


def popgym_stopwatch(name: str, task: GymTask, patience: float = PATIENCE) -> Stopwatch:
    """For one of the `POPGYM` marks, on 100 episodes."""
    return Stopwatch(lambda policy: mean_return(task, policy) >= POPGYM[name], 50_000, patience)
