"""Which rows and columns are whose: a variant is a file, a value of a column, or some of the columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from glyphaudit.core import Index
from glyphaudit.meaning import axes, ids, names, paths, profile, selection, titles
from glyphaudit.meaning.claims import Claim, find_names, typed_names, unknown_name
from glyphaudit.meaning.summaries import summary_kind
from glyphaudit.metrics import registry
from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.model.plan import MOST_VARIANTS, Plan, Variant
from glyphaudit.model.reading import Basis
from glyphaudit.model.words import canonical, count, listing
from glyphaudit.readers.table import Table, stacked
from glyphaudit.readers.texts import Texts

_OUTPUT = titles.any_of(titles.PREDICTED, titles.PROBABILITY, titles.CONFIDENCE, titles.OUTPUT_TEXT)


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of one argument or, once those are divided, of one variant."""

    name: str
    spec: Variant
    paths: tuple[str, ...]
    table: Table
    column: str = ""
    """The value or the title by which a shared table marks this variant."""
    own_titles: Mapping[str, str] = field(default_factory=dict)
    """Where each variant has its own columns: this one's, each with its title less the variant's name."""
    foreign_titles: tuple[str, ...] = ()
    """In such a table, the other variants' columns."""
    named_titles: tuple[str, ...] = ()
    """In such a table, the columns of the variants that a claim names."""
    summaries: Table | None = None

    @property
    def aliases(self) -> set[str]:
        return {self.name, *paths.names_of(self.paths)}


@dataclass(frozen=True)
class Division:
    """The rows divided into variants, with the column that divides them if one does."""

    variants: list[Rows]
    column: str | None = None
    basis: Basis = "option"
    denoted: dict[str, str] = field(default_factory=dict)
    """The variant that each name in the claims stands for."""
    is_open: bool = False
    """Whether this is one table in which nothing has told variants apart."""


def divide(sources: list[Rows], plan: Plan, claims: Sequence[Claim], denoted: dict[str, str]) -> Division:
    """The sources' rows by variant. `denoted` holds the claims' names that matched an argument."""
    is_only_argument = len(plan.variants) == len(sources) == 1
    declared = [title for title, role in sources[0].table.declared.roles.items() if role == "variant"]
    if plan.results.variant:
        return _named(by_column(sources, plan.results.variant, "option", is_only_argument), claims)
    if declared and any(profile.n_values(one.table, declared[0]) > 1 for one in sources):
        return _named(by_column(sources, declared[0], "format", is_only_argument), claims)
    if not typed_names(claims) or denoted:
        return Division(sources, denoted=denoted, is_open=is_only_argument and not denoted)
    if not is_only_argument and (found := _among_sources(sources, claims)):
        return found
    return _by_sentence(sources if is_only_argument else [_as_one(sources)], sources, claims)


def _named(division: Division, claims: Sequence[Claim]) -> Division:
    """The division with the variant that each name in the claims stands for. Asks if one matches none."""
    things = {one.name: {one.name, one.column} for one in division.variants}
    denoted = find_names(claims, things)
    if denoted is None:
        raise unknown_name(claims, things)
    for name in denoted.values():
        if twins := [one for one in things.keys() - denoted.values() if one.casefold() == name.casefold()]:
            raise UsageError(
                f'The column "{division.column}" holds both "{name}" and "{twins[0]}". If they are one '
                "variant, spell them alike. If not, leave one out with --where."
            )
    return replace(division, denoted=denoted)


def _among_sources(sources: list[Rows], claims: Sequence[Claim]) -> Division | None:
    """The sources as variants, where the claims call each by a value that fills one of its columns.

    None if a name matches no source.
    """
    things = {}
    for one in sources:
        constants = [own[0] for own in selection.categories(one.table).values() if len(own) == 1]
        things[one.name] = {*one.aliases, *constants}
    shared = set.intersection(*things.values())
    denoted = find_names(claims, {name: own - shared for name, own in things.items()})
    return None if denoted is None else Division(sources, denoted=denoted)


def _as_one(sources: list[Rows]) -> Rows:
    """The sources stacked into one, for files that each hold all variants on a part of the samples."""
    tables = [
        one.table.with_column(f"{paths.PATH_PART} 0", Texts([one.name] * len(one.table))) for one in sources
    ]
    return replace(
        sources[0], paths=tuple(path for one in sources for path in one.paths), table=stacked(tables)
    )


def by_column(sources: list[Rows], column: str, basis: Basis, is_only_argument: bool) -> Division:
    """A variant for each value of the column. With several arguments, its name starts with its file's."""
    found = [
        replace(
            source,
            name=value if is_only_argument else f"{source.name}/{value}",
            table=source.table.take(rows),
            column=value,
            summaries=None,
        )
        for source in sources
        for value, rows in rows_by(source.table, column, "variant").items()
    ]
    return Division(found, axes.title_in(sources[0].table, column), basis)


def rows_by(table: Table, column: str, what: str) -> dict[str, Index]:
    """The rows that hold each value of a column, which names a variant, a task or a seed."""
    found = profile.rows_by(table, column)
    if "" in found:
        raise ReadError(f'has no {what} in column "{column}" at {table.place(int(found[""][0]))}', table.path)
    if len(found) > MOST_VARIANTS:
        raise UsageError(f'"{column}" names {count(len(found), what)}; the most is {MOST_VARIANTS:,}.')
    return found


def _by_sentence(whole: list[Rows], sources: list[Rows], claims: Sequence[Claim]) -> Division:
    """The variants that the claims' names pick out: values of a column, titles, or the only file."""
    [source], typed = whole, typed_names(claims)
    held = {t: own for t, own in selection.categories(source.table).items() if not _is_truth(source.table, t)}
    fits = {title: _fit(typed, own) for title, own in held.items()}
    in_values = min(fits.values(), default=names.NO_MATCH)
    in_titles = _fit(typed, source.table.header)
    in_path = _fit(typed, source.aliases) if len(typed) == 1 and len(sources) == 1 else names.NO_MATCH
    if min(in_values, in_titles, in_path) == names.NO_MATCH:
        inside = selection.likely_variants(source.table, typed) if len(sources) == 1 else []
        raise unknown_name(
            claims, {name: {name} for name in inside} or {one.name: one.aliases for one in sources}
        )
    if in_values <= in_titles and in_values != names.NO_MATCH:
        column = _one_column(source.table, [t for t in held if fits[t] == in_values], held, typed)
        return _named(by_column(whole, column, "sentence", is_only_argument=True), claims)
    if in_titles != names.NO_MATCH:
        return _by_titles(source, claims)
    return Division(sources, denoted={typed[0]: source.name}, is_open=True)


def column_with(table: Table, typed: Sequence[str]) -> str | None:
    """The column whose values the typed names match best; None if no column holds them all."""
    held = selection.categories(table)
    fits = {title: _fit(typed, own) for title, own in held.items()}
    best = min(fits.values(), default=names.NO_MATCH)
    return (
        None
        if best == names.NO_MATCH
        else _one_column(table, [t for t in held if fits[t] == best], held, typed)
    )


def _is_truth(table: Table, title: str) -> bool:
    return table.declared.roles.get(title) == "label" or bool(titles.LABEL.fullmatch(canonical(title)))


def _fit(typed: Sequence[str], held: Iterable[str]) -> int:
    """How well the worst of the typed names matches one of the held ones. Lower is better."""
    held = list(held)
    return max(min((names.closeness(name, one) for one in held), default=names.NO_MATCH) for name in typed)


def _one_column(table: Table, fitting: list[str], held: dict[str, list[str]], typed: Sequence[str]) -> str:
    """The one `fitting` column that names the variants. Asks where several divide the rows differently."""
    matched = {title: [names.matches(name, held[title]) for name in typed] for title in fitting}
    unique = [title for title in fitting if all(len(own) == 1 for own in matched[title])]
    if not unique:
        return min(fitting, key=lambda title: sum(map(len, matched[title])))
    rows = [
        np.array([table.names(title) == own[0] for own in matched[title]])
        for title in unique[:2] + unique[2:]
    ]
    if len(unique) == 1 or all(np.array_equal(rows[0], other) for other in rows):
        return next((title for title in unique if titles.VARIANT.fullmatch(canonical(title))), unique[0])
    raise Question(
        f"Several columns of {table.path} hold {listing(typed)}. "
        f"Give --variant with {listing(unique, 8, 'or')}.",
        [{"variant": title} for title in unique],
    )


def _by_titles(source: Rows, claims: Sequence[Claim]) -> Division:
    """A variant for each name that stands in titles such as prediction_bert and probability_bert."""
    table, typed = source.table, typed_names(claims)
    metrics = [claim.metric for claim in claims if claim.metric]
    holders = {
        name: [t for t in table.header if names.closeness(name, t) != names.NO_MATCH] for name in typed
    }
    rests = {name: {names.without(name, title): title for title in own} for name, own in holders.items()}
    spelling = {_meaning(rest): rest for rest in rests[typed[0]]}
    if len(spelling) == len(rests[typed[0]]):
        rests = {
            name: {spelling.get(_meaning(rest), rest): title for rest, title in own.items()} | own
            for name, own in rests.items()
        }
    shared = [rest for rest in rests[typed[0]] if all(rest in own for own in rests.values())]
    shared = [rest for rest in shared if _says_what_it_holds(rest, metrics)]
    if not shared and all(all(map(registry.of_column, own)) for own in rests.values()):
        held = listing(f'"{title}"' for own in holders.values() for title in own)
        raise UsageError(f"The columns {held} of {table.path} hold different metrics, splits or units.")
    if "" in shared or not shared:
        named = holders[typed[0]]
        columns = [
            title for title in table.header if title in named or _may_be_variant(table, title, named[0])
        ]
        own = {title: {title: ""} for title in columns + [t for own in holders.values() for t in own]}
        denoted = find_names(claims, {title: {title} for title in own}) or {}
    else:
        own = {name: {rests[name][rest]: rest for rest in shared} for name in typed}
        own |= _siblings(table, shared, [title for titled in own.values() for title in titled])
        denoted = {name: name for name in typed}
    everyone = [title for titled in own.values() for title in titled]
    found = [
        replace(
            source,
            name=name,
            column=next(iter(titled)),
            own_titles=titled,
            foreign_titles=tuple(title for title in everyone if title not in titled),
            named_titles=tuple(title for named in denoted.values() for title in own[named]),
        )
        for name, titled in own.items()
    ]
    return Division(found, basis="sentence", denoted=denoted)


def _meaning(rest: str) -> object:
    """A value that is equal for two spellings of one metric on one split, such as dice and dsc."""
    metric = registry.of_column(rest)
    if titles.PREDICTED.fullmatch(rest):
        return titles.PREDICTED
    return (metric.name, selection.split_in(rest)) if metric and not metric.is_cost else rest


def _says_what_it_holds(rest: str, metrics: list[str]) -> bool:
    """Whether what is left of a title without the variant's name is a result, and no other variant's name."""
    is_asked = any(names.closeness(metric, rest) < names.SOME_WORDS for metric in metrics)
    return not rest or is_asked or bool(registry.of_column(rest) or _OUTPUT.fullmatch(rest))


def _may_be_variant(table: Table, title: str, named: str) -> bool:
    """Whether the column holds results, as the column of the `named` variant does."""
    known = titles.any_of(
        titles.LABEL, titles.TRUE_VALUE, titles.ROW_NUMBER, titles.SEED, titles.FOLD, titles.RUN, titles.STEP
    )
    if known.fullmatch(canonical(title)) or summary_kind(title) or table.header.count(title) > 1:
        return False
    if profile.is_measurement(table, title) or profile.is_pass_or_fail(table, title):
        return True
    if ids.is_id_title(title):
        return False
    head = profile.sample_of(table)
    own, others = profile.numbers(head, named), profile.numbers(head, title)
    if own is not None and others is not None and profile.is_measurement(head, named):
        ratio = np.nanmean(np.abs(others)) / np.nanmean(np.abs(own))
        counts = profile.is_counter(head, title) and np.nanmin(others) <= 1
        return not profile.is_whole(head, title) or bool(0.5 < ratio < 2 and not counts)
    if others is not None and not profile.is_whole(head, title):
        return True
    return bool(head.labels(title).isin(head.labels(named).distinct()).mean() > 0.5)


def _siblings(table: Table, rests: list[str], taken: list[str]) -> dict[str, dict[str, str]]:
    """The variants that no claim names, with their columns: beside ours_dice, swin_dice is swin's."""
    found: dict[str, dict[str, str]] = {}
    for title in (title for title in table.header if title not in taken):
        for rest in sorted(rests, key=len, reverse=True):
            if names.closeness(rest, title) == names.SOME_WORDS:
                found.setdefault(names.without(rest, title), {})[title] = rest
                break
            word = next((one for one in names.words(title) if _meaning(one) == _meaning(rest)), None)
            if word and (name := names.without(word, title)) and not selection.split_in(name):
                found.setdefault(name, {})[title] = rest
                break
    return found
