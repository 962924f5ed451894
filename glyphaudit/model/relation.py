"""What a claim tests: a statistic, then a relation on candidate − baseline or on the candidate's score."""

import math
import re
from typing import Literal

from msgspec import Struct

from glyphaudit.model.errors import UsageError

Kind = Literal[">=", "<=", "better", "higher", "lower", "non-inferior", "equivalent"]
Scale = Literal["", "points", "%", "% relative"]

_KINDS: dict[str, Kind] = {
    ">=": ">=",
    "≥": ">=",
    "<=": "<=",
    "≤": "<=",
    "better": "better",
    "higher": "higher",
    "lower": "lower",
    "non-inferior": "non-inferior",
    "noninferior": "non-inferior",
    "equivalent": "equivalent",
}
_SCALES: dict[str, Scale] = {
    "": "",
    "point": "points",
    "points": "points",
    "%": "%",
    "%relative": "% relative",
}
_LEADS = ("better", "higher", "lower")
_CLAIM = re.compile(
    rf"(?P<own>own )?(?P<statistic>mean|median|p\d\d?(?:\.\d{{1,6}})?) ?(?P<kind>{'|'.join(_KINDS)}) ?"
    r"(?:(?P<number>[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?(?P<scale>points?|%(?: ?relative)?)?)?",
    re.ASCII,
)
_FORMS = (
    "mean, median or a percentile such as p95, then one of: "
    ">= D, <= D, better, higher, lower, non-inferior D, equivalent D"
)


class Relation(Struct, frozen=True):
    statistic: str
    """ "mean", "median", or a percentile such as "p95"."""
    kind: Kind
    value: float = 0.0
    """The threshold or margin. With a `scale` it is a fraction: 0.02 for both 2 points and 2%."""
    scale: Scale = ""
    own: bool = False
    """Whether it is about the candidate's own score, however many variants there are."""

    def bounds(self, higher_is_better: bool) -> tuple[float | None, float | None]:
        """The lowest and highest difference that meet the claim, scaled as `value` is. None is no limit."""
        kind = self.kind
        if kind == "better":
            kind = "higher" if higher_is_better else "lower"
        if kind in (">=", "higher"):
            return self.value, None
        if kind == "<=":
            return None, self.value
        if kind == "lower":
            return None, 0.0 - self.value
        if kind == "equivalent":
            return -self.value, self.value
        return (0.0 - self.value, None) if higher_is_better else (None, self.value)

    @property
    def strict(self) -> bool:
        """Whether a difference exactly on the threshold fails the claim."""
        return self.kind in _LEADS and self.value == 0

    @property
    def directional(self) -> bool:
        """Whether its meaning depends on whether higher or lower scores are better."""
        return self.kind in ("better", "non-inferior")

    @property
    def amount(self) -> str:
        """The number as it is written: "0.02", "2 points", "5%" or "5% relative"."""
        if not self.scale:
            return f"{self.value:.12g}"
        hundredths = f"{100 * self.value:.12g}"
        if self.scale == "points":
            return f"{hundredths} {'point' if hundredths == '1' else 'points'}"
        return hundredths + self.scale

    def __str__(self) -> str:
        text = f"{'own ' if self.own else ''}{self.statistic} {self.kind}"
        return text if self.strict else f"{text} {self.amount}"


def quantile_of(statistic: str) -> float | None:
    """0.95 for "p95". None for the mean and the median."""
    return float(statistic[1:]) / 100 if statistic.startswith("p") else None


def is_plain_relation(text: str) -> bool:
    """Whether the text is a bare relation such as "mean better", with no names in it."""
    return _CLAIM.fullmatch(" ".join(text.lower().replace("−", "-").split())) is not None


def parse_relation(text: str) -> Relation:
    match = _CLAIM.fullmatch(" ".join(text.lower().replace("−", "-").split()))
    if match is None or (match["number"] is None and match["kind"] not in _LEADS):
        raise UsageError(f'The claim "{text}" cannot be read. Write {_FORMS}; for example "mean >= 0.05".')
    kind, scale = _KINDS[match["kind"]], _SCALES[(match["scale"] or "").replace(" ", "")]
    value = float((match["number"] or "0").replace(",", ".")) / (100 if scale else 1)
    is_margin = kind not in (">=", "<=") and match["number"] is not None
    if not math.isfinite(value) or (is_margin and value <= 0):
        raise UsageError(f'The claim "{text}" needs a finite number, and a margin must be above zero.')
    if quantile_of(match["statistic"]) == 0:
        raise UsageError(f'The claim "{text}" needs a percentile above 0, such as p5.')
    if match["own"] and (kind not in (">=", "<=") or scale == "% relative"):
        raise UsageError(
            f'The claim "{text}" is about one variant, so it takes >= or <= and a score, such as ">= 0.9".'
        )
    return Relation(match["statistic"], kind, value, scale, bool(match["own"]))
