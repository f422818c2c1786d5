"""What a saved actor-critic says about how to train it further."""

from collections.abc import Mapping
from dataclasses import fields
from os import PathLike
from typing import Any

from memrl_edu.agents import files
from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.errors import BadInput
from memrl_edu.learners.batched import Settings
from memrl_edu.networks import layers
from memrl_edu.settings import choose

# The names that files of format 1 have for some settings.
FORMAT_1 = {
    "episodes": "num_envs", "stretch": "rollout_steps", "trace": "gae_lambda", "critic_weight": "value_coef",
    "entropy_weight": "entropy_coef", "restraint": "action_penalty", "rate": "learning_rate",
    "feedback_rate": "recurrent_learning_rate", "noise": "action_std", "final_noise": "final_action_std",
}  # fmt: skip

Resume = str | PathLike[str] | ActorCritic


def load(resume: Resume, cell: Any = None) -> ActorCritic:
    """The agent, from its file if it is not one yet."""
    if cell is not None and isinstance(resume, ActorCritic):
        raise BadInput("An agent that is already loaded keeps its own cell, so leave cell out.")
    agent = files.load(resume, cell) if isinstance(resume, str | PathLike) else resume
    if not isinstance(agent, ActorCritic):
        raise BadInput(f"Only an actor-critic, or its file, can be resumed, not a {type(agent).__name__}.")
    return agent


def settings_for(agent: ActorCritic, default: Settings, given: Any, **options: Any) -> Settings:
    """The settings that trained `agent`, with the user's changes. The budget is for further steps alone."""
    known = {field.name for field in fields(Settings)} - {"steps", "gradient"}
    earlier = agent.origin.get("settings", {}) if agent.origin.get("learner") == "batched" else {}
    earlier, shape = {FORMAT_1.get(name, name): value for name, value in earlier.items()}, _shape(agent)
    default = choose(default, {name: value for name, value in earlier.items() if name in known} | shape)
    chosen = choose(default, given, **options)
    for name, value in shape.items():
        if isinstance(given, Mapping) and getattr(chosen, name) != value:
            raise BadInput(f"A resumed agent keeps its network, so {name} must stay {value}.")
    return choose(chosen, shape)


def _shape(agent: ActorCritic) -> dict[str, Any]:
    """The settings that the agent's weights fix."""
    head = layers.head_layers(agent.weights)
    shape = {"units": agent.units, "bounded": agent.bounded, "head_layers": len(head)}
    shape["encoder_units"] = len(agent.weights.get("encoder/bias", ()))
    return shape | ({"head_units": len(agent.weights["actor"])} if head else {})
