"""How many steps late a log's actions take effect, estimated with a linear autoregressive (ARX) model."""

import numpy as np

from memrl_edu.agents.action_code import ActionCode
from memrl_edu.arrays import Array
from memrl_edu.learners.logs import Log, thinned

LONGEST = 50  # steps
ORDER, REGRESSORS = 8, 64  # past observations in the model, and their entries in all, at most
ROWS = 5000  # that are fitted, at most
LEVEL = 1e-4  # the chance that a test takes noise for an effect


def estimate_dead_time(log: Log, code: ActionCode) -> list[int]:
    """The dead time of each action entry, or one for all if they have no order. It is 0 if no effect shows.

    A single step counts as none, because the network's own state bridges it better than a forecast does.
    """
    lags = [lag or 0 for lag in first_effects(log, code)]
    return lags if max(lags) > 1 else [0]


def first_effects(log: Log, code: ActionCode) -> list[int | None]:
    """The number of recent actions that the model can do without, or None if it can do without them all.

    The model predicts each change of the observation from the observations and the actions before it.
    """
    groups = np.arange(code.size).reshape((-1, 1) if code.ordered else (1, -1))
    lengths = log.last_rows - log.first_rows + 1
    lags = min(LONGEST + 1, int(np.median(lengths[log.episode])) // 2, len(log) // (10 * code.size))
    rows = np.flatnonzero(np.arange(len(log)) - log.first_rows[log.episode] >= lags - 1)
    rows, order = thinned(rows, ROWS), min(ORDER, lags, max(1, REGRESSORS // log.observation_size))
    if not lags or len(rows) < 2 * (order * log.observation_size + lags * code.size):
        return [None] * len(groups)

    before = rows[:, None] - np.arange(lags)[::-1]  # the oldest first
    past = (log.observations[before[:, -order:]] - log.observations[0]) / log.std
    actions = code.encode(log.actions[before])
    changes = (log.outcomes[rows] - log.observations[rows]) / log.std
    found = []
    for group in groups:
        others = [np.ones(len(rows)), past, np.delete(actions, group, axis=-1)]
        fixed = np.hstack([part.reshape(len(rows), -1) for part in others])
        found.append(_first_effect(fixed, actions[..., group], changes))
    return found


def _first_effect(fixed: Array, actions: Array, changes: Array) -> int | None:
    """F-tests of nested least-squares fits, which leave out the last action, the last two, and so on.

    Args:
        fixed: the regressors that every fit has, (rows, count).
        actions: (rows, lags, size), the oldest first.
        changes: what is predicted, (rows, entries).
    """
    from scipy.special import fdtrc  # slow to import

    rows, lags, size = actions.shape
    basis, _ = np.linalg.qr(np.hstack([fixed, actions.reshape(rows, -1)]))
    explained, freedom = basis.T @ changes, rows - basis.shape[1]
    noise = np.sum((changes - basis @ explained) ** 2, axis=0) / freedom + 1e-12
    by_lag = np.sum(explained[::-1][: lags * size].reshape(lags, size, -1) ** 2, axis=1)
    left_out = size * np.arange(1, lags + 1)[:, None]
    chance = fdtrc(left_out, freedom, by_lag.cumsum(axis=0) / left_out / noise)
    needed = chance.min(axis=1) < LEVEL / changes.shape[1]
    return int(needed.argmax()) if needed.any() else None
