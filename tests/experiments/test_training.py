import pytest

import memrl_edu
from memrl_edu import pretrained
from memrl_edu.errors import BadInput, FellShort, MemrlError, TrainingFailed
from memrl_edu.experiments import catalogue
from memrl_edu.experiments.training import Training
from memrl_edu.learners.progress import Progress

AGENT = pretrained.load("batched")


def ending_in(error):
    yield Progress(AGENT, 0.5, 1, "learning", {})
    raise error


def test_the_robot_learns_with_the_default_settings(tmp_path, capsys):
    training = memrl_edu.train("robot", tmp_path / "robot.npz")
    assert "recurrent PPO, not the paper's rule" in capsys.readouterr().out
    scores = training.scores
    assert scores["success"] > 0.98 and scores["first goal"] > 0.9 and scores["teleport"] > 0.8
    origin = memrl_edu.load(training.file).origin
    assert (origin["task"], origin["seed"], origin["finished"]) == ("robot", 0, True)


def test_leaving_the_loop_and_carrying_on_changes_nothing():
    paused, straight = memrl_edu.prepare("robot"), memrl_edu.prepare("robot")
    with pytest.raises(MemrlError, match="not yet begun"):
        _ = paused.agent
    for _ in range(3):
        next(straight)
        next(iter(paused))
        assert paused.scores["success"] < 0.5
    assert (paused.agent.weights["input"] == straight.agent.weights["input"]).all()


def test_a_diverged_run_never_gives_an_agent(tmp_path, monkeypatch):
    training = Training(ending_in(TrainingFailed("It diverged.")))
    monkeypatch.setattr(catalogue, "prepare", lambda task: training)
    for attempt in (lambda: memrl_edu.train("", tmp_path / "a.npz"), training.finish, lambda: training.agent):
        with pytest.raises(TrainingFailed, match="It diverged"):
            attempt()
    assert not list(tmp_path.iterdir())


def test_an_unfinished_agent_is_saved_beside_an_older_file(tmp_path, monkeypatch):
    memrl_edu.save(AGENT, tmp_path / "a.npz")
    before = (tmp_path / "a.npz").read_bytes()
    monkeypatch.setattr(catalogue, "prepare", lambda error: Training(ending_in(error)))
    training = memrl_edu.train(KeyboardInterrupt(), tmp_path / "a.npz")
    assert not training.finish().finished and training.file == tmp_path / "a-2.npz"
    with pytest.raises(FellShort, match=r"a-3\.npz"):
        memrl_edu.train(FellShort("Out of budget."), tmp_path / "a.npz")
    assert memrl_edu.load(tmp_path / "a-3.npz").origin["finished"] is False
    assert (tmp_path / "a.npz").read_bytes() == before


def test_a_run_that_is_out_of_memory_has_failed():
    training = Training(ending_in(MemoryError()))
    for attempt in (training.finish, training.finish, lambda: training.agent):
        with pytest.raises(TrainingFailed, match="ran out of memory"):
            attempt()


def test_an_option_of_another_task_is_refused():
    with pytest.raises(BadInput, match="'setting' does not apply to robot"):
        memrl_edu.prepare("robot", setting="simplified")
