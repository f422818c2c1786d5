"""The claims of Utsunomiya and Shibata (2008), and ours about the same robot."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.analysis import lesions, robot_memory, robot_scores
from memrl_edu.experiments import robot, robot_controls
from memrl_edu.experiments.training import Training
from memrl_edu.reproduction.claims import Claim, Result, Study, at_least, at_most, within
from memrl_edu.reproduction.runner import Results
from memrl_edu.tasks.robot import Robot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PREPARE: dict[str, Callable[[int], Training]] = {
    "online": partial(robot.prepare, learner="online"),
    "batched": robot.prepare,
    "no-recurrence": robot_controls.no_recurrence,
    "flags-alike": robot_controls.flag_blind,
}
EFFECTS = (
    "returns, type 1 reset, flag 1",
    "returns, type 2 reset, flag 2",
    "wrong goal, switch, right goal, swapped",
)
SELECTION = "the one whose weakest effect (return after either reset, or after a swap) is the strongest"


def measure(name: str, seed: int) -> Result:
    """Train one robot and score it. If its network can hold the flag, dissect it too."""
    training = PREPARE[name](seed).finish()
    agent = training.agent
    assert isinstance(agent, ActorCritic)
    result: Result = {**training.scores, "episodes": agent.origin.get("episodes")}
    if "control" not in agent.origin:
        starts = robot_scores.layouts()
        lab = lesions.Lab(agent.act, starts)
        result |= lab.rates() | {f"type {kind}": int(np.sum(lab.types == kind)) for kind in (1, 2, 3)}
        result["before"], result["after"] = robot_memory.flag_probe(agent.act, starts, [-1, 6])
        result["stable points"] = sum(point.stable for point in robot_memory.resting_points(agent, lab))
    return result | {"weights": agent.weights, "origin": agent.origin}


def agent_of(result: Result) -> ActorCritic:
    """The network that a result came from."""
    weights = {name: np.array(values, np.float32) for name, values in result["weights"].items()}
    return ActorCritic(weights, Robot.observation_size, Robot.actions, origin=result["origin"])


def showcase(results: list[Result | None]) -> Result | None:
    """The network that shows the paper's interventions best, by the rule in `SELECTION`."""
    return max(
        filter(None, results), key=lambda result: min(result[name] or 0 for name in EFFECTS), default=None
    )


def figures(results: Results) -> dict[str, "Figure"]:
    """The paper's figures 3 to 6 and two views of our own, from the showcase, and every seed's rates."""
    from memrl_edu.plots import robot_figures

    runs = results.get(ONLINE.name, [])
    chosen = showcase(runs)
    if chosen is None:
        return {}
    caption = f"Seed {chosen['origin']['seed']}, selected from {len(runs)} networks to show the interventions"
    drawn = robot_figures.all_of(agent_of(chosen), caption)
    return drawn | {"robot-intervention-rates": robot_figures.rates([run for run in runs if run])}


ONLINE = Study("robot-online", partial(measure, "online"), seeds=20, seconds=6)
BATCHED, NO_RECURRENCE, FLAGS_ALIKE = (
    Study(f"robot-{name}", partial(measure, name), seeds=10, seconds=3)
    for name in ("batched", "no-recurrence", "flags-alike")
)
USUALLY, RARELY = at_least(0.5), at_most(0.1)

# fmt: off
CLAIMS = [
    Claim("robot/learning/success", "The rule finishes the curriculum, and the robot then succeeds",
          "every run", ONLINE, "success", at_least(0.95, share=0.85)),
    Claim("robot/learning/episodes", "Episodes until the stopping rule is met, within a factor of two",
          31_131, ONLINE, "episodes", within(31_131 // 2, 31_131 * 2)),
    Claim("robot/learning/first-goal", "The robot drives to the flagged goal first",
          "always", ONLINE, "first goal", at_least(0.9)),

    Claim("robot/neurons/type-1", "Some neurons respond to flag 1 alone",
          7, ONLINE, "type 1", at_least(1)),
    Claim("robot/neurons/type-2", "Some neurons respond to flag 2 alone",
          4, ONLINE, "type 2", at_least(1)),
    Claim("robot/neurons/type-3", "Some neurons respond to either flag",
          4, ONLINE, "type 3", at_least(1)),

    Claim("robot/reset/type-1/flag-1", "Type 1 reset under flag 1: it returns to the switch",
          "yes", ONLINE, "returns, type 1 reset, flag 1", USUALLY),
    Claim("robot/reset/type-1/flag-2", "Type 1 reset under flag 2: it returns",
          "no", ONLINE, "returns, type 1 reset, flag 2", RARELY),
    Claim("robot/reset/type-2/flag-2", "Type 2 reset under flag 2: it returns",
          "yes", ONLINE, "returns, type 2 reset, flag 2", USUALLY),
    Claim("robot/reset/type-2/flag-1", "Type 2 reset under flag 1: it returns",
          "no", ONLINE, "returns, type 2 reset, flag 1", RARELY),
    Claim("robot/reset/unedited/flag-1", "Control, no edit under flag 1: it returns",
          None, ONLINE, "returns, unedited, flag 1", RARELY),
    Claim("robot/reset/unedited/flag-2", "Control, no edit under flag 2: it returns",
          None, ONLINE, "returns, unedited, flag 2", RARELY),

    Claim("robot/one-neuron/straight-on", "One type 1 neuron reset: the robot drives straight on",
          "yes", ONLINE, "straight on, one neuron reset", at_least(0.9)),
    Claim("robot/one-neuron/recovers", "The neuron comes half way back within three steps",
          "yes", ONLINE, "neuron holds, one neuron reset", USUALLY),
    Claim("robot/one-neuron/unedited/straight-on", "Control, no edit: the robot drives straight on",
          None, ONLINE, "straight on, unedited", at_least(0.9)),
    Claim("robot/one-neuron/unedited/holds", "Control, no edit: the neuron stays that near its value",
          None, ONLINE, "neuron holds, unedited", USUALLY),

    Claim("robot/swap/wrong-goal", "Given the other flag's memory, it drives to the wrong goal",
          "yes", ONLINE, "wrong goal, swapped", USUALLY),
    Claim("robot/swap/mends", "It goes to the wrong goal, then the switch, then the right goal",
          "yes", ONLINE, "wrong goal, switch, right goal, swapped", USUALLY),
    Claim("robot/swap/unedited/wrong-goal", "Control, no edit: it drives to the wrong goal",
          None, ONLINE, "wrong goal, unedited", RARELY),
    Claim("robot/swap/unedited/mends", "Control, no edit: wrong goal, switch, right goal",
          None, ONLINE, "wrong goal, switch, right goal, unedited", RARELY),

    Claim("robot/memory/teleport", "Teleported, the robot beats the 0.5 that needs no memory",
          None, ONLINE, "teleport", at_least(0.55)),
    Claim("robot/memory/probe-before", "A step before the switch, a linear probe only guesses the flag",
          None, ONLINE, "before", within(0.4, 0.6)),
    Claim("robot/memory/probe-after", "Six steps after reaching the switch, it reads the flag",
          None, ONLINE, "after", at_least(0.9)),
    Claim("robot/memory/stable-points", "Off the switch, the hidden state has several stable fixed points",
          None, ONLINE, "stable points", at_least(2)),

    Claim("robot/controls/no-recurrence/success", "With no recurrence, the robot still succeeds",
          None, NO_RECURRENCE, "success", at_least(0.9)),
    Claim("robot/controls/flags-alike/success", "With the flags alike, the robot still succeeds",
          None, FLAGS_ALIKE, "success", at_least(0.9)),
    Claim("robot/controls/flags-alike/first-goal", "But its first goal is a guess",
          None, FLAGS_ALIKE, "first goal", at_most(0.55)),

    Claim("robot/batched/teleport", "Our batched learner's network holds the flag",
          None, BATCHED, "teleport", at_least(0.85)),
    Claim("robot/batched/reset", "The type 1 reset sends that robot back to the switch too",
          None, BATCHED, "returns, type 1 reset, flag 1", USUALLY),
]
# fmt: on
