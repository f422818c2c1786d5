import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import memrl_edu
from memrl_edu import pretrained
from memrl_edu.agents import files
from memrl_edu.errors import BadInput
from memrl_edu.experiments import mountain_car
from memrl_edu.networks import elman
from memrl_edu.tasks.mountain_car import MountainCar

AGENT = pretrained.load("batched")
SEEN = np.random.default_rng(0).random((4, 13))


@pytest.fixture
def path(tmp_path):
    memrl_edu.save(AGENT, tmp_path / "mon robot é.npz")
    return tmp_path / "mon robot é.npz"


def rewrite(path, **changes):
    with np.load(path) as archive:
        entries = {**archive, **changes}
    np.savez(path, **{name: array for name, array in entries.items() if array is not None})


def described(path, **changes):
    with np.load(path) as archive:
        return json.dumps(json.loads(str(archive["description"])) | changes)


def test_a_saved_agent_acts_as_before_and_knows_its_origin(path):
    loaded = memrl_edu.load(str(path))
    actions, state = loaded.act(SEEN)
    assert_array_equal(loaded.act(SEEN, state)[0], AGENT.act(SEEN, AGENT.act(SEEN)[1])[0])
    assert actions.shape == (4, 2) and np.abs(actions).max() <= np.float32(0.4)
    assert loaded.origin == AGENT.origin and {"seed", "settings", "learner"} <= set(loaded.origin)
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_a_trained_table_survives_its_file(path):
    task = MountainCar("simplified")
    *_, last = mountain_car.sweeping(task, 2000, bins=10)
    memrl_edu.save(last.agent, path)
    loaded = memrl_edu.load(path)
    assert (loaded.grid, loaded.origin) == (last.agent.grid, last.agent.origin)
    assert_array_equal(loaded.weights["q"], last.agent.weights["q"])
    seen = np.random.default_rng(0).uniform(loaded.grid.low, loaded.grid.high, (200, 2))
    assert_array_equal(loaded.act(seen)[0], last.agent.act(seen)[0])
    assert set(loaded.act(seen)[0]) == {0, 1, 2}

    rewrite(path, **{"weights/q": np.zeros((99, 3))})
    with pytest.raises(BadInput, match=r"its table must have shape \(100, actions\)"):
        memrl_edu.load(path)


def test_ones_own_cell_is_passed_in_and_never_imported(path):
    def own(weights, hidden, observation):
        return -elman.step(weights, hidden, observation)

    memrl_edu.save(replace(AGENT, cell=own), path)
    with pytest.raises(BadInput, match=r"cell=\.\.\."):
        memrl_edu.load(path)
    assert_array_equal(memrl_edu.load(path, cell=own).act(SEEN)[1], -AGENT.act(SEEN)[1])
    with pytest.raises(BadInput, match="trained with another step function"):
        memrl_edu.load(path, cell=elman.step)


def test_a_shipped_cell_may_be_named_again_but_not_replaced(path):
    assert memrl_edu.load(path, cell=lambda *arguments: elman.step(*arguments)).cell is elman.step
    with pytest.raises(BadInput, match="trained with the cell 'elman'"):
        memrl_edu.play(path, cell=lambda *arguments: 0.9 * elman.step(*arguments))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "truncated"),
        (lambda path: path.write_bytes(b""), "truncated"),
        (lambda path: path.unlink(), "No such file"),
        (lambda path: np.savez(path, data=np.zeros(3)), "not an agent file"),
        (lambda path: rewrite(path, format_version=files.FORMAT_VERSION + 1), "needs a newer memrl_edu"),
        (lambda path: rewrite(path, extra=np.array([print], object)), "not an agent file"),
        (lambda path: rewrite(path, **{"weights/bias": None}), "do not fit together"),
        (lambda path: rewrite(path, **{"weights/critic": np.zeros(7)}), "do not fit together"),
        (lambda path: rewrite(path, **{"weights/bias": np.full(50, np.nan)}), "must be finite"),
        (lambda path: rewrite(path, description=described(path, cell="os.system")), "do not fit together"),
    ],
)
def test_a_bad_file_is_refused_by_name(path, damage, cause):
    damage(path)
    with pytest.raises(BadInput, match=cause) as refusal:
        memrl_edu.load(path)
    assert path.name in str(refusal.value)


def test_an_oversized_file_is_refused_unread(path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(BadInput, match="more than the limit"):
        memrl_edu.load(path)


def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch):
    def full_disk(file, **_):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(BadInput, match="No space left"):
        memrl_edu.save(AGENT, path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_other_files_are_never_overwritten(path):
    path.write_bytes(b"my homework")
    with pytest.raises(BadInput, match="Will not overwrite"):
        memrl_edu.save(AGENT, path)
    assert path.read_bytes() == b"my homework"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((SEEN[0],), r"shape \(batch, 13\), not \(13,\)"),
        ((SEEN * np.nan,), "finite"),
        (([["a"] * 13],), "real numbers"),
        ((SEEN, np.zeros((3, 50))), r"state must have shape \(4, 50\)"),
    ],
)
def test_act_names_bad_input(arguments, cause):
    with pytest.raises(BadInput, match=cause):
        AGENT.act(*arguments)


@pytest.mark.parametrize(
    ("name", "score", "value"), [("rcnn", "steps", 21), ("actor-critic", "mean return", 1)]
)
def test_files_of_format_1_still_play(name, score, value):
    """These files are never regenerated: they stand for the ones that users have kept."""
    assert memrl_edu.play(Path(__file__).parent / "format_1" / f"{name}.npz")[score] == value
