"""Generated text that is no output: error messages, padding, and text that was forced along its reference."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from glyphaudit.core.flaws import Flaw
from glyphaudit.model.words import listing

if TYPE_CHECKING:
    from glyphaudit.predictions.segments import Segments

_SPECIAL_TOKEN = re.compile(r"<[^<>\s]{1,30}>|\[[A-Z_]{3,12}\]")
_WITH_DIGITS = re.compile(r"\S*\d\S*")
_FEWEST, _FEWEST_LENGTHS, _LOOKED_AT = 5, 30, 500
_NEARLY_ALL, _FAR_FEWER = 0.97, 0.7


def flaws_of(segments: "Segments", rival: "Segments | None") -> Iterator[Flaw]:
    yield from _foreign_text(segments)
    if rival is None or (own := _equal_lengths(segments) or 0) < _NEARLY_ALL:
        return
    # Where the task fixes the length, as tagging does, a sound rival's lengths are right too.
    if (_equal_lengths(rival) or 1) < _FAR_FEWER and not any(_foreign_text(rival)):
        sign = (
            f"has exactly as many words as the reference in {own:.0%} of its wrong outputs, "
            "as text has that was decoded with teacher forcing"
        )
        yield Flaw("true-lengths", sign, "the outputs may have been guided by the references")


def _foreign_text(segments: "Segments") -> Iterator[Flaw]:
    """The flaws of text that a service, a tokeniser or a template wrote, and not the model."""
    rows = [row for row, true in enumerate(segments.true) if true]
    some = rows[:: len(rows) // _LOOKED_AT + 1]
    outputs = [text for row in some if (text := segments.written[row].strip())]
    references = [segments.true[row][0].strip() for row in some]
    yield from _stock_texts(segments, rows)
    if len(set(outputs)) >= _FEWEST:
        yield from list(_special_tokens(outputs, references)) or _frame(outputs, references)


def quoted(text: str) -> str:
    return f'the text "{text.strip()[:60]}"' if text.strip() else "a blank"


def _stock_texts(segments: "Segments", rows: list[int]) -> Iterator[Flaw]:
    """A flaw for each text that occurs under many ids, whatever their references. Its numbers may vary."""
    written, true = segments.written, segments.true
    first_words = Counter(written[row][:8] for row in rows)
    by_text: dict[str, list[int]] = {}
    for row in (row for row in rows if first_words[written[row][:8]] >= _FEWEST):
        plain = _WITH_DIGITS.sub("", written[row]).split()
        by_text.setdefault(" ".join(plain) if len(plain) > 1 else written[row].strip(), []).append(row)
    repeated = [own for own in by_text.values() if max(_FEWEST, len(rows) / 100) <= len(own) < len(rows)]
    answers = {text.casefold() for own in true for text in own} if repeated else set()
    for own in repeated:
        is_an_answer = written[own[0]].strip().casefold() in answers
        if is_an_answer or len({true[row] for row in own}) < _FEWEST:
            continue
        if _shared_words(segments, own) <= _shared_words(segments, list(set(rows) - set(own))) / 2:
            flags = np.zeros(len(written), bool)
            flags[own] = True
            sign = f"gives {quoted(written[own[0]])} for {len(own):,} samples, whatever their reference"
            yield Flaw("stock-text", sign, "the damaged samples are left out", rows=flags)


def _shared_words(segments: "Segments", rows: list[int]) -> float:
    """The mean share of a reference's words that its output holds. Without spaces, of its characters."""
    split = str.split if segments.tokenizer == "13a" else list
    shares = []
    for row in rows[:: len(rows) // _LOOKED_AT + 1]:
        true = set(split(segments.true[row][0].casefold()))
        shares.append(len(true.intersection(split(segments.written[row].casefold()))) / max(len(true), 1))
    return float(np.mean(shares))


def _special_tokens(outputs: list[str], references: list[str]) -> Iterator[Flaw]:
    times = Counter(token for text in outputs for token in set(_SPECIAL_TOKEN.findall(text)))
    usual = set(_SPECIAL_TOKEN.findall(" ".join(references)))
    if tokens := sorted(token for token, n in times.items() if n >= _FEWEST and token not in usual):
        sign = f"has {listing(tokens, 4)} in its outputs, which no reference has"
        pattern = re.compile(rf"(\s*({'|'.join(map(re.escape, tokens))}))+\s*")
        yield Flaw("special-tokens", sign, "the special tokens are removed", undo=partial(_without, pattern))


def _frame(outputs: list[str], references: list[str]) -> Iterator[Flaw]:
    """What every output starts or ends with, such as a chat role, where the references do not."""
    start, end = _common_start(outputs), _common_start([text[::-1] for text in outputs])[::-1]
    start = "" if any(text.startswith(start) for text in references) else start
    end = "" if any(text.endswith(end) for text in references) else end
    if len(start + end) >= 3 and len(outputs) >= 2 * _FEWEST:
        sign = f'writes every output as "{start[:40]}…{end[-40:]}", and no reference is written so'
        pattern = re.compile(rf"^\s*{re.escape(start)}|{re.escape(end)}\s*$")
        yield Flaw("frame", sign, "the text around every output is removed", undo=partial(_without, pattern))


def _common_start(texts: list[str]) -> str:
    first, last = min(texts), max(texts)
    differing = (place for place, (one, other) in enumerate(zip(first, last, strict=False)) if one != other)
    return first[: next(differing, len(first))]


def _without(pattern: re.Pattern[str], segments: "Segments") -> "Segments":
    return replace(segments, written=[pattern.sub(" ", text).strip() for text in segments.written])


def _equal_lengths(segments: "Segments") -> float | None:
    """The share of different wrong outputs with their reference's number of words; None if they are few."""
    step = len(segments.true) // (4 * _LOOKED_AT) + 1
    pairs = zip(segments.written[::step], segments.true[::step], strict=True)
    wrong = {text: true[0] for text, true in pairs if true and text not in true}.items()
    lengths = np.array([(len(text.split()), len(true.split())) for text, true in wrong]).reshape(-1, 2)
    lengths = lengths[lengths[:, 1] > 3]
    if len(lengths) < _FEWEST_LENGTHS or len(np.unique(lengths[:, 1])) < 3:
        return None
    return max(float(np.mean(lengths[:, 0] == lengths[:, 1])), 1 / len(lengths))
