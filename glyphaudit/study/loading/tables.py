"""From a table of results to the runs that it holds."""

import json
import re
from dataclasses import replace

import numpy as np
from msgspec import structs

from glyphaudit.core import Diagnostics, Floats, Run
from glyphaudit.meaning import layouts, measured, resampling, roles, rows, titles
from glyphaudit.meaning.measured import NAMELESS, Columns
from glyphaudit.metrics import registry
from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import fold, listing
from glyphaudit.predictions import label_sets
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.readers import cells
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import attempt
from glyphaudit.study import ratios, settings
from glyphaudit.study.loading import axes, likelihoods, merged, segments, votes
from glyphaudit.study.samples import splits


def runs_in(base: Run, table: Table, plan: Plan, diagnostics: Diagnostics) -> list[Run]:
    layouts.refuse_model_outputs(table)
    resampling.refuse_search(table)
    table = merged.with_shared_columns(table, rows.declared_columns(plan))
    asked, plan = plan, ratios.of_columns(plan, table)
    in_metadata = plan.samples.id and plan.samples.metadata and not table.has(plan.samples.id)
    given = None if in_metadata and not plan.samples.metadata_id else plan.samples.id
    id_name = rows.id_column(table, plan, given, "id", diagnostics)
    summaries = None
    if id_name:
        table, summaries = rows.split_summaries(table, id_name)
    keep = rows.subset(table, plan.samples.where, diagnostics)
    splits.check_individuals(table, keep, plan, diagnostics, [id_name])
    table, metric = _one_metric(table if keep.all() else table.take(keep), plan)
    column, alone = plan.results.variant, len(plan.variants) == 1
    if id_name:
        rows.require_roles(table, id_name, plan)
    seed = axes.seed_column(table, id_name, plan, diagnostics)
    for part in axes.tables_by(table, [one for one in (column, plan.samples.task_column, seed) if one]):
        rows.require_samples(part, id_name, bool(registry.over_attempts(plan.metrics)))
        layouts.refuse_training_log(part, id_name, measured.spelled_out(part, names(plan.results.score)))
    plan = structs.replace(plan, samples=structs.replace(plan.samples, seed=seed))
    base = replace(base, table=table, ids=rows.read_ids(table, id_name) if id_name else None)
    wide = alone and not column
    found = _measured_runs(base, table, _without_attempts(plan, table), id_name, metric, wide, diagnostics)
    found = [ratios.with_pooled(run, asked) for run in found]
    found = [replace(run, summaries=None if column else summaries) for run in found]
    if column:
        diagnostics.use("variant")
        found = [one for run in found for one in by_variant(run, column, alone)]
    found = axes.parted(found, plan, seed, diagnostics)
    return [
        replace(run, settings=settings.of_samples(run.table, column), roles=roles.of(run, plan, id_name))
        for run in found
    ]


def _measured_runs(
    base: Run,
    table: Table,
    plan: Plan,
    id_name: str | None,
    metric: str | None,
    wide: bool,
    notes: Diagnostics,
) -> list[Run]:
    """With what the table measures: votes, likelihoods, text, scores or predictions."""
    if title := votes.winner_column(table, plan):
        return [votes.run_of_votes(base, table, title, plan, notes)]
    if run := likelihoods.run_of_likelihoods(base, table, plan, notes):
        return [run]
    if outputs := segments.output_columns(table, plan):
        return segments.runs_of_columns(base, table, outputs, plan, wide, notes)
    columns = measured.measured_columns(table, plan, id_name, wide, notes)
    if columns.scores:
        found = _of_scores(base, table, columns, plan, metric, wide, notes)
    else:
        found = _of_predictions(base, table, columns, plan, wide, notes)
    others = _other_scores(table, columns)
    return [replace(run, other_scores=others) for run in found]


def _without_attempts(plan: Plan, table: Table) -> Plan:
    """pass@K names no column of this table, unless the table holds it: it is computed from the passes."""
    held = [metric.name for metric in map(registry.of_column, table.header) if metric]
    if titles.matching(table, titles.METRIC):
        return plan
    computed = [name for name in registry.over_attempts(plan.results.metrics) if fold(name) not in held]
    if not computed:
        return plan
    rest = tuple(name for name in plan.results.metrics if name not in computed)
    return structs.replace(plan, results=structs.replace(plan.results, metric=rest))


def _one_metric(table: Table, plan: Plan) -> tuple[Table, str | None]:
    """In a long table, a `metric` column names the score. The rows of different metrics are never mixed."""
    declared = {fold(name) for name in (plan.results.variant, *(plan.samples.id or "").split("+")) if name}
    for title in titles.matching(table, titles.METRIC, declared):
        if table.is_numeric(title):
            continue
        column, wanted = table.names(title), names(plan.results.metric)
        held = column.distinct()
        chosen = [name for name in held if any(registry.same(name, one) for one in wanted)] or held
        if len(chosen) > 1:
            raise Question(
                f"{table.path} holds several metrics. Give --metric with {listing(chosen, 20, 'or')}.",
                [{"metric": name} for name in chosen],
            )
        return table.take(column == chosen[0]), fold(chosen[0]) or None
    return table, None


def by_variant(run: Run, column: str, alone: bool) -> list[Run]:
    """`alone` says that no other file is being compared."""
    assert run.table is not None
    return [
        replace(axes.take(run, chosen), name=name if alone else f"{run.name}/{name}", column=name)
        for name, chosen in axes.rows_by(run.table, column, "variant").items()
    ]


def scores(table: Table, columns: dict[str | None, str]) -> Precomputed:
    """`columns` is by metric; None stands for scores that have no name."""
    found = {metric or "score": table.numbers(title) for metric, title in columns.items()}
    return Precomputed(len(table), found, named=None not in columns)


def _of_scores(
    base: Run, table: Table, columns: Columns, plan: Plan, metric: str | None, wide: bool, notes: Diagnostics
) -> list[Run]:
    """`metric` is what the table's own `metric` column says."""
    notes.use("score")
    chosen, wanted = columns.scores, names(plan.results.metric)

    def name_of(title: str | None) -> str | None:
        title = None if title == NAMELESS else title
        if wanted and title == base.name and not registry.of_column(base.name):
            title = None  # a Series that is named after its model
        own = metric if metric and (title is None or not _is_specific(title)) else title
        if len(wanted) != 1:
            return own and fold(own)
        return measured.renamed(own, wanted[0], columns.given, table.path, notes)

    if len(chosen) == 1:
        return [replace(base, outputs=scores(table, {name_of(chosen[0]): chosen[0]}))]
    if not wide or measured.are_metrics(chosen):
        return [replace(base, outputs=scores(table, {fold(title): title for title in chosen}))]
    name = name_of(measured.split_titles(chosen)[1])
    return [replace(base, name=t, column=t, outputs=scores(table, {name: t})) for t in chosen]


def _is_specific(title: str) -> bool:
    metric = registry.of_column(title)
    return metric is not None and metric.name != "score"


def _other_scores(table: Table, columns: Columns) -> dict[str, Floats]:
    found = {fold(title): attempt(table.numbers, title) for title in columns.others}
    others = {name: values for name, values in found.items() if not isinstance(values, ReadError)}
    if columns.scores and not columns.given and (pair := titles.answer_columns(table)):
        others[measured.EQUAL] = (table.labels(pair[0]) == table.labels(pair[1])).astype(np.float64)
    return others


def _of_predictions(
    base: Run, table: Table, columns: Columns, plan: Plan, wide: bool, diagnostics: Diagnostics
) -> list[Run]:
    diagnostics.use("prediction")
    label = plan.results.label
    has_label = bool(titles.matching(table, titles.LABEL))
    if not label and not plan.truth.path and (has_label or not plan.samples.metadata):
        label = measured.label_column(table, plan, [], diagnostics)
    truth = true_labels(table, label) if label and has_labels(table, label) else None
    if columns.of_classes:
        classes = {title: title for title in columns.predictions}
        return [replace(base, outputs=replace(_class_scores(table, classes), truth=truth))]
    if len(columns.predictions) == 1:
        title = columns.predictions[0]
        beside = _beside(table, columns.beside) if columns.beside else None
        answers = replace(_answers(table, title), truth=truth, beside=beside)
        return [replace(base, column=title, outputs=answers)]
    if not wide:
        raise UsageError(
            "Several prediction columns are variants of one file. For class scores, write a pattern: 'p_*'."
        )
    return [
        replace(base, name=title, column=title, outputs=replace(_answers(table, title), truth=truth))
        for title in columns.predictions
    ]


def _beside(table: Table, name: str) -> Answers | None:
    """Nobody named these columns, so they are left alone if they hold no scores."""
    found = attempt(lambda title: _answers(table, title), name)
    if isinstance(found, ReadError):
        return None
    return replace(found, is_probability=bool(titles.PROBABILITY.fullmatch(fold(name))))


def _like(table: Table, name: str) -> list[re.Match[str]]:
    """The titles that a pattern such as p_* matches, other than that of the predicted class."""
    pattern = re.compile(re.escape(name).replace(r"\*", "(.+)", 1), re.IGNORECASE)
    others = (title for title in table.header if not titles.PREDICTED.fullmatch(fold(title)))
    return list(filter(None, map(pattern.fullmatch, others)))


def has_labels(table: Table, name: str) -> bool:
    return table.has(name) or ("*" in name and bool(_like(table, name)))


def true_labels(table: Table, name: str) -> Texts:
    """A pattern such as y_* names a column of 0 and 1 for each label."""
    if "*" not in name or table.has(name):
        return table.labels(name)
    columns = _answers(table, name)
    assert columns.class_scores is not None
    return label_sets.from_indicators(columns.class_scores, columns.classes, table.path)


def _answers(table: Table, name: str) -> Answers:
    if "*" in name and not table.has(name):
        matches = _like(table, name)
        if len(matches) < 2:
            raise ReadError(
                f'has no set of columns like "{name}"; it has {listing(table.header, 40)}', table.path
            )
        return _class_scores(table, {match[0]: match[1] for match in matches})
    if (vectors := _vectors(table.column(name))) is not None:
        return Answers(class_scores=vectors)
    return Answers(table.labels(name))


def _class_scores(table: Table, classes: dict[str, str]) -> Answers:
    """`classes` gives the class of each column."""
    class_scores = np.column_stack([table.numbers(title) for title in classes])
    return Answers(class_scores=class_scores, classes=tuple(cells.labels(Texts(classes.values()))))


def _vectors(column: Texts) -> Floats | None:
    """Cells such as [0.1, 0.9]. A blank cell becomes a row of NaN."""
    first = next((value for value in column if value), "")
    if not re.fullmatch(r"\[[-+\d\s.,eE]*\.[-+\d\s.,eE]*\]", first):
        return None
    try:
        blank = [np.nan] * len(json.loads(first))
        return np.array([json.loads(value) if value else blank for value in column], np.float64)
    except (ValueError, TypeError) as error:
        raise ReadError("has class scores that are not lists of numbers of one length") from error


def truth_in(base: Run, table: Table, plan: Plan, diagnostics: Diagnostics) -> Run:
    given = plan.samples.id if plan.samples.id and table.has(plan.samples.id) else None
    id_name = rows.id_column(table, plan, given, "id", diagnostics)
    ids = rows.read_ids(table, id_name) if id_name else None
    if segments.is_wanted(plan):
        return segments.truth_of_columns(replace(base, table=table, ids=ids), table, id_name, plan)
    label = measured.label_column(table, plan, [id_name], diagnostics)
    return replace(base, table=table, ids=ids, outputs=Answers(true_labels(table, label)), column=label)
