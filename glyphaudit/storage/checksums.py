"""The checksum lists that other tools write: files of digest lines, and the manifests of a BagIt bag."""

import posixpath
import re
from collections.abc import Container
from dataclasses import dataclass
from itertools import chain
from unicodedata import normalize

from glyphaudit.model import ReadError
from glyphaudit.storage import parsing

BAG = "bagit.txt"
BAG_MANIFEST = re.compile(r"(tag)?manifest-\w+\.txt")
_BY_LENGTH = {32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}
_NAMED = {
    "blake2b": r"\bb2(sums?)?\b|blake2b?(?!s)",
    "sha3_256": r"sha3[-_]?256",
    "sha3_512": r"sha3[-_]?512",
}
"""Patterns for the names of the algorithms that a digest's length does not identify."""
_UNSUPPORTED = re.compile(r"\bb3(sums?)?\b|blake3|blake2s|xxh", re.IGNORECASE)
_HEX = "|".join(f"[0-9a-fA-F]{{{length}}}" for length in reversed(_BY_LENGTH))
_GNU = re.compile(rf"(?P<escaped>\\?)(?P<digest>{_HEX})(?:[ \t][ *]?(?P<path>.+))?")
_BSD = re.compile(rf"(?P<escaped>\\?)(?P<tag>[\w-]+) ?\((?P<path>.+)\) ?= (?P<digest>{_HEX})")
_LIST_NAME = re.compile(r"(^|[^a-z])(md5|sha\d+|b2|checksums?|chk|hashes)(sums?)?($|[^a-z])", re.IGNORECASE)
_PLAIN_SUFFIXES = ("", ".txt", ".lst", ".list", ".sum", ".sums", ".hash", ".digest", ".manifest")


@dataclass(frozen=True)
class Checksum:
    path: str
    algorithm: str
    """As hashlib names it."""
    digest: str


def is_named_as_list(path: str) -> bool:
    return _LIST_NAME.search(posixpath.basename(path)) is not None


def is_only_a_list_name(path: str) -> bool:
    """Whether the name can only be a checksum list's: MD5SUMS or model.sha256, but not checksum.py."""
    suffix = posixpath.splitext(path)[1].lower()
    return is_named_as_list(suffix) or (is_named_as_list(path) and suffix in _PLAIN_SUFFIXES)


def may_be_list(path: str) -> bool:
    """Whether a file could be a checksum list: by its name, or as a plain file near the package's top."""
    plain = posixpath.splitext(path)[1].lower() in _PLAIN_SUFFIXES and path.count("/") <= 1
    return not _UNSUPPORTED.search(posixpath.basename(path)) and (plain or is_named_as_list(path))


def starts_as_list(start: bytes) -> bool:
    """Whether the first line that is no comment is a digest line."""
    encoding = "utf-16" if start.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    lines = _lines(start.decode(encoding, "replace"))
    return bool(lines) and _matched(lines[0][1]) is not None


def _lines(text: str) -> list[tuple[int, str]]:
    numbered = enumerate(re.split(r"\r*\n|\r", text), 1)
    return [(number, line) for number, line in numbered if line.strip() and not line.startswith(("#", ";"))]


def _matched(line: str) -> re.Match[str] | None:
    return _GNU.fullmatch(line.rstrip() if len(line.split()) == 1 else line) or _BSD.fullmatch(line.rstrip())


def _algorithm(digest: str, called: str) -> str:
    named = (name for name, pattern in _NAMED.items() if re.search(pattern, called, re.IGNORECASE))
    return next(named, _BY_LENGTH[len(digest)])


def _path(match: re.Match[str], list_path: str, present: Container[str]) -> str:
    """The file that a line names: from the list's own folder, or else from the top."""
    folder, name = posixpath.split(list_path)
    path = match["path"]
    if path is None or path == "-":  # model.bin.md5 holds a digest alone
        return posixpath.splitext(list_path)[0]
    if BAG_MANIFEST.fullmatch(name):
        path = re.sub(r"%(0A|0D|25)", lambda m: chr(int(m[1], 16)), path, flags=re.IGNORECASE)
    elif match["escaped"]:
        path = re.sub(r"\\(.)", lambda m: {"n": "\n", "r": "\r"}.get(m[1], m[1]), path)
    # A backslash is a Windows folder separator, and outer spaces are padding, unless a file is so named.
    slashed = path.replace("\\", "/").strip()
    literal, usual, from_top = map(
        posixpath.normpath, (posixpath.join(folder, path), posixpath.join(folder, slashed), slashed)
    )
    # macOS spells an accented letter as two characters, and other systems as one.
    respelt = (normalize(form, usual) for form in ("NFC", "NFD"))
    return next((one for one in chain((literal, usual, from_top), respelt) if one in present), usual)


def read_list(list_path: str, data: bytes, present: Container[str], only: str = "") -> list[Checksum]:
    """The entries in the output of md5sum, sha256sum and the like, plain or with --tag.

    An entry for the list itself is left out. If `only` names an algorithm, any other is an error.
    """
    found = []
    for number, line in _lines(parsing.text(data)):
        match = _matched(line)
        if match is None or (only and (not match["path"] or _BY_LENGTH[len(match["digest"])] != only)):
            raise ReadError(f"does not hold a digest and a file name at line {number}")
        called = match.groupdict().get("tag") or posixpath.basename(list_path)
        path, digest = _path(match, list_path, present), match["digest"].lower()
        if path != list_path and not _UNSUPPORTED.search(called):
            found.append(Checksum(path, _algorithm(digest, called), digest))
    return found
