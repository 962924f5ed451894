"""Doubts. A finder takes the study and yields them; the rule that a doubt's code names reports it."""

from collections.abc import Callable, Iterator

from glyphaudit.analysis.doubts import (
    agreement,
    chance,
    conventions,
    copied_runs,
    copies,
    detection_cutoff,
    failures,
    hard_labels,
    independence,
    perfect,
    ratios,
    scale,
    settings,
    steps,
    tuned_cutoff,
)
from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.study.load import Study

FINDERS: tuple[Callable[[Study], Iterator[Doubt]], ...] = (
    independence.find,
    conventions.empty_masks,
    detection_cutoff.find,
    tuned_cutoff.find,
    hard_labels.find,
    chance.find,
    ratios.find,
    copied_runs.find,
    scale.find,
    settings.find,
    steps.find,
    failures.find,
    copies.find,
    agreement.other_true_sizes,
    conventions.text_form,
    agreement.unrelated_texts,
    perfect.find,
)

__all__ = ["FINDERS", "Doubt"]
