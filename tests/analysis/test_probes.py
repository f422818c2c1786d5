import numpy as np
import pytest

from memrl_edu.analysis.playback import Recording
from memrl_edu.analysis.probes import linear_probe, probe, probe_through_time
from memrl_edu.errors import BadInput

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(2000, 30))


@pytest.mark.parametrize(
    ("choices", "chance"),
    [
        ([-1, 1], 0.5),
        ([1, 2], 0.5),
        ([0.5, 1.5], 0.5),
        ([1, 2, 3, 4], 0.25),
        (["a", "b", "c"], 0.33),
        ([0] * 9 + [1], 0.9),
    ],
)
def test_noise_reads_at_chance_whatever_the_classes_are_called(choices, chance):
    found = linear_probe(NOISE, np.resize(choices, 2000))
    assert found.measure == "accuracy"
    assert (found.score, found.chance) == pytest.approx((chance, chance), abs=0.04)


def test_classes_along_one_line_are_told_apart_at_any_scale_and_in_any_order():
    labels = np.repeat([1, 2, 3, 4], 500)
    memories = np.column_stack([NOISE, 7 + 1e-3 * (labels + 0.1 * NOISE[:, 0]), np.ones(2000)])
    assert linear_probe(memories, labels).score > 0.99


def test_real_values_get_the_share_of_variance_explained():
    found = linear_probe(NOISE[:, 1:], 100 + NOISE[:, 0] + 3**0.5 * NOISE[:, 1])
    assert found.score == pytest.approx(0.75, abs=0.04) and repr(found).endswith("(chance 0.000)")
    assert linear_probe(RNG.normal(size=(200, 100)), NOISE[:200, 0]).score == pytest.approx(0, abs=0.15)
    assert linear_probe(NOISE, np.arange(2000) % 3, kind="values").measure == "R²"


def recording(memories, **info):
    blank, (steps, episodes, _) = np.zeros(memories.shape[:2]), memories.shape
    return Recording(None, blank, memories, blank, blank, np.full(episodes, steps), np.ones(episodes), info)


def test_a_probe_cannot_pass_by_recognising_the_episode():
    run = recording(np.tile(RNG.normal(size=(100, 100)), (10, 1, 1)))
    assert probe(run, np.arange(100) % 2).score < 0.65


def test_a_probe_reads_the_steps_that_it_is_told_to():
    cue = np.tile(np.arange(200) % 2, (4, 1))
    run = recording(
        (cue * np.array([[0], [0], [1], [1]]) + 0.01 * RNG.normal(size=(4, 200)))[..., None], cue=cue
    )
    assert probe(run, "cue", when=1).score < 0.65 and probe(run, "cue", when=run.lengths - 1).score == 1
    assert probe(run, "cue", when=run.live & (np.arange(4) > 1)[:, None]).score == 1
    before, after, never = probe_through_time(run, "cue", np.full(200, 2), [-1, 0, 9])
    assert before.score < 0.65 and after.score == 1 and np.isnan(never.score)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (np.ones(2000), "all the same"),
        (np.arange(2000) == 0, "too rarely"),
        (np.full(2000, np.nan), "finite"),
        ([0, 1], "shape"),
    ],
)
def test_labels_that_say_nothing_are_refused(labels, cause):
    with pytest.raises(BadInput, match=cause):
        linear_probe(NOISE, labels)
