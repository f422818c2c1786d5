"""The `memrl` command. It parses and calls; each command imports what it needs, so that `--help` is quick."""

import ast
import atexit
import gc
import io
import os
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import memrl_edu
from memrl_edu.course import DEFAULT_FOLDER
from memrl_edu.errors import OUT_OF_MEMORY, BadInput, MemrlError
from memrl_edu.homework import commands as homework

app = typer.Typer(
    help="A course on reinforcement learning with memory.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

WORDS = {"true": "True", "yes": "True", "false": "False", "no": "False", "none": "None"}
Cell = Annotated[
    str | None,
    Option(
        help="elman (default), gru, lstm, linear, legendre, attention, frame-stack or feedforward; "
        "or your own, as MODULE:FUNCTION."
    ),
]
Env = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="An option of the Gymnasium environment.")
]


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(
    context: typer.Context,
    folder: Annotated[str, Argument(metavar="[DIR]", help="Your copy of the course.")] = DEFAULT_FOLDER,
) -> None:
    """Open the course in JupyterLab.

    The course is copied to DIR if it is not there. Other options, such as --port=8890, go to JupyterLab.
    """
    unnamed = [DEFAULT_FOLDER] if folder.startswith("-") else []  # then it is JupyterLab's first option
    raise typer.Exit(memrl_edu.lab(*unnamed, folder, *context.args))


@app.command()
def init(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Copy the course to DIR, or update it there.

    A file that you changed is never overwritten.
    """
    print(memrl_edu.init(folder))


@app.command()
def train(
    task: Annotated[str, Argument(help="robot, mountain-car, or a Gymnasium id such as CartPole-v1.")],
    learner: Annotated[
        str | None, Option(help="batched (default); online for robot; rcnn for Gymnasium.")
    ] = None,
    setting: Annotated[str | None, Option(help="For mountain-car: standard (default) or simplified.")] = None,
    observations: Annotated[int | None, Option(help="For the RCNN: the size of its log.")] = None,
    rounds: Annotated[
        int | None, Option(help="For mountain-car: gather the log in this many rounds, such as 5.")
    ] = None,
    observe: Annotated[str | None, Option(help="The observation entries that the agent sees: 0,2.")] = None,
    steps: Annotated[int | None, Option(help="The budget of steps in the task.")] = None,
    reward: Annotated[
        str | None, Option(help="For --learner rcnn: a smooth reward, MODULE:FUNCTION.")
    ] = None,
    gradient: Annotated[str | None, Option(help="fast (default), or autograd for the plain path.")] = None,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change one of the learner's settings.")
    ] = None,
    cell: Cell = None,
    env: Env = None,
    previous_action: Annotated[
        bool | None, Option(help="Give the network its last action.  [default: if the cell is recurrent]")
    ] = None,
    previous_reward: Annotated[
        bool, Option("--previous-reward", help="Give it its last reward too.")
    ] = False,
    action_masks: Annotated[bool | None, Option(help="Obey info['action_mask'].  [default: yes]")] = None,
    resume: Annotated[Path | None, Option(help="Train this agent file for further steps.")] = None,
    search: Annotated[
        bool, Option("--search", help="Race a few cells and discounts, and train the winner.")
    ] = False,
    seed: Annotated[int, Option(help="One seed gives one result.")] = 0,
    out: Annotated[Path | None, Option(help="The agent file.  [default: a new TASK-seedN.npz]")] = None,
) -> None:
    """Train an agent, save it and print its scores.

    Ctrl-C saves what has been learned so far.
    """
    from memrl_edu.experiments.catalogue import default_file

    options: dict[str, Any] = {"learner": learner, "setting": setting, "observe": _entries(observe)}
    options |= {"observations": observations, "rounds": rounds, "steps": steps, "reward": reward}
    options |= {
        "gradient": gradient,
        "settings": _pairs("--set", changes),
        "cell": cell,
        "env": _pairs("--env", env),
    }
    options |= {"previous_action": previous_action, "previous_reward": previous_reward or None}
    options |= {"action_masks": action_masks, "resume": resume, "search": search or None}
    given = {name: value for name, value in options.items() if value is not None}
    training = memrl_edu.train(task, out or default_file(task, seed), overwrite=bool(out), seed=seed, **given)
    if not training.finished:
        print(f"Interrupted. The unfinished agent is in '{training.file}'.", file=sys.stderr)
        raise typer.Exit(130)


@app.command()
def play(
    file: Annotated[Path, Argument(help="An agent file.")],
    task: Annotated[str | None, Option(help="The environment, if it has the module:id form.")] = None,
    gif: Annotated[Path | None, Option(help="Also write an animation to this file.")] = None,
    seed: Annotated[int | None, Option(help="Chooses the episodes.  [default: as after training]")] = None,
    cell: Cell = None,
    env: Env = None,
) -> None:
    """Score a saved agent, and film it."""
    from memrl_edu.analysis.returns import in_words

    print(*in_words(memrl_edu.play(file, task, gif, seed, cell, _pairs("--env", env))), sep="\n")


@app.command()
def reproduce(
    out: Annotated[Path, Option(help="The folder for results.json, tables and figures.")] = Path(
        "reproduction"
    ),
    only: Annotated[list[str] | None, Option(help="robot, rcnn, or the start of a claim's name.")] = None,
    seeds: Annotated[int | None, Option(help="Seeds for each study.  [default: its own]")] = None,
    workers: Annotated[int | None, Option(help="Processes.  [default: all cores]")] = None,
) -> None:
    """Measure both papers' claims.

    Run it again with the same --out to resume after an interrupt.
    """
    from memrl_edu.reproduction import report

    print(report.table(report.reproduce(out, only or (), seeds, workers), brief=True))
    print(f"The full table, its data and the figures are in '{out}'.")


@app.command()
def doctor() -> None:
    """Find what is wrong with this installation.

    Names each fault and its fix, and exits with 0 only if there is none.
    """
    from memrl_edu.doctor import diagnose

    report = diagnose()
    print(report)
    raise typer.Exit(0 if report.healthy else 1)


@app.command()
def slides(
    notebook: Annotated[Path, Argument(metavar="NOTEBOOK")],
    out: Annotated[Path | None, Option(help="The page.  [default: a new NOTEBOOK-slides.html]")] = None,
    browser: Annotated[bool, Option(help="Open the slides.")] = True,
) -> None:
    """Run a lesson, and open it as slides.

    They are one file, which works offline. The notebook is not changed.
    """
    import webbrowser

    from memrl_edu.slides import deck

    page = deck.write(notebook, out)
    print(f"Wrote '{page}'.")
    if browser:
        webbrowser.open(page.resolve().as_uri())


for command in (homework.check, homework.release, homework.grade):
    app.command()(command)


def _entries(text: str | None) -> tuple[int, ...] | None:
    try:
        return None if text is None else tuple(int(entry) for entry in text.split(","))
    except ValueError:
        raise BadInput(
            f"--observe takes whole numbers with commas between, like 0,2, not {text!r}."
        ) from None


def _pairs(option: str, texts: list[str] | None) -> dict[str, Any] | None:
    """NAME=VALUE for each. A value that is no Python literal, and none of the `WORDS`, stays text."""
    pairs = {}
    for text in texts or ():
        name, equals, value = map(str.strip, text.partition("="))
        if not (name and equals):
            raise BadInput(f"{option} takes NAME=VALUE, with no spaces, not {text!r}.")
        try:
            pairs[name] = ast.literal_eval(WORDS.get(value.lower(), value))
        except (ValueError, SyntaxError, TypeError):
            pairs[name] = value
    return pairs or None


def main() -> None:
    """Run the command line. A user's fault is one sentence and an exit code, never a traceback."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and idle threads spin
    gc.set_threshold(100_000)  # imports and autograd make many objects, and hardly any of them in cycles
    atexit.register(gc.freeze)  # or Python would search them all once more as it ends
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may hold letters that the console's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.path.append(str(Path.cwd()))  # for the user's own module:id and MODULE:FUNCTION
    warnings.formatwarning = lambda message, *_, **__: f"\nWarning: {message}\n"  # clear of the progress bar
    try:
        app(prog_name="memrl", args=sys.argv[1:] or ["--help"])
    except MemrlError as error:
        print(f"Error: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)
    except MemoryError:
        print(f"Error: {OUT_OF_MEMORY}", file=sys.stderr)
        sys.exit(1)
