"""The rule of Utsunomiya and Shibata, equations 1 to 3, in plain autograd. This is its definition."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import autograd.numpy as np
from autograd import grad
from autograd.tracer import getval

from memrl_edu import checks
from memrl_edu.arrays import Array, Weights
from memrl_edu.learners.td import td_error
from memrl_edu.networks import elman, heads
from memrl_edu.tasks.simulation import Simulation

TARGET_BOUND = 0.4  # the sigmoid only approaches 0.5, so chasing it would drive the weights to infinity

History = Sequence[
    tuple[Array, Array, Array]
]  # for each recent step: hidden before, observation, hidden after


@dataclass(frozen=True)
class Rule:
    """The rule's constants, as in the paper."""

    discount: float = 0.96
    rate: float = 0.2
    feedback_rate: float = 0.05
    window: int = 20  # the most steps that backpropagation through time traces back

    def __post_init__(self) -> None:
        checks.between("discount", self.discount, 0, 1)
        checks.between("rate", self.rate, 0, 1e6)
        checks.between("feedback_rate", self.feedback_rate, 0, 1e6)
        checks.whole("window", self.window, 1, 1000)


def targets(value: Array, output: Array, noise: Array, error: Array) -> tuple[Array, Array]:
    """What the critic (eq. 1) and the actor (eq. 2) should have said, given the TD error.

    The actor moves towards its noise after a good surprise, and away from it after a bad one.
    """
    critic = np.clip(value + error, heads.CRITIC_OFFSET - TARGET_BOUND, heads.CRITIC_OFFSET + TARGET_BOUND)
    return critic, np.clip(output + noise * error, -TARGET_BOUND, TARGET_BOUND)


def replay(weights: Weights, history: History) -> Array:
    """The newest hidden state, as a function of the weights that autograd can trace back through `history`.

    The weights have moved since those steps were taken, but the rule does not run them again: it uses the
    activations that it stored. `change` is always 0, so each value is the stored one, and yet a gradient
    passes through it with the stored slope.
    """
    hidden = history[0][0]
    for _, observation, stored in history:
        drive = elman.drive(weights, hidden, observation)
        change = drive - getval(drive)
        hidden = stored + elman.slope(stored) * change
    return hidden


def loss(weights: Weights, history: History, critic_target: Array, actor_target: Array) -> Array:
    """Half the squared error of the newest outputs."""
    hidden = replay(weights, history)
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
        self.history: deque = deque(maxlen=self.rule.window)

    def learn(self, noises: Array, size: float) -> tuple[int, float, bool]:
        """Take a step for each row of `noises`, times `size`, unless the episode terminates first.

        Returns the steps taken, the reward earned and whether it terminated.
        """
        earned = 0.0
        for steps, noise in enumerate(noises, start=1):
            reward, terminated = self.step(size * noise)
            earned += reward
            if terminated:
                return steps, earned, True
        return len(noises), earned, False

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
            name: array - (rule.feedback_rate if name == "feedback" else rule.rate) * gradient[name]
            for name, array in weights.items()
        }
        return reward.item(), terminated.item()
