import numpy as np

from memrl_edu.experiments.tuning.checkpoints import keep_best
from memrl_edu.learners.progress import Progress


def kept(skills, **options):
    """Each agent is just a number: the return that it earns."""
    stream = (Progress(skill, n / len(skills), n, "", {}) for n, skill in enumerate(skills, start=1))
    return [
        (r.agent, r.done) for r in keep_best(stream, lambda skill, count: np.full(count, skill), **options)
    ]


def test_a_collapse_does_not_cost_the_best_agent():
    assert kept([1, 5, 2, 0], every=1) == [(1, 0.25), (5, 0.5), (5, 0.75), (5, 1)]


def test_the_last_agent_is_always_judged():
    assert kept([1, 2, 3], every=2)[-1] == (3, 1)


def test_a_good_enough_agent_ends_the_run():
    assert kept([1, 5, 9, 9], every=1, enough=4) == [(1, 0.25), (5, 1)]


def test_a_lucky_trial_does_not_end_the_run():
    def validate(agent, count):
        return np.where((np.arange(count) > 100) & (agent == "lucky"), 0, 500)

    stream = (
        Progress(agent, n / 3, n, "", {}) for n, agent in enumerate(["lucky", "sound", "late"], start=1)
    )
    *_, last = keep_best(stream, validate, every=1, enough=475)
    assert (last.agent, last.done) == ("sound", 1)
