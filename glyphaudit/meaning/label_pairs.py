"""Columns of unknown title that could be a true label and its prediction, going by what they hold."""

import shlex
from itertools import permutations

from glyphaudit.core import Metric
from glyphaudit.meaning import names, profile, titles
from glyphaudit.metrics import registry
from glyphaudit.model import Question
from glyphaudit.model.plan import Plan
from glyphaudit.model.reading import Answer
from glyphaudit.model.words import canonical
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.values import Regressions
from glyphaudit.readers.table import Table

_MOST_COLUMNS, _MOST_PAIRS = 12, 6
_FOLLOWS = 0.3
"""The correlation above which one column may predict another."""
_OUTPUT = titles.any_of(titles.PREDICTED, titles.PROBABILITY)


def computable(plan: Plan) -> list[Metric]:
    """The wanted metrics that a column of labels and one of predictions would give."""
    wanted = (metric for name in plan.metrics for metric in registry.named(name))
    return [metric for metric in wanted if metric.kind in (Classifications, Regressions)]


def ask_which_pair(table: Table, plan: Plan, columns: list[str]) -> None:
    """Raise a Question if a wanted metric could be computed from two of these columns."""
    sample, metrics = profile.sample_of(table), computable(plan)
    pairs = [
        (label, prediction)
        for label, prediction in permutations(columns[:_MOST_COLUMNS], 2)
        if not _is_output_title(label) and any(_could_give(sample, label, prediction, one) for one in metrics)
    ]
    titled = [pair for pair in pairs if _is_output_title(pair[1])]
    pairs = [pair for pair in titled if _OUTPUT.fullmatch(canonical(pair[1]))] or titled or pairs
    if not pairs:
        return
    label, prediction = map(shlex.quote, pairs[0])
    name, answers = metrics[0].name, list[Answer]()
    answers += [{"label": one, "prediction": other} for one, other in pairs[:_MOST_PAIRS]]
    text = (
        f"Which columns of {table.path} are the true label and the prediction, from which {name} is "
        f"computed? Give both, as in --label {label} --prediction {prediction}."
    )
    if metrics[0].is_mean:
        text += f" If a column holds each sample's {name} already, give it to --score."
    raise Question(text, answers)


def _is_output_title(title: str) -> bool:
    """Whether a word of the title marks a model's output, as in churn_pred or churn_proba."""
    return any(map(_OUTPUT.fullmatch, names.words(title)))


def _could_give(table: Table, label: str, prediction: str, metric: Metric) -> bool:
    """Whether the columns hold the kinds of value that the metric takes, and the one follows the other."""
    is_class = {title: not profile.is_measurement(table, title) for title in (label, prediction)}
    if metric.kind is Classifications and (not is_class[label] or is_class[prediction] == metric.from_scores):
        return False
    true, predicted = profile.numbers(table, label), profile.numbers(table, prediction)
    if true is not None and predicted is not None:
        return profile.correlation(true, predicted) > _FOLLOWS
    if metric.kind is Regressions:
        return False
    if metric.from_scores:
        return predicted is not None and profile.n_values(table, label) == 2
    return bool((table.labels(label) == table.labels(prediction)).mean() > _FOLLOWS)
