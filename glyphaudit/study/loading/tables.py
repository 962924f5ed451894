"""From a sheet, in which every column has its role, to its runs. Nothing here looks at a title."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.core import Diagnostics, Floats, Run
from glyphaudit.meaning import direction, ids, likelihoods, measured, ratios, settings, votes
from glyphaudit.meaning.outputs import Outputs
from glyphaudit.meaning.sheet import Sheet
from glyphaudit.model import ReadError
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import canonical, listing
from glyphaudit.predictions import label_sets
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.readers import cells
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import attempt
from glyphaudit.study.loading import axes, segments


def runs_of_samples(sheet: Sheet, plan: Plan, diagnostics: Diagnostics) -> list[Run]:
    """A run for each of the variant's tasks and seeds."""
    run = ratios.with_pooled(_run(sheet, sheet.key.id, plan, diagnostics), plan)
    found = axes.by_task_and_seed(run, sheet.key.of("task"), sheet.key.of("seed"), plan, diagnostics)
    return [replace(run, settings=settings.of_samples(run.table, plan.results.variant)) for run in found]


def runs_of_trainings(sheet: Sheet, plan: Plan, diagnostics: Diagnostics) -> Iterator[Run]:
    """A run for each of the variant's tasks, whose rows are its seeds or folds."""
    whole = _run(sheet, sheet.key.of("seed", "fold"), plan, diagnostics)
    for run in axes.by_task_and_seed(whole, sheet.key.of("task"), None, plan, diagnostics):
        is_long = not sheet.outputs.variant and not sheet.rows.own_titles
        yield replace(
            run, settings=settings.of_training_runs(run.table, plan.results.variant) if is_long else {}
        )


def _run(sheet: Sheet, id_name: str | None, plan: Plan, diagnostics: Diagnostics) -> Run:
    rows, outputs, table = sheet.rows, sheet.outputs, sheet.rows.table
    base = Run(
        rows.name,
        rows.paths,
        Precomputed(len(table), {}),
        ids.read(table, id_name) if id_name else None,
        table,
        column=rows.column or outputs.prediction or outputs.text or "",
        task=sheet.task,
        spec=rows.spec,
        summaries=rows.summaries,
        roles={title: part.role for title, part in sheet.roles.items()},
    )
    diagnostics.use("prediction" if outputs.prediction or outputs.classes or outputs.text else "score")
    if outputs.winner:
        return votes.run_of_votes(base, table, outputs.winner, plan, diagnostics)
    if outputs.likelihood:
        return replace(base, outputs=likelihoods.read(table, *outputs.likelihood, diagnostics))
    if outputs.text:
        truth = None if plan.truth.path and not outputs.label else segments.references(table, outputs.label)
        return replace(base, outputs=Answers(table.column(outputs.text), truth=truth, is_text=True))
    measures = (
        _scores(table, outputs.scores, outputs.success) if outputs.scores else _predictions(table, outputs)
    )
    return replace(base, outputs=measures, other_scores=_other_scores(table, outputs))


def _scores(table: Table, columns: dict[str | None, str], success: str | None) -> Precomputed:
    """A table's precomputed scores. `columns` is by metric; None stands for scores that have no name."""
    named = {metric or "score": title for metric, title in columns.items()}
    declared = direction.of_titles(named.values()) | dict(table.declared.higher_is_better)
    return Precomputed(
        len(table),
        {metric: _numbers(table, title, success) for metric, title in named.items()},
        higher_is_better={metric: declared[title] for metric, title in named.items() if title in declared},
        named=None not in columns,
    )


def _numbers(table: Table, title: str, success: str | None) -> Floats:
    if success is None:
        return table.numbers(title)
    grades = table.names(title)
    return np.where(grades == "", np.nan, grades == success)


def _other_scores(table: Table, outputs: Outputs) -> dict[str, Floats]:
    found = {canonical(title): attempt(table.numbers, title) for title in outputs.others}
    others = {name: values for name, values in found.items() if not isinstance(values, ReadError)}
    if pair := outputs.answers:
        others[measured.EQUAL] = (table.labels(pair[0]) == table.labels(pair[1])).astype(np.float64)
    return others


def _predictions(table: Table, outputs: Outputs) -> Answers:
    truth = true_labels(table, outputs.label) if outputs.label and has_labels(table, outputs.label) else None
    if outputs.prediction is None:
        return replace(_class_scores(table, {title: title for title in outputs.classes}), truth=truth)
    # Nobody named the columns of class scores, so they are left alone if they hold none.
    scores = (
        attempt(lambda name: _answers(table, name), outputs.class_scores) if outputs.class_scores else None
    )
    scores = (
        replace(scores, is_probability=outputs.are_probabilities) if isinstance(scores, Answers) else None
    )
    return replace(_answers(table, outputs.prediction), truth=truth, extra_scores=scores)


def has_labels(table: Table, name: str) -> bool:
    return table.has(name) or ("*" in name and bool(measured.columns_like(table, name)))


def true_labels(table: Table, name: str) -> Texts:
    """The true labels in a column, or in the 0/1 columns that a pattern such as y_* matches."""
    if "*" not in name or table.has(name):
        return table.labels(name)
    columns = _answers(table, name)
    assert columns.class_scores is not None
    return label_sets.from_indicators(columns.class_scores, columns.classes, table.path)


def _answers(table: Table, name: str) -> Answers:
    if "*" in name and not table.has(name):
        matches = measured.columns_like(table, name)
        if len(matches) < 2:
            raise ReadError(
                f'has fewer than two columns that match "{name}"; it has {listing(table.header, 40)}',
                table.path,
            )
        return _class_scores(table, {match[0]: match[1] for match in matches})
    if (vectors := _vectors(table.column(name))) is not None:
        return Answers(class_scores=vectors)
    return Answers(table.labels(name))


def _class_scores(table: Table, classes: dict[str, str]) -> Answers:
    """A table's class scores, from the columns that `classes` maps to their classes."""
    class_scores = np.column_stack([table.numbers(title) for title in classes])
    return Answers(class_scores=class_scores, classes=tuple(cells.labels(Texts(classes.values()))))


def _vectors(column: Texts) -> Floats | None:
    """The numbers in cells such as [0.1, 0.9], with NaN for a blank cell; None for other cells."""
    first = next((value for value in column if value), "")
    if not re.fullmatch(r"\[[-+\d\s.,eE]*\.[-+\d\s.,eE]*\]", first):
        return None
    try:
        blank = [np.nan] * len(json.loads(first))
        return np.array([json.loads(value) if value else blank for value in column], np.float64)
    except (ValueError, TypeError) as error:
        raise ReadError("has class scores that are not lists of numbers of one length") from error


def truth_in(base: Run, table: Table, plan: Plan, diagnostics: Diagnostics) -> Run:
    """The truth as a run, from the table that --truth names."""
    given = plan.samples.id if plan.samples.id and table.has(plan.samples.id) else None
    if given:
        diagnostics.use("id")
    id_name = ids.of_reference(table, plan, given)
    base = replace(base, table=table, ids=ids.read(table, id_name) if id_name else None)
    if segments.is_wanted(plan):
        return segments.truth_of_columns(base, table, id_name, plan)
    label = measured.label_column(table, plan, (id_name or "").split("+"), diagnostics)
    return replace(base, outputs=Answers(true_labels(table, label)), column=label)
