"""What a row is: a test sample, or else a detection, a training step, a fold or a run."""

import operator
import re
from collections.abc import Iterable

import numpy as np

from glyphaudit.core import Diagnostics, Flags
from glyphaudit.meaning import prose, resampling, titles
from glyphaudit.meaning.titles import any_of, choose, matching, n_values
from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.model.plan import MOST_VARIANTS, Plan, Where, condition, names, where_columns
from glyphaudit.model.words import fold, listing
from glyphaudit.readers import cells
from glyphaudit.readers.table import UNNAMED, Table
from glyphaudit.readers.texts import Texts

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def declared_columns(plan: Plan) -> set[str]:
    """The folded titles of the columns to which the plan gives a role."""
    samples, results = plan.samples, plan.results
    roles = [
        *(samples.seed, samples.task_column),
        *(samples.group, samples.strata, samples.view, samples.split, samples.by),
        *where_columns(samples.where),
        *(results.variant, results.label, *names(results.score), *names(results.prediction)),
    ]
    return {fold(name) for name in roles if name}


def id_column(table: Table, plan: Plan, given: str | None, key: str, diagnostics: Diagnostics) -> str | None:
    """None means that the rows carry no ids."""
    if not given and (index := _index(table, plan)):
        return index
    if given:
        table.column(given)
        diagnostics.use(key)
        return given
    if not (found := _id_candidates(table, plan)):
        return None
    name = choose("sample id", key, table, found)
    if name != "id":
        diagnostics.infer(f'the id is the column "{name}"')
    return name


def _index(table: Table, plan: Plan) -> str | None:
    """A pandas index, less the levels that name the variant, the task or the seed."""
    roles = {fold(name or "") for name in (plan.results.variant, plan.samples.task_column, plan.samples.seed)}
    levels = table.index.split("+") if table.index else []
    rest = [title for title in levels if fold(title) not in roles]
    rest = [title for title in rest if not titles.SEED.fullmatch(fold(title))] or rest
    if rest != levels and all(title.startswith("level_") for title in rest) and table.has("id"):
        return None
    return "+".join(rest) or None


def metadata_ids(metadata: Table, plan: Plan, needed: bool, diagnostics: Diagnostics) -> Texts:
    spec = plan.samples
    given, key = spec.metadata_id, "metadata_id"
    if not given and spec.id and metadata.has(spec.id):
        given, key = spec.id, "id"
    name = id_column(metadata, plan, given, key, diagnostics)
    if name is None and needed:
        choose("sample id", "metadata_id", metadata, [])
    return read_ids(metadata, name) if name else Texts(map(str, range(len(metadata))))


def _id_candidates(table: Table, plan: Plan) -> list[str]:
    taken = declared_columns(plan) | set(map(fold, resampling.counters(table)))

    def varied(title: str) -> bool:
        return n_values(table.head(5000), title) > max(1, min(len(table), 5000) * 0.4)

    found = matching(table, re.compile("ids?"), taken) or matching(table, titles.ID, taken)
    if len(found) > 1:
        found = list(filter(varied, found)) or found
    if len(found) > 1 and all(n_values(table, title) == len(table) for title in found):
        return found[:1]  # any would do, since the others must agree between the variants
    if found := found or matching(table, re.compile("index|idx"), taken):
        return found
    values = [titles.LABEL, titles.PREDICTED, titles.PROBABILITY, re.compile("value")]
    if prose.is_scored_as_text(table, plan):
        values += [titles.OUTPUT_TEXT, titles.REFERENCE_TEXT, titles.PLAIN_TEXT, titles.SOURCE_TEXT]
        taken |= {fold(title) for title in table.header if prose.has_spaces(table.column(title))}
    free = [title for title in table.header if fold(title) not in taken]
    free = [title for title in free if not any_of(*values).fullmatch(fold(title))]
    if found := [t for t in free if (fold(t).endswith("id") or not table.is_numeric(t)) and varied(t)]:
        return [title for title in found if title in matching(table, titles.FILE)] or found
    if table.header[0] != UNNAMED or n_values(table, UNNAMED) < len(table):
        return []
    # pandas writes its index without a name. Plain row numbers say nothing about another file's ids.
    counted = table.column(UNNAMED).tolist() == list(map(str, range(len(table))))
    return [] if counted and (plan.samples.metadata or plan.truth.path) else [UNNAMED]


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
    if len(table) > 2 and all(map(titles.summary_kind, ids)):
        raise ReadError("has only summary rows, and no samples", table.path)
    # scikit-learn's classification report has its accuracy among the averages.
    while end > 1 and (titles.summary_kind(ids[end - 1]) or ids[end - 1] == "accuracy"):
        end -= 1
    while start < end - 1 and titles.summary_kind(ids[start]):
        start += 1
    around = np.r_[:start, end : len(table)]
    if not {"mean", "weighted mean", "sum"} & set(map(titles.summary_kind, ids[around])):
        return table, None
    return table.take(np.arange(start, end)), table.take(around)


def subset(table: Table, where: Where, diagnostics: Diagnostics) -> Flags:
    """The rows that meet those `where` conditions whose column this table has."""
    keep = np.ones(len(table), bool)
    for key, value in where.items():
        column, sign = condition(key)
        if not table.has(column):
            continue
        wanted = cells.labels(Texts(map(str, value if isinstance(value, tuple) else [value]))).tolist()
        keep &= _meets(table, column, sign, wanted)
        if not keep.any():
            held = listing(sorted(table.labels(column).distinct()), 20)
            raise UsageError(
                f"No row of {table.path} is left by {column}{sign}{listing(wanted)}; it holds {held}."
            )
        if not keep.all() and (fold(key), wanted) != ("split", ["test"]):
            diagnostics.relax(f"only rows with {column} {sign} {listing(wanted, word='or')} are audited")
    return keep


def _meets(table: Table, column: str, sign: str, wanted: list[str]) -> Flags:
    """A blank cell is unequal to every value, and neither less nor greater than any."""
    if sign in ("=", "!="):
        return np.asarray(table.labels(column).isin(wanted) == (sign == "="))
    if all(text and cells.is_number(text) for text in wanted) and table.is_numeric(column):
        values, limits = table.numbers(column), cells.numbers(Texts(wanted), lambda _: "in --where")
        return np.asarray(_ORDERS[sign](values[:, None], limits).all(1))
    codes, held = table.names(column).factorize()
    if not all(_DATE.match(text) for text in (*wanted, *filter(None, held))):
        raise UsageError(
            f"--where {column}{sign}{wanted[0]} needs numbers, or dates such as 2026-01-31, in the column "
            "and after the sign."
        )
    met = [bool(text) and all(_ORDERS[sign](text[: len(one)], one) for one in wanted) for text in held]
    return np.asarray(np.array(met)[codes])


def separating(table: Table, ids: Texts) -> str | None:
    """The column of few values under each of which no id is repeated, as a column of model names is."""
    codes, distinct = ids.factorize()
    for title in table.header:
        own, values = table.column(title).factorize()
        few = len(values) <= min(MOST_VARIANTS, 2 * len(ids) / len(distinct))
        if few and len(np.unique(own * len(distinct) + codes)) == len(ids):
            return title
    return None


def require_samples(table: Table, id_name: str | None, attempts: bool = False) -> None:
    """Refuse one variant's rows where they are not test samples, whose interval would then be wrong.

    Where the rows are `attempts`, a seed or an epoch may number those at each problem.
    """
    unnamed = id_name is None or titles.ROW_NUMBER.fullmatch(fold(id_name))
    id_parts = set(map(fold, (id_name or "").split("+")))
    for title in resampling.resample_columns(table) + resampling.repeat_columns(table):
        if (unnamed or fold(title) in id_parts) and n_values(table, title) > 1:
            raise resampling.resamples_refused(table, title)
    if unnamed and resampling.is_of_cross_validate(table):
        raise UsageError(
            f"The rows of {table.path} are cross-validation folds, not test samples: "
            "give them to `glyphaudit seeds` with --folds."
        )
    folds = resampling.fold_columns(table)
    for pattern, what, remedy in (
        (titles.STEP, "steps of one training run", "give several runs to `glyphaudit seeds` with --pick"),
        (titles.FOLD, "cross-validation folds", "give them to `glyphaudit seeds` with --folds"),
        (titles.SEED, "training runs", "give them to `glyphaudit seeds`"),
    ):
        for title in _counting(table, pattern, folds):
            if fold(title) in id_parts or (unnamed and _counts_rows(table, title, pattern)):
                raise UsageError(
                    f'By the column "{title}", the rows of {table.path} are {what}, not test samples: '
                    f"{remedy}. If they are test samples after all, give that column another name."
                )
            numbers_attempts = attempts and (pattern is titles.SEED or fold(title) == "epoch")
            if id_name and not numbers_attempts and _holds_all_ids(table, id_name, title, pattern):
                raise Question(
                    f'{table.path} holds each sample once for every "{title}". These are {what}, '
                    "and averaging them away would hide how much they vary. "
                    f"Keep one with --where {title}=VALUE, or {remedy}.",
                    [{"where": f"{title}={value}"} for value in table.names(title).distinct()],
                )
    if unnamed:
        resampling.refuse_sweep(table)


def _counting(table: Table, pattern: re.Pattern[str], folds: list[str]) -> list[str]:
    found = folds if pattern is titles.FOLD else matching(table, pattern, folds)
    return [title for title in found if n_values(table, title) > 1]


def _holds_all_ids(table: Table, id_name: str, title: str, pattern: re.Pattern[str]) -> bool:
    """In repeated cross-validation the ids come again too, but each fold holds only a part of them."""
    if not repeats_ids(table, id_name, title):
        return False
    if pattern is not titles.FOLD:
        return True
    folds = "+".join([*resampling.repeat_columns(table), title])
    return len(table) > 0.6 * n_values(table, id_name) * n_values(table, folds)


def require_roles(table: Table, id_name: str, plan: Plan) -> None:
    """Ids that come round again for each model or task are no mistake in the file, but a missing option."""
    if plan.samples.repeats == "mean":
        return
    spec, taken = plan.samples, [*declared_columns(plan), *id_name.split("+")]
    within = [title for title in (plan.results.variant, spec.task_column) if title]
    is_one_variant = len(plan.variants) == 1 and not plan.results.variant
    for title in matching(table, titles.VARIANT, taken) if is_one_variant else []:
        if repeats_ids(table, id_name, title, within):
            once = f'{table.path} holds each sample once for every "{title}"'
            raise Question(f"{once}. To compare them, give --variant {title}.", [{"variant": title}])
    for title in [] if spec.task_column else matching(table, titles.TASK, taken):
        if repeats_ids(table, id_name, title, within):
            raise Question(
                f'The ids of {table.path} start again for every "{title}". Give --task-column {title} to '
                f"score each apart, or --id {title}+{id_name} to take them as one test set.",
                [{"task_column": title}, {"id": f"{title}+{id_name}"}],
            )


def _counts_rows(table: Table, title: str, pattern: re.Pattern[str]) -> bool:
    """Out-of-fold predictions have a fold too, and an episode has a number of steps that is no counter."""
    if matching(table, titles.LABEL):
        return False
    if pattern is not titles.STEP:
        return len(table) <= 20 * n_values(table, title)
    return table.is_numeric(title) and bool(np.mean(np.diff(table.numbers(title)) < 0) < 0.2)


def repeats_ids(table: Table, id_name: str, title: str, within: Iterable[str] = ()) -> bool:
    """Whether the ids come round again under each value of the column, `within` each variant or task."""
    (ids, _), (own, values) = table.column(id_name).factorize(), table.column(title).factorize()
    for column in within:
        codes, held = table.column(column).factorize()
        ids = np.unique(ids * len(held) + codes, return_inverse=True)[1]
    distinct = int(ids.max()) + 1
    # A variant with a single run counts against the others' repeats, so a low bar is enough.
    return len(np.unique(own * distinct + ids)) > 1.2 * distinct and len(values) <= len(table) / 2
