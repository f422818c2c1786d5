"""What the robot's hidden neurons do at the switch: the three types of Utsunomiya and Shibata, section 4."""

from dataclasses import dataclass

import numpy as np

from memrl_edu.agents.base import Policy
from memrl_edu.analysis.interventions import first_time, store
from memrl_edu.analysis.playback import Recording, play
from memrl_edu.analysis.robot_scores import TASK, TELEPORT_STEPS
from memrl_edu.arrays import Array
from memrl_edu.tasks.robot import SWITCH, Robot, touching, with_flag

CHANGED, UNCHANGED = 0.3, 0.15  # the paper sorts by eye; these thresholds are ours
SETTLE = 3  # steps after leaving the switch at which a change is read


@dataclass(frozen=True)
class Visit:
    """A recording, and when each robot met the switch. A time is `NEVER` if it did not come."""

    run: Recording
    on_switch: Array  # (time, batch)
    arrival: Array  # the first time on the switch
    departure: Array  # the first time off it again

    @property
    def before(self) -> Array:
        """The last time before the robot could have seen a flag."""
        return np.maximum(self.arrival - 1, 0)


def visit(run: Recording) -> Visit:
    """Find the visit to the switch in each episode of a recording."""
    on_switch = touching(run.states[:-1])[SWITCH] & run.live
    arrival = first_time(on_switch)
    return Visit(run, on_switch, arrival, first_time(~on_switch & run.live, after=arrival))


def record(policy: Policy, starts: Array, flag: int, task: Robot = TASK) -> Visit:
    """Play layouts under one flag, and keep every hidden state."""
    return visit(play(task, policy, with_flag(starts, flag), TELEPORT_STEPS))


def mean_change(seen: Visit) -> Array:
    """Each neuron's mean change, (units,), from just before the switch to three steps after leaving it.

    Episodes that were over by then do not count. If none is left, there is no change to report.
    """
    later = seen.departure + SETTLE
    changes = (store(seen.run, later) - store(seen.run, seen.before))[later < seen.run.lengths]
    return changes.sum(axis=0) / max(len(changes), 1)


def classify(change_1: Array, change_2: Array) -> Array:
    """Each neuron's type from its change under each flag, or 0 for none.

    Type 1 changes under flag 1 alone, type 2 under flag 2 alone, and type 3 the same way under both.
    """
    size_1, size_2 = np.abs(change_1), np.abs(change_2)
    type_1 = (size_1 > CHANGED) & (size_2 < UNCHANGED)
    type_2 = (size_2 > CHANGED) & (size_1 < UNCHANGED)
    type_3 = (size_1 > CHANGED) & (size_2 > CHANGED) & (change_1 * change_2 > 0)
    return np.select([type_1, type_2, type_3], [1, 2, 3])


def neuron_types(policy: Policy, starts: Array) -> Array:
    """Each neuron's type, (units,), from playing `starts` under both flags."""
    return classify(*(mean_change(record(policy, starts, flag)) for flag in (1, 2)))
