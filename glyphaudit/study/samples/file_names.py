"""Whether two paths name one sample's file, although folders, suffixes and models' names differ."""

import operator
import re
from collections.abc import Callable

from glyphaudit.core import Run
from glyphaudit.meaning.descriptions import model_columns
from glyphaudit.metrics.registry import words
from glyphaudit.readers.texts import Texts

_LOOKED_AT, _MOST_FOLDERS = 200, 4
_OUTPUT = re.compile(r"(out(put)?|pred(iction)?|result|gen(erated|eration)?|run|log|exp(eriment)?|tmp)s?")
_SPLITS = {"train", "val", "test"}


def are_inputs(run: Run, paths: Texts) -> bool:
    """Whether a column holds a file for each sample, in no folder for outputs or for this variant."""
    folders = set(_words(paths[0], 2)) - set(_words(paths[0], 0))
    is_own = folders >= set(words(run.variant)) or any(map(_OUTPUT.fullmatch, folders))
    are_files = re.search(r"[./\\]", paths[0]) and (paths != paths[0]).any()
    return bool(are_files and not is_own and run.copies.max() < 2)


def comparison(sources: list[tuple[Run, Texts]]) -> Callable[[str, str], bool]:
    """A function that says whether two cells of this column name the same file.

    A model's name in all of its files' names is left out. Files under different splits are always different.
    """
    columns = [paths[:: len(paths) // _LOOKED_AT + 1].distinct() for _, paths in sources]
    folders = min(map(_folders_needed, columns)) if all(run.copies.max() < 2 for run, _ in sources) else 0
    ignored: set[str] = set()
    for (run, _), paths in zip(sources, columns, strict=True):
        models = [run.table.column(t)[0] for t in model_columns(run.table)] if run.table else []
        own = set(words(" ".join([run.variant, *models])))
        ignored |= own.intersection(*(_words(path, folders) for path in paths if path))

    splits = [found for paths in columns if (found := _SPLITS.intersection(words(paths[0])))]
    if splits and not set.intersection(*splits):
        return operator.eq

    def telling(path: str) -> list[str]:
        return [word for word in _words(path, folders) if word not in ignored]

    def same(first: str, second: str) -> bool:
        ends_alike = first.split("/")[-1 - folders :] == second.split("/")[-1 - folders :]
        return ends_alike or telling(first) == telling(second)

    return same


def _words(path: str, folders: int) -> list[str]:
    """The words of a file's name, without its suffix or a seed, and those of its last `folders` folders."""
    steps = re.split(r"[/\\]", re.sub(r"(\.[A-Za-z]\w{1,4})+$|seed[_=-]?\d+", "", path))
    return words(" ".join(steps[-1 - folders :]))


def _folders_needed(paths: list[str]) -> int:
    """How many folders it takes to tell these files apart: one for cat/1.jpg and dog/1.jpg."""
    distinct = [len({tuple(_words(path, folders)) for path in paths}) for folders in range(_MOST_FOLDERS)]
    return distinct.index(max(distinct))
