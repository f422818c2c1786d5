import numpy as np
import pytest
from numpy.testing import assert_allclose

import memrl_edu
from memrl_edu.fast.scan import SCANS

BATCHED = {"steps": 256, "settings": {"num_envs": 4, "rollout_steps": 32, "units": 6}}
RCNN = {
    "learner": "rcnn",
    "reward": "memrl_edu.rewards:pendulum",
    "steps": 200,
    "settings": {"first_iterations": 2, "dynamics.iterations": 1, "control.iterations": 2, "horizon": 5},
}


@pytest.mark.filterwarnings("ignore::memrl_edu.experiments.tuning.coverage.CoverageWarning")
@pytest.mark.parametrize(("task", "options"), [("CartPole-v1", BATCHED), ("Pendulum-v1", RCNN)])
def test_either_learner_takes_plain_autograd_and_learns_the_same(task, options, monkeypatch):
    fast = memrl_edu.prepare(task, **options).finish().agent
    monkeypatch.setitem(SCANS, "fast", lambda *arguments: pytest.fail("The fast scan was used."))
    plain = memrl_edu.prepare(task, gradient="autograd", **options).finish().agent
    seen = np.random.default_rng(0).uniform(-1, 1, (50, fast.observation_size))
    for ours, expected in zip(plain.act(seen), fast.act(seen), strict=True):  # the actions and the memory
        assert_allclose(ours, expected, atol=1e-3)
