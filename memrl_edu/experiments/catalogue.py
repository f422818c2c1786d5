"""The named runs, and the one call that trains, scores and saves any of them."""

import inspect
import re
from difflib import get_close_matches
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from memrl_edu import storage
from memrl_edu.agents import files
from memrl_edu.errors import BadInput, FellShort
from memrl_edu.experiments.training import Training

MODULES = {"robot": "robot", "mountain-car": "mountain_car"}  # any other task is Gymnasium's


def prepare(task: Any, **options: Any) -> Training:
    """Check the options and set up a run, but train nothing yet.

    `task` is "robot", "mountain-car", a Gymnasium id, or a function that makes an environment. The options
    are those of `prepare` in the `robot`, `mountain_car` or `gym_tasks` module beside this one.
    """
    ours = isinstance(task, str) and task in MODULES
    meant = get_close_matches(task, MODULES, n=1, cutoff=0.85) if isinstance(task, str) else []
    if meant and not ours and "-v" not in task:  # with a version, it is a Gymnasium id
        raise BadInput(f"There is no task {task!r}: did you mean {meant[0]!r}?")
    set_up = import_module(f"memrl_edu.experiments.{MODULES[task] if ours else 'gym_tasks'}").prepare
    known = [name for name in inspect.signature(set_up).parameters if name != "task"]
    for name in options:
        if name not in known:
            raise BadInput(f"The option '{name}' does not apply to {task}, which takes {', '.join(known)}.")
    return set_up(**options) if ours else set_up(task, **options)


def train(
    task: Any,
    out: str | PathLike[str] | None = None,
    progress: bool = True,
    overwrite: bool = True,
    **options: Any,
) -> Training:
    """Train with a progress bar, save the agent to `out` if that is given, and print its scores.

    See `prepare` for the options. After an interrupt the result holds the unfinished agent. Such an agent, or
    one that fell short, never replaces a file at `out`: it is saved beside it. So is any agent, without
    `overwrite`.
    """
    training = prepare(task, **options)
    path = None if out is None else Path(out).expanduser()
    if path:
        (files.require_replaceable if overwrite else storage.require_writable)(path)
    if progress and training.note:
        print(training.note, flush=True)

    try:
        _watch(training, progress)
    except KeyboardInterrupt:
        if not training.history:  # it came before there was anything to keep
            raise
    except FellShort as error:
        _keep(training, path, overwrite=False)
        if path:
            error.args = (f"{error} The unfinished agent is in '{training.file}'.",)
        raise
    _keep(training, path, overwrite and training.finished)
    if progress and training.finished:
        print(*[f"Saved '{training.file}'."] * bool(path), *training.report(), sep="\n")
    return training


def _watch(training: Training, progress: bool) -> None:
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    # With miniters=0 the clock and the measures keep moving while a hard level holds the bar still.
    with tqdm(total=1.0, bar_format=layout, miniters=0, disable=not progress) as bar:
        for record in training:
            bar.set_description_str(record.phase, refresh=False)
            bar.set_postfix(record.measures, refresh=False)
            bar.update(record.done - bar.n)


def _keep(training: Training, path: Path | None, overwrite: bool) -> None:
    if path:
        agent = training.agent
        training.file = path if overwrite else storage.reserve_name(path)
        try:
            files.save(agent, training.file)
        except Exception:
            if not overwrite:
                training.file.unlink()  # the empty file that reserved the name
            raise


def default_file(task: str, seed: int) -> Path:
    """A name in the current folder."""
    return Path(re.sub(r"[^\w-]+", "-", task) + f"-seed{seed}.npz")
