"""The parts of the files' paths, as columns."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Sequence

from glyphaudit.meaning import names, titles
from glyphaudit.meaning.selection import split_of
from glyphaudit.model.words import listing

SEED_IN_PATH = r"(?i).*seed[_= -]?(\d+)"
PATH_PART = "path part"
"""How the title of a part of the paths starts if it has no name of its own: "path part 1"."""
_NUMBERED = re.compile(
    r"(?:(seed)|(?<![a-z])(fold|cv|split|run|trial|rep|repeat|version|part|shard|rank|chunk|session))"
    r"[_= -]?(\d+)(?!\.\d)",
    re.IGNORECASE,
)
_STEP = re.compile(r"(?i)(?<![a-z])(checkpoint|ckpt|epoch|step|iter|iteration|round)[_= -]?(\d+)(?!\.\d)")
"""A step in a path. It is not in _NUMBERED, since two checkpoints may be the variants."""
_TITLES = {"cv": "fold", "split": "fold"}
_STARTED_AT = re.compile(r"(?<!\d)20\d\d[-_.]?[01]\d[-_.]?[0-3]\d[-_T /][0-2]\d(?:[-_:.]?[0-5]\d){1,2}(?!\d)")
_MOST_RUNS = 20
_ASSIGNED = re.compile(r"([A-Za-z_][\w.]*)=([^,=]+)")
_SPLIT = re.compile(rf"(?i)(?<![^_\-. ])({titles.any_of(*titles.SPLITS.values()).pattern})(?![^_\-. ])")
_SUFFIX = re.compile(r"(\.[A-Za-z]\w{1,6})(\.gz)?$")


def parts(path: str) -> list[str]:
    """Its folders, and then the file's name without its suffix."""
    *folders, name = [part for part in posixpath.normpath(path).split("/") if part not in ("", "..")] or [""]
    return [*folders, _SUFFIX.sub("", name)]


def without_numbers(part: str) -> str:
    """A part less its seed, fold or run number: dqn_seed3 gives dqn."""
    return _NUMBERED.sub("", part).strip("_-., ")


def without_axes(part: str) -> str:
    """A part less its numbers and its split: unet_test_seed3 gives unet. The part "test" stays as it is."""
    rest = without_numbers(part)
    return _SPLIT.sub("", rest).strip("_-., ") or rest


def names_of(paths: Sequence[str]) -> set[str]:
    """The names that all of these files go by."""
    own = [
        {name for part in parts(path) for name in (part, without_numbers(part), without_axes(part))}
        for path in paths
    ]
    return set.intersection(*own) - {""} if own else set()


def split_in(path: str) -> str | None:
    """train, validation or test, by the last name of a split in the path."""
    found = [match[1].lower() for part in parts(path) for match in _SPLIT.finditer(part)]
    return split_of(found[-1]) if found else None


def is_plain(title: str) -> bool:
    """Whether this column is a part of the paths that has no name of its own."""
    return title.startswith(PATH_PART)


def shape(text: str) -> str:
    """The text with # for each number."""
    return re.sub(r"\d+", "#", text)


def columns(paths: Sequence[str]) -> dict[str, list[str]]:
    """By title, the value of each file in every part that differs between them.

    A part such as seed_3 or lr=0.1 gives its own title. The others are "path part 1" and so on.
    """
    undated = [_STARTED_AT.sub("run0", path) for path in paths]
    started = Counter(undated)
    # Runs that only their start tells apart are numbered in that order.
    if undated == list(paths) or max(started.values()) >= _MOST_RUNS:
        return _columns(paths)
    numbered = {}
    for path, rest in sorted(zip(paths, undated, strict=True), reverse=True):
        numbered[path] = _STARTED_AT.sub(f"run{started[rest]}", path)
        started[rest] -= 1
    return _columns([numbered[path] for path in paths])


def _columns(paths: Sequence[str]) -> dict[str, list[str]]:
    divided = list(map(parts, paths))
    found: dict[str, list[str]] = {}
    for depth in range(max(map(len, divided))):
        fields = _with_whole_splits([fields_of("".join(own[depth : depth + 1])) for own in divided])
        for title in dict.fromkeys(title for own in fields for title in own):
            values = [own.get(title, "") for own in fields]
            if len(set(values)) < 2:
                continue
            if title == PATH_PART:
                found[f"{PATH_PART} {sum(map(is_plain, found)) + 1}"] = names.telling_parts(values)
            else:
                pairs = zip(found.get(title, [""] * len(paths)), values, strict=True)
                found[title] = ["/".join(dict.fromkeys(filter(None, pair))) for pair in pairs]
    return {title: values for title, values in found.items() if len(set(values)) > 1}


def fields_of(part: str) -> dict[str, str]:
    """What one part says, by title. What is left of it has the title PATH_PART."""
    numbers = [(match[1] or match[2], match[3]) for match in _NUMBERED.finditer(part)] + _STEP.findall(part)
    found = {_TITLES.get(word.lower(), word.lower()): str(int(number)) for word, number in numbers}
    rest = without_numbers(_STEP.sub("", part))
    found |= dict(_ASSIGNED.findall(rest))
    if split := _SPLIT.search(rest):
        found, rest = found | {"split": split[1].lower()}, _SPLIT.sub("", rest).strip("_-., ")
    return found | {PATH_PART: _ASSIGNED.sub("", rest).strip(",")}


def _with_whole_splits(fields: list[dict[str, str]]) -> list[dict[str, str]]:
    """The fields with test_ood or holdout as a split of its own, where another file is test or val."""
    if not any("split" in own for own in fields):
        return fields
    rests = [names.words(own[PATH_PART]) for own in fields]
    shared = set.intersection(*map(set, rests))
    extras = [[word for word in rest if word not in shared] for rest in rests]
    both = list(zip(fields, extras, strict=True))
    if not any(extras) or not all(extra or "split" in own for own, extra in both) or all(extras):
        return fields
    return [
        own | {"split": "_".join(filter(None, (own.get("split"), *extra))), PATH_PART: ""}
        for own, extra in both
    ]


def other_runs(folder: str, entries: Sequence[str]) -> list[str]:
    """The entries that are named as this run's folder is, but for their seed, fold or run number."""
    is_run = fields_of(folder).keys() & {"seed", "fold", "run", "trial", "rep", "repeat"}
    if not is_run:
        return [one for one in entries if one.isdecimal()] if folder.isdecimal() else []
    return [
        one
        for one in entries
        if shape(one) == shape(folder) and without_numbers(one) == without_numbers(folder)
    ]


def pattern(paths: Sequence[str]) -> str:
    """The paths in short, as a shell would expand them: outputs/{sgd,rf}/seed_{0..4}/test.csv."""
    for separator in (r"([/_.\-]|(?<=[a-z])(?=\d))", "(/)"):
        split = [re.split(separator, path) for path in paths]
        if len(set(map(len, split))) == 1:
            choices = [list(dict.fromkeys(place)) for place in zip(*split, strict=True)]
            # A grid with a few gaps, as where one seed is missing, is still shown as one.
            if math.prod(map(len, choices)) < 1.5 * len(set(paths)):
                return "".join(map(_braces, choices))
    if folder := posixpath.commonprefix(list(paths)).rpartition("/")[0]:
        return f"{folder}/…"
    return listing(dict.fromkeys(re.sub(r"(?<=.)/.*", "/…", path) for path in paths), 3)


def _braces(values: list[str]) -> str:
    if len(values) == 1:
        return values[0]
    if all(value.isdecimal() for value in values):
        values = sorted(values, key=int)
        if len(values) > 2 and int(values[-1]) - int(values[0]) == len(values) - 1:
            return f"{{{values[0]}..{values[-1]}}}"
    return "{" + ",".join(values if len(values) < 7 else [*values[:3], "…"]) + "}"
