"""Keeping the best agent of a run, because a policy that has solved its task can still collapse."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from memrl_edu.agents.base import Agent
from memrl_edu.arrays import Array
from memrl_edu.learners.progress import Progress

# Validation has three sizes, in episodes. Each is run only if the agent did well in the one before.
QUICK, FULL, BEFORE_STOPPING = 4, 32, 128

Validate = Callable[[Agent, int], Array]  # the returns of so many episodes, always from the same starts


def keep_best(
    stream: Iterator[Progress],
    validate: Validate,
    every: int = 4,
    enough: float = math.inf,
    start: Agent | None = None,
) -> Iterator[Progress]:
    """Pass a run on, with the best agent so far in place of the latest. It is judged `every` few records.

    The run ends early once the mean return is `enough`, with two standard errors to spare. A run that
    carries on from a `start` must beat that agent too.
    """
    best, best_quick, ties = start, -math.inf, 0
    best_mean = float(validate(start, FULL).mean()) if start else -math.inf
    for count, record in enumerate(stream, start=1):
        over = record.done == 1
        if over or count % every == 0:
            quick = validate(record.agent, QUICK).mean()
            # A tie says little, as when four episodes all reach the top score. The 1st, 2nd, 4th, 8th and so
            # on get a full validation, which keeps a long plateau cheap.
            ties = 0 if quick > best_quick else ties + int(quick == best_quick)
            if over or (quick >= best_quick and ties.bit_count() <= 1):
                returns = validate(record.agent, FULL)
                if surely_reaches(returns, enough):
                    returns = validate(record.agent, BEFORE_STOPPING)
                if returns.mean() >= best_mean:
                    best, best_quick, best_mean = record.agent, quick, float(returns.mean())
                    over = over or surely_reaches(returns, enough)
        if best is not None:
            record = replace(record, agent=best, measures={**record.measures, "best return": best_mean})
        yield replace(record, done=1.0) if over else record
        if over:
            return


def surely_reaches(returns: Array, mark: float) -> bool:
    """Whether the mean return is at the `mark`, with two standard errors to spare."""
    return bool(returns.mean() - 2 * returns.std() / np.sqrt(len(returns)) >= mark)
