"""Files that a sender's plan passes over for others like them, or gives to the wrong variant."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from glyphaudit.meaning import claims, names, paths, selection
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan
from glyphaudit.model.plan import names as each
from glyphaudit.model.words import count
from glyphaudit.readers import registry
from glyphaudit.storage.files import Files, attempt
from glyphaudit.study.load import Study

_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"\d+")
_MOST_HEADERS = 50
_NEARNESS_TO_TEST = {"train": 0, "validation": 1, None: 1, "test": 2}
_split_of = lru_cache(maxsize=2**12)(selection.split_of)

Audited = dict[str, tuple[str, ...]]
"""Each file of results, with its variants."""


def chosen_files(study: Study) -> Iterator[str]:
    """A phrase each for a misnamed variant, and for runs, a test split or a rival that are left out."""
    yield from _misnamed(study.written_plan)
    if study.waiting or not (left_out := _left_out(study)):
        return
    audited = _audited(study)
    if runs := _further_runs(_outside_series(audited, study), left_out):
        yield f"it leaves out {count(len(runs), 'file')} of results, such as {runs[0]}"
    if pair := _other_split(audited, left_out):
        yield f"it audits {pair[0]} and leaves out {pair[1]}"
    for claim in claims.of_plan(study.written_plan):
        if claim.sentence and claim.sentence.is_against_all:
            if rival := _rival(study.package.files, audited, left_out):
                yield f'it leaves {rival} out of "{claim.text}"'
            return


def _audited(study: Study) -> Audited:
    ref = study.package.files.ref
    return {ref(one.path): one.variants for one in study.reading.files if one.role == "results"}


def _left_out(study: Study) -> list[str]:
    """The package's files that the plan does not point to. What it points to, our own reading decides on."""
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
    """Without the parts of one run in one folder, whose rest the rule claims.plan looks for itself."""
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


def _rival(files: Files, audited: Audited, left_out: list[str]) -> str | None:
    """A table left out that has an audited one's header, and its path but for the variant's name."""
    first = {variants: path for path, variants in reversed(audited.items())}
    words: dict[tuple[str, ...], set[str]] = {variants: set() for variants in first}
    for path, variants in audited.items():
        words[variants].update(_WORD.findall(path))
    shared = set.intersection(*words.values()) if words else set()
    apart = files.unread()  # no result rests on a file whose header is looked at
    header = lru_cache(maxsize=None)(lambda path: _header(apart, path))
    for own in first.values():
        pattern = re.compile("/".join(_for_any_variant(part, shared) for part in own.split("/")))
        alike = [one for one in left_out if pattern.fullmatch(one) and not _is_of_training(one, own)]
        for path in alike[:_MOST_HEADERS]:
            if header(own) and header(own) == header(path):
                return path
    return None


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


def _header(files: Files, path: str) -> frozenset[str]:
    """A table's titles; none if the file is no table."""
    try:
        return frozenset(registry.read_table(files, path).header)
    except (ReadError, UsageError):
        return frozenset()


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
