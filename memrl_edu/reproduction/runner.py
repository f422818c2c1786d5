"""Running studies over seeds on all cores, with every result kept on disk so that a run can resume."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

from joblib import Parallel, delayed
from tqdm.auto import tqdm

from memrl_edu import storage
from memrl_edu.errors import TrainingFailed
from memrl_edu.reproduction.claims import Result, Study

FIRST_SEED = 2000  # settings were tuned on seeds below 100
Results = dict[str, list[Result | None]]  # by study, one a seed, and None where training failed

_SOURCES = (
    "tasks",
    "fast",
    "networks",
    "agents",
    "learners",
    "analysis",
    "gym",
    "experiments",
    "reproduction",
)
_LIBRARIES = ("numpy", "scipy", "autograd", "numba", "gymnasium")


def seeds_of(study: Study, count: int | None) -> range:
    """A study's seeds. `count` overrides their number, unless the study has nothing random in it."""
    return range(FIRST_SEED, FIRST_SEED + (count if count and study.seeds > 1 else study.seeds))


@cache
def fingerprint() -> str:
    """Changes with any code, setting or library that a result depends on."""
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    for path in sorted(path for folder in _SOURCES for path in (package / folder).rglob("*.py")):
        digest.update(path.read_bytes())
    digest.update(repr([version(name) for name in _LIBRARIES]).encode())
    return digest.hexdigest()[:12]


def run(studies: Sequence[Study], runs: Path, seeds: int | None, workers: int, progress: bool) -> Results:
    """The results of `studies`. Those that this same code has left in `runs` are not measured again."""
    storage.make_folder(runs / fingerprint())
    jobs = {_path(runs, study, seed): (study, seed) for study in studies for seed in seeds_of(study, seeds)}
    seconds = {path: study.seconds for path, (study, _) in jobs.items()}
    waiting = sorted((path for path in jobs if not path.exists()), key=lambda path: -seconds[path])

    total, left = sum(seconds.values()), sum(seconds[path] for path in waiting)
    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=total, initial=total - left, bar_format=layout, smoothing=0, disable=not progress) as bar:
        pool = Parallel(workers, return_as="generator_unordered", batch_size=1)
        for path in pool(delayed(_measure)(*jobs[path], path) for path in waiting):
            bar.update(min(seconds[path], total - bar.n))

    return {name: found for study in studies for name, found in saved(study, runs, seeds).items()}


def saved(study: Study, runs: Path, seeds: int | None) -> Results:
    """The study's results, if this same code has left one in `runs` for every seed."""
    paths = [_path(runs, study, seed) for seed in seeds_of(study, seeds)]
    if not all(path.exists() for path in paths):
        return {}
    return {study.name: [json.loads(path.read_bytes())["result"] for path in paths]}


def _path(runs: Path, study: Study, seed: int) -> Path:
    return runs / fingerprint() / f"{study.name}-{seed}.json"


def _measure(study: Study, seed: int, path: Path) -> Path:
    try:
        outcome: Result = {"result": study.measure(seed), "failure": None}
    except TrainingFailed as error:
        outcome = {"result": None, "failure": str(error)}
    with storage.atomic_write(path) as file:
        file.write(json.dumps(outcome, default=lambda array: array.tolist()).encode())
    return path
