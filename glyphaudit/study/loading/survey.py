"""Look at what a folder holds, and turn it into the variants of a plan."""

import glob
import posixpath
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct, field, structs

from glyphaudit.meaning import names as matching
from glyphaudit.meaning import paths, selection
from glyphaudit.meaning.claims import Claim, typed_names
from glyphaudit.meaning.folder import families, owners
from glyphaudit.meaning.folder.items import Item
from glyphaudit.model import Question, ReadError
from glyphaudit.model.plan import Plan, Truth, Variant
from glyphaudit.model.words import listing
from glyphaudit.readers.table import Table
from glyphaudit.storage.files import attempt
from glyphaudit.study.loading.folder_items import is_readable, items_in
from glyphaudit.study.loading.loader import Loader
from glyphaudit.study.loading.variant_names import default_names
from glyphaudit.study.training.settings_beside import config_beside


class Survey(Struct):
    plan: Plan
    """The plan with the variants, the truth and the metadata that its folders hold."""
    unused: dict[str, str] = field(default_factory=dict)
    denoted: dict[str, str] = field(default_factory=dict)
    summaries: dict[str, Table] = field(default_factory=dict)
    possible_truths: list[str] = field(default_factory=list)
    """The tables that may hold the truth, where the results need one and no file is named as it."""


def survey(loader: Loader, claims: Sequence[Claim]) -> Survey:
    """The plan with each folder narrowed to its results, and the only folder divided into its variants."""
    plan, found = loader.plan, Survey(loader.plan)
    if regrouped := _regrouped(plan, claims):
        return regrouped
    variants: list[Variant] = []
    typed = typed_names(claims)
    is_only_argument = len(plan.variants) == 1 and not names_one_variant(plan.variants[0], typed)
    for label, spec in zip(default_names(plan.variants), plan.variants, strict=True):
        items = attempt(lambda own: items_in(loader, own, typed, is_only_argument), spec)
        if isinstance(items, ReadError) or len(items) < 2:
            variants.append(spec)
            continue
        contents = families.choose(
            items,
            plan,
            claims,
            is_only_argument,
            lambda one: config_beside(one.path, loader).config,
            loader.files_of(Variant(path=plan.truth.path or ())),
        )
        found.possible_truths += contents.possible_truths
        found.summaries |= contents.summaries
        found.unused |= contents.unused
        found.denoted |= contents.denoted
        variants += list(_variants(loader, spec, label, contents, items)) or [spec]
        found.plan = _with_references(loader, found.plan, contents)
    found.plan = structs.replace(found.plan, variants=tuple(variants))
    return found


def which_truth(offered: Sequence[str], is_package: bool) -> Question:
    """The question for predictions that have no truth. --truth cannot name a file within a package."""
    how = "copy it out of the package and give it" if is_package else "give it"
    return Question(
        f"The results are predictions, and nothing says where their truth is. If {listing(offered, 4, 'or')} "
        f"holds it, {how} to --truth.",
        [] if is_package else [{"truth": path} for path in offered],
    )


def names_one_variant(spec: Variant, typed: Sequence[str]) -> bool:
    """Whether the argument's name is that of one variant, and not a label for files that hold several."""
    return bool(spec.name) and all(matching.matches(name, [spec.name or ""]) for name in typed)


def _regrouped(plan: Plan, claims: Sequence[Claim]) -> Survey | None:
    """The arguments grouped by the claims' names, where a shell expanded a_seed*.csv b_seed*.csv.

    None if the arguments do not look like that.
    """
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
        is_whole = all(one in chosen or (one.kind == "other" and not is_readable(one.path)) for one in items)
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
