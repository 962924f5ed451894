"""The claim language: a statistic, then a relation on candidate − baseline."""

import math
import re
from typing import Literal

from msgspec import Struct

from glyphaudit.model.errors import UsageError

Kind = Literal[">=", "<=", "better", "non-inferior", "equivalent"]

_KINDS: dict[str, Kind] = {
    ">=": ">=",
    "≥": ">=",
    "<=": "<=",
    "≤": "<=",
    "better": "better",
    "non-inferior": "non-inferior",
    "noninferior": "non-inferior",
    "equivalent": "equivalent",
}
_CLAIM = re.compile(
    rf"(mean|median) ?({'|'.join(_KINDS)}) ?([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)?", re.ASCII
)
_FORMS = "mean or median, then one of: >= D, <= D, better, non-inferior D, equivalent D"


class Relation(Struct, frozen=True):
    statistic: Literal["mean", "median"]
    kind: Kind
    value: float = 0.0

    def bounds(self, higher_is_better: bool) -> tuple[float | None, float | None]:
        """The claimed range of the difference; None is unbounded."""
        if self.kind == ">=":
            return self.value, None
        if self.kind == "<=":
            return None, self.value
        if self.kind == "equivalent":
            return -self.value, self.value
        return (0.0 - self.value, None) if higher_is_better else (None, self.value)

    @property
    def strict(self) -> bool:
        """Whether a difference exactly on the threshold fails the claim."""
        return self.kind == "better"

    @property
    def directional(self) -> bool:
        """Whether it means something else for a metric of which less is better."""
        return self.kind in ("better", "non-inferior")

    def __str__(self) -> str:
        return f"{self.statistic} {self.kind}" + ("" if self.kind == "better" else f" {self.value:.12g}")


def parse_relation(text: str) -> Relation:
    match = _CLAIM.fullmatch(" ".join(text.lower().replace("−", "-").split()))
    if match is None or (match[2] == "better") != (match[3] is None):
        raise UsageError(f'The claim "{text}" cannot be read. Write {_FORMS}; for example "mean >= 0.05".')
    kind = _KINDS[match[2]]
    value = float((match[3] or "0").replace(",", "."))
    if not math.isfinite(value) or (kind in ("non-inferior", "equivalent") and value <= 0):
        raise UsageError(f'The claim "{text}" needs a finite number, and a margin must be above zero.')
    return Relation("mean" if match[1] == "mean" else "median", kind, value)
