"""TD actor-critic with truncated BPTT: the rule of Utsunomiya and Shibata, equations 1 to 3."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import autograd.numpy as np
from autograd import grad
from autograd.tracer import getval

from memrl_edu.arrays import Array, Weights
from memrl_edu.learners.td import td_error
from memrl_edu.networks import elman, heads
from memrl_edu.settings import Checked, Factor, Fraction
from memrl_edu.tasks.simulation import Simulation

TARGET_BOUND = 0.4  # the sigmoid only approaches 0.5, so chasing it would drive the weights to infinity

History = Sequence[tuple[Array, Array, Array]]  # for each recent step: h before, observation, h after


@dataclass(frozen=True)
class Rule(Checked):
    """The rule's constants, as in the paper."""

    discount: Fraction = 0.96
    learning_rate: Factor = 0.2
    recurrent_learning_rate: Factor = 0.05
    bptt_steps: Annotated[int, 1, 1000] = 20  # truncated BPTT goes back this far at most


def targets(value: Array, output: Array, noise: Array, error: Array) -> tuple[Array, Array]:
    """The critic's target V + delta (eq. 1), and the actor's target A + noise * delta (eq. 2), both clipped.

    So the actor moves towards its noise if the TD error is positive, and away from it if it is negative.
    """
    critic = np.clip(value + error, heads.CRITIC_OFFSET - TARGET_BOUND, heads.CRITIC_OFFSET + TARGET_BOUND)
    return critic, np.clip(output + noise * error, -TARGET_BOUND, TARGET_BOUND)


def stored_unroll(weights: Weights, history: History) -> Array:
    """The newest hidden state, (1, units), as a function of the weights through all of `history`.

    The weights have changed since those steps, but the rule does not recompute the hidden states: it uses the
    stored ones. `getval` is a stop-gradient, so z - getval(z) has the value 0 and the gradient of z.
    """
    hidden = history[0][0]
    for _, observation, stored in history:
        z = elman.pre_activation(weights, hidden, observation)
        hidden = stored + elman.slope(stored) * (z - getval(z))
    return hidden


def loss(weights: Weights, history: History, critic_target: Array, actor_target: Array) -> Array:
    """((V - critic target)^2 + |A - actor target|^2) / 2, for the newest step alone."""
    hidden = stored_unroll(weights, history)
    critic_error = heads.critic(weights, hidden) - critic_target
    actor_error = heads.actor(weights, hidden) - actor_target
    return 0.5 * (np.sum(critic_error**2) + np.sum(actor_error**2))


class Learner:
    """Acts in one episode at a time, and updates its weights after every step."""

    STEPS_PER_REPORT = 25

    def __init__(self, weights: Weights, rule: Rule) -> None:
        self.weights, self.rule = weights, rule

    def begin(self, task: Simulation, start: Array) -> None:
        """Start an episode from a state, a batch of one, with an empty memory."""
        self.task, self.state = task, start
        self.hidden = np.zeros((1, len(self.weights["bias"])))
        self.history: deque = deque(maxlen=self.rule.bptt_steps)

    def learn(self, noises: Array, size: float) -> tuple[int, float, float, bool]:
        """Take a step for each row of `noises`, times `size`, unless the episode terminates first.

        Returns the steps taken, the sum of their rewards, the last reward, and whether it terminated.
        """
        earned = 0.0
        for steps, noise in enumerate(noises, start=1):
            reward, terminated = self.step(size * noise)
            earned += reward
            if terminated:
                return steps, earned, reward, True
        return len(noises), earned, reward, False

    def step(self, noise: Array) -> tuple[float, bool]:
        """Act, see what came of it, and learn from that."""
        weights, rule = self.weights, self.rule
        observation = self.task.observe(self.state)
        before, self.hidden = self.hidden, elman.step(weights, self.hidden, observation)
        self.history.append((before, observation, self.hidden))
        value, output = heads.critic(weights, self.hidden), heads.actor(weights, self.hidden)

        self.state, reward, terminated = self.task.advance(self.state, output + noise)
        next_value = heads.critic(weights, elman.step(weights, self.hidden, self.task.observe(self.state)))
        error = td_error(reward, value, next_value, rule.discount * ~terminated)

        gradient = grad(loss)(weights, self.history, *targets(value, output, noise, error))
        self.weights = {
            name: array
            - (rule.recurrent_learning_rate if name == "feedback" else rule.learning_rate) * gradient[name]
            for name, array in weights.items()
        }
        return reward.item(), terminated.item()
