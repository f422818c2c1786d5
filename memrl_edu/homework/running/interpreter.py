"""Running cells as Jupyter would, without the cost of a kernel."""

import ast
import codeop
import dis
import functools
import linecache
import types
from collections.abc import Callable, Collection
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NoReturn

from memrl_edu.errors import is_from_stub
from memrl_edu.homework import comparing, selfcheck, traps
from memrl_edu.homework.notebooks import Role
from memrl_edu.homework.outputs import Output
from memrl_edu.homework.running import obstacles, screen
from memrl_edu.homework.running.screen import SCREEN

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
    obstacle: str = ""  # the cause of a failure, if it may lie outside the student's answer
    outputs: list[Output] = field(default_factory=list)


class Stop(BaseException):
    """Raised by exit() and input(). `except Exception` does not swallow it."""


class Interpreter:
    """One notebook's variables, and the means to run its cells."""

    def __init__(self) -> None:
        self.shell = functools.cache(lambda: screen.start_shell(self.names))  # IPython is slow to import
        self.names: dict[str, Any] = {
            "__name__": "__main__",
            "_Missing": obstacles.Missing,
            "_show_last": self.show_last,
            "display": self.display,
            "get_ipython": self.shell,
            "input": functools.partial(stop, ASKED),
            "exit": functools.partial(stop, EXITED),
            "quit": functools.partial(stop, EXITED),
        }
        self.given: dict[str, Any] = {}  # what the instructor's cells defined
        self.saved: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {}
        self.toolkit = {module: dict(vars(module)) for module in (comparing, selfcheck, traps)}
        self.compile: Callable[..., types.CodeType] = codeop.Compile()  # remembers `from __future__ import`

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
        starting: Callable[[int | None], None] = lambda index: None,
        draws: bool = False,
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
            statements = self.statements(source, role)
        except (SyntaxError, ValueError, RecursionError) as error:
            return Outcome("error", "The cell is not valid Python.", f"  {error}", obstacles.INVALID)
        SCREEN.clear(draws)
        outcome = Outcome()
        with redirect_stdout(SCREEN.outputs), redirect_stderr(SCREEN.outputs):
            for index, statement in enumerate(statements):
                if index not in skip:
                    starting(index)
                    failure = execute(statement, names)
                    outcome = failure if failure and not outcome.obstacle else outcome
                # An error ends a cell. But one that the student may not have seen ends only a test.
                excused = bool(index in skip or outcome.state == "stopped" or outcome.obstacle)
                if (role == "test") if excused else (outcome.state != "ok"):
                    break
            starting(None)
            SCREEN.show_figures()
        if role in ("given", "test"):
            defined = {name: names[name] for name in assigned(statements) if name in names}
            self.given.update(defined)
            self.names.update(defined)
        outcome.outputs = SCREEN.outputs.kept
        return outcome

    def statements(self, source: str, role: Role) -> list[types.CodeType]:
        """A cell's statements, with IPython's % and ! lines turned into Python."""
        try:
            tree = ast.parse(source, "the cell")
        except SyntaxError:
            from IPython.core.inputtransformer2 import TransformerManager

            source = TransformerManager().transform_cell(source)
            tree = ast.parse(source, "the cell")
        if "IPython" in source:  # its display() needs a shell
            self.shell()
        if role in ("answer", "own"):
            tree = obstacles.LenientImports().visit(tree)
        if tree.body and isinstance(last := tree.body[-1], ast.Expr) and not source.rstrip().endswith(";"):
            call = ast.Call(ast.Name("_show_last", ast.Load()), [last.value], [])
            last.value = ast.fix_missing_locations(ast.copy_location(call, last))
        filename = f"cell {hash(source):x}"
        linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        return [self.compile(ast.Module([statement], []), filename, "exec") for statement in tree.body]

    def show_last(self, value: object) -> None:
        """Show a cell's last value."""
        with suppress(Exception):
            if not screen.is_plain(value):
                self.display(value)
            elif value is not None:
                print(repr(value))

    def display(self, *values: object, **options: Any) -> Any:
        from IPython.display import display

        self.shell()
        return display(*values, **options)


def stop(reason: str, *arguments: object) -> NoReturn:
    raise Stop(reason)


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
        return replace(explain(error), obstacle=obstacles.obstacle(error))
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
