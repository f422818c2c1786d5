"""Recurrent PPO on the robot, wholly inside `jax.jit`: `python -m benchmarks.peers.jitted SEED`.

It has our network, reward and optimism, but trains with Adam, which needs 1.5 million steps to reach the same
scores. It prints the seconds of the compiled run alone, and then the three scores.
"""

import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from memrl_edu.agents.actor_critic import ActorCritic
from memrl_edu.analysis import robot_scores
from memrl_edu.networks import elman, heads
from memrl_edu.tasks import robot_physics
from memrl_edu.tasks.robot import STATE, Robot

ROBOTS, STRETCH, UNITS, ROUNDS, STOCK, TIME_LIMIT = 128, 32, 50, 366, 8192, 64
DISCOUNT, TRACE = 0.96, 0.5
Tree = Any  # arrays, in dicts and tuples

# The task's own equations, run a second time with JAX in NumPy's place.
_equations: dict[str, Any] = {}
exec(Path(robot_physics.__file__).read_bytes(), _equations)
_equations["np"] = jnp
physics = SimpleNamespace(**_equations)

optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.99))


def offsets(world: Tree) -> Tree:
    return world["objects"][..., 0].T - world["x"], world["objects"][..., 1].T - world["y"]


def observe(world: Tree) -> Tree:
    (dx, dy), cos, sin = offsets(world), jnp.cos(world["heading"]), jnp.sin(world["heading"])
    near, cosines, sines = physics.sense_object(dx, dy, cos, sin)
    shown = world["flag"] * physics.is_on(dx[0], dy[0])
    walls = physics.sense_walls(world["x"], world["y"], cos, sin)
    return jnp.vstack([near, *walls, cosines, sines, shown == 1, shown == 2]).T


def advance(world: Tree, action: Tree) -> Tree:
    x, y, heading, bumped = physics.move(world["x"], world["y"], world["heading"], *action.T)
    world = world | {"x": x, "y": y, "heading": heading, "age": world["age"] + 1}
    on = physics.is_on(*offsets(world))
    world["pressed"] |= on[0]
    return world, *physics.judge(world["pressed"], world["flag"], on[1], on[2], bumped)


def cell(weights: Tree, hidden: Tree, drive: Tree) -> Tree:
    return jax.nn.sigmoid(drive + hidden @ weights["feedback"]) - 0.5


def outputs(weights: Tree, hidden: Tree) -> Tree:
    value = jax.nn.sigmoid(hidden @ weights["critic"] + weights["critic_bias"])
    return value, jax.nn.sigmoid(hidden @ weights["actor"] + weights["actor_bias"]) - 0.5


def collect(weights: Tree, running: Tree, starts: Tree, noises: Tree) -> Tree:
    """A stretch of steps. `starts` holds a spare layout for every step and robot."""

    def step(running: Tree, inputs: Tree) -> Tree:
        (world, hidden), (spare, noise) = running, inputs
        seen, keep = observe(world), (world["age"] > 0)[:, None]
        hidden = cell(weights, hidden * keep, seen @ weights["input"] + weights["bias"])
        value, mean = outputs(weights, hidden)
        world, reward, won = advance(world, mean + noise)
        ended = won | (world["age"] == TIME_LIMIT)
        world = {name: jnp.where(ended, spare[name].T, world[name].T).T for name in world}
        row = {"seen": seen, "keep": keep, "action": mean + noise, "noise": noise}
        return (world, hidden), row | {"value": value, "reward": reward, "won": won, "ended": ended}

    (world, hidden), rows = jax.lax.scan(step, running, (starts, noises))
    last, _ = outputs(weights, cell(weights, hidden, observe(world) @ weights["input"] + weights["bias"]))
    later = jnp.where(rows["ended"], rows["value"] * ~rows["won"], jnp.vstack([rows["value"][1:], last]))
    return (world, hidden), rows | {"error": rows["reward"] + DISCOUNT * later - rows["value"]}


def loss(weights: Tree, hidden: Tree, rows: Tree, deviation: Tree) -> Tree:
    def step(hidden: Tree, inputs: Tree) -> Tree:
        hidden = cell(weights, hidden * inputs[0], inputs[1])
        return hidden, hidden

    _, states = jax.lax.scan(step, hidden, (rows["keep"], rows["seen"] @ weights["input"] + weights["bias"]))
    value, mean = outputs(weights, states)
    ratio = jnp.exp((rows["noise"] ** 2 - (rows["action"] - mean) ** 2).sum(axis=-1) / (2 * deviation**2))
    objective = jnp.minimum(ratio * rows["advantage"], ratio.clip(0.8, 1.2) * rows["advantage"])
    return jnp.mean(10 * (value - rows["target"]) ** 2 - objective)


def train(weights: Tree, stock: Tree, key: Tree) -> Tree:
    def one_round(carried: Tree, index: Tree) -> Tree:
        weights, moments, running, level, success = carried
        done, keys = index / ROUNDS, jax.random.split(jax.random.fold_in(key, index), 4)
        deviation, picks = 0.3 - 0.15 * done, jax.random.randint(keys[0], (STRETCH, ROBOTS), 0, STOCK)
        starts = {name: array[level, picks] for name, array in stock.items()}
        first_hidden, noises = running[1], deviation * jax.random.normal(keys[1], (STRETCH, ROBOTS, 2))
        running, rows = collect(weights, running, starts, noises)

        def accumulate(later: Tree, row: Tree) -> Tree:
            total = row[0] + DISCOUNT * TRACE * later * ~row[1]
            return total, total

        _, gain = jax.lax.scan(accumulate, jnp.zeros(ROBOTS), (rows["error"], rows["ended"]), reverse=True)
        gain -= 0.95 * jnp.maximum(1 - (done / 0.4) ** 2, 0) * jnp.minimum(gain, 0)
        rows |= {"target": rows["value"] + gain, "advantage": jax.nn.standardize(gain, (0, 1), epsilon=1e-16)}
        rates = {name: 0.002 if name == "feedback" else 0.02 for name in weights}

        def update(learned: Tree, chosen: Tree) -> Tree:
            part = {name: array[:, chosen] for name, array in rows.items()}
            step, moments = optimiser.update(
                jax.grad(loss)(learned[0], first_hidden[chosen], part, deviation), learned[1]
            )
            fade = jnp.minimum(1.9 - 1.8 * done, 1)
            return (
                jax.tree.map(lambda w, s, rate: w - fade * rate * s, learned[0], step, rates),
                moments,
            ), None

        order = jnp.stack([jax.random.permutation(k, ROBOTS) for k in keys[2:]]).reshape(8, -1)
        (weights, moments), _ = jax.lax.scan(update, (weights, moments), order)
        success += 0.3 * (rows["won"].sum() / jnp.maximum(rows["ended"].sum(), ROBOTS / 2) - success)
        promoted = (success > 0.6) & (level < 2)
        return (weights, moments, running, level + promoted, success * ~promoted), None

    running = {name: array[0, :ROBOTS] for name, array in stock.items()}, jnp.zeros((ROBOTS, UNITS))
    carried = weights, optimiser.init(weights), running, 0, jnp.float32(0)
    return jax.lax.scan(one_round, carried, jnp.arange(ROUNDS))[0][0]


if __name__ == "__main__":
    seed = int(sys.argv[1])
    rng = np.random.default_rng(seed)
    layouts = np.stack([Robot(level).draw(STOCK, rng) for level in (1, 2, 3)])
    stock = {name: layouts[name] for name in STATE.names or ()} | {"age": np.zeros(layouts.shape, int)}
    weights = elman.initial_weights(13, UNITS, rng) | heads.initial_weights(UNITS, 2, critic_bias=-2.0)
    arguments = *jax.tree.map(jnp.asarray, (weights, stock)), jax.random.key(seed)
    compiled = jax.jit(train).lower(*arguments).compile()
    began = time.process_time()
    weights = jax.device_get(compiled(*arguments))
    print(
        time.process_time() - began, *robot_scores.score(ActorCritic(weights, 13, Robot.actions).act).values()
    )
