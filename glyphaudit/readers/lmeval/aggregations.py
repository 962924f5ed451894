"""Which of a task's metrics are means, which are computed over the corpus, and which we cannot recompute."""

import math
import re
from typing import Any

import numpy as np

from glyphaudit.readers import cells
from glyphaudit.readers.lmeval.results import ResultsFile
from glyphaudit.readers.logs import Corpus, Headline, Log

_MEANS = ("mean", "nanmean")
_OF_NUMBERS = {"perplexity": "perplexity", "bypass": "bypass"}
_OF_PAIRS = {
    "word_perplexity": "weighted_perplexity",
    "byte_perplexity": "weighted_perplexity",
    "mcc": "matthews_corrcoef",
}
"""The harness's default aggregation, where it is not named as the metric is."""
_BOOLEANS = {"True": 1, "False": 0}
_FUNCTION = re.compile(r"(?:\bdef|<function) (\w+)")


def add_metric(
    log: Log, metric: str, items: list[Any], results: ResultsFile | None, every: list[str]
) -> None:
    """Add a metric to the log's means or to its corpus metrics.

    `items` holds each document's value, or None where it has none. `every` names all metrics of the task.
    """
    assert log.task is not None
    assert log.filter is not None
    numbers = [_number(item) for item in items]
    numeric = any(number is not None for number in numbers)
    declared = _declared(results.entries(log.task, "metric_list"), metric, every) if results else None
    aggregation = declared or (_OF_NUMBERS.get(metric, "mean") if numeric else _OF_PAIRS.get(metric, metric))
    path = results.path if results else ""
    stated = results.scores(log.task).get((metric, log.filter)) if results else None
    if aggregation not in _MEANS:
        log.corpus[metric] = Corpus(aggregation, items, path, stated)
        return
    scores = np.array([math.nan if number is None else number for number in numbers])
    if np.isnan(scores).all():
        log.left_out[metric] = "has no number for a value"
        return
    log.scores[metric] = cells.finite(scores, lambda row: f"as {metric} of document {log.ids[row]}")
    skipped = [item is None or (aggregation == "nanmean" and isinstance(item, float)) for item in items]
    if np.all(~np.isnan(scores) | skipped):
        log.optional.append(metric)
    # One NaN makes the harness's mean NaN. Those documents are reported as missing.
    if stated is not None and not math.isnan(stated):
        log.headlines.append(Headline(path, metric, stated, float(np.nanmean(scores))))


def _number(item: Any) -> float | None:
    """An item as a number, or None.

    The harness writes NumPy's booleans and single-precision numbers as text.
    """
    try:
        return float(_BOOLEANS.get(item, item))
    except (TypeError, ValueError, OverflowError):
        return None


def _declared(entries: list[dict[str, Any]], metric: str, every: list[str]) -> str | None:
    """The aggregation that a task declares for a metric, or None.

    A metric function that returns several keys passes its aggregation on to them.
    """
    own = [entry for entry in entries if entry.get("metric") == metric]
    functions = [entry for entry in entries if _FUNCTION.search(str(entry.get("metric")))]
    named = [entry for entry in functions if _name(entry["metric"]) == metric]
    unclaimed = [entry for entry in functions if _name(entry["metric"]) not in every]
    aggregation = next((entry.get("aggregation") for entry in own or named or unclaimed), None)
    if aggregation is None:
        return None
    return f"{_name(aggregation)}()" if _FUNCTION.search(str(aggregation)) else str(aggregation)


def _name(function: object) -> str:
    """An aggregation's name. The results file gives a task's own function as its source code."""
    match = _FUNCTION.search(str(function))
    return match[1] if match else str(function)
