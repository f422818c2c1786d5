"""What a log alone can tell about the RCNN that was learned from it: checks of the model and the policy."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array
from memrl_edu.learners.logs import Log, thinned
from memrl_edu.learners.objective import Objective
from memrl_edu.learners.rcnn_dynamics import cut, full_moments, prediction_error
from memrl_edu.networks import rcnn

ERROR_RATIO = 0.9  # the model's error must be below this share of each baseline's
BELOW_CONSTANT, BELOW_PROMISE = 0.03, 0.25  # how far a policy may fall below each, as a share of the stakes
EPISODES, CONSTANTS = 40, 21  # that are tried in the second model, at most
REGRESSORS = 64  # of the baseline without actions, at most


class ModelCheck(NamedTuple):
    """Root mean square errors on held-out decisions, (steps ahead, entries), in the log's units."""

    error: Array
    no_change: Array  # of the prediction that nothing changes
    no_effect: Array  # of the better of two predictions that ignore the actions
    rewarded: Array  # (entries,): whether the reward depends on each entry

    def faults(self, names: Sequence[str]) -> list[str]:
        """The model must beat both baselines, at its furthest step, in an entry that the reward reads."""
        beats = [self.error[-1] < ERROR_RATIO * baseline[-1] for baseline in (self.no_change, self.no_effect)]
        if (beats[0] & beats[1] & self.rewarded).any():
            return []
        baseline = "actions do nothing" if (beats[0] & self.rewarded).any() else "nothing changes"
        entries = ", ".join(name for name, used in zip(names, self.rewarded, strict=True) if used)
        return [f'on held-out decisions the model predicts {entries} hardly or no better than "{baseline}"']


class PolicyCheck(NamedTuple):
    """Mean rewards of a step, in the second half of imagined episodes."""

    promised: float  # the policy's, in the model that it was trained in
    delivered: float  # the policy's, in a second model
    best_constant: float  # in the second model, of the best action that never changes
    median_constant: float

    @property
    def is_beaten(self) -> bool:
        """Whether a constant action does better in the second model, against the first one's promise."""
        return self.delivered < self.best_constant < self.promised

    def faults(self) -> list[str]:
        """Shortfalls are measured against the stakes: what the best choice gains over an arbitrary one."""
        stakes = max(self.promised, self.best_constant) - self.median_constant
        earns = f"in a second model the policy earns {self.delivered:.3g} a step"
        if not self.delivered >= self.best_constant - BELOW_CONSTANT * stakes:  # NaN fails too
            return [f"{earns}, where a constant action earns {self.best_constant:.3g}"]
        if not self.delivered >= self.promised - BELOW_PROMISE * stakes:
            return [f"{earns}, where its own model promised {self.promised:.3g}"]
        return []


def check_model(model: Rcnn, log: Log, held_out: Log, objective: Objective, steps: int) -> ModelCheck:
    """Compare `model`, which was fitted to `log`, with two baselines. None of the three has a dead time."""
    past = min(model.past, REGRESSORS // log.observation_size)

    def histories_and_changes(part: Log) -> tuple[Array, Array]:
        seen, _, targets, _ = cut(part, full_moments(part, steps), model, past, steps)
        return np.hstack([*seen, np.ones((seen.shape[1], 1))]), np.hstack(targets[past:] - seen[-1])

    def root_mean_square(errors: Array) -> Array:
        return np.sqrt(np.mean(errors**2, axis=0)).reshape(steps, -1) * model.weights["scale"]

    histories, changes = histories_and_changes(held_out)
    autoregression = np.linalg.lstsq(*histories_and_changes(log))[0]
    D, mean_action = model.weights["D"], model.code.encode(thinned(log.actions, 10_000)).mean(axis=0)
    blind = model.weights | {"D": np.zeros_like(D), "theta": model.weights["theta"] + mean_action @ D}
    no_effect = np.minimum(
        root_mean_square(histories @ autoregression - changes),
        prediction_error(replace(model, weights=blind), held_out, steps),
    )
    error = prediction_error(model, held_out, steps)
    return ModelCheck(error, root_mean_square(changes), no_effect, _rewarded(model, log, objective))


def check_policy(agent: Rcnn, second: Rcnn, log: Log, objective: Objective, steps: int) -> PolicyCheck:
    """Let `agent` control its own model and a `second` one, from the starts of episodes."""
    starts = thinned(objective.first_observations(log), EPISODES)
    logged = np.unique(thinned(log.actions, 10_000), axis=0)
    constants = logged[np.linspace(0, len(logged) - 1, min(len(logged), CONSTANTS)).round().astype(int)]
    held = np.repeat(constants, len(starts), axis=0)

    def earned(model: Rcnn, act: Callable, starts: Array) -> Array:
        return _rewards(model, act, starts, objective, steps)[steps // 2 :].mean(axis=0)

    by_constant = earned(second, lambda seen, memory: (held, None), np.tile(starts, (len(constants), 1)))
    by_constant = by_constant.reshape(len(constants), -1).mean(axis=1)
    promised, delivered = (float(earned(model, agent.act, starts).mean()) for model in (agent, second))
    return PolicyCheck(promised, delivered, float(by_constant.max()), float(np.median(by_constant)))


def _rewards(model: Rcnn, act: Callable, starts: Array, objective: Objective, steps: int) -> Array:
    """The rewards, (steps, batch), once the first action has arrived, with `model` in place of the task."""
    seen, code, late = model.standardise(starts), model.code, max(model.dead_time)
    state = model.first_state(seen)[:, : model.units]
    arriving = np.zeros((steps + 2 * late, len(seen), code.size))
    memory: Any = None
    outcomes = []
    for step in range(late + steps):
        actions, memory = act(model.restore(seen), memory)
        arriving[np.add(step, model.dead_time), :, np.arange(code.size)] = code.encode(actions).T
        state, seen = model.cell(model.weights, state, seen, rcnn.logged(arriving[step]))
        outcomes.append(model.restore(seen))
    return objective.reward(np.array(outcomes[late:]), code.relax(arriving[late : late + steps]))


def _rewarded(model: Rcnn, log: Log, objective: Objective) -> Array:
    """The entries that the reward depends on, or all of them if it depends on the actions alone."""
    seen, actions = thinned(log.outcomes, 500), model.code.relax(model.code.encode(thinned(log.actions, 500)))
    entries, usual = np.arange(log.observation_size), objective.reward(seen[None], actions[None])
    altered = (np.where(entries == entry, seen[::-1], seen) for entry in entries)
    used = np.array([(objective.reward(other[None], actions[None]) != usual).any() for other in altered])
    return used if used.any() else ~used
