"""What we know of each tool's output: a TOML file for each, and the code that reads files by them."""

import posixpath
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

from glyphaudit.meaning.recipes.applying import applied, with_attempts
from glyphaudit.meaning.recipes.matching import fits, is_for_table, recipe_for
from glyphaudit.meaning.recipes.recipe import Recipe, built_in, load_own
from glyphaudit.meaning.recipes.summaries import as_summary
from glyphaudit.model import ReadError, UsageError
from glyphaudit.readers import folders
from glyphaudit.readers.registry import InputFile, UnknownLayout, read_file
from glyphaudit.readers.table import Table
from glyphaudit.readers.tabular import nested
from glyphaudit.storage.files import Files, attempt
from glyphaudit.storage.stream import naming

__all__ = ["Contents", "Recipe", "built_in", "declared", "load_own", "read", "takes"]

_HAVE_NO_KEYS = (".csv", ".tsv", ".parquet", ".xlsx", ".eval")
_LARGEST_NPZ = 2**24
"""In bytes. A larger one holds predictions or images, and is not read twice to find that out."""


@dataclass(frozen=True)
class Contents:
    """What the files of one argument hold."""

    items: list[tuple[str, Any]]
    """Tables, logs and other content, each after the file that it came from."""
    left_out: dict[str, str]
    """The files of a tool's folder that hold no results, with the reason."""


def read(
    files: Files, refs: Sequence[str], records: str | None = None, own: Sequence[Recipe] = ()
) -> Contents:
    """Each file as its recipe reads it, or else as its format does. --records overrules a recipe's path."""
    inputs = {ref: InputFile(files, ref, records) for ref in refs}
    recipes, left_out = _recognised(list(inputs.values()), own) if records is None else ({}, {})
    for ref in left_out:
        del inputs[ref]
        files.used.discard(ref)
    if not recipes and records is None and folders.are_sample_records(list(inputs.values())):
        first, waiting = next(iter(inputs)), deque(inputs.values())
        inputs.clear()  # so that each file can let go of its bytes
        return Contents([(first, declared(folders.sample_records(waiting), own))], left_out)
    items = []
    for ref in list(inputs):
        file = inputs.pop(ref)  # a file that has been read lets go of its bytes
        items += [(ref, one) for one in _content(file, recipes.get(ref), own)]
    return Contents(_with_attempts(items, own), left_out)


def declared(table: Table, own: Sequence[Recipe] = ()) -> Table:
    """The table as the recipe for its columns shapes it, or as it is where there is none."""
    shaped: Table = _with_attempts([(table.path, _by_columns(table, own))], own)[0][1]
    return shaped


def takes(files: Files, ref: str, own: Sequence[Recipe] = ()) -> bool:
    """Whether a recipe reads this .npz file as a table."""
    return ref.lower().endswith(".npz") and _recipe_of(InputFile(files, ref), own) is not None


def _recipe_of(file: InputFile, own: Sequence[Recipe]) -> Recipe | None:
    name = file.ref.lower()
    if name.endswith(_HAVE_NO_KEYS) or (name.endswith(".npz") and file.files.size(file.ref) > _LARGEST_NPZ):
        return None
    # A file that cannot be parsed may yet be left out. Otherwise its own reader names the cause.
    found = attempt(lambda one: recipe_for(one, (*own, *built_in())), file)
    return None if isinstance(found, ReadError) else found


def _recognised(inputs: list[InputFile], own: Sequence[Recipe]) -> tuple[dict[str, Recipe], dict[str, str]]:
    """By file, the recipe whose keys it holds; and the files that those leave out, with the reason."""
    recipes: dict[str, Recipe] = {}
    strays: dict[str, str] = {}

    def tool_of(ref: str) -> str | None:
        return next((tool for pattern, tool in strays.items() if fits(f"/{ref}", f"*/{pattern}")), None)

    # From the top down, so that the many files below a run's results are never opened.
    for file in sorted(inputs, key=lambda one: one.ref.count(posixpath.sep)):
        if not tool_of(file.ref) and (recipe := _recipe_of(file, own)):
            recipes[file.ref] = recipe
            strays |= dict.fromkeys(recipe.not_results, recipe.name)
    tools = {file.ref: tool_of(file.ref) for file in inputs if file.ref not in recipes}
    return recipes, {ref: f"{tool} writes it beside its results" for ref, tool in tools.items() if tool}


def _content(file: InputFile, recipe: Recipe | None, own: Sequence[Recipe]) -> list[Any]:
    if recipe is None:
        content = [as_summary(file, one) if isinstance(one, Table) else one for one in read_file(file)]
        return [_by_columns(one, own) if isinstance(one, Table) else one for one in content]
    _refuse(recipe, file.ref)
    with naming(file.ref):
        if recipe.reader:
            table = _by_reader(recipe, file, file.ref)
        elif file.suffix == ".json":
            table = nested.read_json(file.json, recipe.records)
        else:
            [table] = read_file(file)
        return [applied(recipe, replace(table, path=file.ref), file.json if file.suffix == ".json" else None)]


def _by_columns(table: Table, own: Sequence[Recipe]) -> Table:
    recipe = next((one for one in (*own, *built_in()) if not one.keys and is_for_table(one, table)), None)
    if recipe is None or table.declared.source:
        return table
    _refuse(recipe, table.path)
    with naming(table.path):
        shaped = _by_reader(recipe, table, table.path) if recipe.reader else table
        return applied(recipe, replace(shaped, path=table.path, variant=table.variant))


def _refuse(recipe: Recipe, path: str) -> None:
    if recipe.refuse:
        raise UsageError(f"{path} {recipe.refuse}")


def _by_reader(recipe: Recipe, source: InputFile | Table, path: str) -> Table:
    try:
        table: Table = resolve_name(f"glyphaudit.readers.tools.{recipe.reader}")(source)
    except UnknownLayout as error:
        raise UsageError(f"{path} {error}") from error
    return table


def _with_attempts(items: list[tuple[str, Any]], own: Sequence[Recipe]) -> list[tuple[str, Any]]:
    """The contents with each sample's attempts numbered across all files, as a tool may write one each."""
    counting = {recipe.name for recipe in (*own, *built_in()) if recipe.number_attempts}
    places = [
        i for i, (_, one) in enumerate(items) if isinstance(one, Table) and one.declared.source in counting
    ]
    numbered = dict(zip(places, with_attempts([items[i][1] for i in places]), strict=True))
    return [(ref, numbered.get(i, one)) for i, (ref, one) in enumerate(items)]
