"""The paper's whole learner: its rule at every step, under the curriculum and stopping rule of Table 1."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from memrl_edu import checks
from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput, FellShort
from memrl_edu.learners import online_rule
from memrl_edu.learners.progress import Progress, require_finite
from memrl_edu.networks import elman, heads
from memrl_edu.settings import Checked, Count, Fraction
from memrl_edu.tasks.base import Continuous


class Level(NamedTuple):
    """One stage of a curriculum. An episode's length is bounded by the task's `time_limit`."""

    task: Any  # a `Simulation` with continuous actions
    noise: float  # the exploration is uniform within +- this, at the level's first episode


@dataclass(frozen=True)
class Settings(Checked):
    """The paper's values, except for `steps`: it set no budget."""

    steps: Annotated[int, 1, 10**9] = 6_000_000
    units: Annotated[int, 1, 2048] = 50
    rule: online_rule.Rule = field(default_factory=online_rule.Rule)
    noise_decay: Fraction = 5e-5  # the noise shrinks by exp(-this) with each episode of a level
    success_within: Count = 50  # steps, in which an episode must end with a positive reward
    streak: Count = 100  # this many successes in a row finish a level


def train(
    levels: Sequence[Level],
    settings: Settings | None = None,
    seed: int = 0,
    learner: type[Any] = online_rule.Learner,
) -> Iterator[Progress]:
    """Learn until the last level is finished, and raise `FellShort` if the budget runs out first.

    `learner` is the rule's definition in autograd, or its compiled twin `fast.online_rule.Learner`.
    """
    if not levels or not all(isinstance(level.task.actions, Continuous) for level in levels):
        raise BadInput("The online rule needs one or more levels, each a task with continuous actions.")
    for level in levels:
        checks.between("noise", level.noise, 0, 1000)
    checks.seed(seed)
    task, settings, rng = levels[0].task, settings or Settings(), np.random.default_rng(seed)
    weights = elman.initial_weights(task.observation_size, settings.units, rng)
    weights |= heads.initial_weights(settings.units, len(task.actions.low))
    origin = {"learner": "online", "settings": asdict(settings), "seed": seed}
    agent = ActorCritic(weights, task.observation_size, task.actions, origin=origin)
    return _Curriculum(agent, learner(weights, settings.rule), levels, settings, rng).run()


class _Curriculum:
    """Hands the learner its episodes and its noise, and keeps count."""

    def __init__(
        self,
        agent: ActorCritic,
        learner: Any,
        levels: Sequence[Level],
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        self.agent, self.learner, self.levels, self.settings = agent, learner, levels, settings
        self.start_rng, self.noise_rng = rng.spawn(2)
        self.steps, self.episodes, self.level, self.best_streak = 0, 0, 0, 0
        self.success, self.mean_return = 0.0, 0.0  # running means over about 100 episodes
        self.noises = np.empty((0, 0))  # drawn ahead, up to the next report

    def run(self) -> Iterator[Progress]:
        for index, level in enumerate(self.levels):
            self.level, self.best_streak, streak = index, 0, 0
            for count, start in enumerate(self.starts(level)):
                size = level.noise * math.exp(-self.settings.noise_decay * count)
                succeeded = yield from self.episode(level, start, size)
                streak = streak + 1 if succeeded else 0
                self.best_streak = max(streak, self.best_streak)
                if streak == self.settings.streak:
                    break
        yield self.report()

    def starts(self, level: Level) -> Iterator[Array]:
        while True:
            yield from level.task.draw(1024, self.start_rng)[:, None]

    def episode(self, level: Level, start: Array, size: float) -> Generator[Progress, None, bool]:
        """Play one episode, reporting whenever the noise runs out. Returns whether it was a success."""
        self.learner.begin(level.task, start)
        length, earned, last_reward, terminated = 0, 0.0, 0.0, False
        while not terminated and length < level.task.time_limit:
            if not len(self.noises):
                yield self.report()
                self.draw_noise(len(level.task.actions.low))
            steps, reward, last_reward, terminated = self.learner.learn(
                self.noises[: level.task.time_limit - length], size
            )
            self.noises = self.noises[steps:]
            self.steps, length, earned = self.steps + steps, length + steps, earned + reward

        succeeded = terminated and last_reward > 0 and length <= self.settings.success_within
        self.episodes += 1
        self.success += 0.01 * (succeeded - self.success)
        self.mean_return += 0.01 * (earned - self.mean_return)
        return succeeded

    def draw_noise(self, entries: int) -> None:
        left = self.settings.steps - self.steps
        if left <= 0:
            raise FellShort(
                f"Training failed: its budget of {self.steps:,} steps ran out on level {self.level + 1} of "
                f"{len(self.levels)}, before {self.settings.streak} successes in a row."
            )
        self.noises = self.noise_rng.uniform(-1, 1, (min(left, self.learner.STEPS_PER_REPORT), entries))

    def report(self) -> Progress:
        weights = self.learner.weights
        require_finite(weights, f"within {self.steps:,} steps")
        agent = replace(self.agent, weights=weights, origin={**self.agent.origin, "episodes": self.episodes})
        done = (self.level + self.best_streak / self.settings.streak) / len(self.levels)
        measures = {"success": self.success, "return": self.mean_return}
        return Progress(agent, done, self.steps, f"level {self.level + 1}", measures)
