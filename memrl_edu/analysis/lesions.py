"""The three experiments of Utsunomiya and Shibata, section 4.1, as rates over many layouts.

The paper shows one episode of each. Every edit here comes two steps after the robot leaves the switch, and
every outcome is also measured on the same layouts with no edit.
"""

from dataclasses import dataclass

import numpy as np

from memrl_edu.agents.base import Policy
from memrl_edu.analysis import interventions
from memrl_edu.analysis.interventions import NEVER, first_time, store
from memrl_edu.analysis.neurons import Visit, classify, mean_change, record, visit
from memrl_edu.analysis.playback import Intervention, play
from memrl_edu.analysis.robot_scores import TASK, TELEPORT_STEPS, on_wrong_goal
from memrl_edu.arrays import Array

DELAY = 2  # steps from leaving the switch to the edit
RECOVERY = 3  # steps that one reset neuron has to come half way back


@dataclass(frozen=True)
class Trial:
    """The same layouts, played without and with an edit."""

    unedited: Visit
    edited: Visit
    when: Array  # the time of each edit
    counted: Array  # the episodes that lasted long enough for an edit to act

    def rate(self, outcome: Array) -> float | None:
        """The share of counted episodes with an outcome, or None if there are none."""
        return float(outcome[self.counted].mean()) if self.counted.any() else None


class Lab:
    """One robot on one set of layouts, with its neurons sorted into types."""

    def __init__(self, policy: Policy, starts: Array) -> None:
        self.policy = policy
        self.visits = {flag: record(policy, starts, flag) for flag in (1, 2)}
        self.types = classify(mean_change(self.visits[1]), mean_change(self.visits[2]))

    def reset(self, neurons: Array, flag: int) -> Trial:
        """Put `neurons` back as they were before the switch."""
        seen = self.visits[flag]
        return self._trial(seen, interventions.reset(neurons, seen.run, seen.before, seen.departure + DELAY))

    def swap(self, flag: int) -> Trial:
        """Give the neurons of all three types the values that they take under the other flag."""
        seen, donor = self.visits[flag], self.visits[3 - flag]
        edit = interventions.swap(self.types > 0, donor.run, donor.departure + DELAY, seen.departure + DELAY)
        return self._trial(seen, edit, possible=donor.departure + DELAY < donor.run.lengths)

    def rates(self) -> dict[str, float | None]:
        """Every experiment, with its control. A rate is None where the network lacks the neurons for it."""
        return self.group_reset(1) | self.group_reset(2) | self.single_reset() | self.memory_swap()

    def group_reset(self, kind: int) -> dict[str, float | None]:
        """First experiment: with every neuron of one type reset, does the robot go back to the switch?"""
        return self._returns(kind, flag=1) | self._returns(kind, flag=2)

    def single_reset(self) -> dict[str, float | None]:
        """Second experiment: with one type 1 neuron reset, does the robot carry on, and the neuron recover?

        The layouts take the type 1 neurons in turn.
        """
        seen = self.visits[1]
        chosen = np.resize(np.flatnonzero(self.types == 1), len(seen.arrival))
        mask = chosen[:, None] == np.arange(len(self.types))
        trial = self.reset(mask, flag=1)
        old, held = store(seen.run, seen.before)[mask], store(seen.run, trial.when)[mask]

        rates = {}
        for name, played in (("one neuron reset", trial.edited), ("unedited", trial.unedited)):
            later = store(played.run, trial.when + RECOVERY)[mask]
            straight = played.run.terminated & ~goes_back(played, trial.when)
            rates[f"straight on, {name}"] = trial.rate(straight)
            rates[f"neuron holds, {name}"] = trial.rate(np.abs(later - held) <= np.abs(old - held) / 2)
        return rates if 1 in self.types else dict.fromkeys(rates)

    def memory_swap(self) -> dict[str, float | None]:
        """Third experiment: under flag 2 with the memory of flag 1, does the robot drive to goal 1?

        And when that does not pay, does it go back to the switch, and then win?
        """
        trial, rates = self.swap(flag=2), {}
        for name, played in (("swapped", trial.edited), ("unedited", trial.unedited)):
            rates[f"wrong goal, {name}"] = trial.rate(mistake(played, trial.when) < NEVER)
            rates[f"wrong goal, switch, right goal, {name}"] = trial.rate(mends_mistake(played, trial.when))
        return rates

    def _returns(self, kind: int, flag: int) -> dict[str, float | None]:
        trial = self.reset(self.types == kind, flag)
        edited, unedited = (
            trial.rate(goes_back(seen, trial.when)) for seen in (trial.edited, trial.unedited)
        )
        return {
            f"returns, type {kind} reset, flag {flag}": edited if kind in self.types else None,
            f"returns, unedited, flag {flag}": unedited,
        }

    def _trial(self, seen: Visit, edit: Intervention, possible: Array | bool = True) -> Trial:
        edited = visit(play(TASK, self.policy, seen.run.states[0], TELEPORT_STEPS, edit))
        when = seen.departure + DELAY
        return Trial(seen, edited, when, (when + 1 < seen.run.lengths) & possible)


def goes_back(seen: Visit, after: Array) -> Array:
    """Whether each robot is on the switch again, later than a given time."""
    return first_time(seen.on_switch, after) < NEVER


def mistake(seen: Visit, after: Array) -> Array:
    """The first step, later than a given time, that ends on the wrong goal."""
    return first_time(on_wrong_goal(seen.run), after)


def mends_mistake(seen: Visit, after: Array) -> Array:
    """Whether each robot goes to the wrong goal, from there to the switch, and then wins."""
    return goes_back(seen, mistake(seen, after)) & seen.run.terminated
