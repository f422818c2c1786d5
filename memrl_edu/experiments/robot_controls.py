"""Two robots that nearly always succeed although their networks do not hold the flag.

They show that success, which is all that the paper's criterion asks for, does not prove memory.
"""

from dataclasses import replace

from memrl_edu.analysis import robot_scores
from memrl_edu.experiments.robot import BATCHED, BATCHED_LEVELS, learn
from memrl_edu.experiments.training import Training
from memrl_edu.learners import batched
from memrl_edu.networks import baselines, cells, elman
from memrl_edu.tasks.robot import FlagBlindRobot, Robot

# Without the flag in memory, penalties are hard to avoid, and with the usual settings the robot may hide.
NO_RECURRENCE = replace(
    BATCHED,
    steps=800_000,
    action_std=0.2,
    final_action_std=0.05,
    optimism=1.0,
    promote_at=0.6,
    critic_bias=-1.0,
    value_coef=5.0,
)
FLAGS_ALIKE = replace(
    BATCHED,
    steps=1_400_000,
    final_action_std=0.1,
    optimism=0.99,
    gae_lambda=0.8,
    critic_bias=0.0,
    value_coef=5.0,
)


def no_recurrence(seed: int = 0) -> Training:
    """A network with no recurrent weights. It learns to keep the flag in the robot's own pose."""
    return _control("no recurrence", Robot, baselines.feedforward, NO_RECURRENCE, seed)


def flag_blind(seed: int = 0) -> Training:
    """An Elman network that cannot tell the flags apart. It learns to try both goals."""
    return _control("flags alike", FlagBlindRobot, elman.step, FLAGS_ALIKE, seed)


def _control(
    name: str, kind: type[Robot], cell: cells.Cell, settings: batched.Settings, seed: int
) -> Training:
    levels = [kind(task.level) for task in BATCHED_LEVELS]
    return Training(
        learn(levels, settings, seed, cell, elman.initial_weights),
        lambda agent: robot_scores.score(agent.act, task=levels[-1]),
        f"A control ({name}), trained by our batched learner and not by the paper's rule.",
        task="robot",
        control=name,
    )
