"""Which rows are audited: by --where, by a claim's "on", by the split and by the metric."""

import operator
import re
from collections.abc import Sequence

import numpy as np

from glyphaudit.core import Diagnostics, Flags
from glyphaudit.meaning import ids, names, profile, titles
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.plan import Plan, Where, condition
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers import cells
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_VALUES = 1000


def subset(table: Table, where: Where, diagnostics: Diagnostics | None = None) -> Flags:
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
        if diagnostics and not keep.all() and (canonical(key), wanted) != ("split", ["test"]):
            diagnostics.relax(f"only rows with {column} {sign} {listing(wanted, word='or')} are audited")
    return keep


def _meets(table: Table, column: str, sign: str, wanted: list[str]) -> Flags:
    """The rows whose cell meets the condition.

    A blank cell is unequal to every value, and neither less nor greater than any.
    """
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


def categories(table: Table) -> dict[str, list[str]]:
    """By title, the values of each column that has few enough to name a variant or a subset."""
    sample = profile.sample_of(table)
    most = _MOST_VALUES if len(table) <= profile.LOOKED_AT else min(_MOST_VALUES, len(sample) / 2)
    return {
        title: profile.values(table, title)
        for title in dict.fromkeys(table.header)
        if table.header.count(title) == 1
        and profile.n_values(sample, title) <= most
        and not profile.is_measurement(sample, title)
        and not _is_result(table, title)
    }


def likely_variants(table: Table, typed: Sequence[str] = ()) -> list[str]:
    """The names that a claim about this table would most likely use: values of a column, or else titles.

    A column that holds one of the `typed` names is the likeliest.
    """
    held = {t: own for t, own in categories(table).items() if 1 < len(own) <= max(2, len(table) / 2)}
    texts = [title for title in held if not table.is_numeric(title) and not ids.is_id_title(title)]
    columns = (
        [title for title in held if any(names.matches(name, held[title]) for name in typed)]
        or [title for title in texts if titles.CONFIGURATION.fullmatch(canonical(title))]
        or sorted(texts, key=lambda title: len(held[title]))
    )
    measures = [t for t in table.header if table.header.count(t) == 1 and profile.is_measurement(table, t)]
    if any(names.matches(name, measures) for name in typed):
        return measures
    return [value for title in columns for value in held[title]] or (measures if len(measures) > 1 else [])


def _is_result(table: Table, title: str) -> bool:
    if role := table.declared.roles.get(title):
        return role in ("score", "prediction", "measure", "status")
    is_output = titles.any_of(titles.PREDICTED, titles.PROBABILITY, titles.STATUS).fullmatch(canonical(title))
    return bool(is_output or (registry.of_column(title) and table.is_numeric(title)))


def rows_on(values: Sequence[str], tables: Sequence[Table]) -> tuple[Where, list[str]]:
    """The conditions that a claim's "on" values stand for, and those values that no column holds."""
    held: dict[str, dict[str, None]] = {}
    for table in tables if values else ():
        for title, own in categories(table).items():
            held.setdefault(title, {}).update(dict.fromkeys(own))
    where: dict[str, tuple[str, ...]] = {}
    unknown = []
    for typed in values:
        found = [
            (title, one) for title in names.closest(typed, held) for one in names.matches(typed, held[title])
        ]
        in_paths = all(
            title in table.path_parts for title, _ in found for table in tables if table.has(title)
        )
        if not found:
            unknown.append(typed)
        elif in_paths and len({title for title, _ in found}) == 1:
            # A file's name may say whose it is too, as in unet-cifar and swin-cifar.
            where[found[0][0]] = (*where.get(found[0][0], ()), *(value for _, value in found))
        elif not _same_rows(tables, found):
            choices = [f"{title}={value}" for title, value in found]
            raise Question(
                f'"on {typed}" could mean {listing(choices, 8, "or")}. Say which with --where.',
                [{"where": choice} for choice in choices],
            )
        else:
            title, value = found[0]
            where[title] = (*where.get(title, ()), value)
    return dict(where), unknown


def _same_rows(tables: Sequence[Table], found: list[tuple[str, str]]) -> bool:
    """Whether all these values of columns choose the same rows."""
    for table in tables if len(found) > 1 else ():
        chosen = [table.names(title) == value for title, value in found if table.has(title)]
        if any((rows != chosen[0]).any() for rows in chosen):
            return False
    return True


def split_of(value: str) -> str | None:
    """train, validation or test, if the value is a name of one."""
    return next((split for split, names in titles.SPLITS.items() if names.fullmatch(canonical(value))), None)


def split_in(title: str) -> str | None:
    """The split that a title such as val_acc names."""
    return next(filter(None, map(split_of, names.words(title))), None)


def mentions(title: str, value: str) -> bool:
    """Whether the title holds the value, or another name of the same split."""
    if (split := split_of(value)) and split == split_in(title):
        return True
    return names.closeness(value, title) != names.NO_MATCH


def split_columns(table: Table) -> dict[str, list[str]]:
    """The columns that hold only the names of splits, whatever their titles, each with those names."""
    head = table.head(1)
    likely = [
        t for t in table.header if table.header.count(t) == 1 and len(head) and split_of(head.column(t)[0])
    ]
    held = {title: profile.values(table, title) for title in likely}
    return {title: own for title, own in held.items() if all(map(split_of, own))}


def held_out_rows(table: Table, plan: Plan) -> Where:
    """The condition that keeps the test rows, or else validation; empty if there is just one split."""
    declared = ids.declared_columns(plan)
    for title, held in split_columns(table).items():
        splits = set(map(split_of, held))
        if len(splits) > 1 and canonical(title) not in declared:
            chosen = "test" if "test" in splits else "validation"
            return {title: tuple(value for value in held if split_of(value) == chosen)}
    return {}


def by_metric(table: Table, wanted: Sequence[str], plan: Plan) -> list[tuple[Table, str | None]]:
    """The rows of each wanted metric with its name, where a column names each row's metric."""
    declared = [title for title, role in table.declared.roles.items() if role == "metric"]
    taken = [plan.results.variant, *(plan.samples.id or "").split("+")]
    found = [t for t in declared or titles.matching(table, titles.METRIC, taken) if not table.is_numeric(t)]
    found = found or [title for title in table.header if _names_metrics(table, title, wanted)]
    found = found or [title for title in table.header if _lists_metrics(table, title)]
    if not found:
        return [(table, None)]
    held = profile.values(table, found[0])
    if len(held) == 1 and not any(cut_off(table, name, held) for name in wanted):
        return [(table, canonical(held[0]))]
    chosen = [_rows_of_metric(table, found[0], held, name) for name in wanted]
    if not chosen or None in chosen:
        raise Question(
            f"{table.path} holds several metrics. Name one in the claim, or give --metric, "
            f"with {listing(held, 20, 'or')}.",
            [{"metric": name} for name in held],
        )
    return [one for one in chosen if one]


def _names_metrics(table: Table, title: str, wanted: Sequence[str]) -> bool:
    """Whether a column of unknown title holds the wanted metric among its values, and no column is it."""
    if not wanted or table.header.count(title) > 1 or table.is_numeric(title) or len(table) < 2:
        return False
    held = profile.values(profile.sample_of(table), title)
    if len(held) > min(200, len(table) / 2) or names.matches(wanted[0], table.header):
        return False
    stem = wanted[0].partition("@")[0]
    return any(names.closeness(name, one) < names.SOME_WORDS for one in held for name in (wanted[0], stem))


def _lists_metrics(table: Table, title: str) -> bool:
    """Whether most of the column's values are the names of metrics."""
    if table.header.count(title) > 1 or len(table) < 2 or table.is_numeric(title):
        return False
    if not any(map(registry.of_column, table.column(title)[:2])):
        return False
    held = profile.values(table.head(50), title)
    known = {metric.name for metric in map(registry.of_column, held) if metric}
    return len(known) > max(2, len(held) / 2)


def _rows_of_metric(table: Table, title: str, held: list[str], name: str) -> tuple[Table, str] | None:
    if found := cut_off(table, name, held):
        metric, column, k = found
        return table.take((table.names(title) == metric) & (table.names(column) == k)), canonical(name)
    matches = [one for one in held if names.closeness(name, one) < names.SOME_WORDS]
    matches = matches or [one for one in held if registry.same(name, one)]
    matches = matches or ([] if registry.of_column(name) else names.matches(name, held))
    if len(matches) != 1:
        matches = [one for one in matches or same_metric(name, held) if split_in(one) == "test"]
    if len(matches) != 1:
        return None
    return table.take(table.names(title) == matches[0]), canonical(matches[0])


def same_metric(name: str, held: Sequence[str]) -> list[str]:
    """The titles that are other spellings of the metric, on the same split if the name gives one."""
    if (metric := registry.of_column(name)) is None:
        return []
    splits = registry.SPLITS & set(names.words(name))
    same = [title for title in held if (own := registry.of_column(title)) and own.name == metric.name]
    # A time or a size must be in the same unit too.
    needed = set(names.words(name)) if metric.is_cost else splits
    return [title for title in same if needed <= set(names.words(title))]


def cut_off(table: Table, name: str, held: list[str]) -> tuple[str, str, str] | None:
    """For ndcg@10, where the table has the metric ndcg and a column of cut-offs: (ndcg, that column, 10)."""
    stem, _, k = name.partition("@")
    metrics = [one for one in held if names.closeness(stem, one) < names.SOME_WORDS]
    if not k or len(metrics) != 1:
        return None
    columns = [title for title, own in categories(table).items() if k in own and len(own) <= 20]
    columns = [title for title in columns if titles.CUT_OFF.fullmatch(canonical(title))] or columns
    return (metrics[0], columns[0], k) if len(columns) == 1 else None
