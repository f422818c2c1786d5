"""A small log, and ways to alter its episodes."""

import numpy as np


def puck(reach=1.0, count=20):
    """Episodes of a puck that is pushed about a plane, from starts within `reach` of its centre."""
    rng = np.random.default_rng(0)
    actions = [rng.uniform(-1, 1, (12 + number % 5, 2)) for number in range(count)]
    paths = [np.vstack([rng.uniform(-reach, reach, 2), 0.1 * pushes]).cumsum(axis=0) for pushes in actions]
    return paths, actions


def towards(x, y):
    return lambda seen: -((seen[..., 0] - x) ** 2) - (seen[..., 1] - y) ** 2


def at(number, change):
    return lambda episodes: [change(part) if place == number else part for place, part in enumerate(episodes)]


def each(change):
    return lambda episodes: [change(part) for part in episodes]
