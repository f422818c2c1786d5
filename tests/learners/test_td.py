import pytest

from memrl_edu.errors import BadInput
from memrl_edu.learners import td

EPISODE = ([1, 2, 3], [0.0, 1.0])
VALUES = [0, 0.5, 0.5, 0]


def test_rules_against_values_worked_by_hand():
    assert td.returns([1, 0, 4], 0.5).tolist() == [2, 2, 4]
    assert td.td_learning(VALUES, [EPISODE], 0.1, 0.8)[-1] == pytest.approx([0, 0.49, 0.55, 0])
    assert td.monte_carlo(VALUES, [EPISODE], 0.1, 0.8)[-1] == pytest.approx([0, 0.53, 0.55, 0])


def test_a_wrong_step_size_is_refused():
    with pytest.raises(BadInput, match="step_size"):
        td.td_learning(VALUES, [EPISODE], float("nan"), 1)
