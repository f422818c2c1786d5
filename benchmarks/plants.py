"""Simulated plants with a dead time, each to be held at a target. Only their outputs are observed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from memrl_edu.agents.rcnn import Rcnn
from memrl_edu.arrays import Array

EPISODES, STEPS = 12, 200
Dynamics = Callable[[Array, Array], Array]  # from the state and the inputs that arrive, to the next state


@dataclass(frozen=True)
class Plant:
    """The state's first entries are the outputs. Inputs run from 0 to 100, and are 0 before an episode."""

    dynamics: Dynamics
    dead_time: tuple[int, ...]  # of each input
    start: tuple[float, ...] = (20, 20)
    target: tuple[float, ...] = (50,)
    hold: int = 10  # steps for which a logged action is kept, on average
    noise: float = 0.0  # the standard deviation of the sensor's
    on_off: bool = False  # the action is 0 or 1, for an input of 0 or 100

    def episode(self, choose: Callable[[Array], Array], steps: int, rng: np.random.Generator) -> list[Array]:
        """The true outputs, the observations, and the actions that `choose` took on them."""
        state, rows = np.array(self.start, float), []
        inputs = np.zeros((max(self.dead_time) + steps, len(self.dead_time)))
        for step in range(steps):
            output = state[: len(self.target)]
            seen = output + rng.normal(0, self.noise, len(output))
            action = choose(seen)
            inputs[np.add(step, self.dead_time), range(len(self.dead_time))] = action * (
                100 if self.on_off else 1
            )
            state = self.dynamics(state, inputs[step])
            rows.append((output, seen, action))
        return [np.array(column) for column in zip(*rows, strict=True)]

    def log(self, seed: int) -> tuple[list[Array], list[Array]]:
        """The observations and the actions of episodes under held random actions."""
        rng, held = np.random.default_rng([seed, 1]), np.zeros(len(self.dead_time))

        def choose(seen: Array) -> Array:
            drawn = rng.integers(2, size=len(held)) if self.on_off else rng.uniform(0, 100, len(held))
            held[:] = np.where(rng.random(len(held)) < 1 / self.hold, drawn, held)
            return held.copy()

        episodes = [self.episode(choose, STEPS + 1, rng) for _ in range(EPISODES)]
        return [seen for _, seen, _ in episodes], [actions[:-1] for _, _, actions in episodes]

    def reward(self, observations: Array) -> Array:
        """Minus the squared distance from the target."""
        return -((observations - np.array(self.target)) ** 2).sum(axis=-1)

    def worst_error(self, agent: Rcnn, seed: int) -> float:
        """The greatest distance of a true output from its target, over steps 150 to 299 under `agent`."""
        memory = None

        def choose(seen: Array) -> Array:
            nonlocal memory
            actions, memory = agent.act(seen[None], memory)
            return actions[0]

        outputs, _, _ = self.episode(choose, 300, np.random.default_rng([seed, 2]))
        return float(np.abs(outputs[150:] - self.target).max())


def heater(gain: float = 0.6, element_lag: float = 3, room_lag: float = 15) -> Dynamics:
    """A heating element warms a room: two first-order lags in series."""

    def step(state: Array, power: Array) -> Array:
        room, element = state
        element += (20 + gain * power[0] - element) / element_lag
        return np.array([room + (element - room) / room_lag, element])

    return step


def tank(state: Array, inflow: Array) -> Array:
    """An integrator: the level rises if the inflow is above 40, and falls if it is below."""
    return state + (inflow - 40) / 100


def spring(state: Array, force: Array) -> Array:
    """A lightly damped oscillator with a period of 20 steps."""
    position, velocity = state
    velocity += 0.1 * (20 + 0.8 * force[0] - position) - 0.05 * velocity
    return np.array([position + velocity, velocity])


def valve(state: Array, opening: Array) -> Array:
    """The heater behind a valve whose flow grows with the square of its opening."""
    return heater(gain=0.9)(state, opening**2 / 100)


def two_rooms(state: Array, power: Array) -> Array:
    """Each room has a heater, and they share a wall."""
    return state + (20 + 0.6 * power - state) / [10, 20] + (state[::-1] - state) / 40


HEATERS = {steps: Plant(heater(), (steps,)) for steps in range(1, 21)}
OTHERS = {
    "Stronger and faster heater": Plant(heater(1.5, 2, 6), (12,)),
    "Slower heater": Plant(heater(0.8, 8, 40), (12,), hold=25),
    "Heater, actions held for 2": Plant(heater(), (12,), hold=2),
    "Heater, actions held for 40": Plant(heater(), (12,), hold=40),
    "Heater, sensor noise of 0.3": Plant(heater(), (12,), noise=0.3),
    "Heater, sensor noise of 1": Plant(heater(), (12,), noise=1),
    "Heater, on or off": Plant(heater(), (12,), on_off=True),
    "Heater, quadratic valve": Plant(valve, (12,)),
    "Two rooms, dead times 4 and 12": Plant(two_rooms, (4, 12), target=(50, 45)),
    "Tank (integrator)": Plant(tank, (12,), start=(40,)),
    "Spring (oscillator)": Plant(spring, (12,), start=(20, 0)),
}
