"""`memrl reproduce`: measure the chosen claims, and write the table, its data and the figures."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from memrl_edu import checks, storage
from memrl_edu.errors import BadInput
from memrl_edu.reproduction import runner, schaefer, utsunomiya
from memrl_edu.reproduction.claims import Claim

PAPERS = (utsunomiya, schaefer)


@dataclass(frozen=True)
class Row:
    """A claim beside what we measured: one object of results.json."""

    claim: str
    statement: str
    paper: float | str | None
    values: list[float | None]  # one a seed; None where the run failed or gave no value
    seeds: list[int]
    rule: str
    holds: bool
    passes: int | None = None  # the seeds that meet the rule's bounds
    code: str = ""  # the fingerprint of the code and the libraries that measured it

    @property
    def ours(self) -> str:
        """The median and the range of the values, and how many seeds gave none."""
        found = [value for value in self.values if value is not None]
        if not found:
            return "no result"
        low, median, high = (_number(value) for value in np.percentile(found, [0, 50, 100]))
        missing = len(self.values) - len(found)
        return (median if low == high else f"{median} ({low} to {high})") + f", {missing} failed" * bool(
            missing
        )


def reproduce(
    out: str | PathLike[str] = "reproduction",
    only: str | Sequence[str] = (),
    seeds: int | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> list[Row]:
    """Measure every claim, or those whose names begin with one of `only`, such as "robot" or "rcnn".

    `seeds` overrides each study's number of seeds, and `workers` defaults to all cores. Writes results.json,
    table.md and figures to the folder `out`, where an interrupted run also finds what it had finished.
    The rows of other claims that are there already stay.
    """
    claims, folder = select([only] if isinstance(only, str) else only), Path(out).expanduser()
    for name, count in (("seeds", seeds), ("workers", workers)):
        checks.whole(name, 1 if count is None else count, 1, 1000)
    studies = list({claim.study.name: claim.study for claim in claims}.values())
    earlier = earlier_rows(folder / "results.json")
    results = runner.run(studies, folder / "runs", seeds, workers or -1, progress)

    rows = [judge(claim, results, seeds) for claim in claims]
    by_claim = {row.claim: row for row in [*earlier, *rows]}
    every_row = [by_claim[claim.name] for claim in select(()) if claim.name in by_claim]
    for claim in select(()):  # so that a figure also keeps what was measured before
        if claim.name in by_claim and claim.study.name not in results:
            results |= runner.saved(claim.study, folder / "runs", len(by_claim[claim.name].seeds))
    texts = {"results.json": json.dumps(list(map(asdict, every_row)), indent=1), "table.md": table(every_row)}
    for name, text in texts.items():
        with storage.atomic_write(folder / name) as file:
            file.write(f"{text}\n".encode())
    for paper in PAPERS:
        for name, figure in paper.figures(results).items():
            with storage.atomic_write(folder / f"{name}.png") as file:
                figure.savefig(file, format="png", facecolor="white")
    return rows


def earlier_rows(path: Path) -> list[Row]:
    """The rows that an earlier run wrote, if there was one."""
    try:
        return [Row(**row) for row in json.loads(path.read_bytes())] if path.exists() else []
    except (OSError, ValueError, TypeError):
        raise BadInput(
            f"'{path}' does not hold results of this command: move it, or choose another --out."
        ) from None


def select(prefixes: Sequence[str]) -> list[Claim]:
    """The claims whose names begin with one of `prefixes`, or all of them."""
    claims = [claim for paper in PAPERS for claim in paper.CLAIMS]
    for prefix in prefixes:
        if not any(claim.name.startswith(prefix) for claim in claims):
            groups = dict.fromkeys("/".join(claim.name.split("/")[:2]) for claim in claims)
            raise BadInput(f"No claim's name begins with {prefix!r}: try one of {', '.join(groups)}.")
    return [claim for claim in claims if not prefixes or claim.name.startswith(tuple(prefixes))]


def judge(claim: Claim, results: runner.Results, seeds: int | None) -> Row:
    """A claim's row, with its verdict computed from the values."""
    raw = [None if result is None else result[claim.entry] for result in results[claim.study.name]]
    values = [value if value is not None and math.isfinite(value) else None for value in raw]
    used = list(runner.seeds_of(claim.study, seeds))
    return Row(
        claim.name,
        claim.statement,
        claim.paper,
        values,
        used,
        claim.rule.text,
        bool(claim.rule.holds(values)),
        claim.rule.passes(values),
        runner.fingerprint(),
    )


def table(rows: Sequence[Row], brief: bool = False) -> str:
    """A Markdown table whose columns line up. A `brief` one, for a terminal, has no statements or rules."""
    header = ["Claim", "Statement", "Paper", "Our median (range)", "Seeds that pass", "Rule", "Verdict"]
    lines = [header] + [
        [
            row.claim,
            row.statement,
            "-" if row.paper is None else row.paper if isinstance(row.paper, str) else _number(row.paper),
            row.ours,
            f"{'?' if row.passes is None else row.passes} of {len(row.seeds)}",
            row.rule,
            ("holds" if row.holds else "DOES NOT HOLD")
            + ("" if row.code == runner.fingerprint() else " (older code)"),
        ]
        for row in rows
    ]
    columns = [
        column for column in zip(*lines, strict=True) if not (brief and column[0] in ("Statement", "Rule"))
    ]
    widths = [max(map(len, column)) for column in columns]
    cells = [list(map(str.ljust, line, widths)) for line in zip(*columns, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _number(value: float) -> str:
    return (
        f"{value:,.0f}"
        if abs(value) >= 1000
        else f"{value:.4g}"
        if abs(value) >= 10
        else f"{round(value, 3):g}"
    )
