"""Numbers as they are written, and comparison at the precision written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from msgspec import Struct

_DIGITS = (
    r"(?:\d{1,3}(?:,\d{3}){2,}|\d{1,3},\d{3}(?=\.\d)(?:\.\d+)|\d{1,30}(?:(?:[.,]|\{,\})\d{1,30})?|\.\d{1,30})"
)
NUMBER = rf"[-+−–]?{_DIGITS}(?:[eE][-+−]?\d{{1,2}})?(?: ?%)?"
_SPAN = rf"(?P<low>{NUMBER})\s*(?:[,;]|\.\.|…|–|—|-|to)\s*(?P<high>{NUMBER})"
_CELL = re.compile(
    rf"(?:[≈~]\s*)?(?:(?P<point>{NUMBER})\s*[*†‡↑↓]*\s*)?"
    rf"(?:±\s*(?P<spread>{NUMBER})|[\[(]\s*(?:(?:[\d.,]+ ?% )?CI:? )?{_SPAN}\s*[\])]"
    rf"|\((?P<aside>{NUMBER}|\d+ ?/ ?\d+)\))?"
)
_DECORATION = re.compile(r"\\(?:math|text)\w\w|\\underline|[\\{}]|_(?=\{)|\((?:ours|best|baseline)\)", re.I)
DECIMAL = re.compile(r"\d*[.,]\d+")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
"""Its comma may be a decimal mark or a thousands separator."""
_PLAIN = re.compile(r"-?\d{1,15}(?:\.\d{1,30})?%?")
_MATH = {r"\pm": "±", "+/-": "±", "+-": "±", "{,}": ",", r"\%": "%", r"\times": "×", r"\,": " ", "$": ""}
_POWER = re.compile(r"\s*[x×·]\s*10\^\{?([-−+]?\d\d?)\}?")
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3}(?:[ \u00a0\u2009\u202f]\d{3})+(?![\d])")
_IN_CELL = re.compile(
    rf"(?:(?<=[\d%])[-–]|(?<![\w.]))(?P<number>{NUMBER})(?P<unit> ?(?:[kKMG]i?B|[kKMGB]|ms)\b)?"
)
_UNITS = {"k": 1e-3, "K": 1e-3, "M": 1e-6, "G": 1e-9, "B": 1e-9, "ms": 1e3, "min": 1 / 60}
_UNITS |= {"kB": 1e-3, "KB": 2**-10, "MB": 1e-6, "GB": 1e-9, "KiB": 2**-10, "MiB": 2**-20, "GiB": 2**-30}
_UNITS |= {"s": 1e-3, "sec": 1e-3, "W": 1e-3, "µs": 1e6, "μs": 1e6, "us": 1e6, "h": 1 / 3600}
_BINARY = {1e-6: 2.0**-20, 1e-9: 2.0**-30}
_UNIT_OF_LABEL = re.compile(r"[(\[]([kKMGB]|[KMG]i?B|min|s|sec|W|[µμu]s|h)[)\]]|(?<![a-z])(ms)\b")
_BARE_SPAN = re.compile(_SPAN)
_IN_PROSE = re.compile(rf"(?<![\w.,/\-^]){NUMBER}(?![\w/]|[.,]\d)")
_NOT_RESULTS = re.compile(
    r"\d{4}[-./] ?\d\d?[-./] ?\d\d?(?:[T ][\d:.+Z-]+)?|\d\d?[./]\d\d?[./]\d{2,4}|\d\d?:\d\d(?::\d\d)?"
    r"|(?<!\d)\d+(?:\.\d+){2,}\S*|https?://\S+|\b10\.\d{4,}/\S+"
    r"|(?<!\d)\d+\.\d+\.? (?:szakasz|fejezet|egység|alfejezet|ábra|táblázat)"
    r"|(?i:\b(?:v|version|verzió|release|format|schema|section|sec\.|chapter|unit|figure|fig\.|table|appendix|eq\.|"
    r"python|numpy|scipy|pandas|torch|pytorch|cuda|ubuntu|apache|cc.by|gpl|arxiv:?|doi:?)|§) ?\d+(?:\.\d+)*"
    r"|\b(?!IoU|mIoU|mAP)[A-Z][a-z]+[A-Z][a-z]+ \d+\.\d\b"  # a product and its version
)


@dataclass(frozen=True)
class Stated:
    text: str
    value: float
    """As written: 54.2 for "54.2%"."""
    decimals: int
    percent: bool
    unit: float = 1.0
    """What a stored value may have to be multiplied by: 0.001 for "12k"."""

    @property
    def scales(self) -> tuple[float, ...]:
        """The factors by which a stored value may have become this number, the likeliest first."""
        if self.percent:
            return 100.0, 1.0
        if _THOUSANDS.fullmatch(self.text):
            return (1.0, 1e-3) if self.unit == 1 else (1.0, 1e-3, 1e-3 * self.unit)
        if self.unit != 1:
            # A megabyte is as often 2^20 bytes as a million.
            return (1.0, self.unit, _BINARY[self.unit]) if self.unit in _BINARY else (1.0, self.unit)
        if abs(self.value) <= 1:
            return (1.0,) if self.whole else (1.0, 100.0, 0.01)
        return (1.0, 100.0) if abs(self.value) <= 100 else (1.0,)

    @property
    def tolerance(self) -> float:
        """How far a value may lie from this number: half of its last digit, and the noise of float32."""
        size = abs(self.value)
        noise = min(2e-7 * max(size, 100 if self.percent else 1), size / 1000)
        return 0.5 * 10.0**-self.decimals + (1e-9 if self.whole else noise)

    @property
    def digits(self) -> int:
        """How many significant digits it has, without zeros at its end."""
        return len(re.sub(r"\D", "", self.text).strip("0"))

    @property
    def signed(self) -> bool:
        return self.text[0] in "+-−–"

    @property
    def whole(self) -> bool:
        return self.text.lstrip("-+−–").isdecimal()

    def equals(self, value: float) -> bool:
        """Whether a value on this number's own scale rounds to it."""
        return abs(value - self.value) <= self.tolerance

    def fits(self, quantity: float, percent: bool = False, slack: float = 0.0) -> bool:
        """Whether a quantity rounds to this number. `percent` takes it as a percentage without the sign."""
        if percent and not self.percent:
            return replace(self, percent=True).fits(quantity, slack=slack)
        if _THOUSANDS.fullmatch(self.text) and quantity == round(self.value * 1000):
            return True
        scale = 100 if self.percent else 1
        return abs(quantity * scale - self.value) <= self.tolerance + slack * scale

    def like(self, quantity: float, percent: bool = False) -> str:
        """The quantity, written as this number is."""
        return self.styled(quantity * (100 if self.percent or percent else 1))

    def styled(self, value: float) -> str:
        """A value on this number's own scale, with its digits, its sign and its decimal mark."""
        text = f"{value:{'+' if self.signed else ''}.{max(self.decimals, 0)}f}"
        if "," in self.text and "." not in self.text:
            text = text.replace(".", ",")
        return f"{text}%" if self.percent else text


def parse(text: str) -> Stated:
    plain = text.replace("−", "-").replace("–", "-").replace("{,}", ",").rstrip(" %").lower()
    plain = plain.replace(",", "" if "." in plain or plain.count(",") > 1 else ".")
    digits, _, exponent = plain.partition("e")
    return Stated(text, float(plain), len(digits.partition(".")[2]) - int(exponent or 0), text.endswith("%"))


class Parts(Struct, frozen=True):
    """A table cell's numbers: a point, a ± spread, an interval, or a point with either."""

    point: Stated | None = None
    spread: Stated | None = None
    span: tuple[Stated, Stated] | None = None
    aside: Stated | None = None
    """One number in brackets: a gain, a spread or a count, so it is only matched by value."""


def parse_cell(text: str) -> Parts | None:
    if len(text) >= 200:
        return None
    text = re.sub(r"(?<=\d) ?(?:pp|p\.p\.|pts?|points?)\b", "%", " ".join(_plain_math(text).split()))
    if ratio := re.fullmatch(r"(\d{1,12}) ?/ ?([1-9]\d{1,12})", text):
        return Parts(Stated(text, int(ratio[1]) / int(ratio[2]), 6, False))
    match = _CELL.fullmatch(text) or _BARE_SPAN.fullmatch(text)
    if match is None or _NOT_RESULTS.fullmatch(text):
        return None
    found = {name: parse(value) for name, value in match.groupdict().items() if value and "/" not in value}
    span = (found["low"], found["high"]) if "low" in found else None
    return Parts(found.get("point"), found.get("spread"), span, found.get("aside")) if found else None


def in_prose(text: str) -> Iterator[tuple[int, Stated]]:
    """Each number with its offset. Dates, versions and section numbers are left out."""
    masked = _NOT_RESULTS.sub(lambda match: "_" * len(match[0]), text)
    for match in _IN_PROSE.finditer(masked):
        yield match.start(), parse(match[0])


def _plain_math(text: str) -> str:
    for markup, sign in _MATH.items():
        text = text.replace(markup, sign)
    text = _DECORATION.sub(" ", _POWER.sub(r"e\1", text))
    return _GROUPED.sub(lambda match: re.sub(r"\D", "", match[0]), text)


@lru_cache(2**14)
def in_cell(text: str) -> list[tuple[int, Stated]]:
    """The numbers of a cell with their offsets. Empty if it is a name, a date or a remark."""
    if _PLAIN.fullmatch(text):
        return [(0, parse(text))]
    plain = _plain_math(text) if len(text) < 100 else ""
    matches = list(_IN_CELL.finditer(plain))
    if not matches or re.search(r"[^\W\d]|[<>≤≥]", plain[: matches[0].start()]) or _NOT_RESULTS.match(plain):
        return []
    rest = re.sub(r"\([^()]*\)", "", _IN_CELL.sub(" ", plain))
    first = parse(matches[0]["number"])
    letters = re.findall(r"[^\W\d]+", rest)
    # "3-shot" and "8 layers, wide" name a row; "12 ms" and "0.91 at best" state a result.
    if len(letters) > 3 or (first.whole and (sum(map(len, letters)) > 3 or re.search(r"-[^\W\d]", rest))):
        return []
    found, start = [], 0
    for match in matches:
        number = replace(parse(match["number"]), unit=_UNITS.get((match["unit"] or "").strip(), 1.0))
        start = max(start, text.find(number.text.rstrip(" %"), start))
        found.append((start, number))
        start += 1
    return found


def unit_of(label: str) -> float | None:
    """The factor from a plain stored value to the unit that a label names: 1000 for "Latency (ms)"."""
    match = _UNIT_OF_LABEL.search(label)
    return _UNITS[match[1] or match[2]] if match else None
