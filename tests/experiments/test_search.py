import gymnasium
import joblib
import pytest
from numpy.testing import assert_equal

import memrl_edu
from memrl_edu.errors import BadInput
from memrl_edu.experiments import search

MAZE = "memrl_edu/TMaze-v0"


def test_a_search_keeps_to_its_budget_says_what_won_and_saves_it(tmp_path, capsys):
    steps = []

    def counted():
        return gymnasium.wrappers.TransformReward(
            gymnasium.make(MAZE), lambda reward: steps.append(1) or reward
        )

    with joblib.parallel_config("sequential"):
        training = memrl_edu.train(counted, tmp_path / "maze.npz", search=True, steps=40_000)
    scoring = 2 * 100 * 11
    assert 39_000 < len(steps) - scoring == training.history[-1].steps <= 40_000
    assert [point.steps for point in training.history] == sorted(point.steps for point in training.history)
    found = memrl_edu.load(training.file).origin["search"]
    first, *_, last = found["rounds"]
    assert set(first) == set(search.CANDIDATES) and set(last) == set(list(first)[: len(last)])
    assert found["winner"] == max(last, key=last.get) and training.history[-1].phase == found["winner"]
    assert f"The winner is {found['winner']}." in capsys.readouterr().out
    assert memrl_edu.play(training.file, counted)["mean return"] == 1


def test_the_number_of_cores_changes_nothing():
    options = {"search": True, "steps": 8000, "env": {"length": 2}, "settings": {"units": 4}}
    with joblib.parallel_config("sequential"):
        alone = memrl_edu.prepare(MAZE, **options).finish()
    assert_equal(memrl_edu.prepare(MAZE, **options).finish().agent.weights, alone.agent.weights)
    assert alone.agent.units == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"steps": 100}, "steps, for a search"),
        ({"settings": {"discount": 0.9}}, "chooses the discount"),
        ({"steps": 5_000_000, "settings": {"rollout_steps": 512, "num_envs": 64}}, "state's size"),
        ({"cell": "gru"}, "does not apply"),
        ({"settings": {"x": 1}}, "no setting"),
    ],
)
def test_a_search_that_cannot_work_is_refused_at_once(options, cause):
    with pytest.raises(BadInput, match=cause):
        memrl_edu.prepare(MAZE, search=True, **options)


def test_episodes_too_long_for_the_budget_do_not_overrun_it():
    with joblib.parallel_config("sequential"):
        training = memrl_edu.prepare(MAZE, search=True, steps=8000, env={"length": 900}).finish()
    assert 7000 < training.history[-1].steps <= 8000 * (1 + 8 * search.JUDGING)
    assert "best return" not in training.history[-1].measures
