"""Parsing text, JSON and TOML, with errors that say where the fault is."""

import io
import json
import re
import tomllib
from codecs import BOM_UTF8
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any, TypeVar

import msgspec

from glyphaudit.model import ReadError
from glyphaudit.storage import limits

T = TypeVar("T")

_REFUSED = (msgspec.MsgspecError, RecursionError, UnicodeError)
_CONTAINERS = frozenset({dict, list})
_EXPORT_AGAIN = "Export or copy the file again."
_TOO_DEEP = f"is past a limit: it nests more than {limits.NESTING} levels deep"


class Repeated(dict[str, Any]):
    """A JSON object that names a key twice. `pairs` keeps what a plain dict would drop."""

    pairs: list[tuple[str, Any]]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(pairs)
    if len(plain) == len(pairs):
        return plain
    repeated = Repeated(plain)
    repeated.pairs = pairs
    return repeated


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(pairs)
    if len(plain) < len(pairs):
        key = next(key for (key, _), kept in zip(pairs, [*plain, None], strict=False) if key != kept)
        raise ReadError(f'gives the key "{key}" twice', remedy="Keep the one that is meant.")
    return plain


def text(data: bytes) -> str:
    """The bytes as text, without a byte order mark. Raises ReadError unless they are UTF-8."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ReadError(f"is not UTF-8 text (line {line})", remedy="Save it as UTF-8.") from error


@cache
def _decoder(hook: Callable[[list[tuple[str, Any]]], Any]) -> json.JSONDecoder:
    """A cached JSON decoder, since building one costs more than parsing a line of JSON Lines."""
    return json.JSONDecoder(object_pairs_hook=hook)


def _lost_no_key(value: Any, source: str) -> bool:
    """Whether msgspec, which keeps only the last of a repeated key, met none in this source."""
    # Each key has a colon, so a lost key leaves fewer. Only an escaped colon could make up for it.
    hides_colons = "\\u003a" in source or "\\u003A" in source
    return not hides_colons and msgspec.json.encode(value).count(b":") == source.count(":")


def parse_json(
    source: str, first_line: int = 1, hook: Callable[[list[tuple[str, Any]]], Any] = _object
) -> Any:
    """A JSON document's value. `hook` builds an object from its pairs, where one repeats a key."""
    with suppress(*_REFUSED):
        if _lost_no_key(value := msgspec.json.decode(source), source):
            return value
    # Result files may hold NaN or a repeated key, which only the slower standard parser keeps.
    try:
        return _decoder(hook).decode(source)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        if not source.strip():
            raise ReadError("is empty", remedy=_EXPORT_AGAIN) from error
        if error.pos >= len(source.rstrip()) or error.msg.startswith("Unterminated"):
            cause = f"is cut off: its JSON ends early, at line {line}"
            raise ReadError(cause, remedy=_EXPORT_AGAIN) from error
        raise _syntax_error(error, line) from error
    except RecursionError as error:
        raise ReadError(_TOO_DEEP) from error
    except ValueError as error:
        raise ReadError(f"is not valid JSON: {error}") from error


def _syntax_error(error: json.JSONDecodeError, line: int) -> ReadError:
    """The parser's complaint, with the text at which it stopped and the usual cause of that."""
    place = f"at line {line}, column {error.colno}"
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 200]
    # Since Python 3.13 the parser stops at such a comma, and before that at the bracket.
    if re.match(r",\s*[\]}]", rest) or (before.endswith(",") and rest.startswith(("]", "}"))):
        return ReadError(
            f"is not valid JSON: a comma comes before a closing bracket {place}", remedy="Remove it."
        )
    if rest.startswith(("//", "/*", "#", "```")):
        what = "a Markdown code fence" if rest.startswith("`") else "a comment"
        return ReadError(f"is not valid JSON: it has {what} {place}", remedy="Remove it.")
    found = rest.splitlines()[0][:20]
    return ReadError(f'is not valid JSON: {error.msg.removesuffix(" at")} {place}, where it has "{found}"')


def yaml_complaint(error: Exception, first_line: int = 1) -> str:
    """What PyYAML objects to and where, in one line."""
    problem, mark = getattr(error, "problem", None), getattr(error, "problem_mark", None)
    if problem and mark:
        return f"{problem} at line {mark.line + first_line}, column {mark.column + 1}"
    return str(error).partition("\n")[0]


def json_value(data: bytes) -> Any:
    return parse_json(text(data))


def is_json_list(data: bytes) -> bool:
    """Whether the data starts as a JSON list does."""
    return data[:4096].removeprefix(BOM_UTF8).lstrip().startswith(b"[")


def objects_in(value: Any) -> list[dict[str, Any]]:
    """The objects in a list, without its other items. Empty for a value that is no list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def json_lines(data: bytes) -> list[tuple[int, Any]]:
    """Each record with its line number."""
    source = text(data)
    # Not splitlines(): JSON strings may hold its other separators.
    lines = io.StringIO(source, newline=None).readlines()
    limits.within(len(lines), limits.ROWS, "lines")
    with suppress(*_REFUSED):
        if _lost_no_key(values := list(map(msgspec.json.decode, lines)), source):
            return list(enumerate(values, 1))
    return [
        (number, parse_json(line.rstrip(), number)) for number, line in enumerate(lines, 1) if line.strip()
    ]


def json_object(data: bytes) -> dict[str, Any]:
    """A JSON document that is one object, with no key given twice at any depth."""
    value = parse_json(text(data), hook=_unrepeated)
    if not isinstance(value, dict):
        raise ReadError("is not a JSON object")
    level: list[Any] = [value]
    for _ in range(limits.NESTING):
        members = chain.from_iterable([one.values() if type(one) is dict else one for one in level])
        if not (level := [member for member in members if type(member) in _CONTAINERS]):
            return value
    raise ReadError(_TOO_DEEP)


def toml_object(data: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(text(data))
    except ValueError as error:
        raise ReadError(f"is not valid TOML: {error}") from error
    except RecursionError as error:
        raise ReadError(_TOO_DEEP) from error


def typed(value: Any, kind: type[T], what: str) -> T:
    """The value converted to `kind`, so laxly that 14.0 and "14" both read as 14; otherwise a ReadError."""
    try:
        return msgspec.convert(value, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise invalid(what, error) from error


def invalid(what: str, error: Exception) -> ReadError:
    """A ReadError that passes on msgspec's complaint about a file that should be a `what`."""
    return ReadError(f"is not a valid {what}: {error}".replace("`$.", "`").replace("`", '"'))
