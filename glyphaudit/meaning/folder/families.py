"""Which files of a folder are the results. A family is a set of files that hold the same kind."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations

from msgspec import Struct

from glyphaudit.meaning import names, paths, titles
from glyphaudit.meaning.claims import Claim, typed_names
from glyphaudit.meaning.folder import copies, owners
from glyphaudit.meaning.folder.items import SAMPLES, SUMMARY, Item, gives
from glyphaudit.meaning.folder.owners import ByVariant, Named
from glyphaudit.meaning.measured import NAMELESS
from glyphaudit.model import Question
from glyphaudit.model import plan as planned
from glyphaudit.model.plan import Plan
from glyphaudit.model.sentence import quoted
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers.table import Table

_SPLITS = ("test", "validation", "train")
"""The splits in the order in which they are preferred."""


@dataclass(frozen=True)
class Contents:
    """What each file of a folder is for."""

    variants: dict[str, list[Item]]
    """Each variant's items. The name is "" where the paths do not tell the variants apart."""
    truth: str | None = None
    metadata: str | None = None
    unused: dict[str, str] = field(default_factory=dict)
    """Each file that is not used, with the reason."""
    denoted: dict[str, str] = field(default_factory=dict)
    summaries: dict[str, Table] = field(default_factory=dict)
    """By file of results, the one row of metrics that lies beside it."""
    possible_truths: Sequence[str] = ()
    """The tables that may hold the truth, where the results need one and no file is named as it."""


class _Search(Struct, frozen=True, dict=True):
    """The items of a folder, with all that decides which of them are the results."""

    items: list[Item]
    offered: set[Item]
    """The items that could be results, as against truth, metadata or inputs."""
    plan: Plan
    claims: Sequence[Claim]
    metrics: list[str]
    has_truth: bool
    is_only_argument: bool
    settings: Callable[[Item], Mapping[str, str]]
    truth_has_folders: bool

    @cached_property
    def ranks(self) -> dict[Item, tuple[int, ...]]:
        """A sort key for each item, higher for one that is likelier to hold the results."""
        typed, found = typed_names(self.claims), {}
        for item in self.items:
            is_usable = item.kind != "outputs" or self.has_truth  # pictures with no truth are plots
            is_given = all(gives(item, one, typed) for one in self.metrics)
            has_results = item.table is None or bool(item.results) or (is_given and bool(self.metrics))
            size = len(item.files) if item.table is None else len(item.table)
            found[item] = (is_usable, is_given, has_results, item.level, size)
        return dict(found)


def choose(
    items: list[Item],
    plan: Plan,
    claims: Sequence[Claim],
    is_only_argument: bool,
    settings: Callable[[Item], Mapping[str, str]],
    truth_files: Sequence[str],
) -> Contents:
    """The folder's results by variant, with its truth, its metadata and the files that are not used.

    Only where the folder `is_only_argument` can it hold several variants and their truth.
    `settings` gives the configuration file that lies beside an item.
    """
    given = {
        *map(posixpath.normpath, filter(None, (plan.truth.first, plan.samples.metadata, plan.report.path)))
    }
    readable = [one for one in items if one.kind != "other" and posixpath.normpath(one.path) not in given]
    truths = [one for one in readable if _is_truth(one)] if is_only_argument and len(readable) > 1 else []
    metadata = [
        one
        for one in readable
        if one.table is not None and one.is_named(titles.METADATA_FILE) and not one.results
    ]
    offered = [
        one for one in readable if one not in (*truths, *metadata) and not one.is_named(titles.INPUT_FOLDER)
    ]
    offered = copies.without_selections(offered)
    has_truth = bool(truths or plan.truth.path or plan.samples.metadata or metadata)
    metrics = [*(claim.metric for claim in claims if claim.metric), *plan.results.metrics]
    metrics += planned.names(plan.results.score)
    has_folders = len(set(map(posixpath.dirname, truth_files))) > 1
    search = _Search(
        items, set(offered), plan, claims, metrics, has_truth, is_only_argument, settings, has_folders
    )
    families = list(_families(offered or readable, search))
    if not families:
        return Contents({}, unused={path: one.reason for one in items for path in one.files})
    family, variants, denoted = _audited(families, search)
    variants = {name: copies.without_excerpts(copies.without_copies(own)) for name, own in variants.items()}
    if not has_truth:
        owners.require_same_data(variants, denoted.values())
    needs_truth = any(one.kind == "outputs" or _lacks_truth(one) for one in family) and not plan.truth.path
    truth = next((one for one in truths if needs_truth), None)
    is_unsaid = not (has_truth or plan.results.label or plan.results.score)
    described = next(
        (
            one
            for one in metadata
            if is_only_argument and one.ids & family[0].ids and not plan.samples.metadata
        ),
        None,
    )
    used = {*(one for own in variants.values() for one in own), truth, described}
    unused = {
        path: one.reason or _why_not(one, family[0])
        for one in items
        for path in one.files
        if one not in used and posixpath.normpath(one.path) not in given
    }
    summaries = _summaries({one for own in variants.values() for one in own}, offered)
    return Contents(
        variants,
        truth.path if truth else None,
        described.path if described else None,
        unused,
        denoted,
        summaries,
        _possible_truths(family, offered) if is_unsaid else [],
    )


def _summaries(results: set[Item], items: list[Item]) -> dict[str, Table]:
    """By file of samples, the one-row table of metrics in its folder, where that holds just those two."""
    by_folder: dict[str, list[Item]] = {}
    for item in (one for one in items if one.table is not None and (one.results or one in results)):
        by_folder.setdefault(posixpath.dirname(item.path), []).append(item)
    return {
        one.path: other.table
        for own in by_folder.values()
        for one, other in (permutations(own) if len(own) == 2 else ())
        if other.table and len(other.table) == 1 and one.level == SAMPLES and other not in results
    }


def _is_truth(item: Item) -> bool:
    return item.kind == "annotations" or (
        item.is_named(titles.TRUTH_FILE) and "prediction" not in item.results
    )


def _lacks_truth(item: Item) -> bool:
    if item.table is None or item.results - {"prediction"}:
        return False
    return not titles.matching(item.table, titles.any_of(titles.REFERENCE_TEXT, titles.TRUE_VALUE))


def _possible_truths(family: list[Item], others: list[Item]) -> list[str]:
    """The other tables with the same ids, where the results are only ids and predictions."""
    table, sample_ids = family[0].table, family[0].ids
    if table is None or len(table.header) > 2 or "prediction" not in family[0].results or not sample_ids:
        return []
    return [one.path for one in others if one not in family and not one.results and one.ids >= sample_ids]


def _why_not(item: Item, audited: Item) -> str:
    if item.kind == "table" and item.level < audited.level:
        return "it only summarises results that another file gives row by row"
    return "its columns or samples are not those of the results"


def _rank(family: list[Item], search: _Search) -> tuple[int, ...]:
    """The rank of the family's likeliest item."""
    return max(search.ranks[item] for item in family)


def _families(items: list[Item], search: _Search) -> Iterator[list[Item]]:
    """The sets of items that hold the same kind of results, the likeliest first."""
    order = {item: place for place, item in enumerate(items)}
    rest = sorted(items, key=search.ranks.__getitem__, reverse=True)
    recurring = {name for name, n in Counter(posixpath.basename(one.name) for one in items).items() if n > 1}
    while rest:
        family = {
            item for item in rest if _alike(rest[0], item) and not _are_of_one_run(rest[0], item, recurring)
        }
        yield sorted(family, key=order.__getitem__)
        rest = [item for item in rest if item not in family]


def _are_of_one_run(one: Item, other: Item, recurring: set[str]) -> bool:
    """Whether these are two kinds of file that each run writes, with no column in common.

    `recurring` are the file names that occur in several folders.
    """
    if one.table is None or other.table is None or {*one.table.header} & {*other.table.header}:
        return False
    own, others = (posixpath.basename(item.name) for item in (one, other))
    is_each_in_several = own != others and {own, others} <= recurring
    return is_each_in_several or (one.parts == other.parts and paths.split_in(own) != paths.split_in(others))


def _alike(one: Item, other: Item) -> bool:
    """Whether two items hold the same kind of results.

    Equal columns are enough, so that a variant with the wrong ids is audited and not passed over.
    """
    if one.table is None or other.table is None:
        same_format = posixpath.splitext(one.files[0])[1] == posixpath.splitext(other.files[0])[1]
        return one.kind == other.kind and (same_format or one.kind != "outputs")
    if set(map(canonical, one.table.header)) == set(map(canonical, other.table.header)):
        return True
    if one.table.declared.source or other.table.declared.source:
        return one.table.declared.source == other.table.declared.source
    same_samples = one.ids & other.ids if one.ids and other.ids else len(one.table) == len(other.table)
    own, others = (set(map(canonical, table.header)) for table in (one.table, other.table))
    is_extended = len(own & others) > 1 and (own < others or others < own) and one.results == other.results
    return bool(same_samples and (one.results & other.results or is_extended)) and one.level == other.level


def _audited(families: list[list[Item]], search: _Search) -> tuple[list[Item], ByVariant, dict[str, str]]:
    """The family that the claims are about, its items by variant, and the variant for each claimed name."""
    divided = {id(family): _divided(family, search) for family in families[:1]}

    def holds_variants(family: list[Item]) -> bool:
        if id(family) not in divided:
            try:
                divided[id(family)] = _divided(family, search)
            except Question:  # of files that may never be audited
                divided[id(family)] = None
        return divided[id(family)] is not None

    holding = list(filter(holds_variants, families))
    if not holding:
        family, whole = families[0], _with_its_kind(families[0], search.items)
        return family, *(_by_other_means(whole, search) or ({"": whole}, {}))
    family = _the_one(holding, search)
    found = divided[id(family)]
    assert found is not None
    return family, *found


def _divided(family: list[Item], search: _Search) -> Named | None:
    """The family's items by variant; None if it lacks a variant that the claims name."""
    whole, typed = _with_its_kind(family, search.items), typed_names(search.claims)
    if not search.is_only_argument:
        return {"": whole}, {}
    if not typed:
        return _by_paths(whole, search) or {"": whole}, {}
    if found := owners.by_names(whole, search.claims, _rivals(whole, search)):
        return found
    return ({"": whole}, {}) if any(one.holds(typed) for one in family) else None


def _by_other_means(whole: list[Item], search: _Search) -> Named | None:
    """The items by variant, where their own paths do not hold the claimed names.

    A folder above them all may, or their configuration files. None if nothing tells the variants apart.
    """
    typed = typed_names(search.claims)
    shared = names.matches(typed[0], set.intersection(*(set(one.parts) for one in whole)))
    if len(typed) == len(shared) == 1:
        return {shared[0]: whole}, {typed[0]: shared[0]}
    if whole[0].kind == "table" and (found := owners.by_settings(whole, search.claims, search.settings)):
        return found
    return (divided, {}) if (divided := _by_paths(whole, search)) else None


def _by_paths(whole: list[Item], search: _Search) -> ByVariant | None:
    """The items by the first part in which their paths differ, if that part names variants; else None."""
    if search.plan.results.variant or not owners.are_variants(whole, search.plan, search.truth_has_folders):
        return None
    return owners.by_first_part(whole)


def _rivals(whole: list[Item], search: _Search) -> list[Item]:
    """Files of another form that may hold a further variant: results for the same samples, or damaged."""
    first, chosen = whole[0], set(whole)
    suffixes = {posixpath.splitext(one.path)[1] for one in whole}
    depths = {one.name.count("/") for one in whole}

    def may_be_rival(item: Item) -> bool:
        if item.is_damaged:
            return posixpath.splitext(item.path)[1] in suffixes and item.name.count("/") in depths
        if item not in search.offered or item.table is None or first.table is None:
            return False
        has_results = item.results or item.table.has(NAMELESS)
        return bool(has_results) and len(item.ids & first.ids) * 2 > len(first.ids) > 0

    return [item for item in search.items if item not in chosen and may_be_rival(item)]


def _the_one(families: list[list[Item]], search: _Search) -> list[Item]:
    """The family that holds the data that the claims are about. Asks where several could."""
    likeliest = _rank(families[0], search)[:3]
    families = [family for family in families if _rank(family, search)[:3] == likeliest]
    values = search.claims[0].on if search.claims else ()
    chosen = [family for family in families if any(_is_on(family, value) for value in values)]
    families = [one for one in chosen if all(_is_on(one, value) for value in values)] or chosen or families
    splits = [_split(family, search) for family in families]
    best = next((split for split in _SPLITS if split in splits), None)
    first, *rest = (family for family, split in zip(families, splits, strict=True) if split in (best, None))
    equals = [family for family in rest if _is_as_likely(family, first, search)]
    if equals and search.claims:
        raise _which_family([first, *equals], search)
    return first


def _is_on(family: list[Item], value: str) -> bool:
    return any(names.matches(value, [one.name]) or one.holds([value]) for one in family)


def _split(family: list[Item], search: _Search) -> str | None:
    """The family's split that is nearest to the test set; None if one of its items names no split."""
    held = {one.split(search.metrics) for one in family}
    return None if None in held else next(split for split in _SPLITS if split in held)


def _is_as_likely(family: list[Item], first: list[Item], search: _Search) -> bool:
    """Whether the family could as well be the results as `first`: only its size differs."""
    one, other = family[0], first[0]
    if "training" in (one.kind, other.kind):
        return False  # the reader of logs joins a run's files
    if one.table is None or other.table is None or _rank(family, search)[:4] != _rank(first, search)[:4]:
        return False
    are_copies = len(one.table) == len(other.table) and one.parts == other.parts
    return bool(one.results & other.results) and one.level != SUMMARY and not are_copies


def _which_family(families: list[list[Item]], search: _Search) -> Question:
    held = [
        set.intersection(*(set(names.words(" ".join(paths.parts(one.name)))) for one in own))
        for own in families
    ]
    telling = [sorted(own.difference(*(other for other in held if other is not own))) for own in held]
    shown = listing((paths.pattern([one.path for one in family]) for family in families), word="or")
    claim = search.claims[0]
    can_choose = all(telling) and claim.sentence is not None and not claim.on
    return Question(
        f"The results could be {shown}, whose columns differ. "
        + (
            'Say which with "on" in the claim, or name the files.'
            if can_choose
            else "Name the files to audit."
        ),
        [{"claim": f"{claim.written.rstrip('. ')} on {quoted(own[0])}"} for own in telling if can_choose],
        is_complete=can_choose,
    )


def _with_its_kind(family: list[Item], items: list[Item]) -> list[Item]:
    """The family, with the files that are named as its members are, even if they cannot be read."""
    shapes = {paths.shape(one.name) for one in family}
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
        return paths.shape(item.name) in shapes or is_namesake or is_damaged

    chosen = set(family)
    return [item for item in items if item in chosen or belongs(item)]
