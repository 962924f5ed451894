"""What one mapping stands for, and how a plain folder is audited."""

import numpy as np
import pytest

import glyphaudit
from glyphaudit.cli import request_of

IDS, OLD, NEW = ["a", "b", "c", "d"], [0.1, 0.2, 0.3, 0.4], [0.5, 0.7, 0.6, 0.8]
ONE, BOTH = {"results": 0.25}, {"old": 0.25, "new": 0.65}


@pytest.mark.parametrize(
    ("mapping", "options", "expected"),
    [
        ({"old": OLD, "new": np.array(NEW)}, {"truth": [0.0] * 4, "metric": "mae"}, BOTH),
        ({"old": dict(zip(IDS, OLD, strict=True)), "new": dict(zip(IDS, NEW, strict=True))}, {}, BOTH),
        ({"old": {"id": IDS, "dice": OLD}, "new": {"id": IDS, "dice": NEW}}, {}, BOTH),
        (dict(zip(IDS, OLD, strict=True)), {}, ONE),
        ({one: {"dice": score} for one, score in zip(IDS, OLD, strict=True)}, {}, ONE),
        ({"id": range(4), "dice": np.array(OLD)}, {}, ONE),
        ({"k": [7, 3, 9, 1], "dice": OLD}, {"id": "k"}, ONE),
        ({"id": IDS * 2, "model": ["old"] * 4 + ["new"] * 4, "dice": OLD + NEW}, {"variant": "model"}, BOTH),
    ],
)
def test_a_mapping_is_variants_or_one_table(mapping, options, expected):
    report = glyphaudit.compare(mapping, **options)
    assert {score.variant: score.mean for score in report.scores} == pytest.approx(expected)


def test_misspelt_paths_are_missing_files():
    with pytest.raises(glyphaudit.UsageError, match="runs_a is missing"):
        glyphaudit.compare({"old": "runs_a", "new": "runs_b"})


def test_check_reads_a_plain_folder_as_compare_does(tmp_path):
    words = [str(tmp_path), "--claim", "new beats old", "--group", "patient"]
    assert request_of(["check", "--headless", *words]) == request_of(["compare", *words])
