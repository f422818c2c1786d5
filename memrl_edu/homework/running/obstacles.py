"""Obstacles: errors that come from the grader's machine, and that the student may never have seen."""

import ast
import sys
from types import ModuleType
from typing import Any, NoReturn

from memrl_edu.homework.selfcheck import Mistake

INVALID = f"is not valid Python {sys.version_info.major}.{sys.version_info.minor}"


def obstacle(error: BaseException) -> str:
    """What the grader lacks, in words that follow a question's name. Empty for any other error."""
    match error.__context__ if isinstance(error, Mistake) else error:
        case ModuleNotFoundError(name=str(name)):
            needed = f"the package or module {name}"
        case ImportError(name=str(name)):
            needed = f"another version of {name}"
        case AttributeError(obj=ModuleType() as module, name=name):
            needed = f"{module.__name__}.{name}"
        case OSError(filename=str(name)):
            needed = f"the file {name}"
        case OSError() | ImportError() as cause:
            needed = f"a file, a package or the network ({cause})"
        case _:
            return ""
    return f"needs {needed[:100]}, which the grader lacks"


class Missing:
    """Stands for something that could not be imported, and raises that error only when it is used."""

    def __init__(self, error: ImportError) -> None:
        self.__error = error

    def __getattr__(self, name: str) -> NoReturn:
        raise self.__error

    def __call__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise self.__error


class LenientImports(ast.NodeTransformer):
    """Rewrites a cell so that an import which fails costs nothing until its name is used."""

    def visit_Try(self, node: ast.Try) -> ast.Try:
        return node  # the student handles the failure

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        return [guarded(ast.Import([alias]), alias, node) for alias in node.names]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        if node.module == "__future__" or node.names[0].name == "*":
            return [node]
        return [
            guarded(ast.ImportFrom(node.module, [alias], node.level), alias, node) for alias in node.names
        ]


def guarded(statement: ast.stmt, alias: ast.alias, place: ast.stmt) -> ast.stmt:
    """`statement`, which binds one name. If it fails, a name that the notebook already has stays."""
    name = alias.asname or alias.name.partition(".")[0]
    handler = f"except ImportError as _error: {name} = globals().get({name!r}, _Missing(_error))"
    (guard,) = ast.parse(f"try: {ast.unparse(statement)}\n{handler}").body
    for node in ast.walk(guard):
        ast.copy_location(node, place)
    return guard
