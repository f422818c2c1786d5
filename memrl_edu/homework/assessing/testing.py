"""Running a student's work against the visible and the hidden tests."""

import ast
import functools
import inspect
from contextlib import closing

from memrl_edu.homework import comparing, selfcheck, traps
from memrl_edu.homework.assessing.source import tree
from memrl_edu.homework.assignment import Assignment
from memrl_edu.homework.notebooks import Cell
from memrl_edu.homework.running import interpreter, process
from memrl_edu.homework.running.interpreter import Outcome
from memrl_edu.homework.running.process import Setting
from memrl_edu.homework.running.session import Session, Step

HIDDEN = "The visible checks pass, but a hidden one, on other inputs, does not."


def run(assignment: Assignment, cells: list[Cell], setting: Setting) -> list[Outcome]:
    """Run the cells and visible tests, and only then the hidden tests.

    So nothing that feedback shows was made after a hidden test entered the process.
    """
    outcomes = []
    with closing(Session(setting)) as session:
        for index, cell in enumerate(cells):
            leads_to = next((later.role for later in cells[index:] if later.is_graded), None)
            figures = cell.role not in ("given", "test") or leads_to == "written"
            step = Step(cell.source, cell.role, cell.name, figures)
            outcomes.append(session.run(step) if cell.is_code else Outcome())
        for index, cell in enumerate(cells):
            if cell.role == "test" and outcomes[index].state == "ok":
                whole = assignment.tests[cell.name]
                if whole != cell.source:
                    hidden = session.run(Step(whole, "test", cell.name, rewind=True))
                    outcomes[index] = (
                        outcomes[index] if hidden.state == "ok" else censored(hidden, assignment)
                    )
    return outcomes


def censored(hidden: Outcome, assignment: Assignment) -> Outcome:
    """A hidden test's failure in one sentence, and only if that is the master's or ours."""
    sources = [cell.source for cell in assignment.master if cell.is_code]
    sources += map(inspect.getsource, (comparing, interpreter, process, selfcheck, traps))
    is_known = any(hidden.diagnosis in sentences(source) for source in sources)
    return Outcome(
        "stopped" if hidden.state == "stopped" else "wrong",
        hidden.diagnosis if is_known else comparing.WRONG,
        HIDDEN,
        hidden.obstacle and "needs a package or a file that the grader lacks",
    )


@functools.lru_cache(maxsize=256)
def sentences(source: str) -> set[str]:
    """The string literals in some code that could be diagnoses."""
    nodes = ast.walk(parsed) if (parsed := tree(source)) else ()
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return {text for text in texts if " " in text and text.endswith((".", "?"))}
