"""The robot task, under our batched learner or the paper's online rule."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from memrl_edu import checks
from memrl_edu.analysis import robot_scores
from memrl_edu.errors import BadInput, FellShort
from memrl_edu.experiments.training import Training
from memrl_edu.learners import batched, online
from memrl_edu.learners.progress import Progress
from memrl_edu.networks import cells, elman
from memrl_edu.tasks.robot import Robot

NOTES = {
    "batched": "This fast learner is ours, not the paper's rule. The network and the reward are the paper's.",
    "online": "This is the paper's own rule: one robot, and an update at every step.",
}

BATCHED = batched.Settings(
    steps=850_000,
    units=50,
    bounded=True,
    critic_bias=-2.0,
    rescale=False,
    episodes=256,
    stretch=16,
    epochs=1,
    minibatches=4,
    discount=0.96,
    trace=0.7,
    critic_weight=10.0,
    rate=0.04,
    feedback_rate=0.015,
    noise=0.3,
    final_noise=0.15,
    optimism=0.98,
    promote_at=0.85,  # promoted sooner, a robot that wins by circling can collapse on level 3
)
BATCHED_LEVELS = (Robot(level=1), Robot(level=2), Robot(level=3))
MASTERY = 0.6  # a run that ends below this success, noise and all, has failed

ONLINE_LEVELS = (  # the paper's Table 1
    online.Level(Robot(level=1, time_limit=10_000), noise=0.5),
    online.Level(Robot(level=2, time_limit=5_000), noise=0.4),
    online.Level(Robot(level=3, time_limit=3_000), noise=0.3),
)


def prepare(
    seed: int = 0,
    learner: str = "batched",
    steps: int | None = None,
    gradient: str = "fused",
    cell: cells.Cell = elman.step,
    initial_weights: cells.Initialiser | None = None,
) -> Training:
    """Set up a run. `steps` is its budget, and `gradient="autograd"` takes the plain, slow path.

    The batched learner also takes another `cell`, with its `initial_weights`.
    """
    checks.one_of("learner", learner, NOTES)
    checks.one_of("gradient", gradient, cells.GRADIENTS)
    budget: dict[str, Any] = {} if steps is None else {"steps": steps}
    if learner == "batched":
        settings = replace(BATCHED, gradient=gradient, **budget)
        begin = initial_weights or cells.INITIALISERS.get(cell, elman.initial_weights)
        stream = require_mastery(batched.train(BATCHED_LEVELS, settings, seed, cell, begin))
    elif cell is not elman.step or initial_weights:
        raise BadInput("The online rule is the paper's, for the paper's network: it takes no other cell.")
    elif gradient == "autograd":
        stream = online.train(ONLINE_LEVELS, online.Settings(**budget), seed)
    else:
        from memrl_edu.learners import online_compiled  # only now, because numba is slow to import

        stream = online.train(ONLINE_LEVELS, online.Settings(**budget), seed, online_compiled.Learner)
    return Training(stream, lambda agent: robot_scores.score(agent.act), NOTES[learner], task="robot")


def require_mastery(stream: Iterator[Progress]) -> Iterator[Progress]:
    """Pass a batched run on, and fail it if it does not end by passing the last level."""
    for record in stream:
        yield record
    success = record.measures["success"]
    if record.phase != f"level {len(BATCHED_LEVELS)}" or success < MASTERY:
        raise FellShort(
            f"Training failed: its budget of {record.steps:,} steps ran out on {record.phase} of "
            f"{len(BATCHED_LEVELS)}, with {success:.0%} of episodes won."
        )
