"""The search beside RecurrentPPO, to the same score on POPGym tasks. Name a task to run only that one."""

import sys

from joblib import parallel_config
from threadpoolctl import threadpool_limits

import memrl_edu
from benchmarks import marks
from benchmarks.measuring import process, race, race_header
from benchmarks.search import SEEDS, STEPS, environment
from memrl_edu.gym.outside import GymTask

TARGET = 10


def seconds_to_mark(name: str, seed: int) -> float:
    """The whole search until its leader passes, on one core. The losers' time counts."""
    watch = marks.popgym_stopwatch(name, GymTask(environment(name)))
    with parallel_config("sequential"):
        training = memrl_edu.prepare(environment(name), search=True, steps=STEPS, seed=seed)
        assert any(watch.finished(record.agent.act, record.steps) for record in training)
    return watch.seconds


if __name__ == "__main__":
    threadpool_limits(1)
    race_header()
    for name in sys.argv[1:] or marks.POPGYM:
        ours, theirs, given_up = [], [], 0
        for seed in SEEDS:
            ours.append(seconds_to_mark(name, seed))
            patience = 1.1 * TARGET * ours[-1]  # the peer is given up once the verdict is clear
            theirs.append(float(process("-m", "benchmarks.peers.baselines3", name, seed, patience).output))
            given_up += theirs[-1] > patience
        peer = f"RecurrentPPO, given up on {given_up} of {len(SEEDS)} seeds"
        race(f"{name}, to {marks.POPGYM[name]}", ours, peer, theirs, TARGET)
