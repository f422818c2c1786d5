"""Widgets and checks for lesson 08, "Learning faster"."""

from memrl_edu.lessons.faster.answers import (
    check_advantages,
    check_clipped_objective,
    check_optimistic,
    check_policy_gradient,
    guarded,
)
from memrl_edu.lessons.faster.batches import advantage_lab, diagram, directions, newborn, paths
from memrl_edu.lessons.faster.one_step import clip_lab, gradient_lab, optimism_lab
from memrl_edu.lessons.faster.racing import duel, mean_successes, race, seeds_lab, success

__all__ = [
    "advantage_lab",
    "check_advantages",
    "check_clipped_objective",
    "check_optimistic",
    "check_policy_gradient",
    "clip_lab",
    "diagram",
    "directions",
    "duel",
    "gradient_lab",
    "guarded",
    "mean_successes",
    "newborn",
    "optimism_lab",
    "paths",
    "race",
    "seeds_lab",
    "success",
]
