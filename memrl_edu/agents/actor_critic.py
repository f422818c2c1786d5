"""The agent that the actor-critic learners make: a recurrent cell under an actor and a critic."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from memrl_edu import checks
from memrl_edu.agents import spaces
from memrl_edu.arrays import Array, Weights
from memrl_edu.errors import BadInput
from memrl_edu.networks import cells, elman, heads, layers
from memrl_edu.networks.distributions import MultiCategorical, masked
from memrl_edu.tasks.base import Actions, Continuous, Discrete


@dataclass(frozen=True, eq=False)
class ActorCritic:
    """Its state is one array, (batch, state size): the cell's hidden state, and then any other `parts`.

    Beside those of the network, its weights may hold `STATISTICS`, which are measured and not learned. They
    translate between the task's units and the network's.
    """

    STATISTICS = ("observation_mean", "observation_scale", "value_scale")

    weights: Weights = field(repr=False)
    observation_size: int
    actions: Actions
    bounded: bool = True  # whether the output neurons are the paper's sigmoids, or linear
    cell: cells.Cell = field(default=elman.step, repr=False)
    origin: dict[str, Any] = field(default_factory=dict, repr=False)
    space: spaces.Description | None = field(default=None, repr=False)  # of an outside task's observations
    previous_action: bool = False  # whether the network also reads these, as in `tasks.history`
    previous_reward: bool = False

    @cached_property
    def units(self) -> int:
        """The number of hidden neurons."""
        return len(self.weights.get("head/0/weight", self.weights["actor"]))

    @cached_property
    def parts(self) -> dict[str, range]:
        """The columns of the state that hold each of its parts."""
        sizes = {"hidden": self.units} | {
            name: a.size for name, a in cells.further_parts(self.weights).items()
        }
        sizes |= {"previous action": self.actions.size} if self.previous_action else {}
        ends = accumulate(sizes.values())
        return {name: range(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}

    @cached_property
    def state_size(self) -> int:
        """The width of the state."""
        return sum(map(len, self.parts.values()))

    def act(
        self,
        observations: ArrayLike,
        state: Array | None = None,
        rewards: ArrayLike | None = None,
        action_mask: ArrayLike | None = None,
    ) -> tuple[Array, Array]:
        """The actor's choice without noise, and the new state. `state` is None to begin with.

        Args:
            rewards: of the previous step, (batch,). Only an agent with `previous_reward` reads them.
            action_mask: which discrete actions are allowed, (batch, action size).
        """
        seen = self._rows(observations)
        if self.previous_reward:
            if rewards is None and state is not None:
                raise BadInput(
                    "This agent reads the previous reward: call act(observations, state, rewards)."
                )
            earned = np.zeros(len(seen)) if rewards is None else rewards
            seen = np.column_stack([seen, checks.finite_array("rewards", earned, (len(seen),))])
        shape = (len(seen), self.state_size)
        state = np.zeros(shape, np.float32) if state is None else checks.finite_array("state", state, shape)
        if self.previous_action:
            state, last = state[:, : -self.actions.size], state[:, -self.actions.size :]
            seen = np.concatenate([seen, last], axis=1)

        state = self.advance(state, seen)
        actions = self.for_task(self._best(self.actor(state), action_mask))
        if self.previous_action:
            state = np.concatenate([state, self.actions.encode(actions)], axis=1, dtype=state.dtype)
        return actions, state

    def advance(self, state: Array, observations: Array) -> Array:
        """The cell's next state."""
        inputs = layers.encode(self.weights, self.normalise(observations))
        return cells.advance(self.cell, self.weights, state, inputs)

    def actor(self, state: Array) -> Array:
        """The logits, or the mean of a continuous action, from a state that `act` gave."""
        return heads.actor(
            self.weights, layers.features(self.weights, state[..., : self.units]), self.bounded
        )

    def value(self, state: Array) -> Array:
        """The critic's estimate of the return, from a state that `act` gave, (..., state size)."""
        features = layers.features(self.weights, state[..., : self.units])
        return heads.critic(self.weights, features, self.bounded) * self.weights.get("value_scale", 1)

    def normalise(self, observations: Array) -> Array:
        """Observations in the network's units."""
        if "observation_mean" in self.weights:
            shifted = observations - self.weights["observation_mean"]
            observations = (shifted / self.weights["observation_scale"]).clip(-10, 10)
        return observations.astype(self.weights["actor"].dtype, copy=False)

    def for_task(self, choice: Array) -> Array:
        """The action that the task gets for the actor's choice.

        A bounded neuron's output is the action, as in the paper. A linear one spans the range from -1 to 1.
        """
        if not isinstance(self.actions, Continuous):
            return choice + self.actions.start
        (low, high), (centre, reach) = self._bounds, self.actions.span
        return np.minimum(np.maximum(choice if self.bounded else centre + reach * choice, low), high)

    def _best(self, outputs: Array, mask: ArrayLike | None) -> Array:
        if isinstance(self.actions, Continuous):
            return outputs
        if mask is not None:
            allowed = checks.finite_array("action_mask", mask, outputs.shape)
            if ((allowed != 0) & (allowed != 1)).any() or not allowed.any(axis=1).all():
                raise BadInput("action_mask must have 1 for each allowed action, and 0 for each other.")
            outputs = masked(outputs, allowed)
        if isinstance(self.actions, Discrete):
            return outputs.argmax(axis=-1)
        return MultiCategorical(self.actions.counts).most_likely(outputs)

    def _rows(self, observations: Any) -> Array:
        """Observations come as rows of numbers, or else in the form that an outside task gives them."""
        shape = ("batch", self.observation_size)
        try:
            return checks.finite_array("observations", observations, shape)
        except BadInput:
            if self.space is None or self.space == {"shape": [self.observation_size]}:
                raise
        try:
            return checks.finite_array("observations", spaces.flatten(self.space, observations), shape)
        except (LookupError, TypeError, ValueError) as error:
            raise BadInput(
                f"observations must hold one for each episode, flattened or else of the form {self.space}."
            ) from error

    @cached_property
    def _bounds(self) -> Array:
        assert isinstance(self.actions, Continuous)
        return np.array([self.actions.low, self.actions.high], self.weights["actor"].dtype)
