"""Probes and fixed points, turned on the one thing that the robot must remember: the flag."""

from collections.abc import Sequence

import numpy as np

from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.agents.base import Policy
from memrl_edu.analysis.interventions import store
from memrl_edu.analysis.lesions import Lab
from memrl_edu.analysis.neurons import SETTLE, visit
from memrl_edu.analysis.playback import play
from memrl_edu.analysis.probes import probe_through_time
from memrl_edu.analysis.representation import FixedPoint, fixed_points
from memrl_edu.analysis.robot_scores import STEPS, TASK
from memrl_edu.arrays import Array
from memrl_edu.tasks.robot import FLAGS


def flag_probe(policy: Policy, starts: Array, offsets: Sequence[int]) -> Array:
    """How well a linear probe finds the flag, at each number of steps from reaching the switch."""
    seen = visit(play(TASK, policy, starts, STEPS))
    return np.array(
        [found.score for found in probe_through_time(seen.run, starts["flag"], seen.arrival, offsets)]
    )


def resting_points(agent: ActorCritic, lab: Lab, guesses: int = 10) -> list[FixedPoint]:
    """Fixed points under the robot's mean observation, with no flag showing.

    The search starts from real hidden states, before the switch and after it, under each flag.
    """
    run = lab.visits[1].run
    observation = run.observations[run.live].mean(axis=0)
    observation[FLAGS] = 0
    states = [
        store(seen.run, when)[:guesses]
        for seen in lab.visits.values()
        for when in (seen.before, seen.departure + SETTLE)
    ]
    return fixed_points(agent, observation, np.concatenate(states))
