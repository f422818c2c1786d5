"""What can be told from a cell's text without running it."""

import ast
import re
import threading
import warnings

from memrl_edu.homework.notebooks import Cell

DEFINITION = re.compile(r"^(?:(?:def|class) +(\w+)|(\w+) *=(?!=))", re.MULTILINE)
PARSING = threading.Lock()  # neither Python 3.11's parser nor its warning filters are safe across threads


def tree(source: str) -> ast.Module | None:
    """The syntax tree of `source`, or None if it is not Python."""
    try:
        with PARSING, warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def squeezed(cell: Cell) -> str:
    return "".join(cell.source.split())


def same(cell: Cell, original: Cell) -> bool:
    """Whether a student left a cell as it was, in this release of the set or in the one that they got."""
    return cell.untouched or squeezed(cell) == squeezed(original)


def functions(cell: Cell) -> set[str]:
    """The functions and classes that a cell defines."""
    return {function for function, _ in DEFINITION.findall(cell.source) if function}


def names(cell: Cell) -> set[str]:
    """Its functions, classes and variables."""
    return {function or variable for function, variable in DEFINITION.findall(cell.source)}


def as_prose(source: str) -> str:
    """The words in a code cell that holds only comments, a string or sentences. Empty for real code."""
    parsed = tree(source)
    if parsed is None:
        return "" if re.search(r"^\s*([%!]|(def|class|import) \w)", source, re.MULTILINE) else source
    match parsed.body:
        case []:
            return re.sub(r"^\s*#+ ?", "", source, flags=re.MULTILINE)
        case [ast.Expr(ast.Constant(str()))]:
            return source.strip().removeprefix("r").strip("\"'")
    return ""
