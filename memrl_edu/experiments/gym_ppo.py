"""Recurrent PPO as we run it on an outside task: with Muon, normalisation and the previous action."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import cast

from memrl_edu import checks
from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.experiments.tuning.muon import Muon
from memrl_edu.experiments.tuning.normalisation import Normaliser
from memrl_edu.gym.outside import GymTask
from memrl_edu.learners import batched
from memrl_edu.learners.progress import Progress
from memrl_edu.networks import cells, elman
from memrl_edu.tasks.history import WithHistory

# Most tasks can do without the previous action, and there it is noise that slows the start. So unless the
# user asks for it, or for the previous reward, normalising divides it by this.
QUIETER = 4


@dataclass(frozen=True)
class Recipe:
    """All that decides a run, but for its task and its seed."""

    settings: batched.Settings = field(default_factory=batched.Settings)
    cell: cells.Cell = elman.step
    initial_weights: cells.Initialiser | None = None
    previous_action: bool | None = None  # by default, if the cell `is_recurrent`
    previous_reward: bool = False
    normalise: bool = True  # observations and values
    start: ActorCritic | None = None  # an agent to train further

    def __post_init__(self) -> None:
        checks.one_of("previous_action", self.previous_action, (None, False, True))
        checks.one_of("previous_reward", self.previous_reward, (False, True))
        checks.one_of("normalise", self.normalise, (False, True))

    def resuming(self, agent: ActorCritic) -> "Recipe":
        """The same settings for an agent that exists, which decides its own network and inputs."""
        inputs = agent.previous_action, agent.previous_reward, "value_scale" in agent.weights
        return Recipe(self.settings, agent.cell, None, *inputs, agent)

    def train(self, world: GymTask, seed: int) -> Iterator[Progress]:
        """Check the recipe now, and train as the result is iterated over."""
        settings, start, previous_action = self.settings, self.start, self.previous_action
        if previous_action is None:  # or a network without memory could keep a cue in its own actions
            entries = settings.encoder_units or world.observation_size
            previous_action = cells.is_recurrent(self.cell, self.initial_weights, entries, settings.units)
        task = WithHistory(world, previous_action, self.previous_reward)
        is_wanted = self.previous_action or self.previous_reward
        action_scales = [1 if is_wanted else QUIETER] * (previous_action * world.actions.size)
        normaliser = Normaliser(settings.discount, action_scales) if self.normalise else None
        if start:  # to the learner, the added inputs are part of the observation
            start = replace(
                start, observation_size=task.observation_size, previous_action=False, previous_reward=False
            )
            if normaliser:
                normaliser.carry_on(start.weights, start.origin.get("steps", settings.steps))

        def for_world(record: Progress) -> Progress:
            agent = replace(
                cast(ActorCritic, record.agent),
                observation_size=world.observation_size,
                space=None if world.observed else world.description,
                previous_action=previous_action,
                previous_reward=self.previous_reward,
            )
            return replace(record, agent=agent)

        stream = batched.train(
            task, settings, seed, self.cell, self.initial_weights, Muon, normaliser, start=start
        )
        return (for_world(record) for record in stream)
