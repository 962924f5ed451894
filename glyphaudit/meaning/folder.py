"""Which files of a folder are the results, and whose."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from glyphaudit.meaning import axes, ids, names, paths, profile, selection, titles, training
from glyphaudit.meaning.claims import Claim, find_names, typed_names
from glyphaudit.metrics import registry
from glyphaudit.model import plan as planned
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import fold
from glyphaudit.readers import trackers
from glyphaudit.readers.table import Table

Kind = Literal["table", "outputs", "annotations", "log", "training", "other"]
"""outputs are masks, arrays, detections or lines of text, which need a truth; log is an evaluation log."""
_SUMMARY, _STEPS, _RUNS, _SAMPLES = range(4)
"""What a file's rows are. The finest that gives the claim's metric is audited."""


@dataclass(frozen=True, eq=False)
class Item:
    """A file, or a folder whose files belong together as masks do."""

    path: str
    name: str
    """Its path below the folder."""
    kind: Kind
    files: tuple[str, ...]
    table: Table | None = None
    task: str | None = None
    reason: str = ""
    """Why it cannot be read."""

    @cached_property
    def ids(self) -> frozenset[str]:
        if self.table is None:
            return frozenset(map(posixpath.basename, self.files) if len(self.files) > 1 else ())
        head = self.table.head(profile.LOOKED_AT)
        title = ids.of_reference(head, Plan(version=1), None)
        return frozenset(head.names(title).distinct() if title else ())

    @cached_property
    def results(self) -> frozenset[str]:
        """The registered metrics among its columns, and "prediction" if it holds any."""
        if self.table is None:
            return frozenset()
        found = {one.name for one in map(registry.of_column, self.table.header) if one and not one.is_cost}
        outputs = titles.any_of(titles.OUTPUT_TEXT, titles.PREDICTED_VALUE, titles.PROBABILITY)
        declared = set(self.table.declared.roles.values()) & {"score", "prediction"}
        return frozenset(
            found | declared | ({"prediction"} if titles.matching(self.table, outputs) else set())
        )

    def is_named(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.fullmatch(fold(paths.parts(self.name)[-1])))


@dataclass(frozen=True)
class Contents:
    variants: dict[str, list[Item]]
    """With the name "" where the results are not divided by their paths."""
    truth: str | None = None
    metadata: str | None = None
    unused: dict[str, str] = field(default_factory=dict)
    """Each file that is not used, with the reason."""
    denoted: dict[str, str] = field(default_factory=dict)


def choose(items: list[Item], plan: Plan, claims: Sequence[Claim], alone: bool) -> Contents:
    """`alone` says that the folder is all that is compared, so that it may hold variants and their truth."""
    given = {
        *map(posixpath.normpath, filter(None, (plan.truth.first, plan.samples.metadata, plan.report.path)))
    }
    readable = [one for one in items if one.kind != "other" and posixpath.normpath(one.path) not in given]
    truths = [one for one in readable if _is_truth(one)] if alone and len(readable) > 1 else []
    metadata = [
        one
        for one in readable
        if one.table is not None and one.is_named(titles.METADATA_FILE) and not one.results
    ]
    offered = [
        one for one in readable if one not in (*truths, *metadata) and not one.is_named(titles.INPUT_FOLDER)
    ]
    has_truth = bool(truths or plan.truth.path or plan.samples.metadata or metadata)
    metrics = [*(claim.metric for claim in claims if claim.metric), *plan.results.metrics]
    metrics += planned.names(plan.results.score)
    families = list(_families(offered or readable, metrics, has_truth))
    if not families:
        return Contents({}, unused={path: one.reason for one in items for path in one.files})
    family, variants, denoted = _audited(families, items, plan, claims, alone)
    variants = {name: _without_copies(own) for name, own in variants.items()}
    needs_truth = any(one.kind == "outputs" or _lacks_truth(one) for one in family) and not plan.truth.path
    truth = next((one for one in truths if needs_truth), None)
    described = next(
        (one for one in metadata if alone and one.ids & family[0].ids and not plan.samples.metadata), None
    )
    used = [*(one for own in variants.values() for one in own), truth, described]
    unused = {
        path: one.reason or _why_not(one, family[0])
        for one in items
        for path in one.files
        if one not in used and posixpath.normpath(one.path) not in given
    }
    return Contents(
        variants, truth.path if truth else None, described.path if described else None, unused, denoted
    )


def _without_copies(items: list[Item]) -> list[Item]:
    """Tables that were saved in two formats, with as many rows in each, count once."""
    by_format: dict[str, list[Item]] = {}
    for item in items:
        by_format.setdefault(posixpath.splitext(item.path)[1], []).append(item)
    if len(by_format) < 2 or any(item.table is None for item in items):
        return items
    sizes = {sum(len(item.table or ()) for item in own) for own in by_format.values()}
    stems = [{posixpath.splitext(item.path)[0] for item in own} for own in by_format.values()]
    is_split_otherwise = len(set(map(len, stems))) > 1
    are_copies = len(sizes) == 1 and (is_split_otherwise or all(own == stems[0] for own in stems))
    return min(by_format.values(), key=len) if are_copies else items


def _is_truth(item: Item) -> bool:
    return item.kind == "annotations" or (
        item.is_named(titles.TRUTH_FILE) and "prediction" not in item.results
    )


def _lacks_truth(item: Item) -> bool:
    if item.table is None or item.results - {"prediction"}:
        return False
    return not titles.matching(item.table, titles.any_of(titles.REFERENCE_TEXT, titles.TRUE_VALUE))


def _why_not(item: Item, audited: Item) -> str:
    if item.kind == "table" and _level(item) < _level(audited):
        return "the results are read from finer rows"
    return "its columns or samples are not those of the results"


def _level(item: Item) -> int:
    if item.kind == "training":
        return _STEPS
    if (table := item.table) is None:
        return _SAMPLES
    head = table.head(profile.LOOKED_AT)
    roles = {part.role for part in axes.named(head, Plan(version=1), (), of_runs=False).values()}
    title = ids.by_title(head, set())
    if (
        (title and not ids.is_row_number(title) and len(table) > 1)
        or titles.matching(table, titles.LABEL)
        or "sample" in roles
    ):
        return _SAMPLES
    if "step" in roles:
        return _STEPS
    if roles & {"seed", "fold"} or (len(table) == 1 and paths.without_numbers(item.name) != item.name):
        return _RUNS
    variants = titles.matching(table, titles.CONFIGURATION)
    is_summary = len(table) == 1 or any(profile.n_values(table, one) * 2 > len(table) for one in variants)
    return _SUMMARY if is_summary else _SAMPLES


def _gives(item: Item, metric: str) -> bool:
    """Whether the item may give the metric, as far as a first look shows."""
    if item.table is None:
        return item.kind != "outputs" or any(one.kind for one in registry.named(metric))
    table, known = item.table, registry.of_column(metric)
    # A configuration's one row may name the metric too, as in monitor.val_acc = "max".
    header = [title for title in table.header if len(table) > 1 or table.is_numeric(title)]
    if training.metrics_named(metric, (*header, *table.declared.aliases)):
        return True
    # val_acc is a logged curve, which no table of predictions gives.
    is_computed = known and not registry.SPLITS & set(names.words(metric))
    if is_computed and ("prediction" in item.results or "score" in item.results):
        return True
    columns = titles.matching(table, titles.METRIC)
    return any(names.matches(metric.partition("@")[0], profile.values(table, title)) for title in columns)


def _families(items: list[Item], metrics: list[str], has_truth: bool) -> Iterator[list[Item]]:
    """The sets of items that hold the same kind of results, the likeliest first."""

    def rank(item: Item) -> tuple[int, ...]:
        is_usable = item.kind != "outputs" or has_truth  # pictures with no truth are plots
        gives = all(_gives(item, one) for one in metrics)
        has_results = item.table is None or bool(item.results) or (gives and bool(metrics))
        size = len(item.files) if item.table is None else len(item.table)
        return is_usable, gives, has_results, _level(item), size

    order = {item: place for place, item in enumerate(items)}
    rest = sorted(items, key=rank, reverse=True)
    while rest:
        family = [item for item in rest if _alike(rest[0], item)]
        yield sorted(family, key=order.__getitem__)
        rest = [item for item in rest if item not in set(family)]


def _alike(one: Item, other: Item) -> bool:
    """Equal columns are enough, so that a variant with the wrong ids is audited and not passed over."""
    if one.table is None or other.table is None:
        same_format = posixpath.splitext(one.files[0])[1] == posixpath.splitext(other.files[0])[1]
        return one.kind == other.kind and (same_format or one.kind != "outputs")
    if set(map(fold, one.table.header)) == set(map(fold, other.table.header)):
        return True
    if one.table.declared.source or other.table.declared.source:
        return one.table.declared.source == other.table.declared.source
    same_samples = one.ids & other.ids if one.ids and other.ids else len(one.table) == len(other.table)
    own, others = (set(map(fold, table.header)) for table in (one.table, other.table))
    is_extended = len(own & others) > 1 and (own < others or others < own) and one.results == other.results
    return bool(same_samples and (one.results & other.results or is_extended)) and _level(one) == _level(
        other
    )


def _audited(
    families: list[list[Item]], items: list[Item], plan: Plan, claims: Sequence[Claim], alone: bool
) -> tuple[list[Item], dict[str, list[Item]], dict[str, str]]:
    """The first family that holds the claims' variants, its items by variant, and what the names denote."""
    typed = typed_names(claims)
    for family in families if alone and typed else ():
        whole = _with_its_kind(family, items)
        if found := by_names(whole, claims):
            return family, *found
        if any(_holds_names(one, typed) for one in family):
            return family, {"": whole}, {}
    whole = _with_its_kind(families[0], items)
    divided = (
        _by_first_part(whole) if alone and not plan.results.variant and _are_variants(whole, plan) else None
    )
    return families[0], divided or {"": whole}, {}


def _with_its_kind(family: list[Item], items: list[Item]) -> list[Item]:
    """A file that is named as the results are belongs to them, even if it is damaged and cannot be read."""
    shapes = {_shape(one.name) for one in family}
    telling = names.telling_parts([paths.parts(one.name)[-1] for one in family])
    ends = {posixpath.basename(one.name).removeprefix(own) for one, own in zip(family, telling, strict=True)}
    same_end = (
        next(iter(ends))
        if len(ends) == 1 and len(family) > 1 and not next(iter(ends)).startswith(".")
        else None
    )
    depths = {one.name.count("/") for one in family}

    def belongs(item: Item) -> bool:
        if item.kind not in ("table", "other") or family[0].kind not in ("table", "training"):
            return False
        basename = posixpath.basename(item.name)
        is_namesake = (
            any(basename == posixpath.basename(one.name) for one in family) and item.name.count("/") in depths
        )
        is_damaged = item.kind == "other" and bool(same_end) and basename.endswith(same_end or "")
        return _shape(item.name) in shapes or is_namesake or is_damaged

    chosen = set(family)
    return [item for item in items if item in chosen or belongs(item)]


def _shape(path: str) -> str:
    return re.sub(r"\d+", "#", path)


def _holds_names(item: Item, typed: list[str]) -> bool:
    if item.table is None:
        return False
    held = [list(item.table.header), *selection.categories(item.table).values()]
    return any(all(names.matches(name, own) for name in typed) for own in held)


def _parts(item: Item) -> list[str]:
    """Each part of its path, less what says which seed, fold or split it is."""
    parts = trackers.run_parts(item.name) if trackers.is_log(item.name) else paths.parts(item.name)
    return [paths.without_axes(part) for part in parts]


def by_names(
    items: list[Item], claims: Sequence[Claim]
) -> tuple[dict[str, list[Item]], dict[str, str]] | None:
    """The items by variant, and the variant that each typed name denotes; None if the paths lack a name."""
    typed = typed_names(claims)
    for depth in range(max(len(_parts(item)) for item in items)):
        by_part: dict[str, list[Item]] = {}
        for item in items:
            if part := "".join(_parts(item)[depth : depth + 1]):
                by_part.setdefault(part, []).append(item)
        if len(by_part) < 2:
            continue
        short = dict(zip(by_part, names.telling_parts(list(by_part)), strict=True))
        if merged := _across_a_grid(typed, by_part):
            return merged, {name: name for name in typed}
        if denoted := find_names(claims, {short[part]: {part, short[part]} for part in by_part}):
            return {short[part]: own for part, own in by_part.items()}, denoted
    return None


def _across_a_grid(typed: list[str], by_part: dict[str, list[Item]]) -> dict[str, list[Item]] | None:
    """unet_cifar, unet_mnist, swin_cifar and swin_mnist are two variants, each on the same two data sets."""
    matched = {name: names.matches(name, by_part) for name in typed}
    rests = {frozenset(names.without(name, part) for part in own) for name, own in matched.items()}
    # So are td3_0, td3_1 and so on one variant, if the name leaves only a number.
    are_numbered = all(len(own) > 1 and len(set(map(_shape, own))) == 1 for own in matched.values())
    is_grid = len(typed) > 1 and len(rests) == 1 and len(next(iter(rests))) > 1
    if not is_grid and not are_numbered:
        return None
    return {name: [item for part in own for item in by_part[part]] for name, own in matched.items()}


def _by_first_part(items: list[Item]) -> dict[str, list[Item]] | None:
    """By the first part of the paths in which they differ."""
    for depth in range(max(len(_parts(item)) for item in items)):
        parts = ["".join(_parts(item)[depth : depth + 1]) for item in items]
        if len(set(parts)) > 1 and all(parts) and not all(map(selection.split_of, parts)):
            found: dict[str, list[Item]] = {}
            for name, item in zip(names.telling_parts(parts), items, strict=True):
                found.setdefault(name, []).append(item)
            return found
    return None


def _are_variants(items: list[Item], plan: Plan) -> bool:
    """Whether the paths part variants, which hold the same samples, and not shards or tasks of one."""
    groups = list((_by_first_part(items) or {}).values())
    if len(groups) < 2:
        return False
    first, second = groups[0][0], groups[1][0]
    if first.kind == "log":
        return {one.task for one in groups[0]} & {one.task for one in groups[1]} != set()
    if first.kind == "outputs":
        return len(first.files) == 1 or not plan.truth.path
    if first.table is None or second.table is None:
        return True
    if titles.varying(first.table.head(profile.LOOKED_AT), titles.VARIANT) or plan.samples.task_column:
        return False
    held = [frozenset().union(*(one.ids for one in group)) for group in groups]
    if all(held) and _level(first) == _SAMPLES:
        return sum(map(len, held)) > len(frozenset().union(*held))
    return _shape(first.name) != _shape(second.name) and (len(first.table) > 1 or len(groups[0]) > 1)
