"""The bar shows while a learner runs, and at no other time."""

import numpy as np
import pytest

from memrl_edu.agents.table import Grid, Table
from memrl_edu.errors import TrainingFailed
from memrl_edu.learners.progress import Progress
from memrl_edu.widgets.progress_bar import ProgressBar


def record(done):
    return Progress(Table({"q": np.full((2, 3), done)}, Grid((0,), (1,), 2)), done, 0, "fitting", {})


def test_the_bar_follows_the_learner_and_then_hides():
    bar, shown = ProgressBar(), []

    def learner():
        for done in 0.5, 1.0:
            yield record(done)
            shown.append((bar.widget.layout.visibility, bar.widget.description, bar.widget.value))

    assert (bar.train(learner()).weights["q"] == 1).all()
    assert shown == [("visible", "fitting", 0.5), ("visible", "fitting", 1.0)]
    assert bar.widget.layout.visibility == "hidden"


def test_a_failure_is_passed_on_and_leaves_no_bar():
    def learner():
        yield record(0.5)
        raise TrainingFailed("It diverged.")

    bar = ProgressBar()
    with pytest.raises(TrainingFailed, match="diverged"):
        bar.train(learner())
    assert bar.widget.layout.visibility == "hidden"
