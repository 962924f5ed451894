"""A column of unknown title is tested as a setting, a failed measurement and another measure."""

import numpy as np
import pandas as pd
import pytest

import glyphaudit
from glyphaudit.model import Question

N = 300
RNG = np.random.default_rng
OLD, NEW = (1 * (RNG(seed).random(N) < share) for seed, share in ((1, 0.45), (2, 0.65)))


def audit(old, new, scores=(OLD, NEW), **options):
    frames = {
        name: pd.DataFrame({"id": range(N), "accuracy": own, **columns})
        for name, own, columns in zip(("old", "new"), scores, (old, new), strict=True)
    }
    report = glyphaudit.compare(frames, **{"claim": "new beats old"} | options)
    return report.claims[0].verdict, [one.code for one in report.findings if one.severity != "note"]


@pytest.mark.parametrize("values", [(0, 5), ("plain", "cot"), (0.2, 0.7), (False, True)])
def test_one_value_for_each_variant_is_a_setting(values):
    sides = [{"c7": value} for value in values]
    assert audit(*sides) == ("inconclusive", ["pairing.settings.differ"])
    assert audit(*sides, differs="c7") == audit(*sides, ignore="c7") == ("supported", [])


@pytest.mark.parametrize(
    "values",
    [
        ("old-7b", "new-7b"),
        ("runs/1", "runs/2"),
        ("x.ckpt", "y.ckpt"),
        ("2031-04-05 10:00", "2031-04-06 11:30"),
        (1_900_000_000, 1_900_004_321),
        ("3fa94c1", "be01d77"),
        (1234.5, 987.25),
    ],
)
def test_a_name_a_path_or_a_time_is_no_setting(values):
    assert audit(*({"c7": value} for value in values)) == ("supported", [])


@pytest.mark.parametrize(
    ("usual", "failed"),
    [
        ("fine", "gave up"),
        (0, 137),
        ([f"It is {i}" for i in range(N)], [f"Busy, id r{i}" for i in range(N)]),
        (RNG(3).integers(9, 900, N), 0),
    ],
)
def test_a_value_that_goes_with_the_worst_score_is_a_failed_measurement(usual, failed):
    broke = RNG(4).random(N) < 0.3
    sides, scores = (
        ({"c7": np.where(broke, failed, usual)}, {"c7": usual}),
        (RNG(5).permutation(NEW) * ~broke, NEW),
    )
    assert audit(*sides, scores) == ("inconclusive", ["schema.measurements.failed"])
    assert audit(*sides, scores, ignore="c7") == ("supported", [])


def test_a_column_that_restates_the_score_is_no_failure():
    scores = OLD, 1 * (RNG(6).random(N) < 0.92)
    sides = ({"c7": np.where(own, "good", np.resize(["off", "far off"], N))} for own in scores)
    assert audit(*sides, scores) == ("supported", [])


@pytest.mark.parametrize("measure", ["share", "error"])
def test_another_measure_that_clearly_got_worse(measure):
    rng = RNG(7)
    if measure == "share":
        sides = [{"c7": 1 * (rng.random(N) < share)} for share in (0.95, 0.7)]
    else:
        sides = [{"c7": rng.normal(level, 0.5, N) - own} for level, own in ((3, OLD), (4, NEW))]
    with pytest.raises(Question, match="c7"):
        audit(*sides)
    assert audit(*sides, claim="new beats old in accuracy") == ("supported", ["pairing.measures.worse"])
    assert audit(*sides, ignore="c7") == ("supported", [])


def nuisance(rng, right, place):
    """Fifteen columns that come with results and have no bearing on them."""
    columns = [
        rng.lognormal(place, 0.5, N),
        rng.poisson(200 + 80 * place - 30 * right),
        rng.poisson(0.2, N),
        rng.choice(["w0", "w1", "w2"], N),
        rng.random(N) < 0.3,
        (0.5 + 0.2 * right + rng.normal(0, 0.1, N)).clip(0, 1),
        np.where(right, "pass", "fail"),
        1.9e9 + 1e5 * place + np.arange(N),
        [f"out/{place}/{row}.json" for row in range(N)],
        [f"{one:x}" for one in rng.integers(2**40, size=N)],
        f"2031-04-0{place + 1}",
        f"{rng.integers(2**40):x}a1",
        f"logs/run{place}.txt",
        "same for both",
        np.where(rng.random(N) < 0.05, "retried", ""),
    ]
    return {f"c{number}": column for number, column in enumerate(columns)}


def test_honest_tables_with_many_columns_pass():
    for seed in range(30):
        rng = RNG(100 + seed)
        scores = [1 * (rng.random(N) < share) for share in (0.5, 0.75)]
        sides = (nuisance(rng, own, place) for place, own in enumerate(scores))
        assert audit(*sides, scores) == ("supported", []), seed


@pytest.mark.parametrize(("title", "verdict"), [("c7", "inconclusive"), ("learning_rate", "supported")])
def test_a_setting_in_a_table_of_training_runs(title, verdict):
    scores = RNG(8).normal(0.8, 0.005, 10) + np.repeat([0, 0.05], 5)
    columns = {"model": np.repeat(["old", "new"], 5), "seed": [*range(5)] * 2, title: np.repeat([10, 30], 5)}
    report = glyphaudit.compare(pd.DataFrame(columns | {"accuracy": scores}), claim="new beats old")
    assert report.claims[0].verdict == verdict
