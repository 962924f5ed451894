"""Look at what a folder holds, and turn it into the variants of a plan."""

import glob
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec import structs

from glyphaudit.meaning import names as matching
from glyphaudit.meaning import paths, recipes, selection
from glyphaudit.meaning.claims import Claim, typed_names
from glyphaudit.meaning.folder import families, owners
from glyphaudit.meaning.folder.items import Item, Kind
from glyphaudit.model import ReadError
from glyphaudit.model.plan import Plan, Truth, Variant, names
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
from glyphaudit.study.loading.loader import Loader, default_names
from glyphaudit.study.training.settings_beside import config_beside

_MANY = 12
"""More arrays or JSON records than this in one folder are samples, and fewer are variants or summaries."""


@dataclass
class Survey:
    plan: Plan
    """With a variant for each that a folder holds, and with the truth and the metadata that lie in it."""
    unused: dict[str, str] = field(default_factory=dict)
    denoted: dict[str, str] = field(default_factory=dict)
    summaries: dict[str, Table] = field(default_factory=dict)


def survey(loader: Loader, claims: Sequence[Claim]) -> Survey:
    """The plan with each folder narrowed to its results, and the only folder divided into its variants."""
    plan, found = loader.plan, Survey(loader.plan)
    if regrouped := _regrouped(plan, claims):
        return regrouped
    variants: list[Variant] = []
    typed = typed_names(claims)
    alone = len(plan.variants) == 1 and not names_one_variant(plan.variants[0], typed)
    for label, spec in zip(default_names(plan.variants), plan.variants, strict=True):
        items = attempt(lambda own: _items(loader, own, typed, alone), spec)
        if isinstance(items, ReadError) or len(items) < 2:
            variants.append(spec)
            continue
        contents = families.choose(
            items, plan, claims, alone, lambda one: config_beside(one.path, loader).config
        )
        found.summaries |= contents.summaries
        found.unused |= contents.unused
        found.denoted |= contents.denoted
        variants += list(_variants(loader, spec, label, contents, items)) or [spec]
        found.plan = _with_references(loader, found.plan, contents)
    found.plan = structs.replace(found.plan, variants=tuple(variants))
    return found


def names_one_variant(spec: Variant, typed: Sequence[str]) -> bool:
    """Whether its name is a variant's. One that the claims do not use only labels files of several."""
    return bool(spec.name) and all(matching.matches(name, [spec.name or ""]) for name in typed)


def _regrouped(plan: Plan, claims: Sequence[Claim]) -> Survey | None:
    """A shell expands a_seed*.csv b_seed*.csv into many arguments. The claim's names put them together."""
    listed = [spec.path for spec in plan.variants if not spec.name and isinstance(spec.path, str)]
    if len(listed) < max(3, len(plan.variants)) or not typed_names(claims):
        return None
    if all(paths.without_numbers(path) == path for path in listed):
        return None
    found = owners.by_names([Item(path, path, "other", (path,)) for path in listed], claims)
    if found is None:
        return None
    variants = [Variant(name=name, path=tuple(one.path for one in own)) for name, own in found[0].items()]
    return Survey(structs.replace(plan, variants=tuple(variants)), denoted=found[1])


def _with_references(loader: Loader, plan: Plan, contents: families.Contents) -> Plan:
    if contents.truth:
        plan = structs.replace(plan, truth=Truth(path=contents.truth))
    if contents.metadata:
        splits = selection.split_columns(loader.table(contents.metadata))
        split = next((title for title, held in splits.items() if "test" in map(str.casefold, held)), None)
        samples = structs.replace(plan.samples, metadata=contents.metadata, split=plan.samples.split or split)
        plan = structs.replace(plan, samples=samples)
    return plan


def _variants(
    loader: Loader, spec: Variant, label: str, contents: families.Contents, items: list[Item]
) -> Iterator[Variant]:
    for name, own in contents.variants.items():
        chosen = set(own)
        is_whole = all(one in chosen or (one.kind == "other" and not _is_readable(one.path)) for one in items)
        if not name and (is_whole or own[0].kind == "training") and not contents.truth:
            yield spec
        else:
            # A log names its own model.
            is_named = own[0].kind == "log" or (len(loader.plan.variants) == 1 and len(own) == 1)
            path = _run_folders(own, contents) if own[0].kind == "training" else [one.path for one in own]
            yield structs.replace(
                spec,
                name=name or (spec.name if is_named else label),
                path=_shortest(loader, path),
            )


def _run_folders(own: list[Item], contents: families.Contents) -> list[str]:
    """The highest folders that hold this variant's logs alone, so that its crashed runs are seen too."""
    foreign = [one.path for items in contents.variants.values() if items is not own for one in items]

    def highest(path: str) -> str:
        above = posixpath.dirname(path)
        is_own = above not in ("", ".", "/") and not any(other.startswith(f"{above}/") for other in foreign)
        return highest(above) if is_own and foreign else path

    return list(dict.fromkeys(highest(one.path) for one in own))


def _shortest(loader: Loader, found: list[str]) -> str | tuple[str, ...]:
    """A glob in place of paths that differ only in their numbers, where it matches just these."""
    if len(found) == 1:
        return found[0]
    pieces = [re.split(r"(\d+)", glob.escape(path)) for path in found]
    if len(set(map(len, pieces))) == 1:
        pattern = "".join(place[0] if len(set(place)) == 1 else "*" for place in zip(*pieces, strict=True))
        wanted = {ref for path in found for ref, _ in loader.files.expand(path)}
        matched = attempt(loader.files.expand, pattern) if "**" not in pattern else None
        if isinstance(matched, list) and {ref for ref, _ in matched} == wanted:
            return pattern
    return tuple(found)


def _is_readable(ref: str) -> bool:
    return ref.lower().endswith((*registry.suffixes(), *arrays.SUFFIXES, *pictures.SUFFIXES))


def _items(loader: Loader, spec: Variant, typed: Sequence[str], alone: bool) -> list[Item]:
    """What the variant's folder holds; nothing if it is a file, or a glob of files."""
    given = names(spec.path)
    if len(given) != 1 or given[0] in loader.in_memory:
        return []
    found = loader.files.expand(given[0])
    is_glob_of_files = glob.has_magic(posixpath.basename(given[0])) and posixpath.splitext(given[0])[1]
    if len(found) < 2 or (is_glob_of_files and not alone):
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
        single += [ref for ref in refs if ref not in set(together)] if together else refs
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
    kinds = {ref: _kind_by_name(loader, ref) for ref in refs}
    contents, left_out, damaged = loader.each_content([ref for ref, kind in kinds.items() if kind is None])
    items = []
    for ref, kind in kinds.items():
        if kind is not None:
            items.append(
                Item(ref, below[ref], kind, (ref,), reason="" if kind != "other" else "it holds no results")
            )
        elif ref in left_out:
            items.append(
                Item(ref, below[ref], "other", (ref,), reason=left_out[ref], is_damaged=ref in damaged)
            )
        else:
            items.append(_item(loader, ref, below[ref], contents[ref]))
    return items


def _kind_by_name(loader: Loader, ref: str) -> Kind | None:
    """None for a file that has to be read."""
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
    return None if _is_readable(ref) else "other"


def _item(loader: Loader, ref: str, name: str, content: object) -> Item:
    if isinstance(content, Table):
        is_log = loader.holds_logs([ref])
        return Item(ref, name, "training" if is_log else "table", (ref,), content)
    if isinstance(content, Log):
        return Item(ref, name, "log", (ref,), task=content.task)
    is_truth = isinstance(content, ObjectList) and content.scores is None
    return Item(ref, name, "annotations" if is_truth else "outputs", (ref,))
