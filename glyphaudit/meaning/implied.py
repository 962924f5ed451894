"""The options that a table's key implies: its id, its group, its tasks and its slices."""

from msgspec import structs

from glyphaudit.core import Diagnostics
from glyphaudit.meaning import (
    axes,
    columns,
    profile,
    titles,
)
from glyphaudit.meaning.key import Key, RowKind
from glyphaudit.meaning.paths import is_plain, shape
from glyphaudit.meaning.sheet import Sheet
from glyphaudit.meaning.variants import Division
from glyphaudit.model.plan import Plan
from glyphaudit.readers.table import Table

_FEWEST_ITEMS, _MOST_DATA_SETS = 20, 50


def with_options(
    plan: Plan, kind: RowKind, division: Division, sheets: list[Sheet], notes: Diagnostics
) -> Plan:
    """The plan with the id, the group, the task column and the variant column that were inferred."""
    samples, key, table = plan.samples, sheets[0].key, sheets[0].rows.table
    if kind == "samples":
        is_free = not (samples.group or samples.group_pattern or samples.independent or key.of("time"))
        if key.id and not samples.id and key.id != "id":
            notes.infer(f'the id is the column "{key.id}"')
        if is_free and (group := _group_in(key, table)):
            notes.infer(f'samples of one "{group}" are not taken as independent')
            samples = structs.replace(samples, group=group)
        samples = structs.replace(
            samples,
            id=key.id if "+" in (key.id or "") else samples.id,
            repeats="mean" if key.of("attempt") and not axes.are_attempts(plan) else samples.repeats,
            unpaired=samples.unpaired or table.declared.unpaired,
            by=samples.by or _pooled_data_sets(sheets),
        )
    samples = structs.replace(samples, task_column=key.of("task"))
    results = structs.replace(plan.results, variant=division.column)
    return structs.replace(plan, samples=samples, results=results)


def _group_in(key: Key, table: Table) -> str | None:
    """The column of a compound id that groups the samples, as "patient" does in patient+organ.

    None if each part has too few values to be a group.
    """
    parts = [title for title, part in key.parts.items() if part.role == "sample"]
    if len(parts) < 2 or all(key.parts[title].basis != "content" for title in parts):
        return None
    individuals = [title for title in parts if columns.by_name(table, title) == "individual"]
    largest = max(individuals or parts, key=lambda title: profile.n_values(table, title))
    return largest if individuals or _FEWEST_ITEMS <= profile.n_values(table, largest) < len(table) else None


def _pooled_data_sets(sheets: list[Sheet]) -> str | None:
    """The column that names several data sets whose samples are pooled. Each is then shown as a slice."""
    table, key = sheets[0].rows.table, sheets[0].key
    if key.of("task") or not key.id or table.declared.source:
        return None
    folders = [title for title in table.path_parts if is_plain(title) and table.has(title)]
    for title in (*titles.matching(table, titles.TASK), *folders):
        roles = {sheet.roles[title].role if title in sheet.roles else None for sheet in sheets}
        if not roles <= {"sample", "description", "unknown"}:
            continue
        if 1 < profile.n_values(table, title) <= min(_MOST_DATA_SETS, len(table) / _FEWEST_ITEMS):
            are_shards = title in folders and len(set(map(shape, profile.values(table, title)))) == 1
            if not are_shards:
                return title
    return None
