"""Acting with noise in a batch of episodes, and keeping what a learner needs to know of it."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.arrays import Array
from memrl_edu.learners.exploration import Exploration
from memrl_edu.networks import heads
from memrl_edu.tasks.base import Task


class Experience(NamedTuple):
    """A stretch of time in a batch of episodes. All arrays but the first are (time, batch, ...)."""

    first_hidden: Array  # (batch, units): the memory carried in from the stretch before
    keep: Array  # 0 at the first step of an episode, 1 elsewhere
    observations: Array
    choices: Array  # the actor's, noise included
    log_probabilities: Array
    values: Array
    next_values: Array  # of where each action led, even if the episode ended there
    rewards: Array
    terminated: Array
    truncated: Array


class Explorer:
    """Runs a batch of episodes a stretch at a time. Episodes and memories carry on between stretches."""

    def __init__(self, task: Task, count: int, units: int, rng: Generator) -> None:
        self.episodes, self.rng = task.start(count, rng), rng
        self.hidden = np.zeros((count, units), np.float32)
        self.keep = np.zeros(count, np.float32)
        # For each place in the batch: the reward so far, and how its last whole episode went.
        self.earned = np.zeros(count)
        self.last_return = np.full(count, np.nan)
        self.last_terminated = np.zeros(count, bool)

    def collect(self, agent: ActorCritic, exploration: Exploration, steps: int) -> Experience:
        """Take `steps` steps in every episode."""
        first_hidden, rows = self.hidden, []
        for _ in range(steps):
            observation, keep = self.episodes.observation, self.keep
            self.hidden = agent.cell(agent.weights, self.hidden * keep[:, None], agent.perceive(observation))
            output = heads.actor(agent.weights, self.hidden, agent.bounded)
            choice = exploration.sample(output, self.rng)
            step = self.episodes.step(agent.command(choice))
            rows.append((keep, observation, self.hidden, output, choice, *step))
            self._book(step.reward, step.terminated, step.terminated | step.truncated)
        keep, observations, hidden, outputs, choices, reached, rewards, terminated, truncated = (
            np.array(column) for column in zip(*rows, strict=True)
        )

        # A step's next value is the next row's, unless a time-out or the stretch's end came between them.
        values = agent.value(np.concatenate(hidden)).reshape(keep.shape)
        next_values, cut = np.roll(values, -1, axis=0), truncated.copy()
        cut[-1] = True
        next_values[cut] = agent.value(agent.cell(agent.weights, hidden[cut], agent.perceive(reached[cut])))

        logs = exploration.log_probability(outputs, choices)
        return Experience(
            first_hidden,
            keep,
            observations,
            choices,
            logs,
            values,
            next_values,
            rewards,
            terminated,
            truncated,
        )

    def restart(self, place: int) -> None:
        """Between two stretches, give up one episode and begin another."""
        self.episodes.restart(np.array([place]))
        self.keep[place] = self.earned[place] = 0

    def _book(self, reward: Array, terminated: Array, ended: Array) -> None:
        self.keep = 1 - ended.astype(np.float32)
        self.earned += reward
        np.copyto(self.last_return, self.earned, where=ended)
        np.copyto(self.last_terminated, terminated, where=ended)
        self.earned *= self.keep
