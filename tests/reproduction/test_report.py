import json
from types import SimpleNamespace

import pytest

from memrl_edu import pretrained
from memrl_edu.errors import BadInput, TrainingFailed
from memrl_edu.reproduction import report, runner, utsunomiya
from memrl_edu.reproduction.claims import Claim, Study, at_least, at_most


@pytest.fixture
def paper(monkeypatch):
    """A made-up paper whose study returns its seed, fails on the third, and can be interrupted."""
    paper = SimpleNamespace(measured=[], interrupt_at=None, figures=lambda results: {})

    def measure(seed):
        if seed == paper.interrupt_at:
            raise KeyboardInterrupt
        paper.measured.append(seed)
        if seed == 2002:
            raise TrainingFailed("It diverged.")
        return {"seed": seed}

    study = Study("toy", measure, seeds=4, seconds=1)
    paper.CLAIMS = [
        Claim("toy/most", "Most are large", 2001, study, "seed", at_least(2000)),
        Claim("toy/all", "All are small", None, study, "seed", at_most(3000, share=1)),
    ]
    monkeypatch.setattr(report, "PAPERS", [paper])
    return paper


def test_verdicts_are_computed_and_failures_count_against_them(paper, tmp_path):
    report.reproduce(tmp_path, workers=1)
    most, every = json.loads((tmp_path / "results.json").read_bytes())
    assert (most["claim"], most["paper"], most["values"]) == ("toy/most", 2001, [2000, 2001, None, 2003])
    assert (most["holds"], every["holds"]) == (True, False)
    assert "2,001 (2,000 to 2,003), 1 failed" in (tmp_path / "table.md").read_text("utf-8")
    assert [row.claim for row in report.reproduce(tmp_path, "toy/all", seeds=2, workers=1) if row.holds] == [
        "toy/all"
    ]


def test_measuring_some_claims_keeps_the_rows_of_the_others(paper, tmp_path, monkeypatch):
    report.reproduce(tmp_path, workers=1)
    before = json.loads((tmp_path / "results.json").read_bytes())
    monkeypatch.setattr(runner, "fingerprint", lambda: "newer")
    report.reproduce(tmp_path, "toy/most", seeds=2, workers=1)
    most, every = json.loads((tmp_path / "results.json").read_bytes())
    assert most["values"] == [2000, 2001] and every == before[1]
    most, every = (tmp_path / "table.md").read_text("utf-8").splitlines()[2:]
    assert "older code" not in most and "toy/all" in every and "older code" in every


def test_a_results_file_of_something_else_is_left_alone(paper, tmp_path):
    (tmp_path / "results.json").write_bytes(b'{"mine": 1}')
    with pytest.raises(BadInput, match="does not hold results of this command"):
        report.reproduce(tmp_path, workers=1)
    assert (tmp_path / "results.json").read_bytes() == b'{"mine": 1}' and not paper.measured


def test_an_interrupted_run_resumes_but_never_with_results_of_other_code(paper, tmp_path, monkeypatch):
    paper.interrupt_at = 2003
    with pytest.raises(KeyboardInterrupt):
        report.reproduce(tmp_path, workers=1)
    paper.interrupt_at = None
    report.reproduce(tmp_path, workers=1)
    assert paper.measured == [2000, 2001, 2002, 2003]
    monkeypatch.setattr(runner, "version", lambda name: "another")
    monkeypatch.setattr(runner, "fingerprint", runner.fingerprint.__wrapped__)  # as a new process would
    report.reproduce(tmp_path, workers=1)
    assert len(paper.measured) == 8


def test_real_claims_have_distinct_names_and_run_in_worker_processes(tmp_path):
    assert len({claim.name for claim in report.select([])}) == len(report.select([]))
    teleport, reset = report.reproduce(tmp_path, "robot/batched", seeds=1, workers=2)
    assert teleport.values[0] > 0.7 and len(reset.values) == 1


def test_every_robot_claim_reads_an_entry_that_its_study_gives():
    entries = set(next(filter(None, pretrained.load("online").origin["all seeds"])))
    assert {claim.entry for claim in utsunomiya.CLAIMS} <= entries


def test_the_robot_figures_come_from_the_run_and_name_their_selection():
    agent = pretrained.load("online")
    result = next(filter(None, agent.origin["all seeds"])) | {
        "weights": agent.weights,
        "origin": agent.origin,
    }
    figures = utsunomiya.figures({"robot-online": [None, result]})
    assert {f"robot-figure-{number}" for number in (3, 4, 5, 6)} < set(figures)
    assert "selected from 2 networks" in figures["robot-figure-5"].get_supxlabel()
    assert utsunomiya.figures({"robot-online": [None]}) == {}
