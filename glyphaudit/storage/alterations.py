"""Why a file is not what its manifest lists, where the files show it."""

import hashlib
import re
from collections.abc import Collection, Mapping

from glyphaudit.model import ReadError
from glyphaudit.storage import limits, lists, stream
from glyphaudit.storage.files import Files
from glyphaudit.storage.git import LFS_POINTER

_CHECKOUT = "Get the files with `git -c core.autocrlf=false`, or mark them `-text` in .gitattributes."


def _algorithm_and_digest(expected: str) -> tuple[str, str]:
    algorithm, _, digest = expected.rpartition(":")
    return algorithm or "sha256", digest


def explain_change(files: Files, ref: str) -> tuple[str, str] | None:
    """Why a file differs from its manifest, in words that follow its name, and what to do about it.

    None unless it is a Git LFS pointer or has other line endings.
    """
    try:
        data, _ = stream.whole(files.source(ref), limits.SOURCE_BYTES)
    except ReadError:
        return None
    if LFS_POINTER.match(data):
        return "is a Git LFS pointer, not the file that was listed", "Run `git lfs pull`."
    algorithm, digest = _algorithm_and_digest(files.expected[ref])
    with_lf = data.replace(b"\r\n", b"\n")
    for now, then, listed in (("CRLF", "LF", with_lf), ("LF", "CRLF", re.sub(b"\n", b"\r\n", with_lf))):
        if listed != data and hashlib.new(algorithm, listed, usedforsecurity=False).hexdigest() == digest:
            return f"differs only in its line endings, which are {now} and were {then}", _CHECKOUT
    return None


def renamed(files: Files, missing: Mapping[str, str], unlisted: Collection[str]) -> dict[str, str]:
    """The new name of each missing file whose bytes an unlisted file has. `missing` maps paths to digests."""
    wanted = {path: _algorithm_and_digest(expected) for path, expected in missing.items()}
    digests = {path: {"sha256": files.digests[path].sha256} for path in unlisted if path in files.digests}
    if others := {algorithm for algorithm, _ in wanted.values()} - {"sha256"}:
        digests = lists.digests_in(files, dict.fromkeys(unlisted, others))
    holders: dict[tuple[str, str], list[str]] = {}
    for path, own in digests.items():
        for pair in own.items():
            holders.setdefault(pair, []).append(path)
    return {path: holders[pair].pop(0) for path, pair in wanted.items() if holders.get(pair)}
