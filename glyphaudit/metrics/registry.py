"""Every metric, built in or from the entry points `glyphaudit.metrics`, and what a name means.

A name is matched whole. Only the affixes below are set aside, so "survival_time" is not a time, and
"match_length" is not a match.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

from glyphaudit.core import Metric, Predictions, Statistics
from glyphaudit.model import UsageError
from glyphaudit.model.words import fold
from glyphaudit.registry import note_use, plugins

ENTRY_POINTS = "glyphaudit.metrics"
_MODULES = (
    *("classification", "multilabel", "regression", "attempts", "text"),
    *("overlap", "surface", "detection", "names"),
)

POOLED = "pooled_"
"""Before the name of a column of ratios, it names the ratio of their totals."""
SPLITS = frozenset({"train", "training", "val", "valid", "validation", "dev", "test", "eval", "oof", "cv"})
_VARIANTS = {"a", "b", "old", "new", "base", "baseline", "ours", "candidate", "before", "after", "model"}
_SUMMARIES = {"metric", "metrics", "summary", "best", "final", "last", "mean", "avg", "average", "overall"}
_PREFIXES = (
    SPLITS | _VARIANTS | _SUMMARIES | {"all", "sample", "per", "is", "total", "epoch", "classif", "regr"}
)
_UNITS = {"ms", "s", "sec", "secs", "seconds", "us", "min", "mm", "cm", "m", "px", "db", "mb", "gb", "usd"}
_SUFFIXES = (
    SPLITS | _VARIANTS | _UNITS | {"pct", "percent", "score", "value", "epoch", "step", "mean", "none"}
)
_GLUED_SPLIT = re.compile(r"^(train|val|test|eval)(?=acc|loss|err|f1|auc|dice|iou|mae|mse|rmse)")
_CUT_OFF = re.compile(r"(.+?)(@[\d.:]+|_at_\d+|_(class_)?\d+)")
"""The k of recall@k, or a class's number. It makes another metric, with the same direction and range."""


@cache
def everything() -> tuple[Metric, ...]:
    built_in = [metric for name in _MODULES for metric in import_module(f"{__package__}.{name}").METRICS]
    return (*built_in, *added().values())


@cache
def added() -> dict[str, Metric]:
    """By the name of its entry point."""
    found = {}
    for name, plugin in plugins(ENTRY_POINTS).items():
        if not isinstance(plugin, Metric):
            raise UsageError(f'The plug-in "{name}" of {ENTRY_POINTS} is not a glyphaudit.core.Metric.')
        found[name] = plugin
    return found


def is_added(name: str) -> bool:
    """Whether a plug-in gives the metric of this name."""
    return any(re.fullmatch(one.pattern or re.escape(one.name), name) for one in added().values())


def words(name: str) -> list[str]:
    """ "metrics/mAP50-95(B)" gives metrics, map50, 95 and b."""
    return re.findall(r"(?:[^\W_]|[@^]|(?<=\d)[.:](?=\d))+", name.casefold())


@cache
def _by_name() -> dict[str, list[Metric]]:
    found: dict[str, list[Metric]] = {}
    for metric in everything():
        for name in dict.fromkeys("_".join(words(one)) for one in (metric.name, *metric.aliases)):
            found.setdefault(name, []).append(metric)
    return found


def named(name: str) -> list[Metric]:
    """The metrics of exactly this name or alias. Kinds may share one, as labels and masks share precision."""
    if found := _by_name().get("_".join(words(name))):
        return found
    matches = [(m, re.fullmatch(m.pattern, fold(name))) for m in everything() if m.pattern]
    return [_member(metric, match) for metric, match in matches if match]


def _member(family: Metric, match: re.Match[str]) -> Metric:
    def bound(function: Callable[..., Any] | None) -> Callable[[Any], Any] | None:
        return (lambda predictions: function(predictions, *match.groups())) if function else None

    note_use(family)
    return replace(
        family,
        name=match[0],
        pattern=None,
        statistics=bound(family.statistics),
        why_not=bound(family.why_not),
    )


def of_column(title: str, variant: str = "") -> Metric | None:
    """What a column of this title holds. The `variant`'s own name is an affix too."""
    if title.startswith(POOLED) and not named(title) and (plain := of_column(title.removeprefix(POOLED))):
        return replace(plain, name=POOLED + plain.name, statistics=None)
    own = set(words(variant))
    parts = words(_GLUED_SPLIT.sub(r"\1_", title.casefold()))
    starts = [i for i in range(len(parts)) if set(parts[:i]) <= _PREFIXES | own]
    ends = [i for i in range(len(parts), 0, -1) if set(parts[i:]) <= _SUFFIXES | own]
    spans = sorted(((a, b) for a in starts for b in ends if a < b), key=lambda span: span[0] - span[1])
    for name in ("_".join(parts[a:b]) for a, b in spans):
        if found := named(name):
            return found[0]
        if name.startswith("neg_") and any(m.higher_is_better is False for m in named(name[4:])):
            return Metric(name=name, higher_is_better=True)  # as scikit-learn's scorers are
        if (match := _CUT_OFF.fullmatch(name)) and (found := named(match[1])):
            return replace(found[0], name=found[0].name + match[2], statistics=None)
    return None


def computed(name: str, predictions: Predictions) -> Metric | None:
    """The metric of this name that takes these predictions; "dice_2" is Dice on class 2."""
    found = [metric for metric in named(name) if metric.kind and isinstance(predictions, metric.kind)]
    if clashing := [entry for entry, plugin in added().items() if plugin in found[1:]]:
        raise UsageError(
            f'The plug-in "{clashing[0]}" names its metric "{name}", as another does. Rename it.'
        )
    if found:
        return found[0]
    for metric in for_kind(predictions):
        if metric.by_class and fold(name).startswith(f"{metric.name}_"):
            return next((one for one in by_class(metric, predictions) if fold(one.name) == fold(name)), None)
    return None


def asks_for(kind: type[Predictions], names: Iterable[str]) -> bool:
    """Whether any of these metrics is computed from that kind of prediction."""
    return any(metric.kind is kind for name in names for metric in named(name))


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
    if fold(first) == fold(second):
        return True
    return bool({metric.name for metric in named(first)} & {metric.name for metric in named(second)})
