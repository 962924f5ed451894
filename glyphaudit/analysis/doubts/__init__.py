"""Doubts. A finder takes the study and yields them; the rule that a doubt's code names reports it."""

from collections.abc import Callable, Iterator

from glyphaudit.analysis.doubts import (
    chance,
    copied_runs,
    copies,
    detection_cutoff,
    empty_masks,
    failures,
    hard_labels,
    individuals,
    ratios,
    scale,
    settings,
    shared_samples,
    steps,
    text_form,
    true_sizes,
    tuned_cutoff,
)
from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.study.load import Study

FINDERS: tuple[Callable[[Study], Iterator[Doubt]], ...] = (
    individuals.find,
    empty_masks.find,
    detection_cutoff.find,
    tuned_cutoff.find,
    hard_labels.find,
    chance.find,
    ratios.find,
    copied_runs.find,
    scale.find,
    settings.find,
    steps.find,
    shared_samples.find,
    failures.find,
    copies.find,
    true_sizes.find,
    text_form.find,
)

__all__ = ["FINDERS", "Doubt"]
