from dataclasses import replace

import pytest
from PIL import Image

import memrl_edu
from memrl_edu import pretrained
from memrl_edu.errors import BadInput


@pytest.fixture(scope="module")
def pole(tmp_path_factory):
    return memrl_edu.train(
        "CartPole-v1", tmp_path_factory.mktemp("pole") / "pole.npz", observe=[0, 2], steps=40_000
    )


def test_an_outside_agent_learns_and_plays_again_from_its_file(pole, tmp_path):
    assert pole.scores["mean return"] > 60  # a random policy earns 22
    assert memrl_edu.play(pole.file, gif=tmp_path / "pole.gif") == pole.scores
    assert Image.open(tmp_path / "pole.gif").n_frames > 20


def test_a_file_never_imports_the_module_that_it_names(pole, tmp_path, monkeypatch):
    (tmp_path / "tripwire.py").write_text("raise SystemExit('imported')", "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    origin = pole.agent.origin | {"task": "tripwire:CartPole-v1"}
    memrl_edu.save(replace(pole.agent, origin=origin), tmp_path / "agent.npz")
    with pytest.raises(BadInput, match="name it again"):
        memrl_edu.play(tmp_path / "agent.npz")
    assert memrl_edu.play(tmp_path / "agent.npz", "gymnasium:CartPole-v1") == pole.scores


def test_the_robot_is_scored_and_filmed(tmp_path):
    assert memrl_edu.play(pretrained.FOLDER / "batched.npz", gif=tmp_path / "robot.gif")["teleport"] > 0.8
    assert Image.open(tmp_path / "robot.gif").n_frames > 30


def test_the_wrong_task_or_film_name_is_refused(pole):
    with pytest.raises(BadInput, match="sees 2 entries"):
        memrl_edu.play(pole.file, "robot")
    with pytest.raises(BadInput, match=r"must end in \.gif"):
        memrl_edu.play(pole.file, gif=pole.file)
