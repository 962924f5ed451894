"""Whether a recipe is for a file, or for a table. Neither looks at more than the start of a large one."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice
from typing import Any

from glyphaudit.meaning.recipes.recipe import Recipe
from glyphaudit.readers.registry import InputFile
from glyphaudit.readers.table import Table
from glyphaudit.storage import parsing, zips

_HEAD_BYTES = 2**20
_FIRST_ENTRIES = 3
_MOST_COLUMNS = 50


def fits(name: str, pattern: str) -> bool:
    """Whether a name is the pattern, in which * stands for any text and nothing else is special."""
    if "*" not in pattern:
        return name == pattern
    return fnmatchcase(name, re.sub(r"([\[?])", r"[\1]", pattern))


def titled(table: Table, patterns: Iterable[str]) -> list[str]:
    """The titles that fit the patterns, in the patterns' order."""
    return list(dict.fromkeys(title for one in patterns for title in table.header if fits(title, one)))


def holding(table: Table, titles: str, cells: str) -> list[str]:
    """The columns of these titles whose first and middle cells match. Summary rows may follow."""
    columns = islice(zip(table.header, table.arrays, strict=True), _MOST_COLUMNS if len(table) else 0)
    return [
        title
        for title, array in columns
        if fits(title, titles)
        and all(re.fullmatch(cells, str(array[row]).strip()) for row in (0, len(array) // 2))
    ]


def is_for_table(recipe: Recipe, table: Table) -> bool:
    """Whether the table has the columns by which the recipe recognises its tool."""
    if not all(titled(table, [pattern]) for pattern in recipe.columns):
        return False
    if recipe.any_column and not titled(table, recipe.any_column):
        return False
    if not all(holding(table, titles, cells) for titles, cells in recipe.cells.items()):
        return False
    with_role = titled(table, (pattern for patterns in recipe.roles.values() for pattern in patterns))
    others = [title for title in titled(table, recipe.varying) if title not in with_role]
    return not recipe.varying or any(len(table.column(title).distinct()) > 1 for title in others)


def recipe_for(file: InputFile, recipes: Iterable[Recipe]) -> Recipe | None:
    """The first recipe whose keys the file holds."""
    if file.suffix == ".npz":
        document: Any = dict.fromkeys(
            name.removesuffix(".npy") for name in zips.open_zip(file.data).namelist()
        )
    elif file.suffix in (".jsonl", ".ndjson") and not parsing.is_json_list(file.data):
        first_line = re.match(rb"\s*[^\r\n]*", file.data)
        document = [parsing.json_value(first_line[0] if first_line else b"")]
    elif file.suffix == ".json":
        # Parsing is spared where the file cannot be a recipe's. COCO's reader has a faster parser.
        head = file.data[:_HEAD_BYTES]
        recipes = [one for one in recipes if one.keys and _first_key(one.keys[0]).encode() in head]
        document = file.json if recipes else None
    else:
        return None
    return next(
        (one for one in recipes if one.keys and all(values_at(document, key) for key in one.keys)), None
    )


def _steps(path: str) -> list[str]:
    return [step for step in path.replace("[]", ".[].").split(".") if step]


@cache
def _first_key(path: str) -> str:
    return next((f'"{step}"' for step in _steps(path) if step not in ("*", "[]")), "")


def values_at(document: Any, path: str) -> list[Any]:
    """What lies at a path such as results[].times, in the first few entries of each list or map."""
    values = [document]
    for step in _steps(path):
        if step == "[]":
            values = [item for one in values if isinstance(one, list) for item in one[:_FIRST_ENTRIES]]
        elif step == "*":
            maps = [one for one in values if isinstance(one, dict)]
            values = [item for one in maps for item in islice(one.values(), _FIRST_ENTRIES)]
        else:
            values = [one[step] for one in values if isinstance(one, dict) and step in one]
    return values
