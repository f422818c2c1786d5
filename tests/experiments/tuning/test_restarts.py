import numpy as np
import pytest

from memrl_edu.errors import BadInput
from memrl_edu.experiments.training import Training
from memrl_edu.experiments.tuning.restarts import Restarts
from memrl_edu.learners import rcnn
from memrl_edu.learners.objective import Objective
from memrl_edu.settings import choose
from tests.learners.puck import TUNED, closeness, puck_log


def test_the_judge_chooses_among_the_restarts():
    def final_x(sign):
        objective = Objective(closeness, judge=lambda observations: sign * observations[-1, :, 0])
        settings = choose(TUNED, {"control.iterations": 1, "restarts": 5})
        agent = Training(rcnn.train(puck_log(), objective, settings)).finish().agent
        return agent.imagine(np.zeros((1, 2)), 10)[0][-1, 0, 0]

    assert final_x(1) > final_x(-1)


@pytest.mark.parametrize("options", [{"first_horizon": 1.02}, {"restarts": 0}, {"whitening_floor": 0}])
def test_a_bad_setting_is_named(options):
    with pytest.raises(BadInput, match=next(iter(options))):
        Restarts(**options)
