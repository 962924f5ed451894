"""Two configurations trained with several seeds, and what an audit of their runs should give."""

from pathlib import Path

import pytest
from logfiles import codes
from runs import (
    SEEDS,
    curve,
    lightning,
    tracked,
)

LEVELS = {"A": 0.7, "B": 0.8}
FOLDERS = ("A=A/*", "B=B/*")
LAST = ("--score", "val_acc", "--pick", "last")
ENDS = {name: [curve(level, seed)[-1] for seed in SEEDS] for name, level in LEVELS.items()}


def everyone():
    return [(name, seed, curve(level, seed)) for name, level in LEVELS.items() for seed in SEEDS]


def logged():
    for name, seed, scores in everyone():
        lightning(Path(name, f"version_{seed}"), scores, seed=seed, optimizer=name)


def stored(**more):
    return [tracked(scores, model=name, seed=seed, **more) for name, seed, scores in everyone()]


def assert_whole(report):
    assert report["seeds"][0]["runs"] == {name: pytest.approx(own) for name, own in ENDS.items()}
    assert (report["status"], codes(report)) == ("pass", [])


def assert_missing(report, cause):
    assert report["status"] == "fail"
    assert any(cause in one["message"] for one in report["findings"] if one["code"] == "seeds.runs.unpaired")
