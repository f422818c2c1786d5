"""The robot task, under our batched learner or the paper's online rule."""

from collections.abc import Iterator, Sequence
from typing import Any

from memrl_edu import checks
from memrl_edu.analysis import robot_scores
from memrl_edu.errors import BadInput, FellShort
from memrl_edu.experiments import resuming
from memrl_edu.experiments.training import Training
from memrl_edu.experiments.tuning.muon import Muon
from memrl_edu.fast.scan import SCANS
from memrl_edu.learners import batched, online
from memrl_edu.learners.progress import Progress
from memrl_edu.networks import cell_names, cells, elman
from memrl_edu.settings import Changes, Gradient, choose
from memrl_edu.tasks.robot import Robot

NOTES = {
    "batched": "This is recurrent PPO, not the paper's rule. The network and the reward are the paper's.",
    "online": "This is the paper's own rule: one robot, and an update at every step.",
}

BATCHED = batched.Settings(
    steps=850_000,
    units=50,
    bounded=True,
    critic_bias=-2.0,
    num_envs=256,
    rollout_steps=16,
    epochs=1,
    minibatches=4,
    discount=0.96,
    gae_lambda=0.7,
    value_coef=10.0,
    learning_rate=0.04,
    recurrent_learning_rate=0.015,
    action_std=0.3,
    final_action_std=0.15,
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
    gradient: Gradient | None = None,
    cell: cells.Cell | str | None = None,
    initial_weights: cells.Initialiser | None = None,
    settings: batched.Settings | online.Settings | Changes | None = None,
    resume: resuming.Resume | None = None,
) -> Training:
    """Set up a run. `steps` is its budget, and `gradient="autograd"` takes the plain, slow path.

    The batched learner also takes another `cell`, with its `initial_weights`, or an agent to `resume`.
    `settings` may be a dict of changes to the learner's own.
    """
    checks.one_of("learner", learner, NOTES)
    checks.one_of("gradient", gradient or "fast", SCANS)
    given: Any = settings
    step, initialiser = cell_names.resolve(cell or elman.step)
    if learner == "batched" and resume is not None:
        agent = resuming.load(resume, cell)
        if agent.origin.get("task") != "robot" or initial_weights:
            raise BadInput(
                "Only an agent of the task 'robot' can be resumed on it, and without initial_weights."
            )
        chosen = resuming.settings_for(agent, BATCHED, given, steps=steps, gradient=gradient)
        stream = require_mastery(batched.train(BATCHED_LEVELS, chosen, seed, optimiser=Muon, start=agent))
    elif learner == "batched":
        chosen = choose(BATCHED, given, steps=steps, gradient=gradient)
        stream = learn(BATCHED_LEVELS, chosen, seed, step, initial_weights or initialiser)
    elif cells.identify(step) != "elman" or initial_weights or resume is not None:
        raise BadInput(
            "The online rule is the paper's, from the paper's start: it takes no other cell or agent."
        )
    elif gradient == "autograd":
        stream = online.train(ONLINE_LEVELS, choose(online.Settings(), given, steps=steps), seed)
    else:
        from memrl_edu.fast.online_rule import Learner  # only now, because numba is slow to import

        stream = online.train(ONLINE_LEVELS, choose(online.Settings(), given, steps=steps), seed, Learner)
    return Training(stream, lambda agent: robot_scores.score(agent.act), NOTES[learner], task="robot")


def learn(
    levels: Sequence[Robot],
    settings: batched.Settings,
    seed: int,
    cell: cells.Cell,
    initial_weights: cells.Initialiser | None = None,
) -> Iterator[Progress]:
    """PPO with Muon, by default from the paper's initial weights."""
    initial_weights = initial_weights or cells.usual_initialiser(cell, for_elman=elman.initial_weights)
    return require_mastery(batched.train(levels, settings, seed, cell, initial_weights, Muon))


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
