"""The content of manifest.json and SHA256SUMS. The same files give the same bytes."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from glyphaudit.storage import atomic, stream
from glyphaudit.storage.files import walk
from glyphaudit.storage.inventory import MANIFEST_FILES
from glyphaudit.storage.manifest import MANIFEST, normal_path
from glyphaudit.storage.roles import PLAN, kind_of

_ARTIFACT = re.compile(r"artifacts/(clean|corrupt)(?:_predictions\.json|(_masks)\.npy)")


def _role(path: str) -> str | None:
    if artifact := _ARTIFACT.fullmatch(path):
        return artifact[1] + (artifact[2] or "")
    return "plan" if path == PLAN else kind_of(path)


def manifest(
    digests: Mapping[str, str],
    inputs: Mapping[str, str],
    *,
    previous: Mapping[str, Any] = {},
    roles: Mapping[str, str] = {},
    failing: Sequence[str] = (),
) -> bytes:
    """The content of manifest.json.

    `digests` and `roles` are by path. The roles and unknown keys of the `previous` manifest are kept.
    """
    files = {
        role: entry | {"path": path, "sha256": digests[path]}
        for role, entry in previous.get("files", {}).items()
        if (path := normal_path(entry["path"])) in digests
    }
    # A role such as `checkpoint` is given only if one file alone fits it, as the card must describe that one.
    rivals = Counter(map(_role, digests))
    for path in sorted(digests.keys() - {entry["path"] for entry in files.values()}):
        known = _role(path)
        role = roles.get(path) or (known if known and rivals[known] == 1 and known not in files else path)
        while role in files:
            role = f"./{role}"
        files[role] = {"path": path, "sha256": digests[path]}
    document = {
        "schema_version": "1.1",
        "files": dict(sorted(files.items(), key=lambda item: (item[1]["path"], item[0]))),
        "inputs": dict(sorted(inputs.items())),
    }
    document |= {key: value for key, value in previous.items() if key not in (*document, "packed_failing")}
    document |= {"packed_failing": list(failing)} if failing else {}
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def sums(digests: Mapping[str, str]) -> bytes:
    # To sha256sum, a bare dash is its standard input.
    lines = (f"{digest}  {'./-' if path == '-' else path}\n" for path, digest in sorted(digests.items()))
    return "".join(lines).encode()


def write_manifest(root: Path, roles: Mapping[str, str], inputs: Mapping[str, str]) -> None:
    """Write a manifest.json that lists every file of the folder, without auditing it first."""
    paths = {name: entry.path for name, entry in walk(str(root)) if name not in MANIFEST_FILES}
    digests = {name: stream.digest(stream.Source(name, path)).sha256 for name, path in paths.items()}
    atomic.write(root / MANIFEST, manifest(digests, inputs, roles=roles))
