import math

import pytest

from memrl_edu.experiments.evidence import PolicyCheck


@pytest.mark.parametrize(
    ("promised", "delivered", "best_constant", "fault"),
    [
        (0, -1, 0, None),  # as good as a constant that is right
        (0, -10, 0, "a constant action earns 0"),
        (0, -20, -90, None),
        (0, -40, -90, "its own model promised 0"),
        (0, math.nan, -90, "earns nan"),
    ],
)
def test_a_policy_must_keep_up_with_a_constant_and_its_promise(promised, delivered, best_constant, fault):
    faults = PolicyCheck(promised, delivered, best_constant, median_constant=-100).faults()
    assert fault in faults[0] if fault else not faults


def test_a_policy_just_behind_a_constant_action_is_unproven_unless_nothing_more_was_promised():
    behind = PolicyCheck(promised=-3.3, delivered=-14.8, best_constant=-11.0, median_constant=-500)
    assert behind.is_beaten and not behind.faults()
    assert not behind._replace(delivered=-10).is_beaten and not behind._replace(promised=-14).is_beaten
