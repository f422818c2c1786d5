"""The settings of the batched learner, and how three of them change in the course of a run."""

from dataclasses import dataclass

from memrl_edu import checks
from memrl_edu.networks.cells import GRADIENTS

MAX_ACTIVATIONS = 50_000_000  # episodes x stretch x units, each kept for the backward pass


@dataclass(frozen=True)
class Settings:
    """The defaults are for a task that we know nothing about. `experiments.robot` has the robot's."""

    steps: int = 400_000  # in all, over every episode of the batch

    units: int = 64
    bounded: bool = False  # the paper's sigmoid output neurons, not linear ones
    critic_bias: float = 0.0  # at the start
    rescale: bool = True  # bring observations and values to a size of about 1
    gradient: str = "fused"  # or "autograd"

    episodes: int = 16  # side by side
    stretch: int = 64  # steps between rounds of updates, and so the furthest that a gradient reaches back
    epochs: int = 3  # passes over each stretch
    minibatches: int = 1  # updates in a pass

    discount: float = 0.97
    trace: float = 0.9  # lambda: how much of the later TD errors counts towards a step's advantage
    clip: float = 0.2
    critic_weight: float = 12.0
    entropy_weight: float = 0.002  # rewards indecision among discrete actions
    restraint: float = 0.02  # penalises large outputs for continuous actions
    rate: float = 0.02
    feedback_rate: float = 0.03

    noise: float = 0.8  # the deviation added to continuous actions, at the start
    final_noise: float = 0.3
    optimism: float = 0.0  # the share of every disappointment that is ignored at the start
    optimism_until: float = 0.4  # the share of the run after which none is
    promote_at: float = 0.6  # the share of episodes that must terminate before the next task begins

    def __post_init__(self) -> None:
        checks.whole("steps", self.steps, 1, 10**9)
        checks.whole("units", self.units, 1, 2048)
        checks.whole("episodes", self.episodes, 1, 65_536)
        checks.whole("stretch", self.stretch, 1, 10_000)
        checks.whole("episodes x stretch x units", self.round_size * self.units, 1, MAX_ACTIVATIONS)
        checks.whole("epochs", self.epochs, 1, 1000)
        checks.whole("minibatches", self.minibatches, 1, self.episodes)
        checks.one_of("gradient", self.gradient, GRADIENTS)
        checks.between("critic_bias", self.critic_bias, -1000, 1000)
        checks.between("optimism_until", self.optimism_until, 0.001, 1)
        for name in ("bounded", "rescale"):
            checks.one_of(name, getattr(self, name), (False, True))
        for name in ("discount", "trace", "optimism", "promote_at"):
            checks.between(name, getattr(self, name), 0, 1)
        for name in ("clip", "critic_weight", "entropy_weight", "restraint", "rate", "feedback_rate"):
            checks.between(name, getattr(self, name), 0, 1e6)
        for name in ("noise", "final_noise"):
            checks.between(name, getattr(self, name), 0.001, 1000)

    @property
    def round_size(self) -> int:
        """Steps taken between two rounds of updates."""
        return self.episodes * self.stretch

    def noise_at(self, done: float) -> float:
        """The noise falls in a straight line. `done` is the share of the run that has passed."""
        return self.noise + done * (self.final_noise - self.noise)

    def rate_at(self, done: float, name: str) -> float:
        """The rate of the named weights, which falls to a tenth over the second half."""
        return (self.feedback_rate if name == "feedback" else self.rate) * min(1, 0.1 + 1.8 * (1 - done))

    def optimism_at(self, done: float) -> float:
        """Optimism fades slowly at first, and then fast."""
        return self.optimism * max(0, 1 - (done / self.optimism_until) ** 2)
