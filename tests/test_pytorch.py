"""The recipe of docs/pytorch.md. PyTorch is no dependency, so `.ci/run` installs it for this file alone."""

from functools import partial

import gymnasium
import pytest
import torch
from numpy.testing import assert_allclose

import memrl_edu
from memrl_edu import pretrained
from tests.gym.test_outside import Counter
from tests.test_docs import BLOCKS


@pytest.fixture(scope="module")
def compare():
    names = {}
    exec("\n".join(BLOCKS["docs/pytorch.md"]), names)

    def compare(task, agent):
        run, policy, state = memrl_edu.record(task, agent, 5), names["Policy"](agent), None
        for time in range(min(len(run.actions), 12)):
            actions, state = policy(torch.tensor(run.observations[time], dtype=torch.float32), state)
            assert_allclose(actions.detach(), run.actions[time], atol=1e-3)
            assert_allclose(state.detach(), run.memories[time], atol=1e-3)

    return compare


@pytest.mark.parametrize("cell", ["elman", "gru", "lstm"])
@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("CartPole-v1", {"settings": {"encoder_units": 8, "head_layers": 2}}),
        ("CartPole-v1", {"previous_action": False, "normalise": False}),
        ("Pendulum-v1", {"observe": [0, 1]}),
        (partial(Counter, gymnasium.spaces.MultiDiscrete([2, 3], start=[4, -1])), {}),
    ],
)
def test_the_module_has_the_same_states_and_actions(compare, cell, task, options):
    compare(task, memrl_edu.prepare(task, cell=cell, steps=6000, **options).finish().agent)


def test_so_has_the_robots(compare):
    compare("robot", pretrained.load("batched"))
