"""pass@K and pass^K, from several attempts at each problem, by their unbiased estimators."""

from collections.abc import Callable
from functools import partial

import numpy as np

from glyphaudit.core import FRACTION, Floats, Means, Metric, Predictions
from glyphaudit.core.attempts import Attempts
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.words import count, listing
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.stats.inputs import is_binary, is_percent_binary

Estimator = Callable[[Floats, Floats, int], Floats]
"""Gives each problem's score from its numbers of passes and attempts, and K."""


def _all_among(some: Floats, attempts: Floats, k: int) -> Floats:
    """The chance that K attempts, drawn without replacement, are all among `some` of them."""
    chance = np.ones(len(some))
    for drawn in range(k):
        chance *= (some - drawn).clip(0) / (attempts - drawn).clip(1)
    return chance


def _any_passes(passes: Floats, attempts: Floats, k: int) -> Floats:
    return 1 - _all_among(attempts - passes, attempts, k)


def _results(predictions: Predictions) -> dict[str, Floats]:
    """The columns of scores in which higher is better, so that 1 could mean a pass, by name."""
    if not isinstance(predictions, Precomputed):
        metric = registry.computed("accuracy", predictions) or registry.computed("exact_match", predictions)
        own = metric.statistics(predictions) if metric and metric.statistics else None
        return {} if own is None or own.per_row is None else {"correct": own.per_row}
    return {name: values for name, values in predictions.columns.items() if _is_result(name, predictions)}


def _is_result(name: str, scores: Precomputed) -> bool:
    known = scores.described.get(name) or registry.of_column(name)
    if known and known.over_attempts and not known.name.endswith(("@1", "^1", "_1")):
        return False  # it has been drawn from several attempts already
    return bool(scores.higher_is_better.get(name, known.higher_is_better if known else not scores.named))


def _passed(predictions: Predictions) -> dict[str, Floats]:
    """The columns of results that hold only passes and failures, as 1 and 0."""
    known = {name: (values, values[~np.isnan(values)]) for name, values in _results(predictions).items()}
    return {
        name: np.sign(values)
        for name, (values, held) in known.items()
        if is_binary(held) or is_percent_binary(held)
    }


def _statistics(estimator: Estimator, attempts: Attempts, k: str) -> Means | None:
    """Each problem's score over `k` attempts, in the row of each attempt; None if there are too few.

    A blank attempt makes its problem a missing one.
    """
    run, passed = attempts.run, list(_passed(attempts.predictions).values())
    if len(passed) != 1 or attempts.fewer_than(int(k)).any() or not run.copies.any():
        return None
    held = run.sample >= 0
    passes = np.bincount(run.sample[held], passed[0][held], run.n_samples).astype(np.float64)
    scores = estimator(passes, run.copies.astype(np.float64), int(k))
    return Means(run.by_row(scores, np.nan))


def _why_not(attempts: Attempts, k: str) -> UsageError:
    run, results, passed = attempts.run, _results(attempts.predictions), _passed(attempts.predictions)
    if len(passed) > 1:
        return Question(
            f"Which score of {run.name} says whether an attempt passed? "
            f"Give --score with {listing(passed, 20, 'or')}.",
            [{"score": name} for name in passed],
        )
    if not passed and results:
        return UsageError(
            f"An attempt either passes or fails, and {listing(results)} of {run.name} is not 0 or 1."
        )
    if not passed:
        return UsageError(
            f"Nothing in {run.path} says whether an attempt passed. "
            "Give --score a column that is 1 for a pass."
        )
    short = attempts.fewer_than(int(k))
    fewest = int(run.copies[short].min(initial=int(k)))
    advice = f"Choose a K of at most {fewest}, or sample more."
    if run.copies.max() < 2:
        advice = "Give each attempt a row, and --id the column that names its problem."
    return UsageError(
        f"{run.name} has too few attempts for K = {k} at {count(int(short.sum()), 'problem')}, "
        f"such as {attempts.name_of(int(np.argmax(short & (run.copies == fewest))))}, with {fewest}. {advice}"
    )


_metric = partial(
    Metric,
    higher_is_better=True,
    range=FRACTION,
    kind=Predictions,
    over_attempts=True,
    primary=True,
    why_not=_why_not,
)
METRICS = [
    _metric(
        name="pass@K",
        pattern=r"pass(?:@|_at_)([1-9]\d{0,5})",
        statistics=partial(_statistics, _any_passes),
        convention="the unbiased chance that any of K attempts passes; mean over problems",
    ),
    _metric(
        name="pass^K",
        pattern=r"pass(?:\^|_hat_)([1-9]\d{0,5})",
        statistics=partial(_statistics, _all_among),
        convention="the unbiased chance that all of K attempts pass; mean over problems",
    ),
]
