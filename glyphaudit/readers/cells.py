"""Cells as people type them: ids, labels and numbers."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from glyphaudit.model import ReadError
from glyphaudit.readers import arrow
from glyphaudit.readers.arrow import ArrowArray
from glyphaudit.readers.texts import Texts

Floats = NDArray[np.float64]

BLANKS = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "–", "—"})
UNCALCULATED = "a formula with no saved result: recalculate the workbook and save it again"
_WORDS = dict.fromkeys(("true", "yes", "pass", "passed", "correct"), 1.0) | dict.fromkeys(
    ("false", "no", "fail", "failed", "incorrect"), 0.0
)
_WHOLE = re.compile(r"(-?\d+)[.,]0+")
_WHOLE_OR_BLANK = r"^(-?\d+([.,]0+)?)?$"
_UNTIDY_LABEL = r"[^!-~]|[.,]0+$|^(?i:true|false|nan)$"
_DECIMAL = re.compile(r"-?\d+(\.\d+)?")
_THOUSANDS = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}
_LAST_ASCII = 127
_FIRST_ROWS = 1000
_INVISIBLE = " \t\r\n\xa0\u202f\u200b\ufeff"


def cell(value: Any) -> str:
    """A JSON or spreadsheet value as text, losing nothing."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def as_texts(array: ArrowArray) -> Texts:
    """An Arrow column of any type as text. Bytes are their UTF-8 text, or else hexadecimal."""
    kind = array.type
    if pa.types.is_floating(kind):
        return _float_texts(as_floats(array))
    if not (pa.types.is_temporal(kind) or isinstance(kind, pa.BaseExtensionType)):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return Texts(array)
    return Texts(map(cell, array.to_pylist()))


def _float_texts(values: Floats) -> Texts:
    """The shortest text that gives each number back. A whole one keeps its ".0", as in a CSV."""
    texts = Texts.where(np.isnan(values), "", Texts(arrow.from_numpy(values)))
    whole = values == np.rint(values)
    codes, distinct = texts[whole].factorize()
    return texts.replaced(whole, Texts(str(float(text)) for text in distinct)[codes])


def holds_numbers(array: ArrowArray) -> bool:
    return any(test(array.type) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean))


def as_floats(array: ArrowArray) -> Floats:
    """An Arrow column as floats, with NaN for null."""
    nan = arrow.from_numpy(np.array([np.nan]))[0]
    return arrow.to_numpy(array.cast(pa.float64(), safe=False).fill_null(nan))


def names(values: Texts) -> Texts:
    """Cells as ids or group names: trimmed, and without ".0" in a column of whole numbers.

    Leading zeros stay.
    """
    offsets, content = arrow.text_buffers(values.arrow)
    content = content[offsets[0] : offsets[-1]]
    if not content.size:
        return values
    lowest, highest = content.min(), content.max()
    if lowest >= ord("0") and highest <= ord("9"):
        return values
    if highest > _LAST_ASCII:
        values = values.map(partial(normalize, "NFC"))  # macOS spells é as two characters
    may_be_padded = lowest <= ord(" ") or highest > _LAST_ASCII
    trimmed = Texts(pc.utf8_trim(values.arrow, _INVISIBLE)) if may_be_padded else values
    may_be_whole = re.match(_WHOLE_OR_BLANK, trimmed[0])
    if may_be_whole and _all(pc.match_substring_regex(trimmed.arrow, _WHOLE_OR_BLANK)):
        return Texts(pc.replace_substring_regex(trimmed.arrow, r"[.,]0+$", ""))
    return values if trimmed is values or trimmed.arrow.equals(values.arrow) else trimmed


def _all(flags: ArrowArray) -> bool:
    return bool(flags.false_count == 0)


def labels(values: Texts) -> Texts:
    """Cells as class names: tidied as `names` does, with true and false as 1 and 0."""
    if _all(pc.ascii_is_decimal(values.arrow)):
        return values
    if len(values) > 10 * _FIRST_ROWS and len(values[:_FIRST_ROWS].distinct()) * 4 < _FIRST_ROWS:
        # With few different labels, it is quicker to look at each once than at every row.
        is_tidy = all(label(value) == value for value in values.distinct())
        return values if is_tidy else values.map(label)
    untidy = arrow.to_numpy(pc.match_substring_regex(values.arrow, _UNTIDY_LABEL))
    return values.replaced(untidy, values[untidy].map(label))


def label(value: str) -> str:
    """One cell as a class name: trimmed, with 1.0 and true as 1, and nan as a blank."""
    value = normalize("NFKC", value).strip(_INVISIBLE)
    whole = _WHOLE.fullmatch(value)
    return whole[1] if whole else {"true": "1", "false": "0", "nan": ""}.get(value.lower(), value)


def is_plain_number(value: str) -> bool:
    """Whether a cell holds only digits, with at most a minus sign and a decimal point."""
    return bool(_DECIMAL.fullmatch(value))


def is_number(value: str) -> bool:
    """Whether a cell can be read as a number, as 0,5 and 12% and "yes" can. A blank counts too."""
    if is_plain_number(value):
        return True
    try:
        _number(_plain(value), ",")
    except ValueError:
        return False
    return True


def same_value(first: str, second: str) -> bool:
    """Whether two cells hold the same decimal number, but for the rounding of float32."""
    try:
        return "." in first + second and math.isclose(float(first), float(second), rel_tol=3e-7)
    except ValueError:
        return False


def numbers(values: Texts, where: Callable[[int], str], comma_is_decimal: bool = False) -> Floats:
    """Cells as finite numbers, with NaN for a blank. `where` gives a row's place for an error message."""
    return finite(any_numbers(values, where, comma_is_decimal), where)


def any_numbers(values: Texts, where: Callable[[int], str], comma_is_decimal: bool) -> Floats:
    """Cells as numbers that, unlike those of `numbers`, may be infinite, as a diverged loss is."""
    plain = Texts.where(values == "", "nan", values).arrow
    if comma_is_decimal and not pc.match_substring(plain, ".").true_count:
        plain = pc.replace_substring(plain, ",", ".")
    try:
        return as_floats(plain)
    except pa.ArrowInvalid:
        return _written_numbers(values, where, comma_is_decimal)


def finite(values: Floats, where: Callable[[int], str]) -> Floats:
    """The same values. Raises ReadError if one is infinite or too large to compute with."""
    if (infinite := np.flatnonzero(np.abs(values) > 1e100)).size:
        row = int(infinite[0])
        raise ReadError(f'holds "{values[row]}" {where(row)}, which is not a finite score')
    return values


def _plain(value: str) -> str:
    value = normalize("NFKC", value).strip(_INVISIBLE).lstrip("'").lower().replace("−", "-")
    return re.sub(r"(?<=\d)[ \xa0\u202f'’](?=\d{3}\b|%)", "", value)


def _written_numbers(values: Texts, where: Callable[[int], str], comma_is_decimal: bool) -> Floats:
    """Cells as numbers, where they have a decimal comma, thousands marks or a percent sign, or are words."""
    codes, distinct = values.factorize()
    plain = {value: _plain(value) for value in distinct}
    decimal = {
        mark: any(
            v.rfind(mark) > v.rfind(other) and not _THOUSANDS[mark].fullmatch(v) for v in plain.values()
        )
        for mark, other in (",.", ".,")
    }
    comma = decimal[","] or (comma_is_decimal and any("," in value for value in plain.values()))
    percents = {value.endswith("%") for value in plain.values() if value not in BLANKS and value != "0"}
    parsed = {}
    for value, clean in plain.items():
        unclear = _THOUSANDS["."].fullmatch(clean) if comma else _THOUSANDS[","].fullmatch(clean)
        problem = "which could be a decimal or a thousand" if unclear and (comma or not decimal["."]) else ""
        if len(percents) > 1 and clean.endswith("%"):
            problem = "a percentage among plain numbers"
        try:
            parsed[value] = _number(clean, "," if comma else ".")
        except ValueError:
            problem = UNCALCULATED if clean.startswith("=") else "which is not a number"
        if problem:
            raise ReadError(
                f'holds "{value}" {where(int(np.argmax(values == value)))}, {problem}',
                remedy="Write plain numbers such as 1234.5, and leave a missing one blank.",
            )
    return np.array(list(parsed.values()))[codes]


def _number(value: str, decimal: str) -> float:
    if value in BLANKS:
        return math.nan
    if value in _WORDS:
        return _WORDS[value]
    if "_" in value:
        raise ValueError(value)
    if "," in value and "." in value:
        decimal = value[max(value.rfind(","), value.rfind("."))]
        value = value.replace("." if decimal == "," else ",", "")
    value = value.replace(",", "." if decimal == "," else "")
    return float(value[:-1]) / 100 if value.endswith("%") else float(value)
