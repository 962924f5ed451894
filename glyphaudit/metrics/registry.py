"""Every metric, and what a name means.

A module of this package adds metrics by listing them in `METRICS`, and another package through the entry
points `glyphaudit.metrics`.
"""

import pkgutil
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from glyphaudit.core import Metric, Predictions, Statistics
from glyphaudit.metrics import spellings
from glyphaudit.metrics.spellings import SPLITS as SPLITS
from glyphaudit.metrics.spellings import words as words
from glyphaudit.model import UsageError
from glyphaudit.model.plugins import note_use, plugins
from glyphaudit.model.words import canonical

ENTRY_POINTS = "glyphaudit.metrics"
POOLED = "pooled_"
"""The prefix that names the ratio of the totals: pooled_wer is all errors over all words."""


@cache
def everything() -> tuple[Metric, ...]:
    """The built-in metrics by module, those that are only names last, and then the plug-ins'."""
    names = sorted(module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    modules = [import_module(f"{__package__}.{name}") for name in names]
    built_in = [metric for module in modules for metric in getattr(module, "METRICS", ())]
    return (*sorted(built_in, key=lambda metric: metric.kind is None), *added().values())


@cache
def added() -> dict[str, Metric]:
    """The metrics that plug-ins add, by the name of their entry point."""
    found = {}
    for name, plugin in plugins(ENTRY_POINTS).items():
        if not isinstance(plugin, Metric):
            raise UsageError(f'The plug-in "{name}" of {ENTRY_POINTS} is not a glyphaudit.core.Metric.')
        found[name] = plugin
    return found


def is_added(name: str) -> bool:
    """Whether a plug-in gives the metric of this name."""
    return any(re.fullmatch(one.pattern or re.escape(one.name), name) for one in added().values())


@cache
def _by_name() -> dict[str, list[Metric]]:
    found: dict[str, list[Metric]] = {}
    for metric in everything():
        for name in dict.fromkeys("_".join(words(one)) for one in (metric.name, *metric.aliases)):
            found.setdefault(name, []).append(metric)
    return found


@cache
def _by_other_form() -> dict[str, Metric]:
    return {form: found[0] for name, found in _by_name().items() for form in spellings.other_forms(name)}


def named(name: str) -> list[Metric]:
    """The metrics of exactly this name or alias. Kinds may share one, as labels and masks share precision."""
    if found := _by_name().get("_".join(words(name))):
        return found
    return _members(name)


def _members(name: str) -> list[Metric]:
    """The members of families, such as pass@K, that have this name."""
    folded = canonical(name)
    return [_member(family, match) for family, pattern in _families() if (match := pattern.fullmatch(folded))]


@cache
def _families() -> list[tuple[Metric, re.Pattern[str]]]:
    return [(metric, re.compile(metric.pattern)) for metric in everything() if metric.pattern]


def _member(family: Metric, match: re.Match[str]) -> Metric:
    def bound(function: Callable[..., Any] | None) -> Callable[[Any], Any] | None:
        return (lambda predictions: function(predictions, *match.groups())) if function else None

    note_use(family)
    return replace(
        family,
        name=family.name.replace("K", match["K"]) if "K" in match.groupdict() else match[0],
        pattern=None,
        statistics=bound(family.statistics),
        why_not=bound(family.why_not),
    )


def of_column(title: str, variant: str = "") -> Metric | None:
    """The metric that a column of this title holds. The `variant`'s own name may be part of the title."""
    if title.startswith(POOLED) and not named(title) and (plain := of_column(title.removeprefix(POOLED))):
        return replace(plain, name=POOLED + plain.name, statistics=None)
    names = spellings.names_in(title, variant)
    # A registered spelling wins over any other, however short it is.
    exact = (found[0] for name in names if (found := named(name)))
    return next(exact, None) or next(filter(None, map(_spelt_otherwise, names)), None)


def _spelt_otherwise(name: str, depth: int = 3) -> Metric | None:
    """The metric of which this name is another spelling or a variation, or None.

    A variation, such as recall@10, keeps its own name and gets the metric's direction and range.
    """
    if found := next(iter(named(name)), None) or _by_other_form().get(name):
        return found
    if not depth:
        return None
    if name.startswith("neg_") and any(m.higher_is_better is False for m in named(name[4:])):
        return Metric(name=name, higher_is_better=True)  # as scikit-learn's scorers are
    # Only a bounded measure is a coefficient or an index; "loss_coef" and "time_index" are not results.
    if (plain := spellings.without_noun(name)) and (found := _spelt_otherwise(plain, depth - 1)):
        return found if found.bounds else None
    for plain, form in spellings.variations(name):
        if found := _spelt_otherwise(plain, depth - 1):
            varied = form.format(found.name)
            registered = named(form.format(plain)) or named(varied)
            return registered[0] if registered else replace(found, name=varied, statistics=None)
    return None


def computed(name: str, predictions: Predictions) -> Metric | None:
    """The metric of this name that takes these predictions; "dice_2" is Dice on class 2."""

    def suited(metrics: list[Metric]) -> list[Metric]:
        return [m for m in metrics if m.kind and isinstance(predictions, m.kind) and not m.pattern]

    # For detections ap@50 is about an IoU, and for ranked documents about a rank.
    found = suited(named(name)) or suited(_members(name))
    if clashing := [entry for entry, plugin in added().items() if plugin in found[1:]]:
        raise UsageError(
            f'The plug-in "{clashing[0]}" names its metric "{name}", as another does. Rename it.'
        )
    if found:
        return found[0]
    for metric in for_kind(predictions):
        if metric.by_class and canonical(name).startswith(f"{metric.name}_"):
            return next(
                (one for one in by_class(metric, predictions) if canonical(one.name) == canonical(name)), None
            )
    return None


def asks_for(kind: type[Predictions], names: Iterable[str]) -> bool:
    """Whether any of these metrics is computed from that kind of prediction."""
    return any(metric.kind is kind for name in names for metric in named(name))


def all_ask_for(kind: type[Predictions], names: Iterable[str]) -> bool:
    """Whether there are `names`, and each is a metric of that kind of prediction, or of one class."""
    stems = [(name, name.rpartition("_")[0]) for name in names]
    return bool(stems) and all(asks_for(kind, own) for own in stems)


def over_attempts(names: Iterable[str]) -> list[str]:
    """Those of these metrics for which a repeated id is another attempt at the same problem."""
    return [name for name in names if any(metric.over_attempts for metric in named(name))]


def for_kind(predictions: Predictions) -> list[Metric]:
    return [m for m in everything() if m.kind and m.statistics and isinstance(predictions, m.kind)]


def by_class(metric: Metric, predictions: Predictions) -> Iterable[Metric]:
    def narrowed(suffix: str) -> Metric:
        def statistics(whole: Predictions) -> Statistics | None:
            assert metric.statistics is not None
            return metric.statistics(whole.by_class()[suffix])

        pooled = metric.pooled and f"{metric.pooled}_{suffix}"
        name = f"{metric.name}_{suffix}"
        return replace(
            metric,
            name=name,
            statistics=statistics,
            primary=False,
            by_class=False,
            pooled=pooled,
            all_classes=metric.name,
        )

    return map(narrowed, predictions.by_class()) if metric.by_class else ()


def same(first: str, second: str) -> bool:
    """Whether two names are spellings or aliases of one metric."""
    if canonical(first) == canonical(second):
        return True
    own, theirs = ({m.name for m in (*named(name), *_members(name))} for name in (first, second))
    return bool(own & theirs)
