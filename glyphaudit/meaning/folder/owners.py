"""Whose the results in a folder are: by the parts of their paths, or by their configurations."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from glyphaudit.meaning import names, paths, profile, selection, titles, variants
from glyphaudit.meaning.claims import Claim, find_names, need_every_variant, typed_names
from glyphaudit.meaning.folder.items import SAMPLES, Item
from glyphaudit.metrics import registry
from glyphaudit.model import Question
from glyphaudit.model.plan import Plan
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts

_TRUTH = titles.any_of(titles.LABEL, titles.TRUE_VALUE, titles.REFERENCE_TEXT)
_FOR_RESULTS = re.compile(
    r"(result|metric|score|pred|prediction|output|eval|evaluation|log|run|baseline|model)s?|final"
)
ByVariant = dict[str, list[Item]]
Named = tuple[ByVariant, dict[str, str]]
"""The items by variant, and the variant that each name in the claims denotes."""


def by_names(items: list[Item], claims: Sequence[Claim], rivals: Sequence[Item] = ()) -> Named | None:
    """The items by variant, going by the claims' names in their paths; None if a name is in no path.

    Each of the `rivals` is included only if it is a variant of its own.
    """
    typed = typed_names(claims)
    for by_part in _groupings(items, typed, rivals):
        if merged := _across_a_grid(typed, by_part):
            return merged, {name: name for name in typed}
        by_part = _on_claimed_data(by_part, claims)
        short = dict(zip(by_part, names.telling_parts(list(by_part)), strict=True))
        if denoted := find_names(claims, {short[part]: {part, short[part]} for part in by_part}):
            return {short[part]: own for part, own in by_part.items()}, denoted
    return None


def _on_claimed_data(by_part: ByVariant, claims: Sequence[Claim]) -> ByVariant:
    """The items of the data set that the claim is on: under "on ft06", gin_ft06 becomes gin."""
    values = claims[0].on
    if len(values) != 1 or need_every_variant(claims):
        return by_part
    held = [part for part in by_part if names.closeness(values[0], part) == names.SOME_WORDS]
    found = {names.without(values[0], part): by_part[part] for part in held}
    is_enough = len(found) == len(held) and all(names.matches(name, found) for name in typed_names(claims))
    return found if is_enough else by_part


def _groupings(items: list[Item], typed: list[str], rivals: Sequence[Item]) -> Iterator[ByVariant]:
    """The ways to group the items, one for each part of their paths that differs between them.

    Paths of unequal depth are first aligned at their ends.
    """
    parts = {item: item.parts for item in (*items, *rivals)}
    filled = {item: list(filter(None, own)) for item, own in parts.items()}
    depths = {len(filled[item]) for item in items}
    for depth in range(-1, -min(depths) - 1, -1) if len(depths) > 1 else ():
        by_part = _by_part(items, rivals, filled, depth)
        # ours/old/scores.csv is no variant "old", since a part above names its variant.
        if len(by_part) > 1 and not any(
            names.matches(n, filled[one][:depth]) for n in typed for one in items
        ):
            yield by_part
    # The numbers count last, where run1 and run2 are themselves the variants.
    for own in (parts, {item: paths.parts(item.name) for item in parts}):
        for depth in range(max(len(own[item]) for item in items)):
            if len(by_part := _by_part(items, rivals, own, depth)) > 1:
                yield by_part


def _by_part(
    items: list[Item], rivals: Sequence[Item], parts: dict[Item, list[str]], depth: int
) -> ByVariant:
    def grouped(some: Sequence[Item]) -> ByVariant:
        found: ByVariant = {}
        for item in some:
            if part := "".join(parts[item][depth:][:1]):
                found.setdefault(part, []).append(item)
        return found

    own = grouped(items)
    # ours_errors.csv is a further file of ours, and no rival.
    further = {
        p: held for p, held in grouped(rivals).items() if not any(names.matches(one, [p]) for one in own)
    }
    return own | further


def _across_a_grid(typed: list[str], by_part: ByVariant) -> ByVariant | None:
    """The items by variant, where one part of the paths names both the variant and a data set or run.

    unet_cifar, unet_mnist, swin_cifar and swin_mnist are two variants. None if the parts form no such grid.
    """
    matched = {name: names.matches(name, by_part) for name in typed}
    rests = {frozenset(names.without(name, part) for part in own) for name, own in matched.items()}
    # So are td3_0, td3_1 and so on one variant, if the name leaves only a number.
    are_numbered = all(len(own) > 1 and len(set(map(paths.shape, own))) == 1 for own in matched.values())
    shared = next(iter(rests)) if len(rests) == 1 else frozenset()
    others: dict[str, list[str]] = {}
    for part in (part for part in by_part if not any(part in own for own in matched.values())):
        others.setdefault(_without_rest(part, shared, are_numbered), []).append(part)
    has_fellow = len(typed) > 1 or any(len(own) == len(shared) for own in others.values())
    if not (len(shared) > 1 and has_fellow) and not are_numbered:
        return None
    return {
        name: [item for part in own for item in by_part[part]] for name, own in (others | matched).items()
    }


def _without_rest(part: str, rests: frozenset[str], are_numbered: bool) -> str:
    """The variant's name in a part such as swin_cifar, where `rests` holds "cifar"."""
    held = [rest for rest in rests if rest and names.closeness(rest, part) == names.SOME_WORDS]
    if held:
        return names.without(max(held, key=len), part)
    words = [word for word in names.words(part) if not word.isdecimal()] if are_numbered else []
    return "_".join(words) or part


def by_settings(
    items: list[Item], claims: Sequence[Claim], settings: Callable[[Item], Mapping[str, str]]
) -> Named | None:
    """The items by variant, where a key of their configuration files holds the claims' names; else None."""
    configs = [settings(item) for item in items]
    keys = [key for key in configs[0] if all(config.get(key) for config in configs)]
    table = Table.of({key: Texts(config[key] for config in configs) for key in keys}, items[0].path)
    if not keys or not (column := variants.column_with(table, typed_names(claims))):
        return None
    found: ByVariant = {}
    for item, config in zip(items, configs, strict=True):
        found.setdefault(config[column], []).append(item)
    return found, find_names(claims, {name: {name} for name in found}) or {}


def require_same_data(by_variant: ByVariant, claimed: Iterable[str]) -> None:
    """Raise a Question if the paths suggest different data, as ours/mnist.csv and base/cifar.csv do.

    Tables with true labels are exempt, since those are compared.
    """
    held = {name: by_variant[name] for name in claimed if name in by_variant}
    tables = [item.table for own in held.values() for item in own]
    if any(table is None or table.declared.source or titles.matching(table, _TRUTH) for table in tables):
        return
    rests = {name: {word for item in own for word in _other_words(item, name)} for name, own in held.items()}
    for one, other in combinations(held, 2):
        if rests[one] and rests[other] and not rests[one] & rests[other]:
            first, second = (paths.pattern([item.path for item in held[name]]) for name in (one, other))
            raise Question(
                f"By their names, {first} and {second} may be results on different data. If they are on the "
                f"same, give them as arguments: {one}={first} {other}={second}",
                [],
            )


def _other_words(item: Item, variant: str) -> set[str]:
    """The words of the parts that do not name its variant, other than numbers and words for results."""
    own = next(
        (place for place, part in enumerate(item.parts) if names.matches(variant, [part])), len(item.parts)
    )
    rest = item.parts[:own] + item.parts[own + 1 :] if own < len(item.parts) else []
    words = {word for part in rest for word in names.words(part) if not word.isdecimal()}
    return {
        word
        for word in words
        if not (_FOR_RESULTS.fullmatch(word) or registry.of_column(word) or selection.split_of(word))
    }


def by_first_part(items: list[Item]) -> ByVariant | None:
    """The items grouped by the first part in which their paths differ; None if there is none."""
    for depth in range(max(len(item.parts) for item in items)):
        parts = ["".join(item.parts[depth : depth + 1]) for item in items]
        if len(set(parts)) > 1 and all(parts) and not all(map(selection.split_of, parts)):
            found: ByVariant = {}
            for name, item in zip(names.telling_parts(parts), items, strict=True):
                found.setdefault(name, []).append(item)
            return found
    return None


def are_variants(items: list[Item], plan: Plan, truth_has_folders: bool) -> bool:
    """Whether the paths separate variants, which hold the same samples, and not shards or tasks."""
    groups = list((by_first_part(items) or {}).values())
    if len(groups) < 2:
        return False
    first, second = groups[0][0], groups[1][0]
    if first.kind == "log":
        return {one.task for one in groups[0]} & {one.task for one in groups[1]} != set()
    if first.kind == "outputs":
        # Folders of masks may be the parts of one variant, as the truth's folders then are too.
        return (
            len(first.files) == 1
            or not plan.truth.path
            or (bool(first.ids & second.ids) and not truth_has_folders)
        )
    if first.table is None or second.table is None:
        return True
    if titles.varying(first.table.head(profile.LOOKED_AT), titles.VARIANT) or plan.samples.task_column:
        return False
    held = [frozenset().union(*(one.ids for one in group)) for group in groups]
    if all(held) and first.level == SAMPLES:
        return sum(map(len, held)) > len(frozenset().union(*held))
    return paths.shape(first.name) != paths.shape(second.name) and (
        len(first.table) > 1 or len(groups[0]) > 1
    )
