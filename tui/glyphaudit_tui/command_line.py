"""Edits to the words after `glyphaudit`. The workbench changes an audit only by changing its command."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from glyphaudit.model.command_line import without
from glyphaudit.model.options import flag

Words = Sequence[str]
WHOLE_FOLDER = ("compare", ".")
COLUMN_OPTIONS = {
    "variant": "variant",
    "sample": "id",
    "score": "score",
    "label": "label",
    "prediction": "prediction",
    "group": "group",
    "ignored": "ignore",
    "task": "task_column",
    "seed": "seed",
    "step": "step",
    "setting": "differs",
}
"""The option that gives a column each role."""
FILE_OPTIONS = ("truth", "metadata", "report")
_REPEATABLE = ("score", "prediction", "ignore", "differs")


def as_word(path: str) -> str:
    """A path that cannot be taken for an option, or for NAME=PATH."""
    return f"./{path}" if path.startswith("-") or "=" in path else path


def _repeated(key: str, given: Sequence[str]) -> list[str]:
    return [word for value in given for word in (flag(key), value)]


def values(words: Words, key: str) -> list[str]:
    """What an option is given, as `--key value` or `--key=value`."""
    joined = f"{flag(key)}="
    return [
        word if before == flag(key) else word.removeprefix(joined)
        for before, word in pairwise(["", *words])
        if before == flag(key) or word.startswith(joined)
    ]


def with_values(words: Words, key: str, given: Sequence[str]) -> list[str]:
    return [*without(words, [key]), *_repeated(key, given)]


def _without_value(words: Words, keys: Sequence[str], value: str) -> list[str]:
    for key in keys:
        if value in (given := values(words, key)):
            words = with_values(words, key, [one for one in given if one != value])
    return list(words)


def with_role(words: Words, column: str, role: str | None) -> list[str]:
    """The command with the column given this role and no other. With None, its role is inferred again."""
    words = _without_value(words, list(COLUMN_OPTIONS.values()), column)
    if role is None:
        return words
    key = COLUMN_OPTIONS[role]
    if role == "group":
        words = [word for word in words if word != "--independent"]
    return with_values(words, key, [*(values(words, key) if key in _REPEATABLE else ()), column])


def split(words: Words) -> tuple[list[str], list[str]]:
    """The paths that follow the command's name, and all the words from its first option on."""
    paths = list(takewhile(lambda word: not word.startswith("-"), words[1:]))
    return paths, list(words[1 + len(paths) :])


def with_file_role(words: Words, path: str, role: str, others: Sequence[str]) -> list[str]:
    """The command for a folder, with a file, pattern or subfolder given this role.

    `others` are the remaining results, which the command must list once part of the folder is left out.
    """
    paths, options = split(words) if words[0] == "compare" else (["."], [])
    word, whole = as_word(path), paths == ["."]
    options = _without_value(options, FILE_OPTIONS, word)
    marked = [] if whole else [one for one in paths if one != word]
    if role == "baseline":
        paths = [word, *marked]
    elif role == "results":
        paths = paths if word in paths else [*marked, word]
    elif role in FILE_OPTIONS:
        paths, options = marked or ["."], with_values(options, role, [word])
    else:
        paths = marked if word in paths else list(map(as_word, others))
    return ["compare", *(paths or ["."]), *options]
