"""The kinds of prediction. Each joins a run's outputs with the truth, and knows nothing of any metric."""

from glyphaudit.core import Diagnostics, Run
from glyphaudit.predictions import (
    detections,
    entities,
    forecasts,
    labels,
    likelihoods,
    masks,
    multilabel,
    rankings,
    scores,
    segments,
    values,
)
from glyphaudit.predictions.kind import Kind, Setup

KINDS: tuple[Kind, ...] = (
    likelihoods.KIND,
    scores.KIND,
    segments.KIND,
    detections.KIND,
    rankings.KIND,
    entities.KIND,
    forecasts.KIND,
    masks.KIND,
    multilabel.KIND,
    values.KIND,
    labels.KIND,
)
"""The kinds, in order. The first that accepts a run takes it; the last accepts any column of answers."""


def with_samples_as_rows(
    runs: list[Run], truth: Run | None, diagnostics: Diagnostics
) -> tuple[list[Run], Run | None]:
    """The runs and the truth, ready to be aligned. For some kinds, only the truth shows what a row is."""
    runs, truth = detections.over_images(runs, truth)
    runs, truth = forecasts.as_forecasts(runs, truth)
    runs = rankings.over_judged_queries(runs, truth, diagnostics)
    return list(map(entities.with_documents, runs)), truth and entities.with_documents(truth)


__all__ = ["KINDS", "Kind", "Setup", "with_samples_as_rows"]
