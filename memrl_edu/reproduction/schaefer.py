"""The claims of Schaefer, Udluft and Zimmermann, "The Recurrent Control Neural Network" (2007)."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from memrl_edu.reproduction import schaefer_studies as measure
from memrl_edu.reproduction.claims import Claim, Result, Study, Values, at_least, at_most, within
from memrl_edu.tasks.mountain_car import MountainCar

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TABLE_1 = {
    "standard": {"RCNN": 104, "sweeping": 144, "trivial": 125, "fewest": 104},
    "simplified": {"RCNN": 21, "sweeping": 27, "trivial": 26, "fewest": 21},
}
GOALS = (0.5, 0.55)  # Gymnasium's, and the one at which the table's last two columns come out
METHODS = {
    "published": "RCNN, as published",
    "ours": "RCNN, our recipe",
    "sweeping": "Prioritised sweeping",
    "trivial": "Trivial policy",
    "fewest": "Fewest steps",
}
CART_POLE = {
    "plain": "as it is",
    "continuous": "with a continuous force",
    "hidden": "with both velocities hidden",
    "noisy": "with 10% noise on each observation",
}


def _table_claims(setting: str, goal: float) -> Iterator[Claim]:
    task, paper, slow = MountainCar(setting, goal), TABLE_1[setting], setting == "standard"
    name, label, main = f"rcnn/table/{setting}/{goal}", f"{setting}-{goal}", goal == GOALS[0]
    references = Study(f"rcnn-references-{label}", partial(measure.references, task), 1, 0.1)
    published = Study(f"rcnn-published-{label}", partial(measure.published, task), 20, 12 if slow else 6)
    ours = Study(f"rcnn-ours-{label}", partial(measure.ours, task), 20, 3 if slow else 1)
    best, table = paper["RCNN"], paper["sweeping"]
    yield Claim(
        f"{name}/published", "Steps of the RCNN as published", best, published, "steps", at_most(best)
    )
    rule = at_most(best, share=0.95 if main else 0.5)
    yield Claim(f"{name}/ours", "Steps of the RCNN with our recipe", best, ours, "steps", rule)
    rule = within(round(0.85 * table), round(1.15 * table))
    statement = "Steps of prioritised sweeping on a 50 x 50 grid, within 15% of the paper's"
    yield Claim(f"{name}/sweeping", statement, table, published, "sweeping", rule)
    statement = "Steps by which the RCNN as published beats that prioritised sweeping"
    yield Claim(f"{name}/lead", statement, table - best, published, "lead", at_least(1))
    for entry, statement in ("trivial", "Steps of the trivial policy"), ("fewest", "The fewest steps found"):
        rule = within(paper[entry], paper[entry])
        yield Claim(f"{name}/{entry}", statement, paper[entry], references, entry, rule)


def _other_car_claims(setting: str) -> Iterator[Claim]:
    task, paper, slow = MountainCar(setting), TABLE_1[setting], setting == "standard"
    best, table = paper["RCNN"], paper["sweeping"]

    study = Study(f"rcnn-undiscounted-{setting}", partial(measure.undiscounted, task), 10, 12 if slow else 6)
    statement = "Steps of the RCNN as published, with equation 3's undiscounted sum"
    yield Claim(f"rcnn/readings/{setting}/undiscounted", statement, best, study, "steps", at_most(best))

    study = Study(f"rcnn-coarse-{setting}", partial(measure.coarse_sweeping, task), 10, 1)
    statement = "Steps of prioritised sweeping on a 30 x 30 grid, within 15% of the paper's"
    rule = within(round(0.85 * table), round(1.15 * table))
    yield Claim(f"rcnn/readings/{setting}/coarse-grid", statement, table, study, "steps", rule)

    study = Study(f"rcnn-position-{setting}", partial(measure.position_only, setting), 10, 4 if slow else 2)
    statement = "Steps of our recipe when it sees the position alone"
    rule = at_most(110 if slow else 22, share=0.9)
    yield Claim(f"rcnn/partial/{setting}", statement, "reconstructs the state", study, "steps", rule)

    study = Study(f"rcnn-log-sizes-{setting}", partial(measure.log_sizes, task), 10, 10 if slow else 2)
    size, name = 10_000 if slow else 1000, f"rcnn/data/{setting}"
    statement = f"Steps of our recipe from {size:,} observations, where the paper uses 100,000"
    yield Claim(f"{name}/steps", statement, "data-efficient", study, f"steps {size}", at_most(best))
    statement = (
        f"Steps by which it then beats prioritised sweeping (never arriving counts {measure.PATIENCE})"
    )
    yield Claim(f"{name}/lead", statement, "data-efficient", study, f"lead {size}", at_least(1))


def _cart_pole_claim(setting: str) -> Claim:
    study = Study(f"rcnn-cart-pole-{setting}", partial(measure.balancing, setting), 10, 3)
    statement = f"Mean return on CartPole-v1 {CART_POLE[setting]}, from 1,000 random observations"
    return Claim(f"rcnn/cart-pole/{setting}", statement, "solved", study, "mean return", at_least(475, 0.8))


CLAIMS = [
    *(claim for setting in TABLE_1 for goal in GOALS for claim in _table_claims(setting, goal)),
    *sorted((claim for setting in TABLE_1 for claim in _other_car_claims(setting)), key=lambda c: c.name),
    *map(_cart_pole_claim, CART_POLE),
]


def figures(results: dict[str, list[Result | None]]) -> dict[str, "Figure"]:
    """Table 1, steps against the size of the log, and cart-pole, as far as their studies were run."""
    from memrl_edu.plots import rcnn_figures

    claims = {claim.name: claim for claim in CLAIMS if claim.study.name in results}

    def values(name: str, entry: str | None = None) -> Values:
        """One a seed, of a claim's own entry or of another from its study. Empty if that was not run."""
        if name not in claims:
            return []
        return [run[entry or claims[name].entry] if run else None for run in results[claims[name].study.name]]

    drawn: dict[str, Figure] = {}
    if any(name.startswith("rcnn/table/") for name in claims):
        rows = {
            setting: [
                rcnn_figures.Row(
                    label,
                    paper.get(method, paper["RCNN"]),
                    {f"goal at {goal}": values(f"rcnn/table/{setting}/{goal}/{method}") for goal in GOALS},
                )
                for method, label in METHODS.items()
            ]
            for setting, paper in TABLE_1.items()
        }
        drawn["rcnn-table-1"] = rcnn_figures.table(rows)

    curves = {
        setting: {
            METHODS[method]: {size: values(name, f"{entry} {size}") for size in measure.LOG_SIZES[setting]}
            for method, entry in (("ours", "steps"), ("sweeping", "sweeping"))
        }
        for setting in TABLE_1
        if (name := f"rcnn/data/{setting}/steps") in claims
    }
    if curves:
        paper_steps = {setting: paper["RCNN"] for setting, paper in TABLE_1.items()}
        drawn["rcnn-log-size"] = rcnn_figures.log_sizes(curves, paper_steps, measure.PATIENCE)

    returns = {label: found for key, label in CART_POLE.items() if (found := values(f"rcnn/cart-pole/{key}"))}
    if returns:
        drawn["rcnn-cart-pole"] = rcnn_figures.cart_pole(returns)
    return drawn
