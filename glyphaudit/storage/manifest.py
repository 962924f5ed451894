"""manifest.json and SHA256SUMS."""

import posixpath
import re
from collections.abc import Container

from msgspec.structs import replace

from glyphaudit.model import ReadError
from glyphaudit.model.records import Listed, Manifest
from glyphaudit.storage import checksums, parsing

MANIFEST, SUMS, SIGNATURE = "manifest.json", "SHA256SUMS", "manifest.json.sig"
_DIGEST = re.compile(r"[0-9a-f]{64}")


def normal_path(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def normal_digest(digest: str) -> str:
    return digest.strip().lower().removeprefix("sha256:")


def read_manifest(data: bytes) -> Manifest:
    """The content of a manifest.json, with its paths and digests normalised."""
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
    """The output of `sha256sum`, plain or with --tag, as a manifest. Each file's role is its path."""
    files: dict[str, Listed] = {}
    for one in checksums.read_list(SUMS, data, present, only="sha256"):
        entry = Listed(one.path, one.digest)
        if files.setdefault(entry.path, entry) != entry:
            raise ReadError(f"gives {entry.path} two different digests")
    return Manifest(files=files)
