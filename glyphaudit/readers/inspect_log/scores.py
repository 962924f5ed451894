"""From the scorers' values to metrics, each beside the headline that the log states for it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np

from glyphaudit.model.words import count
from glyphaudit.readers import cells
from glyphaudit.readers.inspect_log import groups, reducers
from glyphaudit.readers.inspect_log.schema import EvalLog, EvalMetric, EvalSample, EvalScore, ScorerValue
from glyphaudit.readers.logs import Corpus, Failure, Headline, Log, Problem
from glyphaudit.stats.inputs import Floats
from glyphaudit.storage import limits, parsing

_MEANS = ("accuracy", "mean")
_PERPLEXITIES = {"perplexity_per_token": "weighted_perplexity", "perplexity_per_seq": "sequence_perplexity"}
_REASONS = {
    "invalid_response_format": "have an answer that {} could not parse",
    "no_response": "have an empty response",
}
_EXTRACTING_SCORERS = ("choice", "pattern", "answer")


class _View(NamedTuple):
    """One reducer as it was applied to one column."""

    name: str
    reducer: str
    headline: EvalMetric | None
    reduced: dict[str, Any]
    """Each sample's score, where the log states it."""


@dataclass(frozen=True)
class _Column:
    """One scorer's values, or one key of them."""

    scorer: str
    key: str | None
    name: str
    scores: dict[int, ScorerValue]
    """The scores by row, without the samples that failed to run or that an operator excluded."""

    def pick(self, value: Any) -> Any:
        return value.get(self.key) if self.key is not None and isinstance(value, dict) else value

    @cached_property
    def values(self) -> list[Any]:
        return [self.pick(score.value) for score in self.scores.values()]

    @cached_property
    def unreadable(self) -> list[Any]:
        return [value for value in self.values if reducers.as_number(value) is None]

    @property
    def is_categorical(self) -> bool:
        return len(self.unreadable) == len(self.values)

    def by_sample(self, ids: list[str]) -> dict[str, list[Any]]:
        values = defaultdict(list)
        for row, score in self.scores.items():
            values[ids[row]].append(self.pick(score.value))
        return values

    def headline(self, stated: EvalScore) -> EvalMetric | None:
        """The stated metric that is this column's mean, or None if `stated` has none."""
        if (stated.scorer or stated.name) not in (self.scorer, self.key if not stated.scorer else None):
            return None
        for name, metric in stated.metrics.items():
            if stated.name == (self.key or self.scorer) and name in _MEANS:
                return metric
            if stated.name == (self.key or self.scorer) and groups.total(name, metric) == "samples":
                return EvalMetric(metric.value)
            inner = metric.params.get("agg")
            of_key = self.key is not None and metric.params.get("key") == self.key
            if of_key and isinstance(inner, dict) and inner.get("name") in _MEANS:
                others = {k: v for k, v in metric.params.items() if k not in ("key", "agg") and v != "skip"}
                return EvalMetric(metric.value, others)
        return None


def add_scores(log: Log, path: str, source: EvalLog, samples: list[EvalSample]) -> None:
    """Add each scorer's scores to the log.

    A scorer whose values are no numbers is left out, and does not affect the others.
    """
    stated = source.results.scores if source.results else []
    for column in _columns(samples):
        if _is_perplexity(column, stated):
            _add_perplexities(log, path, column, stated)
        elif reason := _unusable(column, source):
            log.left_out[column.name] = reason
        else:
            metrics = _add_reduced(log, path, column, source)
            _describe(log, column, metrics, stated)
            for one in stated:
                if one.name == (column.key or column.scorer) and len(metrics) == 1:
                    groups.check_mean_of_groups(log, path, metrics[0], one, samples)
            log.failures += _failures(column, len(samples), metrics)
            _warn_of_unreadable(log, path, column)


def _unusable(column: _Column, source: EvalLog) -> str | None:
    odd = column.unreadable
    if any(isinstance(value, list | dict) for value in odd):
        return "has lists for values"
    if all(math.isnan(reducers.to_float(value)) for value in column.values):
        return "has no scored sample"
    views = [view for view in _views(column, source) if view.headline]
    # Categories count if a reducer was told their scores, as its non-zero results show.
    converted = any(reducers.to_float(value) > 0 for view in views for value in view.reduced.values())
    if odd and (not views or (column.is_categorical and not converted)):
        return f'has categories, such as "{cells.cell(odd[0])}", for values'
    return None


def _describe(log: Log, column: _Column, metrics: tuple[str, ...], stated: list[EvalScore]) -> None:
    log.named_after |= dict.fromkeys((*metrics, column.name), column.key or column.scorer)
    accuracy = any(column.headline(one) and "accuracy" in one.metrics for one in stated)
    if accuracy or any(isinstance(value, str) and value in ("C", "I") for value in column.values):
        log.graded.update((*metrics, column.name))
    # A key that is None does not apply to its sample. NaN, or no score at all, is a failure to score.
    unscored = any(isinstance(value, float) and math.isnan(value) for value in column.values)
    if column.key and not unscored and len(column.scores) == len(log.ids):
        log.optional += metrics


def _warn_of_unreadable(log: Log, path: str, column: _Column) -> None:
    if (odd := column.unreadable) and not column.is_categorical:
        cause = (
            f'gives {count(len(odd), "sample")} a value such as "{cells.cell(odd[0])}" for {column.name}, '
            "which is no number or grade. It counts as 0, as in Inspect"
        )
        log.problems.append(Problem("unreadable-score", path, cause, "warning", "Fix the scorer."))


def _columns(samples: list[EvalSample]) -> Iterator[_Column]:
    """A column for each scorer, or for each key of its values.

    A key that is ambiguous gets its scorer's name.
    """
    by_scorer: dict[str, dict[int, ScorerValue]] = defaultdict(dict)
    for row, sample in enumerate(samples):
        for scorer, score in (sample.scores or {}).items():
            if score.reason != "excluded":
                by_scorer[scorer][row] = score
    parts: list[tuple[str, str | None]] = []
    for scorer, scores in by_scorer.items():
        maps = parsing.objects_in([one.value for one in scores.values()])
        parts += [(scorer, key) for key in dict.fromkeys(chain.from_iterable(maps)) or [None]]
    given = (one.value for scores in by_scorer.values() for one in scores.values())
    filled = sum(len(one) if isinstance(one, dict) else 1 for one in given)
    limits.filled_enough(len(samples), len(parts), filled)
    uses = Counter(key or scorer for scorer, key in parts)
    for scorer, key in parts:
        name = f"{scorer}_{key}" if key and uses[key] > 1 else key or scorer
        yield _Column(scorer, key, name, by_scorer[scorer])


def _add_reduced(log: Log, path: str, column: _Column, source: EvalLog) -> tuple[str, ...]:
    """Add a column's metrics to the log, and return their names.

    Inspect reduces a sample's scored epochs, then averages the samples. Each reducer but the mean is a metric
    of its own, in which every epoch holds its sample's score.
    """
    ids, rows = log.ids.tolist(), list(column.scores)
    epochs = column.by_sample(ids)
    raw = np.full(len(ids), math.nan)
    raw[rows] = [reducers.to_float(value) for value in column.values]
    log.attempts[column.name] = cells.finite(raw, lambda row: f"as {column.name} of sample {ids[row]}")
    found = {}
    for view in _views(column, source):
        reduced = _reduce(log, view, epochs, column.is_categorical)
        if reduced is None:
            log.notes.append(
                f'the reducer "{view.reducer}" gives no score that can be recomputed, so epochs are averaged '
                "and its headline is not checked"
            )
            found[column.name] = raw
            continue
        plain = view.reducer == "mean" or (log.epochs is None and not reducers.has_threshold(view.reducer))
        name = column.name if plain else view.name
        found[name] = raw.copy()
        if not plain or column.is_categorical:
            found[name][rows] = [reduced[ids[row]] for row in rows]
        unreduced = source.eval.config.get("epochs_reducer") == []
        _add_headline(log, path, name, view.headline, raw if unreduced else np.array([*reduced.values()]))
    log.scores |= found
    return tuple(found)


def _views(column: _Column, source: EvalLog) -> Iterator[_View]:
    headlines, reductions = defaultdict(list), defaultdict(list)
    for stated in source.results.scores if source.results else ():
        if headline := column.headline(stated):
            headlines[stated.reducer or "mean"].append(headline)
    for reduction in source.reductions or ():
        if reduction.scorer == column.scorer:
            reduced = {str(one.sample_id): column.pick(one.value) for one in reduction.samples}
            reductions[reduction.reducer or "mean"].append(reduced)
    for how in list(headlines or reductions or ["mean"]):
        # One reducer may be listed twice, with arguments that its name does not show.
        pairs = list(zip_longest(headlines[how], reductions[how])) or [(None, None)]
        for place, (metric, scores) in enumerate(pairs, 1):
            name = f"{column.name}_{how}" if place == 1 else f"{column.name}_{how}_{place}"
            yield _View(name, how, metric, scores or {})


def _reduce(
    log: Log, view: _View, epochs: dict[str, list[Any]], categorical: bool
) -> dict[str, float] | None:
    """Each sample's score, or None where neither we nor the log can give it."""
    stated = [reducers.as_number(view.reduced.get(sample, "")) for sample in epochs]
    logged = [number for number in stated if number is not None]
    known = len(logged) == len(epochs)
    threshold = _threshold(log, view, [*epochs.values()], logged) if known else reducers.DEFAULT_THRESHOLD
    if not categorical and (reduce := reducers.built_in(view.reducer, threshold)):
        return {sample: reduce(values) for sample, values in epochs.items()}
    if not known:
        return None
    log.notes.append(
        f"{view.name} rests on the task's own code, so each sample's score is taken from the log"
    )
    return dict(zip(epochs, logged, strict=True))


def _threshold(log: Log, view: _View, epochs: list[list[Any]], logged: list[float]) -> float:
    if not reducers.has_threshold(view.reducer):
        return reducers.DEFAULT_THRESHOLD
    if fit := reducers.fit_threshold(view.reducer, epochs, logged):
        log.thresholds[view.name] = fit
    if fit is None or fit[0] < reducers.DEFAULT_THRESHOLD <= fit[1]:
        return reducers.DEFAULT_THRESHOLD
    log.notes.append(f"{view.name} passes an epoch from a score of {fit[1]:g}, as its reduced scores show")
    return fit[1]


def _add_headline(log: Log, path: str, name: str, stated: EvalMetric | None, scores: Floats) -> None:
    if stated is None or not isinstance(stated.value, int | float) or np.isnan(scores).all():
        return
    if any(value is not None for value in stated.params.values()):
        log.notes.append(f"the headline of {name} converts values in its own way, so it is not checked")
    else:
        log.headlines.append(Headline(path, name, stated.value, float(np.nanmean(scores))))


def _is_perplexity(column: _Column, stated: list[EvalScore]) -> bool:
    own = [one for one in stated if one.name == column.scorer]
    if own:
        return any(name in one.metrics for one in own for name in _PERPLEXITIES)
    return column.key is None and any("sum_log_probs" in (s.metadata or {}) for s in column.scores.values())


def _add_perplexities(log: Log, path: str, column: _Column, stated: list[EvalScore]) -> None:
    """Add the perplexities to the log.

    They come from each score's metadata, of which Inspect keeps a sample's first epoch.
    """
    ids = log.ids.tolist()
    first: dict[str, Any] = {}
    for row, score in column.scores.items():
        counts = [(score.metadata or {}).get(key) for key in ("sum_log_probs", "num_tokens")]
        first.setdefault(ids[row], None if None in counts else counts)
    values = {name: m.value for one in stated if one.name == column.scorer for name, m in one.metrics.items()}
    for metric, aggregation in _PERPLEXITIES.items():
        name = f"{column.name}_{metric}" if metric in log.corpus else metric
        value = values.get(metric) if isinstance(values.get(metric), int | float) else None
        log.corpus[name] = Corpus(aggregation, [first.get(sample) for sample in ids], path, value)
        log.higher_is_better[name] = False


def _failures(column: _Column, rows: int, metrics: tuple[str, ...]) -> list[Failure]:
    """The rows that could not be scored, for each reason.

    Older logs give no reason, but their extracting scorers leave the answer blank.
    """
    reasons = np.full(rows, None)
    for row, score in column.scores.items():
        is_blank = column.scorer in _EXTRACTING_SCORERS and (score.answer == "" or score.value == "N")
        reasons[row] = score.reason or ("invalid_response_format" if is_blank else None)
    return [
        Failure(cause.format(column.scorer), reasons == name, metrics) for name, cause in _REASONS.items()
    ]
