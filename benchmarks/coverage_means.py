"""Scenarios for coverage_study.py: the mean or median of paired differences."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

UNIT_RANGE = (0.0, 1.0)


@dataclass(frozen=True)
class Scenario:
    name: str
    truth: float
    draw: Callable
    """(rng, sets, group of each row) to differences of shape (sets, rows)."""
    sizes: Callable = lambda n: np.ones(n, dtype=int)
    bounds: tuple[float, float] | None = UNIT_RANGE
    statistic: str = "mean"


def independent(sample):
    return lambda rng, sets, groups: sample(rng, (sets, len(groups)))


def shared(rng, sets, groups):
    """One standard normal draw a group, repeated on its rows."""
    return rng.normal(size=(sets, groups[-1] + 1))[:, groups]


def pairs(win, loss, correlation=0.0):
    """0/1 pairs with these rates; `correlation` is that of a latent normal within a group."""

    def draw(rng, sets, groups):
        own = rng.normal(size=(sets, len(groups)))
        latent = correlation**0.5 * shared(rng, sets, groups) + (1 - correlation) ** 0.5 * own
        return (latent > stats.norm.isf(win)).astype(float) - (latent < stats.norm.ppf(loss))

    return draw


def clustered(rng, sets, groups):
    return 0.02 + 0.05 * shared(rng, sets, groups) + 0.05 * rng.normal(size=(sets, len(groups)))


def one_large(n):
    """The first group holds 45% of the rows."""
    return np.array([round(4 * (n - 1) * 45 / 55)] + [4] * (n - 1))


def long_tailed(n):
    return np.ceil(5 * np.exp(stats.norm.ppf((np.arange(n) + 0.5) / n))).astype(int)


EXPONENTIAL = independent(lambda rng, shape: rng.exponential(size=shape))
MEANS = [
    Scenario("Dense, normal", 0.02, independent(lambda rng, shape: rng.normal(0.02, 0.05, shape))),
    Scenario("Dense, 0/1", 0.1, pairs(0.3, 0.2)),
    Scenario("Mostly zero, 0/1, two views", 0.05, pairs(0.06, 0.01, 0.5), lambda n: np.full(n, 2)),
    Scenario("Unbounded, exponential", 1.0, EXPONENTIAL, bounds=None),
    Scenario("Near ceiling, 0/1", 0.02, pairs(0.03, 0.01)),
    Scenario(
        "Near ceiling, Dice",
        30 / 31 - 15 / 16,
        independent(lambda rng, shape: rng.beta(30, 1, shape) - rng.beta(15, 1, shape)),
    ),
    Scenario("Unequal groups, one holds 45%", 0.02, clustered, one_large),
    Scenario("Unequal groups, 0/1", 0.1, pairs(0.2, 0.1, 0.3), long_tailed),
    Scenario("Median, exponential", float(np.log(2)), EXPONENTIAL, bounds=None, statistic="median"),
    Scenario(
        "Hard: unbounded, lognormal",
        float(np.exp(0.5)),
        independent(lambda rng, shape: rng.lognormal(size=shape)),
        bounds=None,
    ),
    Scenario(
        "Hard: mostly zero, continuous",
        0.02,
        independent(lambda rng, shape: (rng.random(shape) < 0.2) * rng.normal(0.1, 0.1, shape)),
    ),
    Scenario(
        "Hard: 5% collapse",
        0.95 * 0.02 - 0.05 * 0.4,
        independent(lambda rng, shape: rng.normal(np.where(rng.random(shape) < 0.05, -0.4, 0.02), 0.005)),
    ),
    Scenario(
        "Hard: 10% lose the whole range",
        0.9 * 0.1 - 0.1 * 0.98,
        independent(lambda rng, shape: rng.normal(np.where(rng.random(shape) < 0.1, -0.98, 0.1), 0.003)),
    ),
    Scenario("Hard: every pair discordant", 0.0, pairs(0.5, 0.5)),
    Scenario("Hard: groups of 20 flip whole", 0.1, pairs(0.1, 0.0, 1.0), lambda n: np.full(n, 20)),
]
