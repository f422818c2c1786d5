"""Four robots that were trained beforehand, for the lessons. `python -m memrl_edu.pretrained` remakes them.

| Name | Network |
|---|---|
| `online` | the paper's rule; **selected** among the seeds, to show the interventions |
| `batched` | our batched learner; the first seed that finished |
| `no-recurrence`, `flags-alike` | the two controls; the first seed that finished |

Each agent's `origin["chosen"]` says how it was picked, and `origin["all seeds"]` has every seed's scores and
rates, with None for a run that failed.
"""

from pathlib import Path

from memrl_edu import checks
from memrl_edu.agents import files
from memrl_edu.agents.actor_critic import ActorCritic

NAMES = ("online", "batched", "no-recurrence", "flags-alike")
FOLDER = Path(__file__).parent


def load(name: str) -> ActorCritic:
    """One of the shipped robots. `flags-alike` expects the observations of `FlagBlindRobot`."""
    checks.one_of("name", name, NAMES)
    agent = files.load(FOLDER / f"{name}.npz")
    assert isinstance(agent, ActorCritic)
    return agent
