from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import memrl_edu
from memrl_edu.agents import spaces as described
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
    first, second = episodes.step(np.array([-1])), episodes.step(np.array([1]))
    assert (first.observation, first.reward, second.observation, second.reward) == (1, -1, 2, 1)
    assert (second.terminated, second.truncated, episodes.observation) == (terminates, not terminates, 0)


def test_spaces_are_flattened():
    assert GymTask(Counter).actions == Discrete(3, start=-1)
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


def test_a_saved_agent_reads_and_answers_in_the_environments_own_terms(tmp_path):
    memrl_edu.train("Blackjack-v1", tmp_path / "cards.npz", steps=2000)
    agent, hands = memrl_edu.load(tmp_path / "cards.npz"), [(14, 10, 0), (21, 2, 1)]
    rows = [GymTask("Blackjack-v1").flatten(hand) for hand in hands]
    assert (agent.act(hands)[1] == agent.act(rows)[1]).all()
    with pytest.raises(BadInput, match="one for each episode"):
        agent.act([(99, 10, 0)])
    assert memrl_edu.train(Counter, steps=10_000).agent.act([[0, 7]])[0] == 1  # of -1, 0 and 1


def test_a_described_space_flattens_as_gymnasium_does():
    inner = spaces.Tuple([spaces.MultiBinary(2), spaces.MultiDiscrete([2, 3], start=[1, -1])])
    space = spaces.Dict(z=spaces.Box(0, 1, (2, 2)), a=spaces.Discrete(3, start=5), m=inner, seed=0)
    samples = [space.sample() for _ in range(5)]
    flat = described.flatten(described.describe(space), samples)
    assert flat.tolist() == [spaces.flatten(space, sample).tolist() for sample in samples]
    assert described.describe(spaces.Dict(name=spaces.Text(3))) is None
