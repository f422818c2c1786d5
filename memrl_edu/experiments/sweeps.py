"""Settings by seeds in one call, on every core or on a cluster, because one seed proves nothing."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from joblib import Parallel, delayed, parallel_config
from tqdm.auto import tqdm

from memrl_edu import checks
from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.agents.base import Agent
from memrl_edu.analysis.sweep_results import FIELDS, Record, Sweep
from memrl_edu.errors import BadInput, FellShort
from memrl_edu.experiments.catalogue import prepare
from memrl_edu.gym.outside import portable
from memrl_edu.learners.progress import Point
from memrl_edu.networks.cells import UNTRAINED


def sweep(
    task: Any,
    variants: Mapping[str, Mapping[str, Any]] | None = None,
    seeds: int | Iterable[int] = 5,
    workers: int = -1,
    progress: bool = True,
    **common: Any,
) -> Sweep:
    """Train `task` under each named setting with each seed. A run that fails gets a record that says why.

    `variants` maps each setting's name to its options for `memrl_edu.prepare`, and `common` holds those that
    all share. `env` is an option like any other. joblib does the work, so this call runs on a Dask cluster
    inside `joblib.parallel_config("dask")`. An interrupt returns the runs that had finished.
    """
    seeds = list(seeds if isinstance(seeds, Iterable) else range(_count(seeds)))
    checks.whole("The number of distinct seeds", len(set(seeds)), max(len(seeds), 1), 100_000)
    checks.whole("workers", workers or None, -1, 100_000)
    for seed in seeds:
        checks.seed(seed)
    named = variants or {"default": {}}
    if not all(isinstance(own, Mapping) and "seed" not in {**common, **own} for own in named.values()):
        raise BadInput("variants must map each name to a dict of options, and seeds go in `seeds`.")
    options = {name: _merged(common, own) for name, own in named.items()}
    for name, chosen in options.items():
        try:
            prepare(task, **chosen)  # a wrong option is refused now, not once a seed
        except BadInput as error:
            raise BadInput(f"In the variant {name!r}: {error}" if variants else error) from error

    jobs = [
        delayed(_run)(portable(task), name, chosen, seed)
        for name, chosen in options.items()
        for seed in seeds
    ]
    outcomes = []
    with suppress(KeyboardInterrupt):
        finished = Parallel(workers, return_as="generator_unordered", batch_size=1)(jobs)
        for outcome in tqdm(finished, total=len(jobs), unit="run", disable=not progress):
            outcomes.append(outcome)
    outcomes.sort(key=lambda outcome: (list(options).index(outcome[0]["setting"]), outcome[0]["seed"]))
    curves = [
        {
            "setting": record["setting"],
            "seed": record["seed"],
            "steps": point.steps,
            "measure": name,
            "value": value,
        }
        for record, history, _ in outcomes
        for point in history
        for name, value in point.measures.items()
    ]
    networks = {record["setting"]: facts for record, _, facts in outcomes if facts}
    return Sweep([record for record, *_ in outcomes], curves, networks)


def _merged(common: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """A variant's options over the common ones. Its `env` and `settings` add to theirs."""
    both = [
        name for name in ("env", "settings") if all(isinstance(o.get(name), Mapping) for o in (common, own))
    ]
    return {**common, **own} | {name: {**common[name], **own[name]} for name in both}


def _count(seeds: int) -> int:
    checks.whole("seeds", seeds, 1, 100_000)
    return seeds


def _run(task: Any, setting: str, options: dict[str, Any], seed: int) -> tuple[Record, list[Point], Record]:
    record: Record = {"setting": setting, "seed": seed, "error": None}
    began, history, scores, facts = time.process_time(), [], {}, {}
    try:
        training = prepare(task, seed=seed, **options)
        history = training.history
        try:
            with parallel_config("sequential"):  # a search stays on this run's core
                training.finish()
        except FellShort as error:  # its scores still count: leaving them out would flatter the setting
            record["error"] = str(error)
        scores, facts = training.scores, _network_facts(training.agent)
    except Exception as error:
        record["error"] = f"{type(error).__name__}: {error}"
    record |= {"seconds": time.process_time() - began, "steps": history[-1].steps if history else 0}
    scores = {f"{name} (score)" if name in FIELDS else name: value for name, value in scores.items()}
    return record | scores, history, facts


def _network_facts(agent: Agent) -> Record:
    """What can differ between two cells although their settings are the same."""
    if not isinstance(agent, ActorCritic):
        return {}
    learned = [a for name, a in agent.weights.items() if not name.startswith((*UNTRAINED, *agent.STATISTICS))]
    facts: Record = {"trained weights": sum(array.size for array in learned), "state size": agent.state_size}
    facts |= {"previous action": agent.previous_action, "first weights": agent.origin.get("first weights")}
    rate = "recurrent_learning_rate" if "feedback" in agent.weights else "learning_rate"
    return facts | {"recurrent learning rate": agent.origin.get("settings", {}).get(rate)}
