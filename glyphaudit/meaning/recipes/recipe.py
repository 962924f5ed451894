"""What a recipe may say, and the recipes that come with glyphaudit."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import resources
from typing import Any

from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.model.reading import Role
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.files import Files
from glyphaudit.storage.stream import naming

Titles = tuple[str, ...]
"""Titles of columns, in which * stands for any text."""


class Example(Struct, frozen=True, forbid_unknown_fields=True):
    """A small file, and the table that the recipe makes of it."""

    file: str
    text: str
    gives: str = ""
    """As CSV, without the ignored columns."""


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    """One layout of one tool's output. docs/recipes.md describes each field."""

    name: str
    about: str = ""

    keys: tuple[str, ...] = ()
    columns: Titles = ()
    any_column: Titles = ()
    cells: dict[str, str] = {}
    varying: Titles = ()

    refuse: str = ""
    records: str | None = None
    reader: str = ""
    """A function of readers/tools/ as module:name, for a layout that takes logic. With `keys` it is given the
    file, and otherwise the table."""
    lists: Titles = ()
    rename: dict[str, str] = {}
    blank_as: dict[str, str] = {}
    failed: dict[str, str] = {}
    number_attempts: bool = False

    roles: dict[Role, Titles] = {}
    roles_by_cells: dict[Role, str] = {}
    aliases: dict[str, str] = {}
    higher_is_better: Titles = ()
    lower_is_better: Titles = ()
    unpaired: bool = False
    means: dict[str, str] = {}
    not_results: tuple[str, ...] = ()

    example: Example | None = None


_OF_ONE_LAYOUT = (
    "about",
    "keys",
    "columns",
    "any_column",
    "cells",
    "varying",
    "refuse",
    "records",
    "reader",
    "example",
)
"""The fields that an [[also]] does not take over from the top of its file."""


def parse(data: bytes) -> list[Recipe]:
    """The layout at the top of a TOML file, and one for each [[also]] below it."""
    first = parsing.toml_object(data)
    others: list[dict[str, Any]] = parsing.typed(first.pop("also", []), list[dict[str, Any]], "recipe")
    shared = {key: value for key, value in first.items() if key not in _OF_ONE_LAYOUT}
    return [parsing.typed(one, Recipe, "recipe") for one in (first, *(shared | other for other in others))]


@cache
def built_in() -> tuple[Recipe, ...]:
    entries = sorted(resources.files(__package__).iterdir(), key=lambda entry: entry.name)
    return tuple(
        one for entry in entries if entry.name.endswith(".toml") for one in parse(entry.read_bytes())
    )


def load_own(files: Files, paths: Sequence[str]) -> list[Recipe]:
    """The recipes in the files that --recipe names."""
    recipes = []
    for ref in map(files.ref, paths):
        with naming(ref):
            for recipe in parse(files.read(ref, limits.DOCUMENT_BYTES)):
                _check(recipe)
                recipes.append(recipe)
    return recipes


def _check(recipe: Recipe) -> None:
    if recipe.reader:
        raise ReadError(
            'names a "reader", and a recipe of your own runs no code', remedy="Write a plug-in instead."
        )
    if not (recipe.keys or recipe.columns or recipe.any_column or recipe.cells):
        raise ReadError("does not say which files it is for", remedy='Give it "keys" or "columns".')
    if not recipe.keys and (recipe.records is not None or recipe.means):
        raise ReadError('has "records" or "means", which are paths into JSON', remedy='Give it "keys" too.')
    for pattern in (*recipe.cells.values(), *recipe.failed.values(), *recipe.roles_by_cells.values()):
        try:
            re.compile(pattern)
        except re.error as error:
            raise ReadError(f'holds "{pattern}", which is not a regular expression: {error}') from error
