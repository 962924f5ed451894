"""The parts of the files' paths, as columns."""

import math
import posixpath
import re
from collections.abc import Sequence

from glyphaudit.meaning import names, titles

SEED_IN_PATH = r"(?i).*seed[_= -]?(\d+)"
PATH_PART = "path part"
"""With its number, the title of a part that has no name of its own."""
_NUMBERED = re.compile(
    r"(?:(seed)|(?<![a-z])(fold|run|trial|rep|repeat|version|part|shard|rank|chunk|session))"
    r"[_= -]?(\d+)(?!\.\d)",
    re.IGNORECASE,
)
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


def columns(paths: Sequence[str]) -> dict[str, list[str]]:
    """By title, the value of each file in every part that differs between them.

    A part such as seed_3 or lr=0.1 gives its own title. The others are "path part 1" and so on.
    """
    found: dict[str, list[str]] = {}
    for row, path in enumerate(paths):
        for depth, part in enumerate(parts(path)):
            for title, value in _fields(part, f"{PATH_PART} {depth}").items():
                found.setdefault(title, [""] * len(paths))[row] = value
    differing = {title: values for title, values in found.items() if len(set(values)) > 1}
    plain = [title for title in differing if title.startswith(PATH_PART)]
    return {
        f"{PATH_PART} {plain.index(title) + 1}" if title in plain else title: names.telling_parts(values)
        for title, values in differing.items()
    }


def _fields(part: str, title: str) -> dict[str, str]:
    found = {(match[1] or match[2]).lower(): str(int(match[3])) for match in _NUMBERED.finditer(part)}
    rest = without_numbers(part)
    found |= dict(_ASSIGNED.findall(rest))
    if split := _SPLIT.search(rest):
        found, rest = found | {"split": split[1].lower()}, _SPLIT.sub("", rest).strip("_-., ")
    return found | {title: _ASSIGNED.sub("", rest).strip(",")}


def pattern(paths: Sequence[str]) -> str:
    """The paths in short, as a shell would expand them: outputs/{sgd,rf}/seed_{0..4}/test.csv."""
    for separator in (r"([/_.\-]|(?<=[a-z])(?=\d))", "(/)"):
        split = [re.split(separator, path) for path in paths]
        if len(set(map(len, split))) == 1:
            choices = [list(dict.fromkeys(place)) for place in zip(*split, strict=True)]
            # A grid with a few gaps, as where one seed is missing, is still shown as one.
            if math.prod(map(len, choices)) < 1.5 * len(set(paths)):
                return "".join(map(_braces, choices))
    return f"{posixpath.commonprefix(list(paths)).rpartition('/')[0] or '.'}/…"


def _braces(values: list[str]) -> str:
    if len(values) == 1:
        return values[0]
    if all(value.isdecimal() for value in values):
        values = sorted(values, key=int)
        if len(values) > 2 and int(values[-1]) - int(values[0]) == len(values) - 1:
            return f"{{{values[0]}..{values[-1]}}}"
    return "{" + ",".join(values if len(values) < 7 else [*values[:3], "…"]) + "}"
