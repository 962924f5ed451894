"""The registered metrics of a table of predictions, where a report states them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from glyphaudit.metrics import registry
from glyphaudit.model import Question, ReadError, Request, UsageError
from glyphaudit.model.options import compare_plan
from glyphaudit.readers.table import Table
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.package import open_package
from glyphaudit.study.load import Study, load_study
from glyphaudit.study.plans import ChosenPlan
from glyphaudit.tracing import mistakes
from glyphaudit.tracing.diagnosis import Alternatives
from glyphaudit.tracing.documents import Document
from glyphaudit.tracing.labels.quantities import Catalogue
from glyphaudit.tracing.recomputed.quantities import Quantity
from glyphaudit.tracing.sources.values import Field, Values, from_items, joined

_IN_MEMORY = "<table>"
_MOST_CHOICES, _FEWEST_ROWS, _TRIAL_ROWS = 8, 10, 300
_FREE_CHOICES = {"prediction", "positive"}
"""The options for which a report may state the result of every answer."""


def _studies(table: Table, options: dict[str, Any], may_choose: bool = True) -> Iterator[tuple[str, Study]]:
    """The table as `compare` would read it. Where that asks which prediction is meant, each is tried."""
    try:
        plan = compare_plan([(None, _IN_MEMORY)], options)
        request = Request(bare=plan, in_memory={_IN_MEMORY: (table, "")})
        study = load_study(request, open_package(request, Threads()), ChosenPlan(plan, "options"))
    except Question as question:
        choices = [
            dict(choice) for choice in question.choices if may_choose and dict(choice).keys() <= _FREE_CHOICES
        ]
        for choice in choices[:_MOST_CHOICES]:
            for _, study in _studies(table, options | choice, may_choose=False):
                yield " ".join(map(str, choice.values())), study
    except (UsageError, ReadError):
        return
    else:
        yield "", study


def _holds_predictions(table: Table) -> bool:
    """Whether a table holds predictions, judged by a few rows, since reading it whole is slow."""
    sample = table.take(np.arange(0, len(table), len(table) // _TRIAL_ROWS + 1))
    tasks = (task for _, study in _studies(sample, {}) for task in study.tasks)
    return any(not one.precomputed for task in tasks for one in task.predictions.values())


class StatedMetrics:
    """Recomputes, from a table of predictions, the metrics that the reports name."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._text = "\n".join(line for document in documents for line in document.lines).casefold()
        self._is_predictions: dict[tuple[str, ...], bool] = {}
        """By a table's header."""
        self._lacking: set[tuple[tuple[str, ...], str]] = set()
        """Each header, with a metric that a table with that header did not give."""

    @cached_property
    def _names(self) -> list[str]:
        """The metrics that the reports name, however punctuated. A bare "F1" names each average of F1."""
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
    def _names_with_parameter(self) -> list[str]:
        """The metrics with a parameter that the reports name, such as pass@5."""
        patterns = [
            metric.pattern for metric in registry.everything() if metric.pattern and metric.statistics
        ]
        return sorted({match[0] for pattern in patterns for match in re.finditer(pattern, self._text)})[:20]

    def of_table(self, table: Table, path: str, prefix: str) -> Values:
        found: dict[tuple[str, str], tuple[Catalogue, Quantity]] = {}
        header = tuple(table.header)
        if len(table) >= _FEWEST_ROWS and self._names:
            if header not in self._is_predictions:
                self._is_predictions[header] = _holds_predictions(table)
            if self._is_predictions[header]:
                found.update(_quantities(table, prefix, {}, self._names))
        for name in self._names_with_parameter if len(table) >= _FEWEST_ROWS else ():
            # A column of that name has been averaged already.
            if (header, name) not in self._lacking and not any(name in one.casefold() for one in header):
                own = list(_quantities(table, prefix, {"metric": name}, [name]))
                found.update(own)
                self._lacking |= set() if own else {(header, name)}
        items = [
            (record, Field(name), value)
            for (record, name), (_, quantity) in found.items()
            if (value := quantity.value) is not None
        ]
        return replace(from_items(path, items), mistakes=lambda *key: _mistakes(*found[key]))


def _mistakes(catalogue: Catalogue, quantity: Quantity) -> Alternatives:
    catalogue.add_all()
    return mistakes.of_quantity(quantity)


def _quantities(
    table: Table, prefix: str, options: dict[str, Any], names: list[str]
) -> Iterator[tuple[tuple[str, str], tuple[Catalogue, Quantity]]]:
    """The quantities that a table of predictions gives, each after its (record, metric)."""
    for choice, study in _studies(table, options):
        catalogue = Catalogue(study.plan, study.tasks)
        for name in names:
            catalogue.add(name)
        for task in catalogue.tasks:
            for variant, scores in task.scores.items():
                own = variant.removeprefix(_IN_MEMORY).strip() if len(task.runs) > 1 else ""
                for name in filter(scores.__contains__, names):
                    quantity = Quantity(task, study.plan, name, variant, per_group=False)
                    yield (joined(prefix, choice, own), name), (catalogue, quantity)
