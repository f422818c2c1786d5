"""Settings by seeds in one call, on every core or on a cluster, because one seed proves nothing."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from joblib import Parallel, delayed
from tqdm.auto import tqdm

from memrl_edu import checks
from memrl_edu.analysis.sweep_results import FIELDS, Record, Sweep
from memrl_edu.errors import BadInput, FellShort
from memrl_edu.experiments.catalogue import prepare
from memrl_edu.learners.progress import Point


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
    all share. joblib does the work, so inside `joblib.parallel_config("dask")` this call runs on a Dask
    cluster. An interrupt returns the runs that had finished.
    """
    seeds = list(seeds if isinstance(seeds, Iterable) else range(_count(seeds)))
    checks.whole("The number of distinct seeds", len(set(seeds)), max(len(seeds), 1), 100_000)
    checks.whole("workers", workers or None, -1, 100_000)
    for seed in seeds:
        checks.seed(seed)
    named = variants or {"default": {}}
    if not all(isinstance(own, Mapping) and "seed" not in {**common, **own} for own in named.values()):
        raise BadInput("variants must map each name to a dict of options, and seeds go in `seeds`.")
    options = {name: {**common, **own} for name, own in named.items()}
    for chosen in options.values():
        prepare(task, **chosen)  # a wrong option is refused now, not once a seed

    jobs = [delayed(_run)(task, name, chosen, seed) for name, chosen in options.items() for seed in seeds]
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
        for record, history in outcomes
        for point in history
        for name, value in point.measures.items()
    ]
    return Sweep([record for record, _ in outcomes], curves)


def _count(seeds: int) -> int:
    checks.whole("seeds", seeds, 1, 100_000)
    return seeds


def _run(task: Any, setting: str, options: dict[str, Any], seed: int) -> tuple[Record, list[Point]]:
    record: Record = {"setting": setting, "seed": seed, "error": None}
    began, history, scores = time.process_time(), [], {}
    try:
        training = prepare(task, seed=seed, **options)
        history = training.history
        try:
            training.finish()
        except FellShort as error:  # its scores still count: leaving them out would flatter the setting
            record["error"] = str(error)
        scores = training.scores
    except Exception as error:
        record["error"] = f"{type(error).__name__}: {error}"
    record |= {"seconds": time.process_time() - began, "steps": history[-1].steps if history else 0}
    return record | {
        f"{name} (score)" if name in FIELDS else name: value for name, value in scores.items()
    }, history
