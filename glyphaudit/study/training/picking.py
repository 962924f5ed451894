"""Which logged metric is the score, and which step of each run counts."""

import re
from collections.abc import Sequence

import numpy as np

from glyphaudit.core import Diagnostics
from glyphaudit.meaning import selection, training
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.plan import Seeds, names
from glyphaudit.model.words import listing
from glyphaudit.readers.trackers.log import AFTER_TRAINING, RunLog
from glyphaudit.study.training.configurations import which
from glyphaudit.study.training.curves import Pick
from glyphaudit.study.training.evaluations import has_no_steps


def _logged(logs: Sequence[RunLog]) -> list[str]:
    """The names of the logged metrics, the registered ones first, without counters."""
    found = dict.fromkeys(name for log in logs for name in log.series)
    measured = [name for name in found if not training.is_counter(name)]
    return sorted(measured, key=lambda name: registry.of_column(name) is None)


def _named(logs: Sequence[RunLog], wanted: str, option: str, prefix: str = "") -> str:
    found = training.metrics_named(wanted, logged := _logged(logs))
    if len(found) == 1:
        return found[0]
    if len(found) > 1 and all(name.startswith(found[0].rpartition("#")[0] + "#") for name in found):
        cause = f'Each run logged "{wanted}" several times at one step, perhaps on different data.'
        raise which(f"{cause} They are numbered in that order.", option, [prefix + name for name in found])
    cause = f'"{wanted}" could be several logged metrics.' if found else f'No run logged "{wanted}".'
    raise which(cause, option, [prefix + name for name in found or logged])


def score_of(logs: Sequence[RunLog], spec: Seeds) -> str:
    """The logged metric that is the score. Asks if no option names it and several could be."""
    if len(given := names(spec.score)) > 1:
        raise UsageError("Training runs are compared by one metric. Give --score once.")
    if given:
        return _named(logs, given[0], "score")
    repeats = {AFTER_TRAINING + name for name in _logged(logs)}
    logged = [name for name in _logged(logs) if name not in repeats]
    known = [name for name in logged if training.is_quality(name)]
    if len(offered := known if len(known) == 1 else logged) != 1:
        raise which("Which logged metric is the score?", "score", offered)
    return offered[0]


def has_one_score(logs: Sequence[RunLog], spec: Seeds) -> bool:
    """Whether the score is named, or only one known metric is logged."""
    return bool(spec.score) or sum(map(training.is_quality, _logged(logs))) == 1


def is_in_series(logs: Sequence[RunLog], value: str) -> bool:
    """Whether the name of some logged metric holds this split or data set."""
    return any(_is_on(name, value) for name in _logged(logs))


def _is_on(name: str, value: str) -> bool:
    is_held_out = selection.split_of(value) == "validation" and training.is_held_out(name)
    return is_held_out or selection.mentions(name, value)


def score_on(logs: Sequence[RunLog], spec: Seeds, values: Sequence[str]) -> str:
    """The logged metric that a claim's metric and its "on" values stand for."""
    wanted, logged = next(iter(names(spec.score)), None), _logged(logs)
    if not values:
        held = _most_held_out(training.metrics_named(wanted, logged)) if wanted else []
        found = held[0] if len(held) == 1 else score_of(logs, spec)
        _ask_if_of_training(found, wanted or "", logged)
        return found
    own = [name for name in logged if all(_is_on(name, value) for value in values)]
    offered = training.metrics_named(wanted, own) if wanted else [*filter(training.is_quality, own)] or own
    if len(offered) == 1:
        return offered[0]
    where = f'"{wanted or "the score"}" on {" and ".join(values)}'
    raise which(
        f"Which logged metric is {where}?" if offered else f"No run logged {where}.", "score", offered or own
    )


def _most_held_out(found: list[str]) -> list[str]:
    """Of one metric on several splits, that on the test split, or else on validation."""
    splits = list(map(selection.split_in, found))
    best = next((split for split in ("test", "validation") if split in splits and all(splits)), None)
    return [name for name, split in zip(found, splits, strict=True) if best in (None, split)]


def _ask_if_of_training(name: str, wanted: str, logged: Sequence[str]) -> None:
    """Raise a Question if the score may be of the training data and the claim does not say so.

    Keras gives such a score no prefix, beside val_accuracy.
    """
    if selection.split_in(name) == "train" and selection.split_in(wanted) != "train":
        cause = f'"{name}" was measured on the training data, and the claim does not say so.'
        raise which(cause, "score", [one for one in logged if training.is_quality(one)] or [name])
    plain = list(registry.words(name))
    others = [
        one
        for one in logged
        if one != name and [word for word in registry.words(one) if word not in registry.SPLITS] == plain
    ]
    if others and "train" not in map(selection.split_in, others):
        raise Question(
            f'Beside {listing(others)}, "{name}" may have been measured on the training data. '
            f"Give --score with {listing([*others, name], word='or')}.",
            [{"score": one} for one in (*others, name)],
            is_complete=True,
        )


def _direction(name: str, score: str, spec: Seeds) -> bool | None:
    if name == score and (spec.higher_is_better or spec.lower_is_better):
        return spec.higher_is_better
    metric = registry.of_column(name)
    return metric.higher_is_better if metric else None


def watched(logs: Sequence[RunLog], score: str, spec: Seeds) -> dict[str, bool]:
    """The metrics that could have stopped a run early, each with whether higher is better."""
    found = [name for name in _logged(logs) if name == score or training.is_held_out(name)]
    directions = {name: _direction(name, score, spec) for name in found}
    return {name: higher for name, higher in directions.items() if higher is not None}


def pick_of(logs: Sequence[RunLog], score: str, spec: Seeds, diagnostics: Diagnostics) -> Pick:
    """Which step of each run counts, by --pick. Asks if there is none and the series is no training log."""
    curves = [log for log in logs if score in log.series and len(log.series[score].steps) > 1]
    if spec.pick is None and any(not log.is_training or has_no_steps(log.series[score]) for log in curves):
        offered = ["mean", "last", *(f"best:{name}" for name in watched(logs, score, spec))]
        raise Question(
            f"Each run holds a series of {score}, and nothing shows which value counts. Give "
            "--pick mean, --pick last, or --pick best:NAME for the step at which the column NAME is best.",
            [{"pick": one} for one in offered],
        )
    if any(AFTER_TRAINING + score in log.series for log in logs):
        diagnostics.infer(
            f'"{score}" was logged again after training; that value is "{AFTER_TRAINING}{score}"'
        )
    if spec.pick == "mean":
        diagnostics.infer(f'the score is the mean "{score}" of each run')
        return Pick(mean=True)
    if spec.pick in (None, "last"):
        otherwise = " (--pick takes another step)" if curves and not spec.pick else ""
        diagnostics.infer(f'the score is the last "{score}" of each run{otherwise}')
        return Pick()
    if not (match := re.fullmatch(r"(best|max|min):(.+)", spec.pick or "")):
        raise UsageError(f'--pick takes last, mean, best:NAME, max:NAME or min:NAME, not "{spec.pick}".')
    by = _named(logs, match[2], "pick", f"{match[1]}:")
    highest = _direction(by, score, spec) if match[1] == "best" else match[1] == "max"
    if highest is None:
        cause = f"Nothing says whether a higher or a lower {by} is better."
        raise which(cause, "pick", [f"max:{by}", f"min:{by}"])
    both = [(log.series[score].steps, log.series[by].steps) for log in logs if {score, by} <= {*log.series}]
    if not any(len(own) > 1 and np.isin(own, other).sum() > 1 for own, other in both):
        raise which(f"No run logged {score} and {by} together at several steps.", "pick", ["last"])
    end = "highest" if highest else "lowest"
    if by == score:
        diagnostics.infer(f'the score is the {end} "{score}" of each run')
    else:
        diagnostics.infer(f'the score is "{score}" at the step with the {end} "{by}" of each run')
    return Pick(by, highest)
