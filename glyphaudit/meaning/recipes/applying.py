"""What a recipe does to a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from glyphaudit.meaning.recipes.matching import fits, holding, titled, values_at
from glyphaudit.meaning.recipes.recipe import Recipe
from glyphaudit.model import ReadError
from glyphaudit.model.reading import Role
from glyphaudit.readers import cells
from glyphaudit.readers.table import Declared, Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage import limits, parsing

ATTEMPT, STATUS = "attempt", "status"


def applied(recipe: Recipe, table: Table, document: Any = None) -> Table:
    """The table as the recipe shapes it, with its roles declared. `document` holds the file's own means."""
    if not len(table):
        raise ReadError("has no rows")
    table = _one_row_an_item(table, titled(table, recipe.lists))
    table = replace(table, header=tuple(recipe.rename.get(title, title) for title in table.header))
    for title in titled(table, recipe.blank_as):
        column = table.column(title)
        table = _with_cells(table, title, Texts.where(column == "", recipe.blank_as.get(title, ""), column))
    roles = _roles(recipe, table)
    if recipe.failed:
        table = _without_failed_scores(recipe, table, roles)
        roles[STATUS] = "status"
    results = [title for title, role in roles.items() if role in ("score", "measure")]
    directions = dict.fromkeys(titled(table, recipe.higher_is_better), True)
    directions |= dict.fromkeys(titled(table, recipe.lower_is_better), False)
    stated = {title: values_at(document, path) for title, path in recipe.means.items() if title in roles}
    means = {
        title: found[0] for title, found in stated.items() if found and isinstance(found[0], int | float)
    }
    declared = Declared(
        source=recipe.name,
        roles=roles,
        aliases=_aliases(recipe, table, results),
        higher_is_better={t: up for t, up in directions.items() if t in results}
        | dict(table.declared.higher_is_better),
        unpaired=recipe.unpaired,
        means=means | dict(table.declared.means),
    )
    # A mean that counts failed calls as 0 says nothing of the rows that are left.
    has_failures = STATUS in roles and bool((table.column(STATUS) == "error").any())
    return replace(table, declared=replace(declared, means={}) if has_failures else declared)


def _roles(recipe: Recipe, table: Table) -> dict[str, Role]:
    """Each column's role, by title. Where two fit, the one that the recipe names first holds."""
    roles = dict(table.declared.roles)
    for role, pattern in recipe.roles_by_cells.items():
        for title in holding(table, "*", pattern):
            roles.setdefault(title, role)
    for role, patterns in recipe.roles.items():
        for title in titled(table, patterns):
            roles.setdefault(title, role)
    return roles


def _aliases(recipe: Recipe, table: Table, results: list[str]) -> dict[str, str]:
    """Each alias with the first score that its pattern fits. A column of the alias's own name wins."""
    found = {}
    for alias, pattern in recipe.aliases.items():
        fitting = [title for title in results if fits(title, pattern)]
        if fitting and not table.has(alias):
            found[alias] = fitting[0]
    return found


def _with_cells(table: Table, title: str, column: Texts) -> Table:
    if title not in table.header:
        return table.with_column(title, column)
    pairs = zip(table.header, table.arrays, strict=True)
    return replace(table, arrays=tuple(column.arrow if own == title else array for own, array in pairs))


def _one_row_an_item(table: Table, titles: list[str]) -> Table:
    """The table with a row for each item of the lists in these columns, or a blank one for no items."""
    if not titles:
        return table
    lists = {title: [_items(cell, title) for cell in table.column(title)] for title in titles}
    counts = [len(items) for items in lists[titles[0]]]
    for title, own in lists.items():
        if list(map(len, own)) != counts:
            raise ReadError(f'has lists of different lengths under "{titles[0]}" and "{title}"')
    limits.within(sum(counts), limits.ROWS, "rows")
    # The lists go first, or each would be copied once for each of its items.
    for title in titles:
        table = _with_cells(table, title, Texts([""] * len(table)))
    sizes = sum(array.nbytes for array in table.arrays) // max(1, len(table)) * sum(counts)
    limits.within(sizes, limits.IN_MEMORY_BYTES, "bytes once each item has the fields around it")
    table = table.take(np.repeat(np.arange(len(table)), counts))
    for title, own in lists.items():
        table = _with_cells(table, title, Texts(cells.cell(item) for items in own for item in items))
    return table


def _items(cell: str, title: str) -> list[Any]:
    if cell and not cell.startswith("["):
        raise ReadError(f'holds "{cell[:40]}" under "{title}", where its recipe expects a list')
    return (parsing.parse_json(cell) if cell else None) or [None]


def _without_failed_scores(recipe: Recipe, table: Table, roles: dict[str, Role]) -> Table:
    """The table with blank scores where a call failed, and a status column that says so."""
    failed = np.zeros(len(table), bool)
    for title, pattern in recipe.failed.items():
        if title in table.header:
            codes, distinct = table.column(title).factorize()
            failed |= np.array([bool(re.fullmatch(pattern, cell, re.DOTALL)) for cell in distinct], bool)[
                codes
            ]
    for title, role in roles.items():
        if role in ("score", "measure") and failed.any():
            table = _with_cells(table, title, Texts.where(failed, "", table.column(title)))
    return _with_cells(table, STATUS, Texts(["ok", "error"])[failed.astype(np.intp)])


def with_attempts(tables: Sequence[Table]) -> list[Table]:
    """The tables of one tool, with a column that counts how often each sample has come so far."""
    seen: Counter[tuple[str, ...]] = Counter()
    numbered = []
    for table in tables:
        key = [title for title, role in table.declared.roles.items() if role in ("variant", "task", "sample")]
        numbers = []
        for row in zip(*map(table.column, key), strict=True):
            seen[row] += 1
            numbers.append(str(seen[row]))
        numbered.append(numbers)
    if max(seen.values(), default=1) == 1:
        return list(tables)
    return [
        replace(
            _with_cells(table, ATTEMPT, Texts(numbers)),
            declared=replace(table.declared, roles={**table.declared.roles, ATTEMPT: "attempt"}),
        )
        for table, numbers in zip(tables, numbered, strict=True)
    ]
