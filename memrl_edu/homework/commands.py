"""The homework commands of `memrl`. Each parses its options and makes one call."""

from pathlib import Path
from typing import Annotated

import typer

from memrl_edu.errors import BadInput, needs_instructor_extra

Exercises = Annotated[Path, typer.Option(help="The folder that holds the masters in source/.")]
Timeout = Annotated[float, typer.Option(help="The CPU seconds that one cell may take.")]


def check(notebook: Annotated[Path, typer.Argument(metavar="NOTEBOOK")], timeout: Timeout = 30) -> None:
    """Run a homework's visible checks.

    Exits with 0 only if all of them pass. The notebook is not changed.
    """
    from memrl_edu.homework.checking import check

    report = check(notebook, timeout)
    typer.echo(report)
    raise typer.Exit(0 if report.passed else 1)


def grade(
    assignment: Annotated[str, typer.Argument(metavar="ASSIGNMENT", help="A set, such as hw1_td.")],
    submissions: Annotated[
        Path, typer.Argument(metavar="SUBMISSIONS", help="A folder, or the zip from your learning system.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The results' folder.  [default: grades/ASSIGNMENT]")
    ] = None,
    gradebook: Annotated[
        Path | None, typer.Option(help="Your sheet from Canvas or Moodle, of which a filled copy is made.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="Its column to fill.  [default: by its title]")] = None,
    overrule: Annotated[
        bool, typer.Option("--overrule", help="Let a saved sheet replace the marks that it conflicts with.")
    ] = False,
    exercises: Exercises = Path("exercises"),
    timeout: Timeout = 30,
    memory: Annotated[int, typer.Option(help="The megabytes that one notebook may use.")] = 2048,
    jobs: Annotated[int | None, typer.Option(help="Notebooks at once.  [default: one a core]")] = None,
    unconfined: Annotated[
        bool,
        typer.Option("--unconfined", help="Accept that students' code can reach your files and network."),
    ] = False,
    rerun: Annotated[bool, typer.Option("--rerun", help="Run unchanged submissions again too.")] = False,
) -> None:
    """Grade a class's submissions.

    Type marks for written answers into grades.csv, and run the command again to add them up. An interrupted
    run resumes.
    """
    try:
        from memrl_edu.homework.grading import grade
    except ModuleNotFoundError as error:
        raise needs_instructor_extra(error) from None

    report = grade(
        assignment,
        submissions,
        out or Path("grades", assignment),
        gradebook=gradebook,
        column=column,
        overrule=overrule,
        exercises=exercises,
        timeout=timeout,
        memory=memory,
        jobs=jobs,
        unconfined=unconfined,
        rerun=rerun,
    )
    typer.echo(report)


def release(
    names: Annotated[list[str] | None, typer.Argument(help="The sets to generate; all by default.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Change nothing, and fail if any is stale.")] = False,
    gradescope: Annotated[
        bool, typer.Option("--gradescope", help="Also build each set's autograder for Gradescope.")
    ] = False,
    exercises: Exercises = Path("exercises"),
) -> None:
    """Generate the student editions from the masters."""
    from memrl_edu.homework.editions import assignments
    from memrl_edu.homework.release import release
    from memrl_edu.homework.returning.autograder import build

    if check and gradescope:
        raise BadInput("--check changes nothing, so it cannot build with --gradescope.")
    stale = release(exercises, names, check=check)
    for path in stale:
        typer.echo(f"'{path}' is stale: run memrl release." if check else f"Wrote '{path}'.")
    if check and stale:
        raise typer.Exit(1)
    typer.echo("The student editions are up to date.")
    if gradescope:
        for name in names or assignments(exercises):
            path, points = build(exercises, name)
            typer.echo(
                f"Wrote '{path}', worth {points:g} points. It holds the solutions: do not hand it out."
            )
