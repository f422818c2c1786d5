import numpy as np
import pytest

from memrl_edu import rewards
from memrl_edu.errors import BadInput


@pytest.mark.parametrize(
    ("reward", "expected"),
    [
        (lambda seen: seen, 2),
        (lambda seen, done: seen + done, 5),
        (lambda seen, scale=10: seen * scale, 20),
        (lambda seen, actions=None: seen + actions, 5),
    ],
)
def test_the_actions_go_only_to_a_reward_that_asks_for_them(reward, expected):
    assert rewards.resolve(reward)(2, 3) == expected


def test_a_reward_may_be_named():
    up, down = rewards.resolve("memrl_edu.rewards:pendulum")(np.array([[1.0, 0, 0], [-1, 0, 0]]), None)
    assert up > down


@pytest.mark.parametrize(
    ("reward", "cause"),
    [
        (None, "slope"),
        ("upright", "MODULE:FUNCTION"),
        ("mine.py:upright", "MODULE:FUNCTION"),
        ("no_such_module:upright", "No module named"),
        ("memrl_edu.rewards:upright", "no attribute 'upright'"),
        (np.ones(3), "must be a Python function"),
        (lambda seen, done, following: 0, "must take"),
    ],
)
def test_a_bad_reward_is_explained(reward, cause):
    with pytest.raises(BadInput, match=cause):
        rewards.resolve(reward)
