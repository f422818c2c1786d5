"""Widgets and checks for lesson 03, "Actor-critic"."""

from memrl_edu.lessons.acting.pictures import START, as_agent, diagram, map_lab, senses, steering
from memrl_edu.lessons.acting.rule import check_actor_target, check_steer, check_td_error, guarded_rule
from memrl_edu.lessons.acting.simplified import push_lab, timeout_lab, turn_value

__all__ = [
    "START",
    "as_agent",
    "check_actor_target",
    "check_steer",
    "check_td_error",
    "diagram",
    "guarded_rule",
    "map_lab",
    "push_lab",
    "senses",
    "steering",
    "timeout_lab",
    "turn_value",
]
