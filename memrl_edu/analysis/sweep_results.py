"""The results of many runs: a record for each, and mean learning curves with confidence bands."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from memrl_edu import checks
from memrl_edu.analysis.returns import BETTER
from memrl_edu.arrays import Array

Record = dict[str, Any]


class Band(NamedTuple):
    """A mean learning curve, and its 95% confidence interval over seeds."""

    steps: Array
    mean: Array
    low: Array
    high: Array
    seeds: int


@dataclass(repr=False)
class Sweep:
    """The outcome of `sweep`. Both tables are lists of flat dicts, as `pandas.DataFrame` takes them."""

    records: list[Record]  # one a run: setting, seed, error (None if all went well), seconds, steps, scores
    curves: list[Record]  # one a point: setting, seed, steps, measure, value
    networks: dict[str, Record] = field(default_factory=dict)  # by setting: sizes, inputs, first weights

    @property
    def settings(self) -> list[str]:
        """The names of the settings, in order."""
        return list(dict.fromkeys(record["setting"] for record in self.records))

    def band(self, setting: str, measure: str = "return", points: int = 100) -> Band:
        """One measure over the seeds of one setting. A run that ended early keeps its last value."""
        from scipy.special import stdtrit  # Student's t; slow to import

        rows = [row for row in self.curves if row["setting"] == setting]
        checks.one_of("setting", setting, self.settings)
        checks.one_of("measure", measure, dict.fromkeys(row["measure"] for row in rows))
        runs: dict[int, list[tuple[int, float]]] = {}
        for row in rows:
            if row["measure"] == measure:
                runs.setdefault(row["seed"], []).append((row["steps"], row["value"]))
        steps = np.linspace(
            min(run[0][0] for run in runs.values()), max(run[-1][0] for run in runs.values()), points
        )
        values, count = np.array([np.interp(steps, *np.transpose(run)) for run in runs.values()]), len(runs)
        mean = values.mean(axis=0)
        margin = stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / count**0.5 if count > 1 else np.nan
        return Band(steps, mean, mean - margin, mean + margin, count)

    def __repr__(self) -> str:
        lines = []
        for setting in self.settings:
            runs = [record for record in self.records if record["setting"] == setting]
            errors = [run["error"] for run in runs if run["error"]]
            lines.append(
                f"{setting}: {len(runs)} seeds" + (f", {len(errors)} failed ({errors[0]})" if errors else "")
            )
            for name in dict.fromkeys(name for run in runs for name in run if name not in (*FIELDS, BETTER)):
                low, median, high = np.quantile([run[name] for run in runs if name in run], [0, 0.5, 1])
                lines.append(f"    {name}: median {median:.4g}, from {low:.4g} to {high:.4g}")
            if no_better := sum(run.get(BETTER) == 0 for run in runs):
                lines.append(f"    {no_better} of {len(runs)} seeds did no better than a random policy")
        return "\n".join(lines + self._differences())

    def _differences(self) -> list[str]:
        """What a reader must know before crediting a difference in score to a cell's equations."""
        lines = []
        for name in next(iter(self.networks.values()), ()):
            values = {setting: facts[name] for setting, facts in self.networks.items()}
            if len(set(values.values())) > 1:
                lines.append(
                    f"    {name}: " + "; ".join(f"{setting}: {value}" for setting, value in values.items())
                )
        return ["The networks also differ in", *lines] if lines else []


FIELDS = ("setting", "seed", "error", "seconds", "steps")
