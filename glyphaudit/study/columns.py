"""Work out which column of a table is the id, the score, the label and the prediction."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os.path import commonprefix

import numpy as np

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan, Where, names
from glyphaudit.model.words import count, listing
from glyphaudit.readers import cells
from glyphaudit.readers.cells import Floats
from glyphaudit.readers.table import UNNAMED, Table, fold
from glyphaudit.readers.texts import Texts
from glyphaudit.study import known
from glyphaudit.study.records import Flags, Notebook, Rows

_ID = re.compile(
    r"(sample|image|img|case|instance|doc|example|question|item|task|file|row|record|u|q)_?(id|name|index)"
    r"|uuid|key|file|image|sample|case|item"
)
_ROW_NUMBERS = re.compile(r"index|idx|rownames|row|no\.?|#|column_1|unnamed:_0")
_LABEL = re.compile(
    r"labels?|targets?|truth|y_true|y|gold|gt|ground_truth|true_(label|class)|actual|true|references?"
)
_PREDICTION = re.compile(
    r"predictions?|preds?|y_pred|y_hat|predicted|pred(icted)?_(label|class)|y_prob|prob(a|s|ability|abilities)?|logits"
)


def choose(what: str, option: str, table: Table, candidates: Sequence[str]) -> str:
    if len(candidates) != 1:
        offer = listing(candidates or table.header, 40, "or")
        raise UsageError(f"Which column of {table.path} is the {what}? Give {option} with {offer}.")
    return candidates[0]


def _matching(table: Table, pattern: re.Pattern[str], taken: Iterable[str | None] = ()) -> list[str]:
    excluded = {fold(name) for name in taken if name}
    return [title for title in table.header if pattern.fullmatch(fold(title)) and fold(title) not in excluded]


def _roles(plan: Plan) -> list[str | None]:
    samples, results = plan.samples, plan.results
    return [
        *(samples.group, samples.strata, samples.view, samples.split, samples.by, *samples.where),
        *(results.variant, results.label, *names(results.score), *names(results.prediction)),
    ]


def id_column(table: Table, plan: Plan, given: str | None, option: str, notebook: Notebook) -> str | None:
    """None means that the rows carry no ids."""
    if given := given or table.index:
        table.column(given)
        return given
    taken = {fold(name) for name in _roles(plan) if name}

    def distinct(title: str) -> bool:
        column = cells.as_texts(table.arrays[table.header.index(title)][:5000])
        return len(set(column)) > max(1, len(column) * 0.4)

    found = _matching(table, re.compile("ids?"), taken) or _matching(table, _ID, taken)
    if len(found) > 1:
        found = [title for title in found if distinct(title)] or found
    if not found:
        found = _matching(table, re.compile("index|idx"), taken)
    if not found:
        free = [t for t in table.header if fold(t) not in taken and not _LABEL.fullmatch(fold(t))]
        free = [t for t in free if not _PREDICTION.fullmatch(fold(t)) and t != "value" and distinct(t)]
        found = [t for t in free if fold(t).endswith("id") or not table.is_numeric(t)]
    if not found and table.header[0] == UNNAMED and len(table.column(UNNAMED).distinct()) == len(table):
        # pandas writes its index without a name. Plain row numbers say nothing about another file's ids.
        counted = list(table.column(UNNAMED)) == list(map(str, range(len(table))))
        found = [] if counted and (plan.samples.metadata or plan.truth.path) else [UNNAMED]
    if not found:
        return None
    name = choose("sample id", option, table, found)
    if name != "id":
        notebook.infer(f'the id is the column "{name}"')
    return name


def read_ids(table: Table, name: str) -> Texts:
    ids = table.names(name)
    if (blank := np.flatnonzero(ids == "")).size:
        raise ReadError(
            f'has no id in column "{name}" at {table.place(blank[0])}',
            table.path,
            'Give every row an id, or remove the row. A row of means is named "mean".',
        )
    return ids


def split_summaries(table: Table, id_name: str) -> tuple[Table, Table | None]:
    """Set aside the rows at the head or foot of a table that are named Mean, Total and the like.

    On its own, "max" or "n" may well be a sample's id; it is a summary only beside a mean or a total.
    """
    ids, start, end = table.column(id_name), 0, len(table)
    while end > 1 and known.summary_kind(ids[end - 1]):
        end -= 1
    while start < end - 1 and known.summary_kind(ids[start]):
        start += 1
    around = np.r_[:start, end : len(table)]
    if not {"mean", "sum"} & set(map(known.summary_kind, ids[around])):
        return table, None
    return table.take(np.arange(start, end)), table.take(around)


def answers(table: Table) -> tuple[str, str] | None:
    """The label and prediction columns, where the table has exactly one of each."""
    labels, predictions = _matching(table, _LABEL), _matching(table, _PREDICTION)
    return (labels[0], predictions[0]) if len(labels) == len(predictions) == 1 else None


def separating(table: Table, ids: Texts) -> str | None:
    """The column of few values under each of which no id is repeated, as a column of model names is."""
    for title, column in zip(table.header, table.columns, strict=True):
        few = len(set(column.tolist())) <= min(known.MOST_VARIANTS, 2 * len(ids) / len(set(ids.tolist())))
        if few and len(set(zip(column.tolist(), ids.tolist(), strict=True))) == len(ids):
            return title
    return None


def subset(table: Table, where: Where, notebook: Notebook) -> Flags:
    """The rows that meet those `where` conditions whose column this table has."""
    keep = np.ones(len(table), bool)
    for column, value in where.items():
        if table.has(column):
            wanted = cells.labels(Texts(map(str, value if isinstance(value, tuple) else [value])))
            held = cells.labels(table.column(column))
            keep &= np.logical_or.reduce([held == one for one in wanted])
            if not keep.any():
                values = listing(sorted(set(held)), 20)
                raise UsageError(
                    f"No row of {table.path} is left by {column}={listing(wanted)}; it holds {values}."
                )
            if not keep.all() and (fold(column), list(wanted)) != ("split", ["test"]):
                notebook.drop(f"only rows with {column} = {listing(wanted, word='or')} are audited")
    return keep


def spelled_out(table: Table, given: Sequence[str]) -> list[str]:
    return [part.strip() for name in given for part in ([name] if table.has(name) else name.split(","))]


def variants_in(base: Rows, plan: Plan, alone: bool, notebook: Notebook) -> list[Rows]:
    """The variants that one table holds. `alone` says that no other file is being compared."""
    table = base.table
    assert table is not None
    in_metadata = plan.samples.id and plan.samples.metadata and not table.has(plan.samples.id)
    given = None if in_metadata and not plan.samples.metadata_id else plan.samples.id
    id_name = id_column(table, plan, given, "--id", notebook)
    summaries = None
    if id_name:
        table, summaries = split_summaries(table, id_name)
    keep = subset(table, plan.samples.where, notebook)
    table = table if keep.all() else table.take(keep)
    ids = read_ids(table, id_name) if id_name else None
    base = replace(base, table=table, n=len(table), ids=ids, summaries=summaries)
    column = plan.results.variant
    found = _measured(base, plan, id_name, alone and not column, notebook)
    if not column:
        return found
    return [one for rows in found for one in by_variant(replace(rows, summaries=None), column, alone)]


def by_variant(rows: Rows, column: str, alone: bool) -> list[Rows]:
    assert rows.table is not None
    variants = rows.table.names(column)
    distinct = sorted(set(variants.tolist()))
    if "" in distinct:
        raise ReadError(
            f'has no variant in column "{column}" at {rows.table.place(int(np.argmax(variants == "")))}'
        )
    if len(distinct) > known.MOST_VARIANTS:
        raise UsageError(
            f'"{column}" names {count(len(distinct), "variant")}; the most is {known.MOST_VARIANTS}.'
        )
    parts = []
    for name in distinct:
        chosen = np.flatnonzero(variants == name)
        picked = {
            key: value[chosen]
            for key in ("ids", "prediction", "class_scores", "label")
            if (value := getattr(rows, key)) is not None
        }
        parts.append(
            replace(
                rows,
                name=name if alone else f"{rows.name}/{name}",
                column=name,
                n=len(chosen),
                table=rows.table.take(chosen),
                scores={metric: values[chosen] for metric, values in rows.scores.items()},
                **picked,
            )
        )
    return parts


def _measured(base: Rows, plan: Plan, id_name: str | None, wide: bool, notebook: Notebook) -> list[Rows]:
    table, results = base.table, plan.results
    assert table is not None
    scores, predictions = (spelled_out(table, names(given)) for given in (results.score, results.prediction))
    if not scores and not predictions:
        scores, predictions = _infer(table, plan, id_name, notebook)
    if scores:
        # In a long table, the chosen value of the `metric` column is the score's name.
        chosen = [
            v
            for c, v in plan.samples.where.items()
            if fold(c) in ("metric", "measure") and not isinstance(v, int)
        ]
        metrics = names(results.metric) or tuple(fold(one) for value in chosen for one in names(value))
        if wide and len(scores) > 1 and not all(map(known.is_metric, scores)):
            metric = metrics[0] if metrics else "score"
            return [
                replace(base, name=name, column=name, scores={metric: table.numbers(name)}) for name in scores
            ]
        renamed = metrics if len(scores) == len(metrics) == 1 else [fold(name) for name in scores]
        if not known.may_rename(scores[0], renamed[0]):
            raise UsageError(
                f'The column "{scores[0]}" of {table.path} does not hold {renamed[0]}. '
                "Leave --metric out, or give --score the column that does."
            )
        if renamed == ["value"]:
            renamed = ["score"]
        return [replace(base, scores={m: table.numbers(s) for m, s in zip(renamed, scores, strict=True)})]
    label = results.label if results.label and table.has(results.label) else None
    if not results.label and not plan.truth.path and (not plan.samples.metadata or has_label(table)):
        label = label_column(table, plan, [], notebook)
    base = replace(base, label=cells.labels(table.column(label)) if label else None)
    if len(predictions) > 1 and not wide:
        raise UsageError(
            "Several prediction columns are variants of one file. For class scores, write a pattern: 'p_*'."
        )
    named = len(predictions) > 1
    return [
        _predicted(replace(base, name=name, column=name) if named else base, name) for name in predictions
    ]


def has_label(table: Table) -> bool:
    return bool(_matching(table, _LABEL))


def label_column(table: Table, plan: Plan, taken: list[str | None], notebook: Notebook) -> str:
    if plan.results.label:
        return plan.results.label
    rest = [title for title in table.header if title not in taken]
    name = choose(
        "true label", "--label", table, _matching(table, _LABEL) or (rest if len(rest) == 1 else [])
    )
    notebook.infer(f'the true label is the column "{name}"')
    return name


def _infer(table: Table, plan: Plan, id_name: str | None, notebook: Notebook) -> tuple[list[str], list[str]]:
    """(score columns, prediction columns)."""
    metrics = names(plan.results.metric)
    if metrics and all(map(table.has, metrics)):
        return list(metrics), []
    taken = {fold(name) for name in [id_name, *(id_name or "").split("+"), *_roles(plan)] if name}
    free = [t for t in table.header if fold(t) not in taken and not _ROW_NUMBERS.fullmatch(fold(t))]
    predictions = _matching(table, _PREDICTION, taken)
    has_truth = bool(plan.truth.path or plan.results.label)
    if has_truth or (predictions and (has_label(table) or plan.samples.metadata)):
        name = choose("prediction", "--prediction", table, predictions or free)
        notebook.infer(f'the prediction is the column "{name}"')
        return [], [name]
    numeric = [title for title in free if table.is_numeric(title)]
    if has_label(table) and any(fold(title) == "score" for title in numeric):
        raise UsageError(
            f'{table.path} has a label and a "score". Give --score score if that is each sample\'s result, '
            "or --prediction score if it is the model's output."
        )
    shared = re.match(r".*[_ .]", commonprefix(numeric))  # noqa: RUF071 - by character, as is meant
    if has_label(table) and len(numeric) > 1 and shared:
        raise UsageError(
            f"{table.path} has a label and the columns {listing(numeric)}. If they are class scores, "
            f"give --prediction '{shared[0]}*'; otherwise give --score or --prediction with one of them."
        )
    usual = [title for title in numeric if fold(title) == "score" or known.is_result(title)]
    candidates = (
        usual if len(usual) == 1 and len(numeric) > 1 and _stands_alone(usual[0], numeric) else numeric
    )
    if predictions and candidates == predictions:
        raise UsageError(f"{table.path} holds predictions. Give the truth with --truth PATH or --label COL.")
    name = choose("score", "--score (or --label and --prediction)", table, candidates)
    if name != "value":
        notebook.infer(f'the score is the column "{name}"')
    return [name], []


def _stands_alone(name: str, numeric: list[str]) -> bool:
    """`score` beside `score_new` is a real choice; beside `latency` it is not."""
    return not any(fold(name) in fold(other) for other in numeric if other != name)


def _predicted(rows: Rows, name: str) -> Rows:
    table = rows.table
    assert table is not None
    if "*" in name and not table.has(name):
        pattern = re.compile(re.escape(name).replace(r"\*", "(.+)", 1), re.IGNORECASE)
        matches = [match for title in table.header if (match := pattern.fullmatch(title))]
        if len(matches) < 2:
            raise ReadError(
                f'has no set of columns like "{name}"; it has {listing(table.header, 40)}', table.path
            )
        scores = np.column_stack([table.numbers(match[0]) for match in matches])
        return replace(rows, class_scores=scores, classes=tuple(cells.labels(Texts(m[1] for m in matches))))
    column = table.column(name)
    if (vectors := _vectors(column)) is not None:
        return replace(rows, class_scores=vectors)
    return replace(rows, prediction=cells.labels(column), column=rows.column or name)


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
