"""The homework commands of `memrl`. Each parses its options and makes one call."""

from pathlib import Path
from typing import Annotated

import typer

Exercises = Annotated[Path, typer.Option(help="The folder that holds the masters in source/.")]


def release(
    names: Annotated[list[str] | None, typer.Argument(help="The sets to generate; all by default.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Change nothing, and fail if any is stale.")] = False,
    exercises: Exercises = Path("exercises"),
) -> None:
    """Generate the student editions from the masters."""
    from memrl_edu.homework.release import release

    stale = release(exercises, names, check=check)
    for path in stale:
        typer.echo(f"'{path}' is stale: run memrl release." if check else f"Wrote '{path}'.")
    if check and stale:
        raise typer.Exit(1)
    typer.echo("The student editions are up to date.")
