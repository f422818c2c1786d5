"""Our fast recurrent actor-critic. It is not the paper's rule, which `learners.online` follows.

It alternates two things: act for a stretch in many episodes at once, and then make a few updates from that
experience, in the manner of proximal policy optimisation (Schulman et al., 2017).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np
from autograd import grad
from numpy.random import Generator

from memrl_edu import checks
from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.errors import BadInput
from memrl_edu.learners.adam import limit_length
from memrl_edu.learners.batched_loss import Batch, loss, make_batch
from memrl_edu.learners.batched_settings import Settings
from memrl_edu.learners.experience import Explorer
from memrl_edu.learners.exploration import Gaussian, Softmax
from memrl_edu.learners.muon import Muon
from memrl_edu.learners.progress import Progress, require_finite
from memrl_edu.learners.scaling import Scaling
from memrl_edu.networks import cells, elman, heads
from memrl_edu.tasks.base import Discrete, Task


def train(
    tasks: Task | Sequence[Task],
    settings: Settings | None = None,
    seed: int = 0,
    cell: cells.Cell = elman.step,
    initial_weights: cells.Initialiser | None = None,
) -> Iterator[Progress]:
    """Learn a task, or a curriculum of them from easy to hard, and report after every round of updates.

    `cell` may be a step function of your own, with `initial_weights` to suit it.
    """
    curriculum = list(tasks) if isinstance(tasks, Sequence) else [tasks]
    if len({(task.observation_size, task.actions) for task in curriculum}) != 1:
        raise BadInput("A curriculum needs one or more tasks, all with the same observations and actions.")
    checks.seed(seed)
    task, settings, rng = curriculum[0], settings or Settings(), np.random.default_rng(seed)

    outputs = task.actions.count if isinstance(task.actions, Discrete) else len(task.actions.low)
    weights = cells.begin(cell, initial_weights, task.observation_size, settings.units, rng)
    weights |= heads.initial_weights(settings.units, outputs, settings.critic_bias)
    weights = {name: array.astype(np.float32) for name, array in weights.items()}
    origin = {"learner": "batched", "settings": asdict(settings), "seed": seed}
    agent = ActorCritic(weights, task.observation_size, task.actions, settings.bounded, cell, origin)
    return _rounds(agent, curriculum, settings, rng)


def _rounds(agent: ActorCritic, tasks: list[Task], settings: Settings, rng: Generator) -> Iterator[Progress]:
    weights, unroll = agent.weights, cells.choose_unroll(agent.cell, settings.gradient)
    matrices = [name for name, array in weights.items() if array.ndim == 2 and name != "actor"]
    optimiser, scaling = Muon(weights, matrices), Scaling(settings.discount)
    level, explorer = 1, Explorer(tasks[0], settings.episodes, settings.units, rng)

    rounds = math.ceil(settings.steps / settings.round_size)
    for index in range(rounds):
        done, steps = index / rounds, (index + 1) * settings.round_size
        exploration = Softmax() if isinstance(agent.actions, Discrete) else Gaussian(settings.noise_at(done))
        rates = {name: settings.rate_at(done, name) for name in weights}

        # Stagger the episodes. If all are equally long, they would otherwise stay at the same stage.
        if 0 < index < settings.episodes:
            explorer.restart(index)
        experience = explorer.collect(agent, exploration, settings.stretch)
        scales = scaling.update(experience) if settings.rescale else {}
        if not (scales and index == 0):  # the first stretch only tells us the task's units
            batch = make_batch(experience, agent, settings.optimism_at(done), settings)
            for rows in _minibatches(settings, rng):
                hidden, part = experience.first_hidden[rows], Batch(*(a.take(rows, axis=1) for a in batch))
                with np.errstate(all="ignore"):  # any overflow that matters is reported just below
                    gradient = grad(loss)(weights, hidden, part, unroll, exploration, settings)
                    weights = optimiser.descend(weights, limit_length(gradient, 1.0), rates)
        require_finite(weights | scales, f"within {steps:,} steps")
        agent = replace(agent, weights=weights | scales)

        # Until every place has finished an episode, the mean is NaN. The first to finish are not typical.
        success, mean_return = float(explorer.last_terminated.mean()), float(explorer.last_return.mean())
        phase, measures = (f"level {level}", {"success": success}) if len(tasks) > 1 else ("learning", {})
        measures |= {} if math.isnan(mean_return) else {"return": mean_return}
        yield Progress(agent, (index + 1) / rounds, steps, phase, measures)

        if level < len(tasks) and success > settings.promote_at:
            level, explorer = level + 1, Explorer(tasks[level], settings.episodes, settings.units, rng)


def _minibatches(settings: Settings, rng: Generator) -> Iterator[np.ndarray]:
    """Which episodes each update reads. They stay whole in time, so that the gradient can flow back."""
    for _ in range(settings.epochs):
        yield from np.array_split(rng.permutation(settings.episodes), settings.minibatches)
