from memrl_edu.analysis import robot_scores
from memrl_edu.experiments.training import Training
from memrl_edu.learners import batched
from memrl_edu.networks import elman
from memrl_edu.tasks.robot import Robot

BATCHED = batched.Settings(
    steps=800_000,
    units=50,
    bounded=True,
    critic_bias=-2.0,
    rescale=False,
    episodes=256,
    stretch=16,
    epochs=1,
    minibatches=4,
    discount=0.96,
    trace=0.5,
    critic_weight=10.0,
    rate=0.04,
    feedback_rate=0.015,
    noise=0.3,
    final_noise=0.15,
    optimism=0.95,
)


def prepare(seed: int = 0) -> Training:
    return Training(
        batched.train([Robot(1), Robot(2), Robot(3)], BATCHED, seed, initial_weights=elman.initial_weights),
        lambda agent: robot_scores.score(agent.act),
        "This fast learner is ours, not the paper's rule.",
        task="robot",
    )
