import gymnasium
import joblib
import numpy as np
import pytest
from distributed import Client
from numpy.testing import assert_allclose

import memrl_edu
from memrl_edu.analysis.sweep_results import Sweep
from memrl_edu.errors import BadInput
from memrl_edu.learners.batched import Settings
from memrl_edu.networks import elman
from memrl_edu.plots import bands

TINY = Settings(steps=600, units=4, num_envs=4, rollout_steps=50, epochs=1)


def run(variants=None, **options):
    return memrl_edu.sweep("CartPole-v1", variants or {"tiny": {"settings": TINY}}, 2, **options)


def test_a_failing_run_gets_a_record_and_the_others_go_on():
    def fragile(weights, hidden, observation):
        assert len(hidden) == 3, "only the trial step works"
        return elman.step(weights, hidden, observation)

    results = run({"fragile": {"cell": fragile, "settings": TINY}, "sound": {"settings": TINY}}, workers=1)
    assert [(r["setting"], r["seed"], bool(r["error"]), "mean return" in r) for r in results.records] == [
        ("fragile", 0, True, False),
        ("fragile", 1, True, False),
        ("sound", 0, False, True),
        ("sound", 1, False, True),
    ]
    assert "fragile: 2 seeds, 2 failed (AssertionError: only the trial" in repr(results)
    assert [line.get_label() for line in bands.compare(results).axes[0].lines] == ["sound (2 seeds)"]


def test_processes_and_a_dask_cluster_give_what_one_core_gives():
    alone, processes = run(workers=1), run(workers=2)
    cluster = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with Client(**cluster) as client, joblib.parallel_config("dask"):
        distant = run()
        assert client.run(lambda dask_worker: dask_worker.state.executed_count).popitem()[1] >= 2
    assert alone.curves == processes.curves == distant.curves != []


def test_a_band_by_hand():
    points = [(0, 10, 1.0), (0, 20, 3.0), (1, 10, 3.0)]  # the second seed ends early
    curves = [{"setting": "a", "seed": s, "steps": t, "measure": "return", "value": v} for s, t, v in points]
    band = Sweep([{"setting": "a"}], curves).band("a", points=2)
    assert_allclose(np.array(band[:4]), [[10, 20], [2, 3], [2 - 12.706, 3], [2 + 12.706, 3]], atol=1e-3)


def test_a_wrong_option_is_refused_before_any_run():
    with pytest.raises(BadInput, match="'stepz' does not apply"):
        run({"typo": {"stepz": 5}})


def test_the_median_of_an_even_number_of_runs_is_the_mean_of_the_middle_two():
    records = [
        {"setting": "a", "seed": seed, "error": None, "score": score} for seed, score in enumerate([87, 195])
    ]
    assert "score: median 141, from 87 to 195" in repr(Sweep(records, []))


def test_an_environment_registered_here_runs_in_the_workers(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Mine-v0", lambda: gymnasium.make("CartPole-v1").unwrapped)
    monkeypatch.setitem(gymnasium.registry, "Mine-v0", spec)
    results = memrl_edu.sweep("Mine-v0", seeds=2, workers=2, settings=TINY)
    assert [record["error"] for record in results.records] == [None, None]


def test_an_environments_option_is_an_axis_that_adds_to_the_common_ones():
    variants = {steps: {"env": {"max_episode_steps": steps}} for steps in (2, 4)}
    common = {"env": {"sutton_barto_reward": False}, "settings": TINY, "workers": 1}
    assert [r["mean return"] for r in memrl_edu.sweep("CartPole-v1", variants, 1, **common).records] == [2, 4]
    common["env"]["sutton_barto_reward"] = True
    results = memrl_edu.sweep("CartPole-v1", variants, 1, **common)
    assert [r["mean return"] for r in results.records] == [0, 0]
    assert "1 of 1 seeds did no better than a random policy" in repr(results) and "differ" not in repr(
        results
    )


def test_a_comparison_of_cells_says_what_else_differs():
    summary = repr(
        run({name: {"cell": name} for name in ("elman", "gru", "feedforward")}, workers=1, settings=TINY)
    )
    assert "trained weights: elman: 59; gru: 147; feedforward: 35" in summary
    assert "previous action: elman: True; gru: True; feedforward: False" in summary
    assert "first weights: elman: weights_with_latches" in summary
