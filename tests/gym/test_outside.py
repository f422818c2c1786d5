from contextlib import suppress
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
        (Counter(), "pass its id or a function that makes it"),
        (lambda: type("Old", (Counter,), {"reset": lambda self: np.zeros(2)})(), "old interface"),
        (lambda: type("Old", (Counter,), {"reset": lambda self, **_: np.zeros(2)})(), "old interface"),
        (lambda: 3, "must give a single gymnasium.Env"),
        (partial(Counter, spaces.Text(3)), "only Discrete, MultiDiscrete, MultiBinary or a Box"),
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
        (lambda outcome: outcome[:4], "it has Gym's old interface"),
        (lambda outcome: 1 / 0, r"division by zero \(ZeroDivisionError at line \d+ of test_outside.py"),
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
    rows = GymTask("Blackjack-v1").flatten(hands)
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


def test_a_discrete_observation_outside_its_space_is_named():
    environment = partial(gymnasium.wrappers.TransformObservation, func=lambda seen: int(4 * seen[0]))
    episodes = begin(lambda: environment(Counter(), observation_space=spaces.Discrete(4)), 2)
    with pytest.raises(BadInput, match="step 1 of episode 1: its observation 4 is not in its space"):
        episodes.step(np.array([1, 1]))


def test_a_key_with_no_fixed_size_is_named_and_left_out():
    space = spaces.Dict(view=spaces.Box(0, 9, (2,)), mission=spaces.Sequence(spaces.Discrete(2)))

    def with_mission():
        return gymnasium.wrappers.TransformObservation(
            Counter(), lambda seen: {"view": seen, "mission": ()}, space
        )

    with pytest.warns(UserWarning, match="will not see 'mission'.*TransformObservation"):
        agent = memrl_edu.prepare(with_mission, steps=5000).finish().agent
    assert agent.act([{"view": [0, 7], "mission": "anything"}])[0] == 1


@pytest.mark.parametrize(
    ("space", "best"),
    [
        (spaces.MultiDiscrete([2, 4]), [1, 3]),
        (spaces.MultiDiscrete([[2, 3]], start=[[-5, 1]]), [-4, 3]),
        (spaces.MultiDiscrete([3]), [2]),
        (spaces.MultiBinary([2, 2]), [1, 1, 1, 1]),
    ],
)
def test_several_choices_at_once_are_learned_and_saved(space, best, tmp_path):
    training = memrl_edu.train(partial(Counter, space), tmp_path / "agent.npz", steps=12_000)
    assert memrl_edu.load(training.file).act([[0, 7]])[0].tolist() == [best]
    assert training.scores["mean return"] == 2 * sum(best) > training.scores["random policy's mean return"]


class Masked(Counter):
    """Its best action is never allowed."""

    def __init__(self, actions, mask):
        super().__init__(actions)
        self.mask = mask

    def reset(self, **options):
        return super().reset(**options)[0], {"action_mask": self.mask}

    def step(self, action):
        assert np.ravel(action)[-1] < 2, "a forbidden action"
        *outcome, _ = super().step(action)
        return *outcome, {} if outcome[2] else {"action_mask": self.mask}


@pytest.mark.parametrize(
    ("space", "mask", "best"),
    [(spaces.Discrete(3), [1, 1, 0], 1), (spaces.MultiDiscrete([2, 3]), ([1, 1], [1, 1, 0]), [1, 1])],
)
def test_an_action_mask_is_obeyed_in_training_scoring_and_recording(space, mask, best):
    task = partial(Masked, space, mask)
    training = memrl_edu.train(task, steps=20_000)
    assert memrl_edu.record(task, training.agent, 2).actions.tolist() == [[best] * 2] * 2
    assert training.agent.act([[0, 7]])[0].tolist() == [best]  # it has also learned to do without the mask
    only_the_first = np.hstack([np.arange(count) == 0 for count in np.ravel(getattr(space, "nvec", 3))])
    assert not training.agent.act([[0, 7]], action_mask=[only_the_first])[0].any()


@pytest.mark.parametrize(
    ("mask", "cause"),
    [([0, 0, 0], "allows no action"), ([1, 1], "must be 3 zeros"), ([0, 0, -np.inf], "must be 3 zeros")],
)
def test_a_bad_action_mask_is_named(mask, cause):
    with pytest.raises(BadInput, match=f"its action_mask {cause}"):
        memrl_edu.train(partial(Masked, spaces.Discrete(3), mask), steps=100)
    with pytest.raises(BadInput, match="a forbidden action"):
        memrl_edu.train(partial(Masked, spaces.Discrete(3), mask), steps=100, action_masks=False)


@pytest.mark.parametrize(
    "spoil", [lambda outcome: outcome, lambda outcome: 1 / 0], ids=["finished", "failed"]
)
def test_every_environment_is_closed(spoil):
    still_open = set()

    class Tracked(Counter):
        def __init__(self):
            super().__init__(spoil=spoil)
            still_open.add(self)

        def close(self):
            still_open.discard(self)

    training = memrl_edu.prepare(Tracked, steps=4096)
    with suppress(BadInput):
        memrl_edu.record(Tracked, training.finish().agent, len(training.scores))
    assert not still_open
