"""Doubts. A finder takes the study and yields them; the rule that a doubt's code names reports it."""

from collections.abc import Callable, Iterator

from glyphaudit.analysis.doubts import (
    copies,
    detection_cutoff,
    empty_masks,
    failures,
    individuals,
    scale,
    settings,
    true_sizes,
)
from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.study.load import Study

FINDERS: tuple[Callable[[Study], Iterator[Doubt]], ...] = (
    individuals.find,
    empty_masks.find,
    detection_cutoff.find,
    scale.find,
    settings.find,
    failures.find,
    copies.find,
    true_sizes.find,
)

__all__ = ["FINDERS", "Doubt"]
