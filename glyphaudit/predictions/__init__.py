"""The kinds of prediction. Each joins a run's outputs with the truth, and knows nothing of any metric."""

from glyphaudit.predictions import (
    detections,
    labels,
    likelihoods,
    masks,
    multilabel,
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
    masks.KIND,
    multilabel.KIND,
    values.KIND,
    labels.KIND,
)
"""The first that accepts a run takes it, and `labels` accepts any column of answers."""

__all__ = ["KINDS", "Kind", "Setup"]
