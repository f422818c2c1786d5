import numpy as np

from memrl_edu.experiments.tuning.balanced_sampling import balanced_moments
from memrl_edu.learners import logs
from memrl_edu.learners.rcnn_dynamics import uniform_moments
from memrl_edu.tasks.base import Discrete


def test_rare_situations_get_more_than_their_share_of_windows():
    rng = np.random.default_rng(0)
    log = logs.Log.from_episodes([rng.normal(size=(10_001, 1))], [rng.integers(2, size=10_000)], Discrete(2))
    balanced, even = (sampler(log, 500, rng) for sampler in (balanced_moments, uniform_moments))
    assert len(set(balanced)) == len(set(even)) == 500
    rare = np.abs(log.observations[:, 0]) > 2
    assert rare[balanced].mean() > 3 * rare.mean() > 2 * rare[even].mean()
