"""Stable-Baselines3 on one thread: `python -m benchmarks.peers.baselines3 TASK SEED` prints one figure.

Cart-pole and mountain car use the settings of RL Zoo. On the robot it gets our batched simulator, the
curriculum, and penalties that are phased in, without which it learns to hide.
"""

import sys
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from benchmarks import marks
from memrl_edu.arrays import Array
from memrl_edu.experiments import search
from memrl_edu.gym import TASKS
from memrl_edu.gym.outside import GymTask
from memrl_edu.tasks.robot import Robot


class Robots(DummyVecEnv):
    """128 robots as arrays. The one wrapped environment only supplies the spaces and attributes."""

    COUNT, RAMP = 128, 400_000

    def __init__(self, seed: int) -> None:
        super().__init__([lambda: gymnasium.make("memrl_edu/Robot-v0")])
        self.num_envs, self.rng = self.COUNT, np.random.default_rng(seed)
        self.level, self.steps, self.success = 1, 0, 0.0

    def reset(self) -> Array:
        self.episodes = Robot(self.level).start(self.COUNT, self.rng)
        return self.episodes.observation

    def step_wait(self) -> tuple[Array, Array, Array, list[dict]]:
        step = self.episodes.step(self.actions)
        self.steps += self.COUNT
        ended, infos = step.terminated | step.truncated, [dict[str, Any]() for _ in range(self.COUNT)]
        for place in np.flatnonzero(ended):
            infos[place]["terminal_observation"] = step.observation[place]
            infos[place]["TimeLimit.truncated"] = step.truncated[place]
            self.success += (step.terminated[place] - self.success) / 100
        if self.success > 0.6 and self.level < 3:
            self.level, self.success = self.level + 1, 0.0
            self.episodes.task = Robot(self.level)
        weight = np.where(step.reward < 0, min(self.steps / self.RAMP, 1) ** 2, 1)
        return self.episodes.observation, weight * step.reward, ended, infos

    def _get_target_envs(self, indices: Any) -> list[gymnasium.Env]:
        return self.envs


def seconds_to_mark(
    model: RecurrentPPO, watch: marks.Stopwatch, steps: int, scale: Any = np.asarray
) -> float:
    """Train until the mark is passed."""

    def policy(observations: Array, memory: Any) -> tuple[Array, Any]:
        return model.predict(scale(observations), memory, deterministic=True)

    model.learn(steps, lambda *_: not watch.finished(policy, model.num_timesteps))
    return watch.seconds


def robot(seed: int) -> float:
    """Seconds to the mark, with an LSTM as large as our hidden layer."""
    network = {"lstm_hidden_size": 50, "shared_lstm": True, "enable_critic_lstm": False, "log_std_init": -1.2}
    settings: dict[str, Any] = {
        "n_steps": 32,
        "batch_size": 1024,
        "n_epochs": 4,
        "gamma": 0.96,
        "gae_lambda": 0.8,
    }
    model = RecurrentPPO(
        "MlpLstmPolicy", Robots(seed), 3e-3, policy_kwargs=network | {"net_arch": [64]}, seed=seed, **settings
    )
    return seconds_to_mark(model, marks.stopwatch("robot"), 10_000_000)


def cart_pole(seed: int) -> float:
    """Seconds to the mark, without velocities."""

    def hide(environment: gymnasium.Env) -> gymnasium.Env:
        space = gymnasium.spaces.Box(-np.inf, np.inf, (2,))
        return gymnasium.wrappers.TransformObservation(environment, lambda seen: seen[::2], space)

    poles = VecNormalize(make_vec_env("CartPole-v1", 8, seed, wrapper_class=hide), gamma=0.98)
    network = {"lstm_hidden_size": 64, "net_arch": [64], "activation_fn": torch.nn.ReLU, "ortho_init": False}
    settings: dict[str, Any] = {
        "n_steps": 32,
        "batch_size": 256,
        "n_epochs": 20,
        "gamma": 0.98,
        "gae_lambda": 0.8,
    }
    settings |= {"learning_rate": lambda left: left / 1000, "clip_range": lambda left: left / 5}
    model = RecurrentPPO("MlpLstmPolicy", poles, policy_kwargs=network, seed=seed, **settings)
    return seconds_to_mark(model, marks.stopwatch("cart-pole"), 100_000, poles.normalize_obs)


def popgym(name: str, seed: int, patience: float) -> float:
    """Seconds to the mark. It needs no search: it gets the previous action, and our winner's discount."""
    from popgym.wrappers import Flatten, PreviousAction

    def make() -> gymnasium.Env:
        environment = gymnasium.make(f"popgym:popgym-{name}-v0").unwrapped
        return Flatten(PreviousAction(environment), flatten_action=False)

    ours = search.LONG if "CartPole" in name else search.SHORT
    tasks = VecNormalize(make_vec_env(make, 32, seed), gamma=ours.discount)
    network = {"lstm_hidden_size": 64, "shared_lstm": True, "enable_critic_lstm": False, "net_arch": [64, 64]}
    settings: dict[str, Any] = {"n_steps": 64, "batch_size": 1024, "n_epochs": 2, "gamma": ours.discount}
    settings |= {"gae_lambda": ours.gae_lambda, "ent_coef": 0.01}
    model = RecurrentPPO(
        "MlpLstmPolicy",
        tasks,
        3e-3,
        policy_kwargs=network,
        seed=seed,
        **settings,
    )
    watch = marks.popgym_stopwatch(name, GymTask(make), patience)
    return seconds_to_mark(model, watch, 10**8, tasks.normalize_obs)


def mountain_car(seed: int) -> float:
    """The mean steps of DQN after its whole budget."""
    settings: dict[str, Any] = {
        "learning_rate": 4e-3,
        "buffer_size": 10_000,
        "learning_starts": 1000,
        "batch_size": 128,
    }
    settings |= {"gamma": 0.98, "train_freq": 16, "gradient_steps": 8, "target_update_interval": 600}
    settings |= {"exploration_fraction": 0.2, "exploration_final_eps": 0.07}
    model = DQN("MlpPolicy", "MountainCar-v0", policy_kwargs={"net_arch": [256, 256]}, seed=seed, **settings)
    returns, _ = evaluate_policy(
        model.learn(120_000), make_vec_env("MountainCar-v0", 100, 0), 100, return_episode_rewards=True
    )
    return -float(np.mean(returns))


def registered(seed: int) -> int:
    """How many of our registered environments PPO trains on, for a few updates each, without an error."""
    return sum(
        PPO("MlpPolicy", name, n_steps=128, seed=seed).learn(256).num_timesteps == 256 for name in TASKS
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    runs = {"robot": robot, "cart-pole": cart_pole, "mountain-car": mountain_car, "registered": registered}
    name, seed = sys.argv[1], int(sys.argv[2])
    print(popgym(name, seed, float(sys.argv[3])) if name in marks.POPGYM else runs[name](seed))
