"""The direction and the scale of a column of scores."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from glyphaudit.core import FRACTION, Diagnostics, Floats, Metric, Task
from glyphaudit.metrics import registry
from glyphaudit.model import Question
from glyphaudit.model.plan import Results
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.stats.inputs import is_binary, is_percent_binary


def require_direction(metric: Metric) -> None:
    if metric.higher_is_better is None:
        raise Question(
            f"Nothing says whether a higher or a lower {metric.name} is better. "
            "Give --higher-is-better or --lower-is-better.",
            [{"higher_is_better": True}, {"lower_is_better": True}],
            is_complete=True,
        )


def of_titles(titles: Iterable[str]) -> dict[str, bool]:
    """Whether higher is better, for titles such as meanReward that name a metric only with their capitals."""
    found = {title: registry.of_column(title) for title in titles if not registry.of_column(title.casefold())}
    return {t: one.higher_is_better for t, one in found.items() if one and one.higher_is_better is not None}


def columns_of(task: Task, metric: str) -> dict[str, Floats]:
    """Each variant's precomputed scores of this name."""
    stated = task.of_kind(Precomputed)
    return {name: one.columns[metric] for name, one in stated.items() if metric in one.columns}


def in_percent(columns: dict[str, Floats], bounded: bool) -> list[str]:
    """The variants that give percentages where others give fractions.

    A metric that is not `bounded` by 1 gives its scale away only by being tens of times as large.
    """
    if not any((values > 2).any() for values in columns.values()):
        return []
    usual = {name: float(np.quantile(v[v > 0], 0.25)) for name, v in columns.items() if (v > 0).any()}
    large = [name for name in usual if usual[name] > 2]
    if bounded:
        return large if len(large) < len(usual) else []
    small = [usual[name] for name in usual if np.nanquantile(columns[name], 0.9) <= 1]
    return [n for n in large if small and usual[n] > 20 * max(small) and np.nanmedian(columns[n]) <= 100]


def column_metric(
    name: str, everyone: list[Precomputed], declared: Results, diagnostics: Diagnostics
) -> Metric:
    """The metric of a column of scores, with its direction and range.

    These come from the plan, the format or the registered name, in that order. `everyone` holds each
    variant's scores.
    """
    described = everyone[0].described.get(name)
    known = described or (registry.of_column(name) if all(one.named for one in everyone) else None)
    values = np.concatenate([np.empty(0), *(_scores_of(one, name) for one in everyone)])
    if not (finite := np.isfinite(values)).all():
        values = values[finite]
    passes = _pass_or_fail(values)
    usual = everyone[0].higher_is_better.get(name, known.higher_is_better if known else None)
    if usual is None and passes and not everyone[0].named:
        usual = True  # true and false by id say which samples were solved
    higher = declared.direction(name)
    if higher is not None:
        diagnostics.use("higher_is_better", "lower_is_better")
    if higher is not None and usual not in (None, higher):
        sentence = f"{'higher' if higher else 'lower'} {name} is declared better"
        diagnostics.infer(f"{sentence}, against its usual direction")
        diagnostics.relax(sentence)
    elif higher is None and usual is False:
        diagnostics.infer(f"lower {name} is better")
        diagnostics.shown.add(f"lower {name} is better")
    if known and higher and usual is False and (values <= 0).all():  # a negated loss
        known = replace(known, range=(-known.range[1], -known.range[0]))
    return replace(
        known or Metric(name=name, higher_is_better=None),
        name=name,
        higher_is_better=usual if higher is None else higher,
        range=passes or _range(known, values),
        range_for=None,
        kind=Precomputed,
        statistics=lambda scores: scores.statistics()[name],
        primary=described.primary if described else True,
        by_class=False,
        over_attempts=False,
        pooled=None,
        convention=described.convention if described else None,
    )


def _scores_of(scores: Precomputed, name: str) -> Floats:
    """The scores of this name. For a pooled ratio, those of the column that it pools."""
    column = name.removeprefix(registry.POOLED) if name in scores.pooled else name
    return scores.columns.get(column, np.empty(0))


def _pass_or_fail(values: Floats) -> tuple[float, float] | None:
    if not values.size:
        return None
    return (0.0, 100.0) if is_percent_binary(values) else FRACTION if is_binary(values) else None


def _range(known: Metric | None, values: Floats) -> tuple[float, float]:
    """The metric's range on the scale of these values, which may be percent. Unbounded if none fits."""
    if known is None:
        return -math.inf, math.inf
    if known.bounds is None or not values.size:
        return known.range
    low, high = known.bounds
    for scale in (1, 100):
        slack = 1e-6 * scale
        if low * scale - slack <= values.min() and values.max() <= high * scale + slack:
            return low * scale, high * scale
    return -math.inf, math.inf
