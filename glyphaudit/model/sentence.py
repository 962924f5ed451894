"""The grammar of a claim such as "ours beats unet in dice". It knows nothing of the files."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

FORMS = (
    "{B} beats {A} [in {METRIC}] [by AMOUNT]",
    "{B} has higher|lower {METRIC} than {A} [by AMOUNT]",
    "{B} is at most AMOUNT worse than {A} [in {METRIC}]",
    "{B} is within AMOUNT of {A} [in {METRIC}]",
    "{B} is best [in {METRIC}]",
    "{B} has {METRIC} >= VALUE, or <=",
)
"""Each may end with "on VALUE, VALUE"."""

_NUMBER = r"(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
_AMOUNT = rf"{_NUMBER}(?: ?% relative| ?%| (?:percentage )?points?)?"
_NAME = r"""(?:"[^"]+"|'[^']+'|.+?)"""
_B, _A, _METRIC = (f"(?P<{part}>{_NAME})" for part in ("candidate", "baseline", "metric"))
_IN, _BY = f"(?: in {_METRIC})?", f"(?: by (?P<amount>{_AMOUNT}))?"
_GRAMMAR = (
    ("better", f"{_B} beats {_A} by (?P<amount>{_AMOUNT}) in {_METRIC}"),
    ("better", f"{_B} beats {_A}{_IN}{_BY}"),
    ("higher", f"{_B} has (?:an? )?higher {_METRIC} than {_A}{_BY}"),
    ("lower", f"{_B} has (?:an? )?lower {_METRIC} than {_A}{_BY}"),
    ("non-inferior", f"{_B} is at most (?P<amount>{_AMOUNT}) worse than {_A}{_IN}"),
    ("equivalent", f"{_B} is within (?P<amount>{_AMOUNT}) of {_A}{_IN}"),
    ("better", f"{_B} is (?:the )?best{_IN}"),
    (">=", f"{_B} has {_METRIC} ?(?:>=?|≥) ?(?P<amount>[-+]?{_NUMBER}(?: ?%)?)"),
    ("<=", f"{_B} has {_METRIC} ?(?:<=?|≤) ?(?P<amount>[-+]?{_NUMBER}(?: ?%)?)"),
)
_STATISTIC = re.compile(r"(median|p\d\d?(?:\.\d+)?) (.+)", re.IGNORECASE)
_TYPED_AS = str.maketrans({"−": "-", "“": '"', "”": '"'})
_KEYWORD = re.compile(r" (beats|has|than|is|of|in|on|by) |,", re.IGNORECASE)


@dataclass(frozen=True)
class Sentence:
    """A claim's parts. The names are as they were typed."""

    candidate: str
    baseline: str | None
    """None in "B is best", and in a claim about B's own score."""
    metric: str | None
    statistic: str
    """mean, median, or a percentile such as p95."""
    kind: str
    amount: str
    on: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """The variants that it names, the baseline first."""
        return (self.baseline, self.candidate) if self.baseline else (self.candidate,)

    @property
    def is_about_own_score(self) -> bool:
        return self.kind in (">=", "<=")

    @property
    def is_against_all(self) -> bool:
        return self.baseline is None and not self.is_about_own_score

    @property
    def relation(self) -> str:
        """The claim without its names, as `parse_relation` reads it."""
        own = "own " if self.is_about_own_score else ""
        return f"{own}{self.statistic} {self.kind} {self.amount}".strip()


def parse_sentence(text: str) -> Sentence | None:
    """The sentence's parts, or None if the text has none of the forms."""
    plain = " ".join(text.translate(_TYPED_AS).split()).removesuffix(".")
    for kind, form in _GRAMMAR if len(plain) < 500 else ():
        if match := re.fullmatch(f"{form}(?: on (?P<on>.+))?", plain, re.IGNORECASE):
            return _sentence(kind, match.groupdict())
    return None


def _sentence(kind: str, parts: dict[str, str | None]) -> Sentence:
    statistic, metric = "mean", parts["metric"]
    if named := _STATISTIC.fullmatch(metric or ""):
        statistic, metric = named[1].lower(), named[2]
    values = re.findall(r"""(?:"[^"]+"|[^,])+""", parts["on"] or "")
    amount = (parts.get("amount") or "").lower().replace(" %", "%")
    baseline = parts.get("baseline")
    return Sentence(
        candidate=_unquoted(parts["candidate"] or ""),
        baseline=baseline and _unquoted(baseline),
        metric=metric and _unquoted(metric),
        statistic=statistic,
        kind=kind,
        amount=re.sub(r"(percentage )?points?", "points", amount),
        on=tuple(_unquoted(value.strip()) for value in values if value.strip()),
    )


def _unquoted(name: str) -> str:
    is_quoted = len(name) > 2 and name[0] == name[-1] and name[0] in "\"'"
    return name[1:-1] if is_quoted else name


def quoted(name: str) -> str:
    """The name as a sentence must write it: in quotation marks if it holds a word of the grammar."""
    return f'"{name}"' if _KEYWORD.search(f" {name} ") else name


def reworded(text: str, typed: str, name: str) -> str:
    """The sentence with `name` in place of the words `typed`."""
    whole = rf"""(?<!\S)["']?{re.escape(typed)}["']?(?![^\s,.<>≥≤])"""
    return re.sub(whole, lambda _: quoted(name), " ".join(text.split()), count=1)


def nearest_claim(new: str, claims: Sequence[str]) -> str:
    """The claim of which `new` is most likely a rewording: the one that differs from it in fewest words."""

    def words_changed(claim: str) -> int:
        before, after = claim.split(), new.split()
        start = len(os.path.commonprefix([before, after]))  # noqa: RUF071
        end = len(os.path.commonprefix([before[::-1], after[::-1]]))  # noqa: RUF071
        # A claim that already reads like the new one is not the one that was reworded.
        return abs(len(before) - start - end) + (before == after) * len(before)

    return min(claims, key=words_changed)


def forms(variants: Sequence[str] = (), metrics: Sequence[str] = ()) -> list[str]:
    """The forms, filled with the files' own names where there are any."""
    baseline = quoted(variants[0]) if len(variants) > 1 else "A"
    candidate = quoted(variants[-1]) if variants else "B"
    metric = quoted(metrics[0]) if metrics else "METRIC"
    return [form.format(A=baseline, B=candidate, METRIC=metric) for form in FORMS]
