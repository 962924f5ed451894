"""Checks against the trackers themselves. `make test-trackers` runs them; `make test` does not."""

import pytest

import glyphaudit


@pytest.fixture
def ours(tmp_path, monkeypatch):
    """The one run that glyphaudit finds at a path: its curve and its score."""
    monkeypatch.chdir(tmp_path)

    def read(path, score, **options):
        report = glyphaudit.seeds(path, score=score, **options)
        (curve,) = report.seeds[0].curves
        assert curve.problem is None
        return dict(zip(curve.steps, curve.values, strict=True)), report.scores[0].mean

    return read
