"""Recurrent proximal policy optimisation (PPO; Schulman et al., 2017). It is not the robot paper's rule.

It repeats three things: collect a rollout in many environments at once, estimate each step's advantage, and
take a few gradient steps on the clipped objective, with backpropagation through the rollout's time.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import autograd.numpy as anp
import numpy as np
from autograd import grad
from autograd.tracer import getval
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.arrays import Array, Weights, as_float32
from memrl_edu.errors import BadInput
from memrl_edu.fast.scan import SCANS
from memrl_edu.learners.adam import Adam, Optimiser, annealed, clip_gradient_norm
from memrl_edu.learners.progress import Progress, require_finite
from memrl_edu.learners.td import td_error
from memrl_edu.networks import cells, elman, heads, layers
from memrl_edu.networks.distributions import Categorical, Distribution, Gaussian, MultiCategorical, masked
from memrl_edu.settings import Checked, Count, Factor, Fraction, Gradient, describe
from memrl_edu.tasks.base import Actions, Continuous, Discrete, Step, Task, action_mask

MAX_ROLLOUT = 50_000_000  # numbers in all the states of one rollout


@dataclass(frozen=True)
class Settings(Checked):
    """The defaults are for a task that we know nothing about. `experiments.robot` has the robot's."""

    steps: Annotated[int, 1, 10**9] = 400_000  # in all the environments together
    num_envs: Annotated[int, 1, 65_536] = 16
    rollout_steps: Annotated[int, 1, 10_000] = 64  # also the furthest that a gradient reaches back
    epochs: Annotated[int, 1, 1000] = 3  # passes over each rollout
    minibatches: Count = 1  # updates in a pass

    units: Annotated[int, 1, 2048] = 64
    encoder_units: Annotated[int, 0, 2048] = 0  # of a tanh layer before the cell, if any
    head_layers: Annotated[int, 0, 10] = 0  # ReLU layers after the cell
    head_units: Annotated[int, 1, 2048] = 128
    bounded: bool = False  # the paper's sigmoid output units, not linear ones
    critic_bias: Annotated[float, -1000, 1000] = 0.0  # at the start
    gradient: Gradient = "fast"

    discount: Fraction = 0.97
    gae_lambda: Fraction = 0.9
    clip: Factor = 0.2
    value_coef: Factor = 12.0
    entropy_coef: Factor = 0.002  # for discrete actions
    action_penalty: Factor = 0.02  # for continuous actions, on the square of an unbounded mean
    learning_rate: Factor = 0.02
    recurrent_learning_rate: Factor = 0.03  # for the weights named "feedback"

    action_std: Annotated[float, 0.001, 1000] = 0.8  # of continuous actions, at the start
    final_action_std: Annotated[float, 0.001, 1000] = 0.3
    optimism: Fraction = 0.0  # the part of each negative advantage that is ignored at the start
    optimism_until: Annotated[float, 0.001, 1] = 0.4  # the part of the run over which that falls to 0
    promote_at: Fraction = 0.6  # the success rate at which a curriculum moves to its next task

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("num_envs x rollout_steps x units", self.batch_size * self.units, 1, MAX_ROLLOUT)
        checks.whole("minibatches", self.minibatches, 1, self.num_envs)

    @property
    def batch_size(self) -> int:
        """The steps in one rollout."""
        return self.num_envs * self.rollout_steps


class Rollout(NamedTuple):
    """On-policy experience. All arrays but the first are (time, batch, ...)."""

    first_hidden: Array  # (batch, state size): the state that the last rollout left
    keep: Array  # 0 at the first step of an episode, 1 elsewhere
    observations: Array
    action_masks: Array  # empty if the task has none
    actions: Array  # as sampled, before they are scaled or clipped for the task
    log_probabilities: Array
    values: Array
    next_values: Array  # of where each action led, even if the episode ended there
    rewards: Array
    terminated: Array
    truncated: Array


def ends_with_reward(step: Step) -> Array:
    """The usual test of success, (batch,): the episode terminated, and its last reward was positive."""
    return step.terminated & (step.reward > 0)


class Collector:
    """Collects rollouts. Episodes and hidden states carry on from one rollout to the next."""

    def __init__(
        self, task: Task, count: int, state_size: int, rng: Generator, succeeded: Callable = ends_with_reward
    ) -> None:
        self.episodes, self.rng, self.succeeded = task.start(count, rng), rng, succeeded
        self.hidden, self.keep = np.zeros((count, state_size), np.float32), np.zeros(count, np.float32)
        # For each environment: the sum of rewards so far, and how its last whole episode went.
        self.earned, self.last_success = np.zeros(count), np.zeros(count)
        self.last_return = np.full(count, np.nan)

    def collect(self, agent: ActorCritic, policy: Distribution, steps: int) -> Rollout:
        """Take `steps` steps in every environment."""
        first_hidden, rows = self.hidden, []
        for _ in range(steps):
            observation, mask, keep = self.episodes.observation, action_mask(self.episodes), self.keep
            self.hidden = agent.advance(self.hidden * keep[:, None], observation)
            output = masked(agent.actor(self.hidden), mask)
            action = policy.sample(output, self.rng)
            step = self.episodes.step(agent.for_task(action))
            rows.append((keep, observation, mask, self.hidden, output, action, *step))
            self._count(step)
        columns = map(np.array, zip(*rows, strict=True))
        keep, seen, masks, hidden, outputs, actions, reached, rewards, terminated, truncated = columns

        # A step's next value is the next row's value, except at a time limit and at the rollout's end.
        values = agent.value(hidden.reshape(keep.size, -1)).reshape(keep.shape)
        next_values, cut = np.roll(values, -1, axis=0), truncated.copy()
        cut[-1] = True
        next_values[cut] = agent.value(agent.advance(hidden[cut], reached[cut]))
        logs = policy.log_probability(outputs, actions)
        outcomes = rewards, terminated, truncated
        return Rollout(first_hidden, keep, seen, masks, actions, logs, values, next_values, *outcomes)

    def restart(self, environment: int) -> None:
        """Between two rollouts, give up one episode and begin another."""
        self.episodes.restart(np.array([environment]))
        self.keep[environment] = self.earned[environment] = 0

    def _count(self, step: Step) -> None:
        ended = step.terminated | step.truncated
        self.keep = 1 - ended.astype(np.float32)
        self.earned += step.reward
        np.copyto(self.last_return, self.earned, where=ended)
        np.copyto(self.last_success, self.succeeded(step), where=ended)
        self.earned *= self.keep


def gae(td_errors: Array, carry: Array) -> Array:
    """Generalised advantage estimation (Schulman et al., 2016): A[t] = delta[t] + carry[t] * A[t + 1].

    Args:
        td_errors: delta, (time, batch).
        carry: discount * lambda, or 0 where step t ended an episode, (time, batch).
    """
    advantages = np.array(td_errors)
    for t in reversed(range(len(advantages) - 1)):
        advantages[t] += carry[t] * advantages[t + 1]
    return advantages


class Batch(NamedTuple):
    """What the loss needs of a rollout, in the network's units. Arrays are (time, batch, ...)."""

    keep: Array
    observations: Array
    action_masks: Array
    actions: Array
    log_probabilities: Array  # of the actions, under the policy that took them
    advantages: Array  # standardised
    value_targets: Array


def make_batch(rollout: Rollout, agent: ActorCritic, optimism: float, settings: Settings) -> Batch:
    """Advantages by GAE, and value targets V + A. Each negative advantage is scaled by 1 - `optimism`.

    Optimism is not part of PPO. Where penalties come long before the first reward, an agent without it learns
    to avoid everything, and never finds the reward.
    """
    discounts = settings.discount * ~rollout.terminated
    td_errors = td_error(rollout.rewards, rollout.values, rollout.next_values, discounts)
    advantages = gae(td_errors, settings.gae_lambda * discounts * ~rollout.truncated)
    advantages = np.where(advantages < 0, (1 - optimism) * advantages, advantages).astype(np.float32)
    standardised = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    targets = (rollout.values + advantages) / agent.weights.get("value_scale", 1)
    seen, choices = agent.normalise(rollout.observations), (rollout.actions, rollout.log_probabilities)
    return Batch(rollout.keep, seen, rollout.action_masks, *choices, standardised, targets)


def clipped_objective(ratio: Array, advantage: Array, clip: float) -> Array:
    """PPO's objective, min(ratio * A, clip(ratio, 1 - clip, 1 + clip) * A).

    It uses a mask, because autograd's `minimum` would turn the backward pass from float32 into float64.
    """
    clipped = getval(ratio).clip(1 - clip, 1 + clip) * advantage
    is_lower = getval(ratio) * advantage <= clipped
    return ratio * (advantage * is_lower) + clipped * ~is_lower


def loss(
    weights: Weights, cell: cells.Cell, hidden: Array, batch: Batch, policy: Distribution, settings: Settings
) -> Array:
    """mean(value_coef * (V - target)^2 - objective), with the hidden states recomputed from `hidden` on."""
    of_cell = {name: weights[name] for name in weights if not name.startswith(cells.RESERVED)}
    keep = batch.keep
    batch = Batch(*(array.reshape(keep.size, *array.shape[2:]) for array in batch))  # flatten time and batch
    inputs = anp.reshape(layers.encode(weights, batch.observations), (*keep.shape, -1))
    states = cells.unroll(cell, of_cell, hidden, inputs, keep, SCANS[settings.gradient])
    features = layers.features(weights, anp.reshape(states, (keep.size, -1)))

    unmasked = heads.actor(weights, features, settings.bounded)
    outputs = masked(unmasked, batch.action_masks)
    logs = policy.log_probability(outputs, batch.actions)
    objective = clipped_objective(anp.exp(logs - batch.log_probabilities), batch.advantages, settings.clip)
    if batch.action_masks.size:  # add log P(an allowed action), so that the agent can also act with no mask
        objective = objective + policy.log_probability(unmasked, batch.actions) - logs
    if not isinstance(policy, Gaussian):
        objective = objective + settings.entropy_coef * policy.entropy(outputs)
    elif not settings.bounded:  # a mean far outside the action's range would stop the exploration
        objective = objective - settings.action_penalty * anp.sum(anp.square(outputs), axis=-1)
    error = heads.critic(weights, features, settings.bounded) - batch.value_targets
    return anp.sum(settings.value_coef * anp.square(error) - objective) / keep.size


def update(
    agent: ActorCritic, rollout: Rollout, policy: Distribution, optimiser: Any, done: float,
    settings: Settings, rng: Generator,
) -> Weights:  # fmt: skip
    """The weights after all the epochs on one rollout. `done` is the part of the run that has passed."""
    optimism = settings.optimism * max(0, 1 - (done / settings.optimism_until) ** 2)
    weights, batch = agent.weights, make_batch(rollout, agent, optimism, settings)
    weights = {name: array for name, array in weights.items() if name not in agent.STATISTICS}
    rates = dict.fromkeys(weights, settings.learning_rate * annealed(done))
    rates["feedback"] = settings.recurrent_learning_rate * annealed(done)
    for _ in range(settings.epochs):
        # A minibatch is a set of environments with all their steps, so that gradients can flow through time.
        for rows in np.array_split(rng.permutation(settings.num_envs), settings.minibatches):
            minibatch = Batch(*(array.take(rows, axis=1) for array in batch))
            gradient = grad(loss)(
                weights, agent.cell, rollout.first_hidden[rows], minibatch, policy, settings
            )
            weights = weights | optimiser.descend(weights, clip_gradient_norm(gradient, 1.0), rates)
    return weights


def untrained(
    task: Task, settings: Settings, cell: cells.Cell, initialiser: cells.Initialiser | None, rng: Generator
) -> ActorCritic:
    """An agent with first weights for the encoder, the cell, the head, the actor and the critic."""
    entries, units = task.observation_size, settings.units
    initialiser = initialiser or cells.usual_initialiser(cell)
    weights = cells.initialise(cell, initialiser, settings.encoder_units or entries, units, rng)
    if settings.encoder_units:
        weights |= layers.initial_weights("encoder", entries, settings.encoder_units, rng)
    for number in range(settings.head_layers):
        weights |= layers.initial_weights(f"head/{number}", units, settings.head_units, rng)
        units = settings.head_units
    weights |= heads.initial_weights(units, task.actions.size, settings.critic_bias)
    origin = {"first weights": describe(initialiser)}
    return ActorCritic(as_float32(weights), entries, task.actions, settings.bounded, cell, origin)


def distribution(actions: Actions, std: float) -> Distribution:
    """The stochastic policy that suits a task's actions."""
    if isinstance(actions, Continuous):
        return Gaussian(std)
    return Categorical() if isinstance(actions, Discrete) else MultiCategorical(actions.counts)


def train(
    tasks: Task | Sequence[Task],
    settings: Settings | None = None,
    seed: int = 0,
    cell: cells.Cell = elman.step,
    initial_weights: cells.Initialiser | None = None,
    optimiser: Optimiser = Adam,
    statistics: Callable[[Rollout], Weights] | None = None,
    succeeded: Callable[[Step], Array] = ends_with_reward,
    start: ActorCritic | None = None,
) -> Iterator[Progress]:
    """Check the arguments now, and train as the result is iterated over: one record for each rollout.

    Args:
        tasks: a task, or a curriculum of them from easy to hard.
        statistics: from each new rollout to the agent's `STATISTICS`, which normalise its inputs and values.
        succeeded: whether the episodes that a step ended were successes. A curriculum counts those.
        start: an agent to train further, in place of an untrained one.
    """
    levels = list(tasks) if isinstance(tasks, Sequence) else [tasks]
    if len({(task.observation_size, task.actions) for task in levels}) != 1:
        raise BadInput("A curriculum needs one or more tasks, all with the same observations and actions.")
    checks.seed(seed)
    task, settings, rng = levels[0], settings or Settings(), np.random.default_rng(seed)
    start = start or untrained(task, settings, cell, initial_weights, rng)
    numbers = settings.batch_size * start.state_size
    checks.whole("num_envs x rollout_steps x the state's size", numbers, 1, MAX_ROLLOUT)
    origin = {"learner": "batched", "settings": describe(settings), "seed": seed}
    origin |= {"optimiser": describe(optimiser), "first weights": start.origin.get("first weights")}
    rollouts, earlier_steps = math.ceil(settings.steps / settings.batch_size), start.origin.get("steps", 0)

    def run(agent: ActorCritic) -> Iterator[Progress]:
        descent, level = optimiser(agent.weights), 0
        collector = Collector(task, settings.num_envs, agent.state_size, rng, succeeded)
        for index in range(rollouts):
            done, steps = index / rollouts, (index + 1) * settings.batch_size
            std = settings.action_std + done * (settings.final_action_std - settings.action_std)
            policy = distribution(task.actions, std)
            if 0 < index < settings.num_envs:  # or episodes of equal length would all stay in step
                collector.restart(index)
            rollout = collector.collect(agent, policy, settings.rollout_steps)
            weights, scales = agent.weights, statistics(rollout) if statistics else {}
            if index or not statistics:  # the first rollout only measures the task's scales
                with np.errstate(all="ignore"):  # an overflow that matters is reported just below
                    weights = update(agent, rollout, policy, descent, done, settings, rng)
            agent = replace(agent, weights=weights | scales, origin=origin | {"steps": earlier_steps + steps})
            require_finite(agent.weights, f"within {steps:,} steps")

            # The mean return is NaN until every environment has ended an episode: the first are not typical.
            success, mean_return = float(collector.last_success.mean()), float(collector.last_return.mean())
            phase, measures = (f"level {level + 1}", {"success": success}) if levels[1:] else ("learning", {})
            measures |= {} if math.isnan(mean_return) else {"return": mean_return}
            yield Progress(agent, (index + 1) / rollouts, steps, phase, measures)
            if level + 1 < len(levels) and success > settings.promote_at:
                level += 1
                collector = Collector(levels[level], settings.num_envs, agent.state_size, rng, succeeded)

    return run(start)
