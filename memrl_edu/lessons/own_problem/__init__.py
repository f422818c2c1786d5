"""Widgets and checks for lesson 12, "Your own problem"."""

from memrl_edu.lessons.own_problem.answers import (
    check_leaky,
    check_merge,
    check_steer,
    guarded_cell,
    guarded_merge,
)
from memrl_edu.lessons.own_problem.crane import (
    cloud_lab,
    diagram,
    experience_figure,
    prediction_figure,
    seeds_figure,
    units_lab,
)

__all__ = [
    "check_leaky",
    "check_merge",
    "check_steer",
    "cloud_lab",
    "diagram",
    "experience_figure",
    "guarded_cell",
    "guarded_merge",
    "prediction_figure",
    "seeds_figure",
    "units_lab",
]
