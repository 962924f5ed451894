"""Precision, recall and F1 of whole entities, as conlleval and seqeval count them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.core import Metric
from glyphaudit.core.metric import always
from glyphaudit.metrics import classification
from glyphaudit.metrics.class_counts import RATES, ClassCounts, Counts, Formula, Rate
from glyphaudit.predictions.entities import Entities

_OF_LABELS = {metric.name: metric for metric in classification.METRICS}
_EXACT = "an entity is right if its type and all its words are"


def _counts(rate: Rate, formula: Formula, entities: Entities) -> ClassCounts:
    rows = len(entities.tagged)
    hits, true, predicted = (
        (entities.rows_of(spans), spans.type) for spans in (entities.hits, entities.true, entities.predicted)
    )
    statistics = ClassCounts((hits, true, predicted), len(entities.types), np.ones(rows, bool), formula)
    by_row = [np.bincount(own, minlength=rows).astype(np.float64) for own, _ in (hits, true, predicted)]
    statistics.sizes = rate.ratio(Counts(*[*by_row, np.ones(rows)]))[1]
    return statistics


def _metrics(rate: Rate) -> Iterator[Metric]:
    """A rate's metrics for entities, one for each averaging. The plain name is the micro average."""
    of_entities = partial(
        replace, kind=Entities, why_not=None, options=(), primary=False, shown=lambda _: False
    )
    plain = _OF_LABELS[rate.name]
    spellings = (f"{level}_{rate.name}" for level in ("entity", "entity_level", "span", "span_level"))
    yield of_entities(
        plain,
        aliases=(*plain.aliases, *spellings),
        statistics=partial(_counts, rate, rate.micro),
        convention=f"{_EXACT}; all types together",
        shown=always,
        primary=rate.name == "f1",
        by_class=True,
        classes_shown=lambda _: False,
    )
    for name, _, formula, convention in rate.averages():
        statistics = partial(_counts, rate, formula)
        yield of_entities(_OF_LABELS[name], statistics=statistics, convention=f"{_EXACT}; {convention}")


METRICS = [metric for rate in RATES if rate.name != "specificity" for metric in _metrics(rate)]
