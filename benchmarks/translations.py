"""Simulated references and outputs: words of Zipfian frequency, with some replaced and some dropped."""

import numpy as np

_LETTERS = np.array(list("abcdefghijklmnopqrstuvwxyz"))
_maker = np.random.default_rng(0)
WORDS = np.array(["".join(_maker.choice(_LETTERS, _maker.integers(2, 10))) for _ in range(20_000)])
_CUMULATIVE = np.cumsum(1 / np.arange(3, len(WORDS) + 3))


def words(rng, n):
    return WORDS[np.searchsorted(_CUMULATIVE, rng.random(n) * _CUMULATIVE[-1])]


def references(rng, n, length=22):
    """Lists of words, of lognormal lengths."""
    return [words(rng, size) for size in np.ceil(rng.lognormal(np.log(length), 0.5, n)).astype(int)]


def output(rng, reference, error_rate):
    chance = rng.random(len(reference)) / error_rate
    return np.where(chance < 1, words(rng, len(reference)), reference)[chance > 0.15]


def sentence(own):
    half = len(own) // 2
    clauses = [" ".join(clause) for clause in (own[:half], own[half:]) if len(clause)]
    return ", ".join(clauses).capitalize() + "."
