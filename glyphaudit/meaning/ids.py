"""The column that says which sample, or which run, a row is."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from glyphaudit.core import Diagnostics
from glyphaudit.meaning import profile, prose, titles
from glyphaudit.meaning.axes import Part
from glyphaudit.model import ReadError
from glyphaudit.model.plan import Plan, names, where_columns
from glyphaudit.model.reading import Basis
from glyphaudit.model.words import canonical
from glyphaudit.readers.table import UNNAMED, Table
from glyphaudit.readers.texts import Texts

_BARE_ID, _INDEX = re.compile("ids?"), re.compile("index|idx")


def is_id_title(title: str) -> bool:
    return any(
        pattern.fullmatch(canonical(title))
        for pattern in (_BARE_ID, titles.ID, titles.INDIVIDUAL, titles.ANY_ID)
    )


def is_row_number(title: str) -> bool:
    return bool(titles.ROW_NUMBER.fullmatch(canonical(title)))


def declared_columns(plan: Plan) -> set[str]:
    """The canonical titles of the columns to which the plan gives a role."""
    samples, results = plan.samples, plan.results
    roles = [
        *(samples.seed, samples.task_column, results.step, *names(samples.ignore)),
        *(samples.group, samples.strata, samples.view, samples.split, samples.by),
        *where_columns(samples.where),
        *(results.variant, results.label, *names(results.score), *names(results.prediction)),
    ]
    return {canonical(name) for name in roles if name}


def columns(
    table: Table, others: Sequence[Table], plan: Plan, named: Collection[str], taken: Collection[str]
) -> dict[str, Part]:
    """The columns that name the samples; none where no single column does. `named` are the other axes."""
    if levels := _index_levels(table, named):
        return {title: _part(table, title, "format") for title in levels}
    aside = declared_columns(plan) - {"id"} | set(map(canonical, (*named, *taken)))
    aside |= {canonical(title) for title, role in table.declared.roles.items() if role != "sample"}
    if found := by_title(table, aside):
        return {found: _part(table, found, "name")}
    tasks = [t for t in titles.matching(table, titles.TASK, declared_columns(plan)) if t in named]
    if found := next((title for title in tasks if profile.n_values(table, title) == len(table)), None):
        return {found: Part("sample", "name")}  # a table with one result for each data set
    if found := _by_content(table, others, plan, aside):
        return {found: _part(table, found, "content")}
    return {}


def _part(table: Table, title: str, basis: Basis) -> Part:
    return Part("time" if profile.is_time(table, title) else "sample", basis)


def _index_levels(table: Table, named: Collection[str]) -> list[str]:
    """The levels of a pandas index, less those that name the variant, the task or the seed."""
    levels = table.index.split("+") if table.index else []
    rest = [title for title in levels if title not in named and profile.n_values(table, title) > 1]
    if rest != levels and all(title.startswith("level_") for title in rest) and table.has("id"):
        return []
    return rest


def _is_varied(table: Table, title: str) -> bool:
    head = table.head(5000)
    return profile.n_values(head, title) > max(1, len(head) * 0.4)


def by_title(table: Table, aside: set[str]) -> str | None:
    """The column whose title says that it holds ids, other than those set `aside`; None if none does."""
    if "id" in table.header and "id" not in aside:
        return "id"
    found = titles.matching(table, _BARE_ID, aside) or titles.matching(table, titles.ID, aside)
    # Of several, the finest one: the others then join the key, or must agree between the variants.
    found = found or titles.matching(table, _INDEX, aside)
    return _finest(table, found)


def _finest(table: Table, found: list[str]) -> str | None:
    """The column with the most different values; None if none was found."""
    if len(found) < 2:
        return next(iter(found), None)
    sample = profile.sample_of(table)
    return max(found, key=lambda title: profile.n_values(sample, title))


def _by_content(table: Table, others: Sequence[Table], plan: Plan, aside: set[str]) -> str | None:
    """A column of varied text that could hold ids, or else pandas' unnamed index; None if neither."""
    results = [titles.LABEL, titles.PREDICTED, titles.PROBABILITY, re.compile("value")]
    if prose.is_scored_as_text(table, plan):
        results += [titles.OUTPUT_TEXT, titles.REFERENCE_TEXT, titles.PLAIN_TEXT, titles.SOURCE_TEXT]
        aside = aside | {canonical(title) for title in table.header if prose.has_spaces(table.column(title))}
    free = [
        t
        for t in table.header
        if canonical(t) not in aside and not titles.any_of(*results).fullmatch(canonical(t))
    ]
    varied = [t for t in free if (is_id_title(t) or not table.is_numeric(t)) and _is_varied(table, t)]
    # A model's outputs vary too, but another model's are not the same.
    shared = [title for title in varied if _is_shared(table, others, title)]
    likely = [title for title in varied if is_id_title(title) or titles.FILE.fullmatch(canonical(title))]
    if found := [title for title in likely if title in shared] or likely or shared or varied:
        short = [title for title in found if not prose.has_spaces(table.column(title))]
        if likely or shared or (len(found) == 1 and short):
            return _finest(table, short or found)
    if (
        table.header[0] != UNNAMED
        or not table.is_numeric(UNNAMED)
        or len(table) < 2
        or canonical(UNNAMED) in aside
    ):
        return None
    # Plain row numbers say nothing about another file's ids, nor about another variant's in the same file.
    counted = table.column(UNNAMED).tolist() == list(map(str, range(len(table))))
    is_of_file = any(other.path == table.path for other in others) and not _is_shared(table, others, UNNAMED)
    return None if is_of_file or (counted and (plan.samples.metadata or plan.truth.path)) else UNNAMED


def _is_shared(table: Table, others: Sequence[Table], title: str) -> bool:
    own = table.head(200).names(title)
    return all(other.has(title) and own.isin(other.names(title)).mean() > 0.2 for other in others[:3])


def run_column(table: Table, taken: Collection[str]) -> tuple[str, Part]:
    """The column that tells the runs apart, and its role, where no title says "seed" or "fold"."""
    found = titles.matching(table, titles.any_of(titles.SEED, titles.RUN), taken)
    if not found and table.index:
        return table.index, Part("seed", "format")
    offered = [
        title for title in table.header if title not in taken and not profile.is_measurement(table, title)
    ]
    return titles.choose("seed", "id", table, found[:1], among=offered), Part("seed", "name")


def of_reference(table: Table, plan: Plan, given: str | None) -> str | None:
    """The id column of the truth or of the metadata. None means that its rows carry no ids."""
    if given:
        table.column(given)
        return given
    return "+".join(columns(table, [], plan, [], [])) or None


def of_metadata(metadata: Table, plan: Plan, needed: bool, diagnostics: Diagnostics) -> Texts:
    """The metadata's ids; its row numbers where it has none and none are `needed`."""
    spec = plan.samples
    given, key = spec.metadata_id, "metadata_id"
    if not given and spec.id and metadata.has(spec.id):
        given, key = spec.id, "id"
    if given:
        diagnostics.use(key)
    name = of_reference(metadata, plan, given)
    if name is None and needed:
        titles.choose("sample id", "metadata_id", metadata, [])
    return read(metadata, name) if name else Texts(map(str, range(len(metadata))))


def read(table: Table, name: str) -> Texts:
    """The ids in a column. Raises ReadError if one is blank."""
    found = table.names(name)
    if (blank := np.flatnonzero(found == "")).size:
        raise ReadError(
            f'has no id in column "{name}" at {table.place(blank[0])}',
            table.path,
            'Give every row an id, or remove the row. A row of means is named "mean".',
        )
    return found
