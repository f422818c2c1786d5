"""A search by successive halving (Jamieson and Talwalkar, 2016): race a few recipes, and keep the winner.

No one cell or discount suits every task, but the ranking shows early.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from memrl_edu import checks
from memrl_edu.agents.base import Agent
from memrl_edu.analysis.playback import follow
from memrl_edu.analysis.returns import VALIDATION, fresh_generator
from memrl_edu.arrays import Array
from memrl_edu.errors import BadInput
from memrl_edu.experiments.gym_ppo import Recipe
from memrl_edu.experiments.training import Training
from memrl_edu.experiments.tuning.checkpoints import FULL, surely_reaches
from memrl_edu.gym.outside import GymTask, draw_seeds
from memrl_edu.learners.batched import Settings
from memrl_edu.learners.progress import Progress
from memrl_edu.networks import attention, elman, gru, linear
from memrl_edu.settings import Changes, choose

STEPS = 2_000_000  # the default budget
SHARED = Settings(
    num_envs=64,
    epochs=2,
    minibatches=2,
    encoder_units=64,
    head_layers=2,
    head_units=64,
    value_coef=1.0,
    learning_rate=0.01,
    recurrent_learning_rate=0.01,
)
SHORT = replace(SHARED, discount=0.5, gae_lambda=0.8, entropy_coef=0.15)  # for rewards that come at once
LONG = replace(SHARED, discount=0.98, gae_lambda=0.9, entropy_coef=0.03)
WIDE_WINDOW = partial(attention.initial_weights, window=96, size=4)
CANDIDATES = {
    "GRU, discount 0.5": Recipe(SHORT, gru.step),
    "linear, discount 0.5": Recipe(SHORT, linear.step),
    "attention, discount 0.5": Recipe(replace(SHORT, encoder_units=0), attention.step, WIDE_WINDOW),
    "GRU, discount 0.98": Recipe(LONG, gru.step),
    "linear, discount 0.98": Recipe(LONG, linear.step),
    "Elman, discount 0.98": Recipe(LONG, elman.step),
}
ROUNDS = ((0.04, 2), (0.08, 1))  # the part of the budget for each runner, and how many of them go on
FEWEST_ROLLOUTS = 12  # in a runner's first round; a small budget gets fewer environments to allow that
CHECKPOINTS, JUDGING = 8, 0.008  # of the winner; and the part of the budget that judges each one
CALMER = 0.3  # the winner's learning rates, beside those of the race. It also gets twice the environments


def race(world: GymTask, seed: int, changes: Changes, **options: Any) -> Iterator[Progress]:
    """The `changes` and the recipe's `options` apply to every candidate, but `steps` is the total."""
    if "discount" in changes:
        raise BadInput("A search chooses the discount, so leave that setting out.")
    shared = choose(replace(SHARED, steps=STEPS), changes)
    steps = shared.steps
    fitting = int(ROUNDS[0][0] * steps) // (FEWEST_ROLLOUTS * shared.rollout_steps)
    changes = {"num_envs": min(max(fitting, 2), SHARED.num_envs), **changes}
    options = {"previous_action": True, **options}
    recipes = {
        name: replace(recipe, settings=choose(recipe.settings, changes), **options)
        for name, recipe in CANDIDATES.items()
    }
    for recipe in recipes.values():
        least = math.ceil(2 * recipe.settings.batch_size / ROUNDS[0][0])
        checks.whole("steps, for a search,", steps, least, 10**9)
        _calmer(recipe).train(world, seed)  # a mistake shows now, and not in a worker or after the race
    return _Search(world, seed, steps).run(recipes)


class _Search:
    """Counts every step: the runners', the winner's, and those that judge them."""

    def __init__(self, world: GymTask, seed: int, steps: int) -> None:
        self.world, self.seed, self.steps = world, seed, steps
        self.seeds = iter(draw_seeds(len(ROUNDS) + 1, np.random.default_rng(seed)))
        self.spent, self.rounds = 0, list[dict[str, float]]()

    def run(self, recipes: dict[str, Recipe]) -> Iterator[Progress]:
        from joblib import Parallel, cpu_count, delayed  # slow to import

        for number, (share, survivors) in enumerate(ROUNDS, start=1):
            leg = delayed(partial(_leg, self.world, next(self.seeds), int(share * self.steps)))
            ends = Parallel(min(cpu_count(), len(recipes)), return_as="generator")(map(leg, recipes.values()))
            agents, returns = {}, {}
            for name, (agents[name], steps, returns[name]) in zip(recipes, ends, strict=True):
                self.spent += steps
                if len(agents) == len(recipes) and np.isnan([*returns.values()]).any():  # episodes are long
                    returns = {name: float(self.judge(agent)[0].mean()) for name, agent in agents.items()}
                ranked = sorted(returns, key=lambda name: np.nan_to_num(-returns[name], nan=np.inf))
                best = {} if math.isnan(returns[ranked[0]]) else {"return": returns[ranked[0]]}
                yield self.progress(agents[ranked[0]], ranked[0], f"race {number} of {len(ROUNDS)}", best)
            self.rounds.append({name: returns[name] for name in ranked})
            recipes = {name: recipes[name].resuming(agents[name]) for name in ranked[:survivors]}
        yield from self.finish(*recipes.popitem())

    def finish(self, winner: str, recipe: Recipe) -> Iterator[Progress]:
        """Train the winner on the rest of the budget, and keep its best checkpoint."""
        recipe = _within(_calmer(recipe), self.steps - self.spent - int(CHECKPOINTS * JUDGING * self.steps))
        best, best_return, judged = None, -math.inf, 0
        for record in recipe.train(self.world, next(self.seeds)):
            self.spent += recipe.settings.batch_size
            over = record.done == 1
            if over or record.done * CHECKPOINTS >= judged + 1:
                (returns, are_whole), judged = self.judge(record.agent), judged + 1
                if not are_whole:  # the budget is too small to tell, so trust the latest
                    best, best_return = None, -math.inf
                elif returns.mean() >= best_return:
                    best, best_return = record.agent, float(returns.mean())
                    over |= len(returns) >= FULL and surely_reaches(returns, self.world.reward_threshold)
            measures = record.measures | ({"best return": best_return} if best else {})
            progress = self.progress(best or record.agent, winner, winner, measures)
            yield replace(progress, done=1.0) if over else progress
            if over:
                return

    def judge(self, agent: Agent) -> tuple[Array, bool]:
        """Returns without noise, and whether the budget let them finish. Four episodes show how many fit."""
        rng, allowed = fresh_generator(self.seed, VALIDATION), JUDGING * self.steps

        def play(count: int, longest: int) -> tuple[Array, int]:
            earned, used = np.zeros(count), 0
            for turn in follow(self.world.start_trial(count, rng), agent.act, longest):
                earned, used = earned + turn.step.reward * turn.live, used + int(turn.live.sum())
            self.spent += used
            return earned, used

        longest = min(self.world.patience, int(allowed / 4))
        returns, used = play(4, longest)
        if more := min(int(0.9 * (allowed - used) * 4 / used), 500):
            returns = np.append(returns, play(more, self.world.patience)[0])
        return returns, bool(more) or longest == self.world.patience

    def progress(self, agent: Any, leader: str, phase: str, measures: dict[str, float]) -> Progress:
        origin = agent.origin | {"search": {"winner": leader, "rounds": list(self.rounds)}}
        return Progress(
            replace(agent, origin=origin), min(self.spent / self.steps, 1), self.spent, phase, measures
        )


def _leg(world: GymTask, seed: int, steps: int, recipe: Recipe) -> tuple[Any, int, float]:
    """One runner's round: its agent, its steps, and its return in the last third, or NaN if it has none."""
    returns = []
    for record in Training(_within(recipe, steps).train(world, seed)):
        if record.done > 2 / 3 and "return" in record.measures:
            returns.append(record.measures["return"])
    return record.agent, record.steps, float(np.mean(returns)) if returns else math.nan


def _calmer(recipe: Recipe) -> Recipe:
    """The recipe for the winner's long run."""
    rates = {
        name: CALMER * getattr(recipe.settings, name) for name in ("learning_rate", "recurrent_learning_rate")
    }
    return replace(recipe, settings=choose(recipe.settings, rates, num_envs=2 * recipe.settings.num_envs))


def _within(recipe: Recipe, steps: int) -> Recipe:
    """The recipe with as many whole rollouts as fit into `steps`."""
    size = recipe.settings.batch_size
    return replace(recipe, settings=replace(recipe.settings, steps=max(steps // size, 2) * size))
