"""manifest.json and SHA256SUMS."""

import posixpath
import re
from collections.abc import Container

from msgspec.structs import replace

from glyphaudit.model import ReadError
from glyphaudit.model.records import Listed, Manifest
from glyphaudit.storage import parsing

MANIFEST, SUMS, SIGNATURE = "manifest.json", "SHA256SUMS", "manifest.json.sig"
_DIGEST = re.compile(r"[0-9a-f]{64}")
_GNU = re.compile(r"(?P<escaped>\\?)(?P<digest>[0-9a-fA-F]{64})[ \t][ *]?(?P<path>.+)")
_BSD = re.compile(r"(?P<escaped>\\?)SHA256 \((?P<path>.+)\) = (?P<digest>[0-9a-fA-F]{64})")


def normal_path(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def normal_digest(digest: str) -> str:
    return digest.strip().lower().removeprefix("sha256:")


def read_manifest(data: bytes) -> Manifest:
    document = parsing.json_object(data)
    if (version := str(document.get("schema_version", "1.1"))) != "1.1":
        raise ReadError(f'has the unknown schema_version "{version}"; this glyphaudit reads 1.1')
    manifest = parsing.typed(document | {"schema_version": version}, Manifest, "manifest")
    files = {
        role: Listed(normal_path(e.path), _digest(e.sha256, e.path)) for role, e in manifest.files.items()
    }
    inputs = {normal_path(name): _digest(digest, name) for name, digest in manifest.inputs.items()}
    digests: dict[str, str] = {}
    for entry in files.values():
        if digests.setdefault(entry.path, entry.sha256) != entry.sha256:
            raise ReadError(f"gives {entry.path} two different digests")
    return replace(manifest, files=files, inputs=inputs)


def _digest(digest: str, path: str) -> str:
    if not _DIGEST.fullmatch(normal := normal_digest(digest)):
        raise ReadError(f'gives {path} the digest "{digest}", which is not a SHA-256')
    return normal


def read_sums(data: bytes, present: Container[str] = ()) -> Manifest:
    """The output of `sha256sum`, plain or `--tag`. Each file's role is its path.

    A backslash is a Windows folder separator, unless a file that is `present` has it in its name.
    """
    files: dict[str, Listed] = {}
    for number, raw in enumerate(parsing.text(data).split("\n"), 1):
        line = raw.rstrip("\r")
        if not line.strip() or line.startswith("#"):
            continue
        if not (match := _GNU.fullmatch(line) or _BSD.fullmatch(line)):
            raise ReadError(f"has no digest and file name at line {number}")
        path = match["path"]
        if match["escaped"]:
            path = re.sub(r"\\(.)", lambda m: {"n": "\n", "r": "\r"}.get(m[1], m[1]), path)
        literal = posixpath.normpath(path)
        entry = Listed(literal if literal in present else normal_path(path), match["digest"].lower())
        if entry.path != SUMS and files.setdefault(entry.path, entry) != entry:
            raise ReadError(f"gives {entry.path} two different digests")
    return Manifest(files=files)
