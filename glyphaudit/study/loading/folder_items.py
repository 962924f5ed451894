"""A first look at each file in a folder: what kind of thing it is, and its table if it has one."""

import glob
import posixpath
from collections.abc import Sequence
from contextlib import suppress

from glyphaudit.meaning import names as matching
from glyphaudit.meaning import paths, recipes
from glyphaudit.meaning.folder.items import Item, Kind
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Variant, names
from glyphaudit.readers import folders, registry, trackers
from glyphaudit.readers.arrays import pictures
from glyphaudit.readers.detections import yolo
from glyphaudit.readers.detections.objects import ObjectList
from glyphaudit.readers.lmeval import layout
from glyphaudit.readers.logs import Log
from glyphaudit.readers.table import Table
from glyphaudit.readers.trackers import mlflow
from glyphaudit.storage import progress
from glyphaudit.storage.files import attempt
from glyphaudit.storage.inventory import MANIFEST_FILES
from glyphaudit.study.loading import arrays, segments
from glyphaudit.study.loading.loader import Loader

_MANY = 12
"""More arrays or JSON records than this in one folder are samples, and fewer are variants or summaries."""


def is_readable(ref: str) -> bool:
    return ref.lower().endswith((*registry.suffixes(), *arrays.SUFFIXES, *pictures.SUFFIXES))


def items_in(loader: Loader, spec: Variant, typed: Sequence[str], is_only_argument: bool) -> list[Item]:
    """What the variant's folder holds; nothing if it is a file, or a glob of files."""
    given = names(spec.path)
    if len(given) != 1 or given[0] in loader.in_memory:
        return []
    found = loader.files.expand(given[0])
    is_glob_of_files = glob.has_magic(posixpath.basename(given[0])) and posixpath.splitext(given[0])[1]
    if len(found) < 2 or (is_glob_of_files and not is_only_argument):
        return []
    below = dict(found)
    if any(mlflow.RUN_FILE.fullmatch(ref) for ref in below):
        return []
    by_folder: dict[str, list[str]] = {}
    for ref in below:
        by_folder.setdefault(posixpath.dirname(ref), []).append(ref)
    items, single = [], []
    for parent, refs in progress.counted(by_folder.items(), "looking at the folders"):
        kind, together = _belong_together(loader, refs, typed)
        if together:
            name = posixpath.dirname(below[together[0]]) or posixpath.basename(parent)
            table = _records(loader, together) if kind == "table" else None
            items.append(Item(parent or ".", name, kind, tuple(together), table, task=""))
        taken = set(together)
        single += [ref for ref in refs if ref not in taken]
    return items + _files(loader, single, below)


def _belong_together(loader: Loader, refs: list[str], typed: Sequence[str]) -> tuple[Kind, list[str]]:
    """The files of one folder that are one thing: masks, boxes, lm-eval's output, or a record a sample."""
    if logs := layout.output_files(refs):
        return "log", logs if sum(ref.endswith(".json") for ref in logs) < 2 else []
    masks = [ref for ref in refs if ref.lower().endswith((*pictures.IMAGES, *pictures.VOLUMES))]
    stacks = [ref for ref in refs if ref.lower().endswith(".npy")]
    if masks or len(stacks) > _MANY or (len(stacks) > 1 and _has_truth_for_each(loader)):
        return "outputs", masks or stacks
    if len(refs) > 2 and yolo.is_folder(loader.files, refs):
        return "outputs", refs
    inputs = [registry.InputFile(loader.files, ref) for ref in refs if ref.endswith(".json")]
    own = list(map(posixpath.basename, refs))
    are_named = bool(typed) and all(0 < len(matching.matches(name, own)) < len(own) for name in typed)
    are_runs = are_named or any(paths.without_numbers(name) != name for name in own)
    if len(inputs) > _MANY and not are_runs and attempt(folders.are_sample_records, inputs) is True:
        return "table", [one.ref for one in inputs]
    return "other", []


def _has_truth_for_each(loader: Loader) -> bool:
    """Whether the truth is a file for each sample, so that the arrays are samples too."""
    return len(loader.files_of(Variant(path=loader.plan.truth.path or ()))) > 1


def _records(loader: Loader, refs: list[str]) -> Table | None:
    found = loader.content(refs)[0][1]
    return found if isinstance(found, Table) else None


def _files(loader: Loader, refs: list[str], below: dict[str, str]) -> list[Item]:
    """An item for each of these files. `below` gives each one's path below the folder."""
    kinds = {ref: _kind_by_name(loader, ref) for ref in refs}
    known = _read_together(loader, [ref for ref, kind in kinds.items() if kind is None])
    contents = {ref: one for ref, one in reversed(known.items) if not getattr(one, "row_files", ())}
    items = []
    for ref in progress.counted(refs, "looking at the files"):
        if kind := kinds[ref]:
            reason = "it holds no results" if kind == "other" else ""
            items.append(Item(ref, below[ref], kind, (ref,), reason=reason))
        elif ref in known.left_out:
            items.append(Item(ref, below[ref], "other", (ref,), reason=known.left_out[ref]))
        elif ref in contents:
            items.append(_item(loader, ref, below[ref], contents[ref]))
        else:
            items.append(_read_item(loader, ref, below[ref]))
    return items


def _read_together(loader: Loader, refs: list[str]) -> recipes.Contents:
    """What JSON files hold as one set, since a tool's recipe knows which of them hold no results.

    Empty if they cannot be read together.
    """
    if len(refs) > 1 and any(ref.lower().endswith(".json") for ref in refs):
        with suppress(ReadError, UsageError):
            return loader.read_together(refs, loader.plan.results.records)
    return recipes.Contents([], {})


def _read_item(loader: Loader, ref: str, name: str) -> Item:
    """The item for one file. If the file cannot be read, the item says why."""
    try:
        content = loader.content([ref])[0][1]
    except ReadError as error:
        return Item(ref, name, "other", (ref,), reason=f"it {error.cause}", is_damaged=True)
    except UsageError as error:
        is_damaged = not isinstance(error.__cause__, registry.UnknownLayout)
        return Item(ref, name, "other", (ref,), reason=str(error), is_damaged=is_damaged)
    return _item(loader, ref, name, content)


def _kind_by_name(loader: Loader, ref: str) -> Kind | None:
    """The kind of file that its name shows; None if it has to be read."""
    if trackers.is_log(ref) or (
        ref.endswith(mlflow.DATABASES) and trackers.holds_training_logs(loader.files, [ref])
    ):
        return "training"
    if posixpath.basename(ref) in MANIFEST_FILES:
        return "other"
    if (
        loader.reads_lines
        and segments.may_be_lines(ref)
        and not ref.lower().endswith((".md", ".toml", ".yaml", ".py"))
    ):
        return "outputs"
    if ref.lower().endswith(arrays.SUFFIXES):
        return None if recipes.takes(loader.files, ref, loader.own_recipes) else "outputs"
    return None if is_readable(ref) else "other"


def _item(loader: Loader, ref: str, name: str, content: object) -> Item:
    if isinstance(content, Table):
        is_log = loader.holds_logs([ref])
        return Item(ref, name, "training" if is_log else "table", (ref,), content)
    if isinstance(content, Log):
        return Item(ref, name, "log", (ref,), task=content.task)
    is_truth = isinstance(content, ObjectList) and content.scores is None
    return Item(ref, name, "annotations" if is_truth else "outputs", (ref,))
