"""A cell given as text, as on the command line."""

import pkgutil
from importlib import import_module

from memrl_edu.errors import BadInput
from memrl_edu.networks.cells import SHIPPED, Cell, Initialiser


def resolve(cell: Cell | str) -> tuple[Cell, Initialiser | None]:
    """The step function for a shipped name or "MODULE:FUNCTION", and that module's `initial_weights`."""
    if not isinstance(cell, str):
        return cell, None
    if cell.lower() in SHIPPED:
        return SHIPPED[cell.lower()][0], None
    module, _, function = cell.partition(":")
    if not module or not function or module.endswith(".py"):
        raise BadInput(
            f"The cell must be one of {', '.join(SHIPPED)}, or MODULE:FUNCTION, like mine:step for mine.py, "
            f"not {cell!r}."
        )
    try:
        return pkgutil.resolve_name(cell), getattr(import_module(module), "initial_weights", None)
    except Exception as error:
        raise BadInput(f"Cannot import the cell {cell!r}: {error!r}.") from error
