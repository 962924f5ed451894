"""The registered metrics of a table of predictions, where a report states them."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from glyphaudit.core import Predictions, RunScores, Task
from glyphaudit.meaning import titles
from glyphaudit.metrics import registry
from glyphaudit.model import Question, ReadError, Request, UsageError
from glyphaudit.model.options import compare_plan
from glyphaudit.model.words import fold
from glyphaudit.readers.table import Table
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.package import open_package
from glyphaudit.study.load import load_study
from glyphaudit.study.plans import ChosenPlan
from glyphaudit.study.scoring import compute
from glyphaudit.tracing.documents import Document
from glyphaudit.tracing.sources.values import Field, Values, from_items, joined

Scored = tuple[RunScores, Predictions]

_IN_MEMORY = "<table>"
_MOST_CHOICES = 8
_PREDICTION = re.compile(r"(.*_)?(pred|predicted|predictions?|preds|proba?|probability)(_.*)?")


def _tasks(table: Table, options: dict[str, Any], may_choose: bool = True) -> Iterator[tuple[str, Task]]:
    """The table as `compare` would read it. Where that asks which column is meant, each is tried."""
    try:
        plan = compare_plan([(None, _IN_MEMORY)], options)
        request = Request(bare=plan, in_memory={_IN_MEMORY: (table, "")})
        tasks = load_study(request, open_package(request, Threads()), ChosenPlan(plan, "options")).tasks
    except Question as question:
        for choice in question.choices[:_MOST_CHOICES] if may_choose else ():
            for _, task in _tasks(table, options | dict(choice), may_choose=False):
                yield " ".join(map(str, choice.values())), task
    except (UsageError, ReadError):
        return
    else:
        yield from (("", task) for task in tasks)


def _holds_predictions(table: Table) -> bool:
    predicts = any(_PREDICTION.fullmatch(fold(title)) for title in table.header)
    return predicts and bool(titles.matching(table, titles.LABEL))


def _holds_attempts(table: Table) -> bool:
    return any(
        len(table.column(title).distinct()) < len(table) for title in titles.matching(table, titles.ID)
    )


class StatedMetrics:
    def __init__(self, documents: Iterable[Document]) -> None:
        self._text = "\n".join(line for document in documents for line in document.lines).casefold()

    @cached_property
    def _names(self) -> list[str]:
        """A name counts however it is punctuated. A bare "F1" may be any average of F1."""
        spelt = f"_{'_'.join(registry.words(self._text))}_"
        return [
            metric.name
            for metric in registry.everything()
            if metric.statistics and not metric.pattern
            if any(
                f"_{name}_" in spelt for name in (metric.name, metric.name.partition("_")[2], *metric.aliases)
            )
        ]

    @cached_property
    def _members(self) -> list[str]:
        """Those of a family, such as pass@5."""
        patterns = [
            metric.pattern for metric in registry.everything() if metric.pattern and metric.statistics
        ]
        return sorted({match[0] for pattern in patterns for match in re.finditer(pattern, self._text)})[:20]

    def of_table(self, table: Table, path: str, prefix: str) -> Values:
        found: dict[tuple[str, str], Scored] = {}
        if _holds_predictions(table) and self._names:
            found.update(_scores(table, prefix, {}, self._names))
        if self._members and _holds_attempts(table):
            for name in self._members:
                found.update(_scores(table, prefix, {"metric": name}, [name]))
        items = [(record, Field(name), _value(scores)) for (record, name), (scores, _) in found.items()]
        return replace(from_items(path, items), mistakes=lambda *key: _mistakes(*found[key]))


def _value(scores: RunScores | None) -> float:
    value = scores.value(scores.usable) if scores else None
    return math.nan if value is None else value


def _mistakes(scores: RunScores, predictions: Predictions) -> Iterator[tuple[str, float]]:
    return ((name, _value(scores.under(mistaken))) for name, mistaken in predictions.mistakes())


def _scores(
    table: Table, prefix: str, options: dict[str, Any], names: list[str]
) -> Iterator[tuple[tuple[str, str], Scored]]:
    """By record and metric."""
    for choice, task in _tasks(table, options):
        for variant, predictions in task.predictions.items():
            record = joined(
                prefix, choice, variant.removeprefix(_IN_MEMORY).strip() if len(task.runs) > 1 else ""
            )
            for name in dict.fromkeys(names):
                scores = task.scores.get(variant, {}).get(name)
                if scores is None and (metric := registry.computed(name, predictions)):
                    scores = compute(metric, predictions, task.runs[variant])
                if scores:
                    yield (record, name), (scores, predictions)
