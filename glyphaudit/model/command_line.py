"""Edit a command line, given as its list of words."""

import shlex
from collections.abc import Iterable, Mapping, Sequence

from glyphaudit.model.errors import Question
from glyphaudit.model.options import flag
from glyphaudit.model.sentence import nearest_claim

MOST_ANSWERS = 8
"""How many of a question's choices are written out."""
_REPEATABLE = {"where", "claim", "ignore", "differs"}


def without(arguments: Sequence[str], keys: Iterable[str]) -> list[str]:
    """The command line without these options and their values."""
    flags = set(map(flag, keys))
    pairs = zip(["", *arguments], arguments, strict=False)
    return [word for before, word in pairs if before not in flags and word.partition("=")[0] not in flags]


def answered(arguments: Sequence[str], choice: Mapping[str, str | bool]) -> list[str]:
    """The command line with the options of an answer, which replace any earlier values of those options."""
    words = without(arguments, choice.keys() - _REPEATABLE)
    if reworded := choice.get("claim"):
        words = [
            part for word in words for part in (word.split("=", 1) if word.startswith("--claim=") else [word])
        ]
        claims = [word for before, word in zip(["", *words], words, strict=False) if before == "--claim"]
        if claims:
            old = nearest_claim(str(reworded), claims)
            words = [str(reworded) if word == old else word for word in words]
            choice = {key: value for key, value in choice.items() if key != "claim"}
    return [*words, *_as_words(choice)]


def _as_words(choice: Mapping[str, str | bool]) -> list[str]:
    return [
        word
        for key, value in choice.items()
        for word in ([flag(key)] if value is True else [flag(key), str(value)])
    ]


def as_options(choice: Mapping[str, str | bool]) -> str:
    """An answer as it is typed in a shell, such as `--id case --higher-is-better`."""
    return shlex.join(_as_words(choice))


def answers(arguments: Sequence[str], question: Question) -> list[str]:
    """One whole command for each way to answer the question."""
    return [shlex.join(["glyphaudit", *answered(arguments, one)]) for one in question.choices[:MOST_ANSWERS]]
