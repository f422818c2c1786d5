"""The walk, widgets and checks for lesson 02, "Networks and gradients"."""

from memrl_edu.lessons.gradients import walk
from memrl_edu.lessons.gradients.fitting import critic_lab, diagram, fit_lab, neuron_lab, values_figure
from memrl_edu.lessons.gradients.network import check_gradient
from memrl_edu.lessons.gradients.optimisers import check_adam, check_momentum, guarded_rules, valley_lab
from memrl_edu.lessons.gradients.slopes import check_slopes, trap_lab

__all__ = [
    "check_adam",
    "check_gradient",
    "check_momentum",
    "check_slopes",
    "critic_lab",
    "diagram",
    "fit_lab",
    "guarded_rules",
    "neuron_lab",
    "trap_lab",
    "valley_lab",
    "values_figure",
    "walk",
]
