import sys
from pathlib import Path

import pytest

from memrl_edu.experiments import tuning
from memrl_edu.learners import rcnn
from memrl_edu.plots import style
from memrl_edu.reproduction import schaefer, schaefer_studies
from memrl_edu.settings import choose
from memrl_edu.tasks.mountain_car import MountainCar

CLAIMS = {claim.name: claim for claim in schaefer.CLAIMS}


@pytest.fixture(scope="module")
def results():
    """One real seed of each kind of study, in the simplified setting and from a smaller log."""
    chosen = [claim for name, claim in CLAIMS.items() if "simplified" in name and "0.55" not in name]
    studies = {claim.study.name: claim.study for claim in [*chosen, CLAIMS["rcnn/cart-pole/noisy"]]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schaefer_studies, "OBSERVATIONS", 10_000)
        return {name: [study.measure(0)] for name, study in studies.items()}


def measured(results, name):
    return results[CLAIMS[name].study.name][0][CLAIMS[name].entry]


def test_names_are_unique_and_table_1_is_complete():
    assert len(CLAIMS) == len(schaefer.CLAIMS) and all(name.startswith("rcnn/") for name in CLAIMS)
    assert len({claim.study.name for claim in CLAIMS.values()}) == len({c.study for c in CLAIMS.values()})
    for setting, row in ("standard", [104, 104, 144, 125, 104]), ("simplified", [21, 21, 27, 26, 21]):
        for goal in 0.5, 0.55:
            assert [
                CLAIMS[f"rcnn/table/{setting}/{goal}/{method}"].paper for method in schaefer.METHODS
            ] == row


def test_every_claim_finds_its_entry_and_can_fail(results):
    for claim in CLAIMS.values():
        assert not claim.rule.holds([None])
        assert claim.study.name not in results or claim.entry in results[claim.study.name][0]


def test_both_rows_of_the_rcnn_learn(results):
    assert measured(results, "rcnn/table/simplified/0.5/ours") == 21
    assert measured(results, "rcnn/table/simplified/0.5/published") <= 23
    assert measured(results, "rcnn/data/simplified/lead") > 0
    assert measured(results, "rcnn/cart-pole/noisy") >= 475


def test_our_recipe_may_miss_on_one_seed_in_twenty_and_no_more():
    holds = CLAIMS["rcnn/table/standard/0.5/ours"].rule.holds
    assert holds([104] * 19 + [None]) and not holds([104] * 18 + [105, None])


@pytest.mark.parametrize("study", [schaefer_studies.ours, schaefer_studies.published])
def test_both_rows_follow_the_papers_protocol(study, monkeypatch):
    def spy(log, objective, settings, *others, **options):
        raise InterruptedError(log, settings)

    monkeypatch.setattr(rcnn, "train", spy)
    monkeypatch.setattr(schaefer_studies, "OBSERVATIONS", 2000)
    with pytest.raises(InterruptedError) as call:
        study(MountainCar(), 0)
    log, settings = call.value.args
    swept = schaefer_studies.paper_log(MountainCar(), 0)
    assert (log.observations[:100] == swept.observations[:100]).all()
    assert (settings.dynamics.past, settings.control.horizon) == (10, 300)
    assert (settings.control.from_starts == 0) == (study is schaefer_studies.published)


@pytest.mark.parametrize(
    ("study", "tuned"),
    [
        (schaefer_studies.published, set()),
        (schaefer_studies.undiscounted, set()),
        (schaefer_studies.ours, {"balanced_sampling", "levenberg_marquardt", "restarts"}),
    ],
)
def test_only_our_own_row_runs_any_of_our_tuning(study, tuned, monkeypatch):
    train, files = rcnn.train, set()

    def briefly(log, objective, settings, *others, **options):
        changes = {"first_iterations": 1, "dynamics.iterations": 1, "control.iterations": 2}
        return train(log, objective, choose(settings, changes), *others, **options)

    monkeypatch.setattr(rcnn, "train", briefly)
    monkeypatch.setattr(schaefer_studies, "OBSERVATIONS", 2000)
    previous = sys.getprofile()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        study(MountainCar("simplified"), 0)
    finally:
        sys.setprofile(previous)
    assert {file.stem for file in map(Path, files) if file.parent == Path(tuning.__file__).parent} == tuned


def test_figures_are_drawn_from_whatever_was_run_and_show_failures(results):
    figures = schaefer.figures({name: [*runs, None] for name, runs in results.items()})
    assert set(figures) == {"rcnn-table-1", "rcnn-log-size", "rcnn-cart-pole"}
    assert all(style.png(figure) for figure in figures.values())
    assert "1 failed" in [text.get_text() for text in figures["rcnn-table-1"].axes[1].texts]
    assert schaefer.figures({"robot-online": [None]}) == {}
