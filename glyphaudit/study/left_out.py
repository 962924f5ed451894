"""Files that a sender's plan passes over for others like them, or gives to the wrong variant."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial

from glyphaudit.meaning import claims, names, paths, selection
from glyphaudit.meaning.folder.items import is_data_name
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan
from glyphaudit.model.plan import names as each
from glyphaudit.model.words import count
from glyphaudit.readers import registry
from glyphaudit.readers.arrays import npy, pictures
from glyphaudit.readers.table import Table
from glyphaudit.storage import stream
from glyphaudit.storage.files import Files, attempt
from glyphaudit.study.load import Study

_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"\d+")
_MOST_LOOKED_AT = 50
_NEARNESS_TO_TEST = {"train": 0, "validation": 1, None: 1, "test": 2}
_split_of = lru_cache(maxsize=2**12)(selection.split_of)

Words = tuple[str, ...]
Layout = Callable[[str], object]
"""Gives a value that is equal for two files that are laid out alike."""
Audited = dict[str, tuple[str, ...]]
"""Each file of results, with its variants."""


def chosen_files(study: Study) -> Iterator[str]:
    """A phrase for each way in which the plan misnames a variant or leaves results out."""
    yield from _misnamed(study.written_plan)
    if study.waiting or not (left_out := _left_out(study)):
        return
    audited = _audited(study)
    if runs := _further_runs(_outside_series(audited, study), left_out):
        yield f"it leaves out {count(len(runs), 'file')} of results, such as {runs[0]}"
        left_out = sorted(set(left_out) - set(runs))
    if pair := _other_split(audited, left_out):
        yield f"it audits {pair[0]} and leaves out {pair[1]}"
    sentences = [
        (claim.text, claim.sentence) for claim in claims.of_plan(study.written_plan) if claim.sentence
    ]
    # No result rests on a file whose layout is looked at, so it must not count as used.
    layout = cache(partial(_layout, study.package.files.unread()))
    if sentences and (other := _other_data(audited, left_out, layout)):
        yield f"it leaves out results on other data, such as {other}"
    against_all = [text for text, sentence in sentences if sentence.is_against_all]
    if against_all and (rival := _rival(audited, left_out, layout)):
        yield f'it leaves {rival} out of "{against_all[0]}"'


def _audited(study: Study) -> Audited:
    ref = study.package.files.ref
    return {ref(one.path): one.variants for one in study.reading.files if one.role == "results"}


def _left_out(study: Study) -> list[str]:
    """The package's files that no path of the plan covers."""
    files, plan = study.package.files, study.written_plan
    rest = set(files.present) - {files.ref(one.path) for one in study.reading.files}
    given = [*each(plan.truth.path or ()), *(path for seeds in plan.seeds for path in seeds.paths)]
    for spec in plan.variants:
        given += [*each(spec.path), *filter(None, (spec.inputs, spec.logits, spec.index))]
    for path in given:
        if path in files.present:
            rest.discard(path)
        elif rest and not isinstance(found := attempt(files.expand, path), ReadError):
            rest -= {files.ref(ref) for ref, _ in found}
    return sorted(rest)


def _outside_series(audited: Audited, study: Study) -> Audited:
    """The audited files without those that make up one run in one folder, such as masks.

    The rule claims.plan looks for the rest of those itself.
    """
    series = (run.paths for run in study.runs if run.is_series)
    parts = {path for own in series if len(set(map(posixpath.dirname, own))) == 1 for path in own}
    return {path: variants for path, variants in audited.items() if path not in parts}


def _further_runs(audited: Audited, left_out: list[str]) -> list[str]:
    """The files left out whose path is an audited one's but for a number, as those of further seeds are."""
    by_shape: dict[str, dict[tuple[str, ...], str]] = {}
    for path, variants in audited.items():
        by_shape.setdefault(_NUMBER.sub("0", path), {})[variants] = path
    found = []
    for path in left_out:
        alike = by_shape.get(_NUMBER.sub("0", path), {})
        if any(_keeps_names(path, own, variants) for variants, own in alike.items()):
            found.append(path)
    return found


def _keeps_names(path: str, audited: str, variants: Sequence[str]) -> bool:
    """Whether the path bears the variants' names as the audited one does: resnet18 is no run of resnet50."""
    own = {word for name in variants for word in names.words(paths.without_numbers(name))}
    return own & set(names.words(audited)) <= set(names.words(path))


def _other_split(audited: Audited, left_out: list[str]) -> tuple[str, str] | None:
    """An audited file, and one left out with the same path but for a split that is nearer to the test set."""
    by_rest = {_without_split(path): path for path in audited}
    for path in left_out:
        if (own := by_rest.get(_without_split(path))) and _nearness(path, own) > _nearness(own, path):
            return own, path
    return None


def _without_split(path: str) -> tuple[str, ...]:
    return tuple(word for word in names.words(path) if not _split_of(word))


def _nearness(path: str, other: str) -> int:
    """How near to the test set the split is that this path names and the other does not."""
    own = Counter(names.words(path)) - Counter(names.words(other))
    return _NEARNESS_TO_TEST[next(filter(None, map(_split_of, own)), None)]


def _other_data(audited: Audited, left_out: list[str], layout: Layout) -> str | None:
    """A table that is left out for every variant, as svhn/ours.csv is where cifar/ours.csv is audited.

    Its path is an audited one's but for one word, which is the same word for all variants.
    """
    by_rest: dict[tuple[Words, Words], str] = {}
    for path in audited:
        by_rest |= {(before, after): path for before, _, after in _around_each_word(path)}
    everyone = {variant for variants in audited.values() for variant in variants}
    pairs: dict[str, list[tuple[str, str]]] = {}
    for path in left_out:
        for before, word, after in _around_each_word(path):
            if (before, after) in by_rest and after and not word.isdecimal() and not _split_of(word):
                pairs.setdefault(word, []).append((path, by_rest[before, after]))
    for alike in list(pairs.values())[:_MOST_LOOKED_AT]:
        path, like = alike[0]
        covered = {variant for _, one in alike for variant in audited[one]}
        # With one variant, the word that differs may be its name, and the file another variant's.
        keeps_name = len(everyone) > 1 or all(names.matches(name, [path]) for name in everyone)
        is_table = isinstance(layout(like), frozenset)
        if covered == everyone and keeps_name and is_table and _is_alike(path, like, layout):
            return path
    return None


def _around_each_word(path: str) -> Iterator[tuple[Words, str, Words]]:
    """Each word of the path, with the words before it and after it."""
    words = names.words(path)
    for place, word in enumerate(words):
        yield words[:place], word, words[place + 1 :]


def _rival(audited: Audited, left_out: list[str], layout: Layout) -> str | None:
    """A file left out that has an audited one's layout, and its path but for the variant's name."""
    first = {variants: path for path, variants in reversed(audited.items())}
    words: dict[tuple[str, ...], set[str]] = {variants: set() for variants in first}
    for path, variants in audited.items():
        words[variants].update(_WORD.findall(path))
    shared = set.intersection(*words.values()) if words else set()
    for own in first.values():
        pattern = re.compile("/".join(_for_any_variant(part, shared) for part in own.split("/")))
        alike = [one for one in left_out if pattern.fullmatch(one) and not _is_of_training(one, own)]
        for path in alike[:_MOST_LOOKED_AT]:
            if _is_alike(path, own, layout):
                return path
    return None


def _is_alike(path: str, audited: str, layout: Layout) -> bool:
    """Whether the file could hold results as the audited one does, and is not named as inputs or truth."""
    further = set(paths.parts(path)) - set(paths.parts(audited))
    return (
        not any(map(is_data_name, further))
        and layout(audited) is not None
        and layout(audited) == layout(path)
    )


def _is_of_training(path: str, audited: str) -> bool:
    """Whether it names the train or validation split where the audited file does not."""
    own = set(names.words(path)) - set(names.words(audited))
    return any(_split_of(word) in ("train", "validation") for word in own)


def _for_any_variant(part: str, shared: set[str]) -> str:
    """A pattern for a part of a path, with any text in place of the words that not all variants share."""
    own = [word for word in _WORD.finditer(part) if word[0] not in shared]
    if not own:
        return re.escape(part)
    return f"{re.escape(part[: own[0].start()])}[^/]+{re.escape(part[own[-1].end() :])}"


def _layout(files: Files, path: str) -> object:
    """A table's titles, an array's shape, or the kind of content. None if the file cannot be read."""
    if path.lower().endswith((*pictures.IMAGES, *pictures.VOLUMES)):
        return "mask"
    try:
        if path.lower().endswith(".npy"):
            with stream.opened(files.source(path)) as file:
                return npy.read_header(file).shape
        content = next(iter(registry.read_content(files, path)), None)
    except (ReadError, UsageError):
        return None
    return frozenset(content.header) if isinstance(content, Table) else type(content)


def _misnamed(plan: Plan) -> Iterator[str]:
    """A phrase for each variant whose path lacks its name, and fits another's better than that one's does."""
    listed = [{spec.name: each(spec.path) for spec in plan.variants if spec.name and spec.path}]
    for seeds in plan.seeds:
        if isinstance(seeds.path, dict):
            listed.append({name: (path,) for name, path in seeds.path.items()})
    for variants in listed:
        fits = {name: _fit(name, own) for name, own in variants.items()}
        for name, own in variants.items():
            if fits[name] == names.NO_MATCH and any(_fit(other, own[:1]) < fits[other] for other in fits):
                yield f"it gives the name {name} to {own[0]}"


def _fit(name: str, own: Sequence[str]) -> int:
    """How well the name matches a folder or a file's name in these paths. Lower is better."""
    return min(names.closeness(name, part) for path in own for part in paths.parts(path))
