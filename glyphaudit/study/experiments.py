"""The runs of a seed experiment, from its tables or its training logs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec import structs

from glyphaudit.core import Diagnostics, Run
from glyphaudit.meaning import rows
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.options import flag
from glyphaudit.model.plan import Seeds, Variant
from glyphaudit.model.words import listing
from glyphaudit.predictions.scores import score_columns
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.stream import naming
from glyphaudit.study import seeds
from glyphaudit.study.loading import axes
from glyphaudit.study.loading.loader import Loader, default_names

TaskRuns = tuple[str | None, list[Run], Seeds]
"""A task, its runs, and the experiment's options with what was inferred."""


def runs_by_task(spec: Seeds, loader: Loader) -> Iterator[TaskRuns]:
    from glyphaudit.study.training import experiment, logs

    if not spec.paths:
        raise UsageError(f'The seed experiment "{spec.name}" needs a path.')
    read = [logs.read(loader, path, spec) for path in spec.paths]
    named = list(zip(_names(spec), read, strict=True))
    tables = [(name, one) for name, one in named if isinstance(one, Table)]
    if not tables:
        runs = [(name, log) for name, own in named if isinstance(own, list) for log in own]
        yield from experiment.runs_in(runs, spec, loader.diagnostics)
        return
    if len(tables) < len(named):
        raise UsageError(f"{tables[0][1].path} holds one result a run, and other paths hold training logs.")
    for key in ("pick", "seed_pattern", "early_stopping"):
        if getattr(spec, key):
            raise UsageError(f"{flag(key)} has no effect on {tables[0][1].path}: it is for training logs.")
    yield from _of_tables(tables, spec, loader.diagnostics)


def _names(spec: Seeds) -> list[str]:
    """Blank where the path is no variant: a single one, or several in which a parameter names them."""
    if isinstance(spec.path, dict):
        return list(spec.path)
    if len(spec.paths) == 1 or spec.variant:
        return [""] * len(spec.paths)
    return default_names([Variant(path=path) for path in spec.paths])


def _of_tables(tables: list[tuple[str, Table]], spec: Seeds, diagnostics: Diagnostics) -> Iterator[TaskRuns]:
    by_task: dict[str | None, list[Run]] = {}
    used = spec
    for name, whole in tables:
        for task, table in _by_task(whole, spec, diagnostics):
            with naming(table.path):
                if name:
                    runs, used = _of_variant(name, table, spec, diagnostics)
                else:
                    runs, used = seeds.runs_in(
                        table, seeds.with_configuration_column(whole, spec), diagnostics
                    )
            by_task.setdefault(task, []).extend(runs)
    for task, runs in by_task.items():
        if len({run.name for run in runs}) < len(runs):
            raise UsageError("Several tables hold the same configuration. Give each a name, as NAME=PATH.")
        if len(metrics := dict.fromkeys(metric for run in runs for metric in score_columns(run))) > 1:
            message = f"The tables hold different scores: {listing(metrics)}. Give the columns one name."
            raise Question(message, [])
        if not (spec.higher_is_better or spec.lower_is_better):
            _ask_if_negated(runs)
        yield task, runs, used


def _ask_if_negated(runs: list[Run]) -> None:
    """scikit-learn negates a loss, under whatever name its scorer was given."""
    columns = [column for run in runs for column in score_columns(run).items()]
    name, values = columns[0][0], np.concatenate([values for _, values in columns])
    metric = registry.of_column(name)
    if metric and metric.higher_is_better is False and (values < 0).any() and not (values > 0).any():
        raise Question(
            f"No {name} is above zero, as when scikit-learn negates a loss. "
            "Give --higher-is-better if it is negated, and otherwise --lower-is-better.",
            [{"higher_is_better": True}, {"lower_is_better": True}],
        )


def _of_variant(name: str, table: Table, spec: Seeds, diagnostics: Diagnostics) -> tuple[list[Run], Seeds]:
    if spec.variant:
        runs, used = seeds.runs_in(table, spec, diagnostics)
        return [replace(run, name=f"{name}/{run.name}") for run in runs], used
    table = table.with_column("the file", Texts([name] * len(table)))
    runs, used = seeds.runs_in(table, structs.replace(spec, variant="the file"), diagnostics)
    return runs, structs.replace(used, variant=None)


def _by_task(table: Table, spec: Seeds, diagnostics: Diagnostics) -> list[tuple[str | None, Table]]:
    if not spec.task_column:
        return [(None, table)]
    table = table.take(rows.subset(table, spec.where, diagnostics))
    return [(task, table.take(own)) for task, own in axes.rows_by(table, spec.task_column, "task").items()]
