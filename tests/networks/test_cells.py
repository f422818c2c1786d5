import numpy as np
import pytest

import memrl_edu
from memrl_edu.analysis.returns import mean_return
from memrl_edu.errors import BadInput
from memrl_edu.learners import batched
from memrl_edu.networks import baselines, gru
from tests.probes import Recall

SMALL = batched.Settings(steps=8000, units=16, episodes=16, rollout_steps=16, epochs=2, rate=0.03)


@pytest.mark.parametrize(
    ("cell", "delay", "remembers"),
    [(gru.step, 4, True), (baselines.frame_stack, 3, True), (baselines.frame_stack, 4, False)],
)
def test_how_far_back_each_cell_reaches(cell, delay, remembers, tmp_path):
    memrl_edu.save(list(batched.train(Recall(delay=delay), SMALL, cell=cell))[-1].agent, tmp_path / "agent")
    earned = mean_return(Recall(delay=delay), memrl_edu.load(tmp_path / "agent").act)
    assert earned == pytest.approx(0.8 if remembers else 0.4, abs=0.01 if remembers else 0.15)


def test_a_stack_too_large_for_its_units_is_refused():
    with pytest.raises(BadInput, match="to stack 4 frames of 30 entries"):
        baselines.frame_stack_weights(30, 64, np.random.default_rng(0))
