"""A log's metrics as a run's scores."""

import math
from dataclasses import replace

import numpy as np

from glyphaudit.core import FRACTION, Diagnostics, Metric, Run, Statistics
from glyphaudit.metrics import registry
from glyphaudit.metrics.logged import AGGREGATIONS
from glyphaudit.model import UsageError
from glyphaudit.model.plan import Masks
from glyphaudit.model.words import listing
from glyphaudit.predictions.logged import LogScores
from glyphaudit.predictions.masks.overlap import EMPTY_SCORE
from glyphaudit.readers.logs import BY_LABEL, Failure, Headline, Log


def recompute_corpus(log: Log) -> dict[str, Statistics]:
    """The statistics of each corpus metric of a log that can be recomputed.

    Its stated value is added to `log.headlines`, and the other metrics go to `log.left_out`.
    """
    found = {}
    for name, one in log.corpus.items():
        if one.aggregation not in AGGREGATIONS:
            log.left_out[name] = f"is aggregated by {one.aggregation}, which glyphaudit cannot recompute"
            continue
        try:
            statistics = found[name] = AGGREGATIONS[one.aggregation].statistics(one.items)
        except (TypeError, ValueError, OverflowError):
            log.left_out[name] = f"does not have the values that {one.aggregation} takes"
            continue
        except UsageError as error:
            log.left_out[name] = f"needs a library ({str(error).rstrip('.')})"
            continue
        value = float(statistics.aggregate(statistics.present[None].astype(np.float64))[0])
        # The harness's own value is not finite once a single document's is not.
        if one.stated is not None and (math.isfinite(one.stated) or statistics.present.all()):
            log.headlines.append(Headline(one.path, name, one.stated, value))
    log.corpus = {name: log.corpus[name] for name in found}
    return found


def as_run(base: Run, log: Log, corpus: dict[str, Statistics] | None = None) -> Run:
    """A log as a run.

    `corpus` saves computing those statistics again, where the log's rows have not changed.
    """
    if corpus is None:
        corpus = {
            name: AGGREGATIONS[one.aggregation].statistics(one.items) for name, one in log.corpus.items()
        }
    metrics = {name: _mean(name, log) for name in log.scores}
    metrics |= {name: _corpus_metric(name, log) for name in log.corpus}
    scores = LogScores(
        len(log.ids),
        log.scores,
        log.higher_is_better,
        described={name: metric for name, metric in metrics.items() if metric},
        corpus={name: corpus[name] for name in log.corpus},
    )
    return replace(
        base,
        outputs=scores,
        ids=log.ids,
        table=log.fields,
        task=log.task,
        filter=log.filter,
        source=log,
        settings=log.settings,
        failures=tuple(log.failures),
        contents=log.contents,
    )


def _mean(name: str, log: Log) -> Metric | None:
    """The metric of a log's score column, or None if it is unknown.

    A registered name outranks the grades, since "correct" from a toxicity scorer is not good.
    """
    known = registry.of_column(log.named_after.get(name, name))
    if known is None and name in log.graded:
        known = Metric(name=name, higher_is_better=True, range=FRACTION)
    return known and replace(known, primary=True, convention=None)


def _corpus_metric(name: str, log: Log) -> Metric:
    how = AGGREGATIONS[log.corpus[name].aggregation]
    return Metric(
        name=name,
        higher_is_better=how.higher_is_better,
        range=how.range,
        is_mean=False,
        primary=log.main_metric in (None, name),
        convention=how.convention,
    )


def with_scored_epochs(log: Log) -> Log:
    """Drop an unscored epoch as Inspect does: its sample keeps its weight, with the mean of the others."""
    codes, _ = log.ids.factorize()
    scores, failures = dict(log.scores), list(log.failures)
    for name, values in log.scores.items():
        scored = ~np.isnan(values)
        totals, numbers = np.bincount(codes, np.nan_to_num(values))[codes], np.bincount(codes, scored)[codes]
        if name not in log.optional and (filled := ~scored & (numbers > 0)).any():
            scores[name] = np.where(filled, totals / np.maximum(numbers, 1), values)
            cause = "have no score, and count as the mean of their sample's other epochs"
            failures.append(Failure(cause, filled, (name,), impossible=True))
    return replace(log, scores=scores, failures=failures)


def with_mask_options(log: Log, masks: Masks, diagnostics: Diagnostics) -> Log:
    """Apply --class and --empty to the scores that a segmentation's summary gives by label."""
    corpus = dict(log.corpus)
    wanted = [str(number) for number in masks.classes]
    by_label = {name: one for name, one in log.corpus.items() if one.aggregation == BY_LABEL}
    labels = dict.fromkeys(label for one in by_label.values() for label in one.items[0])
    if labels and (unknown := [label for label in wanted if label not in labels]):
        raise UsageError(f"{log.fields.path} has no class {unknown[0]}; it has {listing(labels, 20)}.")
    for name, one in by_label.items():
        diagnostics.use("class", "empty")
        empty = EMPTY_SCORE[masks.empty or "skip"]
        kept = [label for label in one.items[0] if not wanted or label in wanted]
        items = [
            {label: empty if math.isnan(item[label]) else item[label] for label in kept} for item in one.items
        ]
        corpus[name] = one._replace(items=items)
        if not kept:
            del corpus[name]
    if labels and wanted and set(labels) - set(wanted):
        diagnostics.relax(f"only the class {listing(wanted)} is scored")
    if labels and masks.empty in ("one", "zero"):
        diagnostics.relax(f'it sets empty = "{masks.empty}" where nnU-Net leaves an empty pair out')
    return replace(log, corpus=corpus)
