"""Running cells as Jupyter would, without the cost of a kernel."""

import ast
import base64
import dis
import functools
import io
import linecache
import sys
import types
from collections.abc import Callable, Collection
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

from memrl_edu.errors import is_from_stub
from memrl_edu.homework import comparing, selfcheck, traps
from memrl_edu.homework.notebooks import Role

MAX_OUTPUT = 5000  # characters kept of what one cell prints
MAX_FIGURES = 4  # kept of one cell
MAX_FIGURE = 300_000  # bytes

# stopped: by a limit, exit() or input(), none of which a student's own Jupyter would have shown as an error.
State = Literal["ok", "unanswered", "wrong", "error", "stopped"]
EXITED = "The code called exit()."
ASKED = "The code called input(), and nobody is there to type."


@dataclass
class Outcome:
    """What came of running one cell."""

    state: State = "ok"
    diagnosis: str = ""
    evidence: str = ""
    output: str = ""
    figures: list[str] = field(default_factory=list)  # PNG, in base64


class Stop(BaseException):
    """Raised by exit() and input(). `except Exception` does not swallow it."""


class Head(io.StringIO):
    """Keeps the start of what is printed, however much follows."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_OUTPUT - self.tell())])
        return len(text)

    def close(self) -> None:
        """Stay readable, whatever the cell does."""


class Interpreter:
    """One notebook's variables, and the means to run its cells."""

    def __init__(self) -> None:
        self.names: dict[str, Any] = {
            "__name__": "__main__",
            "display": print,
            "get_ipython": functools.cache(self.make_shell),
            "input": functools.partial(stop, ASKED),
            "exit": functools.partial(stop, EXITED),
            "quit": functools.partial(stop, EXITED),
        }
        self.given: dict[str, Any] = {}  # what the instructor's cells defined
        self.saved: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {}
        self.toolkit = {module: dict(vars(module)) for module in (comparing, selfcheck, traps)}

    def save(self, key: str) -> None:
        """Remember what every name refers to now."""
        self.saved[key] = dict(self.names), dict(self.given)

    def restore(self, key: str) -> None:
        """Go back to the names of `save(key)`."""
        names, given = self.saved[key]
        self.names.clear()
        self.names.update(names)
        self.given = dict(given)

    def run(
        self,
        source: str,
        role: Role,
        skip: Collection[int] = (),
        starting: Callable[[int], None] = lambda index: None,
    ) -> Outcome:
        """Run a cell, but for the statements numbered in `skip`, calling `starting` before each other one.

        A test sees the instructor's definitions even where the student has reused their names.
        """
        names = self.names
        if role == "test":
            names = self.names | self.given
            for module, contents in self.toolkit.items():
                vars(module).update(contents)
        try:
            statements = compile_cell(source)
        except (SyntaxError, ValueError, RecursionError) as error:
            return Outcome("error", "The cell is not valid Python.", f"  {error}")
        outcome, printed = Outcome(), Head()
        with redirect_stdout(printed), redirect_stderr(printed):
            for index, statement in enumerate(statements):
                if index not in skip:
                    starting(index)
                    outcome = execute(statement, names) or outcome
                # An error ends a cell, but only a test ends at a statement that was merely stopped.
                stopped = index in skip or outcome.state == "stopped"
                if outcome.state not in ("ok", "stopped") or (stopped and role == "test"):
                    break
        if role in ("given", "test"):
            defined = {name: names[name] for name in assigned(statements) if name in names}
            self.given.update(defined)
            self.names.update(defined)
        outcome.output = printed.getvalue()
        return outcome

    def make_shell(self) -> Any:
        """IPython takes a while to import, so it waits until a cell uses a magic."""
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        class Shell(InteractiveShell):
            def enable_gui(self, gui: str | None = None) -> None:
                """There is no screen."""

            def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
                return None, "agg"

        ours = dict(self.names)
        shell = Shell.instance(user_ns=self.names, config=Config(HistoryManager={"enabled": False}))
        self.names.update(ours)  # IPython has put in an exit() of its own
        return shell


def stop(reason: str, *arguments: object) -> NoReturn:
    raise Stop(reason)


def compile_cell(source: str) -> list[types.CodeType]:
    """A cell's statements, with IPython's % and ! lines turned into Python."""
    try:
        tree = ast.parse(source, "the cell")
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager

        source = TransformerManager().transform_cell(source)
        tree = ast.parse(source, "the cell")
    filename = f"cell {hash(source):x}"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    return [compile(ast.Module([statement], []), filename, "exec") for statement in tree.body]


def assigned(statements: list[types.CodeType]) -> set[str]:
    """The names that a cell defines."""
    steps = (step for statement in statements for step in dis.get_instructions(statement))
    return {step.argval for step in steps if step.opname in ("STORE_NAME", "STORE_GLOBAL")}


def execute(statement: types.CodeType, names: dict[str, Any]) -> Outcome | None:
    """Run a statement, and return an outcome only if it fails."""
    try:
        exec(statement, names)
    except MemoryError:  # a variable may still hold the memory, so only a new process is safe
        raise
    except BaseException as error:
        return explain(error)
    return None


def explain(error: BaseException) -> Outcome:
    """The outcome of a cell that raised `error`."""
    match error:
        case selfcheck.Mistake():
            return Outcome("wrong", error.diagnosis, error.evidence)
        case NotImplementedError() if is_from_stub(error):
            return Outcome("unanswered", "Not answered.")
        case Stop():
            return Outcome("stopped", str(error))
        case SystemExit():
            return Outcome("stopped", EXITED)
        case NameError():
            diagnosis = "A name is not defined. Was its cell deleted, or did that cell fail?"
        case _:
            diagnosis = traps.explain_error(error) or "Your code raised an error."
    return Outcome("error", diagnosis, f"  {selfcheck.locate(error)}")


def take_figures(keep: bool) -> list[str]:
    """Close the figures that a cell has left open, as Jupyter does, and return them if they are wanted."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is None:
        return []
    figures = []
    for number in pyplot.get_fignums()[: MAX_FIGURES * keep]:
        png = io.BytesIO()
        try:
            pyplot.figure(number).savefig(png, format="png", dpi=80)
        except Exception:  # a label that cannot be typeset costs only the picture
            continue
        if png.tell() <= MAX_FIGURE:
            figures.append(base64.b64encode(png.getvalue()).decode())
    pyplot.close("all")
    return figures
