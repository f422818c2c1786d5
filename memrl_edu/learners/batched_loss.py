"""What the batched learner minimises: from experience to advantages, and from those to one number."""

from typing import NamedTuple

import autograd.numpy as np
from autograd.tracer import getval

from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.arrays import Array, Weights
from memrl_edu.learners import td
from memrl_edu.learners.batched_settings import Settings
from memrl_edu.learners.experience import Experience
from memrl_edu.learners.exploration import Exploration, Softmax
from memrl_edu.networks import heads
from memrl_edu.networks.cells import Unroll


class Batch(NamedTuple):
    """Experience made ready for the loss, in the network's units. Arrays are (time, batch, ...)."""

    keep: Array
    inputs: Array
    choices: Array
    log_probabilities: Array  # of the choices, when they were made
    advantages: Array
    targets: Array  # for the critic


def make_batch(experience: Experience, agent: ActorCritic, optimism: float, settings: Settings) -> Batch:
    """Judge each step by its advantage, with a share, `optimism`, of every negative one ignored.

    Where penalties come long before the first reward, a learner without optimism finds that hiding is best,
    and never meets the reward. An optimist's critic learns what a good attempt is worth, not an average one.
    """
    discounts = settings.discount * ~experience.terminated
    errors = td.td_error(experience.rewards, experience.values, experience.next_values, discounts)
    advantages = td.advantages(errors, settings.trace * discounts * ~experience.truncated)
    advantages = np.where(advantages < 0, (1 - optimism) * advantages, advantages).astype(np.float32)
    return Batch(
        experience.keep,
        agent.perceive(experience.observations),
        experience.choices,
        experience.log_probabilities,
        advantages=(advantages - advantages.mean()) / (advantages.std() + 1e-8),
        targets=(experience.values + advantages) / agent.weights.get("value_scale", 1),
    )


def clipped_objective(ratio: Array, advantage: Array, clip: float) -> Array:
    """Pays for making a good choice likelier, or a bad one rarer, but only by a factor of 1 +- `clip`.

    It is min(ratio x advantage, clipped ratio x advantage), of Schulman et al. (2017). We use a mask because
    autograd's `minimum` would turn the whole backward pass from float32 to float64.
    """
    ceiling = getval(ratio).clip(1 - clip, 1 + clip) * advantage
    below = getval(ratio) * advantage <= ceiling
    return ratio * (advantage * below) + ceiling * ~below


def loss(
    weights: Weights,
    hidden: Array,
    batch: Batch,
    unroll: Unroll,
    exploration: Exploration,
    settings: Settings,
) -> Array:
    """The critic's squared error less the actor's objective, averaged over a batch begun at `hidden`."""
    states = np.reshape(unroll(weights, hidden, batch.inputs, batch.keep), (batch.keep.size, -1))
    batch = Batch(*(array.reshape(len(states), *array.shape[2:]) for array in batch))  # time is now done with

    outputs = heads.actor(weights, states, settings.bounded)
    ratio = np.exp(exploration.log_probability(outputs, batch.choices) - batch.log_probabilities)
    objective = clipped_objective(ratio, batch.advantages, settings.clip)
    if isinstance(exploration, Softmax):
        objective = objective + settings.entropy_weight * exploration.entropy(outputs)
    elif not settings.bounded:  # far past the action's range no noise reaches back, and exploration stops
        objective = objective - settings.restraint * np.sum(np.square(outputs), axis=-1)
    error = heads.critic(weights, states, settings.bounded) - batch.targets
    return np.sum(settings.critic_weight * np.square(error) - objective) / len(states)
