"""Metrics of ranked documents, as trec_eval computes them. Each is a mean over the judged queries."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.core import FRACTION, Floats, Means, Metric
from glyphaudit.core.metric import always
from glyphaudit.metrics import detection
from glyphaudit.predictions.rankings import Hits, Rankings

Formula = Callable[[Rankings, Hits, float], Floats]
"""Each query's score, from the hits within the cut-off and the cut-off itself."""


def _share(top: Floats, bottom: Floats) -> Floats:
    """top / bottom, with 0 for a query that has no relevant document."""
    return np.asarray(np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0))


def _ndcg(rankings: Rankings, hits: Hits, cut_off: float) -> Floats:
    ideal = rankings.ideal.among(rankings.ideal.rank <= cut_off)
    return _share(*(rankings.by_row(one.row, one.grade / np.log2(one.rank + 1)) for one in (hits, ideal)))


def _reciprocal_rank(rankings: Rankings, hits: Hits, _: float) -> Floats:
    first = hits.among(hits.so_far == 1)
    return rankings.by_row(first.row, 1 / first.rank)


def _average_precision(rankings: Rankings, hits: Hits, _: float) -> Floats:
    return _share(rankings.by_row(hits.row, hits.so_far / hits.rank), rankings.by_row(rankings.ideal.row))


def _recall(rankings: Rankings, hits: Hits, _: float) -> Floats:
    return _share(rankings.by_row(hits.row), rankings.by_row(rankings.ideal.row))


def _precision(rankings: Rankings, hits: Hits, cut_off: float) -> Floats:
    return rankings.by_row(hits.row) / cut_off


def _hit(rankings: Rankings, hits: Hits, _: float) -> Floats:
    return rankings.by_row(hits.row).clip(0, 1)


def _statistics(formula: Formula, rankings: Rankings, written: str | None = None) -> Means:
    cut_off = int(written) if written else math.inf
    return Means(formula(rankings, rankings.hits.among(rankings.hits.rank <= cut_off), cut_off))


def _metric(name: str, formula: Formula, aliases: tuple[str, ...] = ()) -> Metric:
    gains = "the grade is the gain" if formula is _ndcg else "a grade of 1 or more is relevant"
    return Metric(
        name=name,
        aliases=aliases,
        higher_is_better=True,
        range=FRACTION,
        kind=Rankings,
        statistics=partial(_statistics, formula),
        convention=f"as in trec_eval: {gains}, and ties go by falling document id",
    )


def _at_k(name: str, spellings: str, formula: Formula) -> Metric:
    pattern = rf"(?:{spellings})(?:@|_at_|_cut[_.])(?P<K>[1-9]\d{{0,5}})"
    return replace(_metric(f"{name}@K", formula), pattern=pattern)


def _shown_at(name: str, formula: Formula, cut_off: str) -> Metric:
    statistics = partial(_statistics, formula, written=cut_off)
    metric = _metric(f"{name}@{cut_off}", formula)
    return replace(metric, statistics=statistics, shown=always, primary=formula is _ndcg)


_AP_ALIASES = next(metric.aliases for metric in detection.METRICS if metric.name == "ap")
METRICS = [
    _shown_at("ndcg", _ndcg, "10"),
    replace(_metric("ap", _average_precision, _AP_ALIASES), shown=always),
    replace(_metric("mrr", _reciprocal_rank, ("reciprocal_rank", "recip_rank")), shown=always),
    _shown_at("recall", _recall, "10"),
    _metric("ndcg", _ndcg, ("ndcg_cut",)),
    _at_k("ndcg", "ndcg", _ndcg),
    _at_k("ap", "m?ap", _average_precision),
    _at_k("mrr", "m?rr", _reciprocal_rank),
    _at_k("recall", "r|recall", _recall),
    _at_k("precision", "p|precision", _precision),
    _at_k("hit", "hits?|hr|hit_rate|success", _hit),
]
