from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from memrl_edu.errors import BadInput
from memrl_edu.gym.outside import GymTask
from memrl_edu.tasks.base import Continuous, Discrete


class Counter(gymnasium.Env):
    """Shows its age, in one reused array. Pays its action, and ends at age 2."""

    def __init__(self, actions=None, observations=None, terminates=True, spoil=lambda outcome: outcome):
        self.action_space = spaces.Discrete(3, start=-1) if actions is None else actions
        self.observation_space = spaces.Box(0, 9, (2,)) if observations is None else observations
        self.terminates, self.spoil, self.seen = terminates, spoil, np.zeros(2, np.float32)

    def reset(self, *, seed=None, options=None):
        self.seen[:] = 0, 7
        return self.seen, {}

    def step(self, action):
        assert action in self.action_space
        self.seen[0] += 1
        over = self.seen[0] == 2
        outcome = self.seen, np.sum(action), over and self.terminates, over, {}
        return self.spoil(outcome) if over else outcome


def begin(source, count=1, observed=None):
    return GymTask(source, observed).start(count, np.random.default_rng(0))


@pytest.mark.parametrize("terminates", [True, False])
def test_a_step_keeps_the_final_observation_and_the_next_episode_begins_at_once(terminates):
    episodes = begin(partial(Counter, terminates=terminates), observed=[0])
    first, second = episodes.step(np.array([0])), episodes.step(np.array([2]))
    assert (first.observation, first.reward, second.observation, second.reward) == (1, -1, 2, 1)
    assert (second.terminated, second.truncated, episodes.observation) == (terminates, not terminates, 0)


def test_spaces_are_flattened():
    assert GymTask(Counter).actions == Discrete(3)
    boxed = partial(Counter, spaces.Box(-1, 2, (1, 2)))
    assert GymTask(boxed).actions == Continuous((-1, -1), (2, 2))
    assert begin(boxed).step(np.array([[0.5, 9]])).reward == 2.5
    assert begin("FrozenLake-v1").observation.tolist() == [[1] + [0] * 15]
    assert begin("Blackjack-v1", 2).observation.sum(axis=1).tolist() == [3, 3]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("Nothing-v0", "Cannot make Nothing-v0"),
        ("no_such_module:Thing-v0", "No module named"),
        (lambda: 3, "must give a single gymnasium.Env"),
        (partial(Counter, spaces.MultiDiscrete([2, 2])), "only Discrete or a Box"),
        (partial(Counter, observations=spaces.Sequence(spaces.Discrete(2))), "do not flatten"),
        (partial(Counter, observations=spaces.Box(0, 1, (210, 160, 3))), "from 1 to 4,096"),
        (lambda shared=Counter(): shared, "a new environment each time"),  # noqa: B008
    ],
)
def test_what_cannot_work_is_refused(source, cause):
    with pytest.raises(BadInput, match=cause):
        begin(source, 2)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda outcome: ([0, np.nan], *outcome[1:]), "entry 1 of its observation is nan"),
        (lambda outcome: ([0], *outcome[1:]), "its observation has 1 entries, but its space has 2"),
        (lambda outcome: (outcome[0], np.inf, *outcome[2:]), "its reward is inf"),
        (lambda outcome: outcome[:4], "not enough values"),
        (lambda outcome: 1 / 0, "division by zero"),
    ],
)
def test_misbehaviour_is_named_with_its_episode(spoil, cause):
    episodes = begin(partial(Counter, spoil=spoil))
    episodes.step(np.array([1]))
    with pytest.raises(BadInput, match=f"step 2 of episode 1: {cause}"):
        episodes.step(np.array([1]))
