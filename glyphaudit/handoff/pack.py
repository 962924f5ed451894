"""`glyphaudit pack`: audit a folder, seal it, and perhaps sign and zip it."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from glyphaudit import engine
from glyphaudit.handoff import seals
from glyphaudit.handoff.contents import Contents, gather, is_ours, since_sealed
from glyphaudit.handoff.sender import Auditor, Refused, as_it_is
from glyphaudit.handoff.together import Content, replace_all
from glyphaudit.handoff.zipping import Audited, write_zip
from glyphaudit.model import Report, UsageError
from glyphaudit.storage import parsing, signature
from glyphaudit.storage.files import DATA, attempt
from glyphaudit.storage.manifest import MANIFEST, SIGNATURE, SUMS
from glyphaudit.storage.package import Package
from glyphaudit.verdict import errors


@dataclass(frozen=True, kw_only=True)
class Order:
    folder: Path
    data: Path | None = None
    plan: Path | None = None
    output: Path | None = None
    key: Path | None = None
    include_data: bool = False
    reseal: bool = False
    allow_failing: bool = False


@dataclass(frozen=True)
class Packed:
    report: Report
    contents: Contents
    changes: list[str]
    """Since the earlier seal."""
    signed: bool
    signature_removed: bool


def _vet(order: Order) -> None:
    """What can be refused before a long audit."""
    root, output = order.folder.resolve(), order.output
    if order.include_data and output is None:
        raise UsageError("--include-data puts the data into the archive, so it needs --output FILE.zip.")
    if order.key is not None and not order.key.is_file():
        raise UsageError(f"--sign {order.key} is not a file.")
    if order.key is not None and order.key.resolve().is_relative_to(root):
        raise UsageError(f"The key {order.key} lies inside the package, and would be sent with it. Move it.")
    if output is None:
        return
    if output.suffix.lower() != ".zip" or (output.exists() and not output.is_file()):
        raise UsageError(f"--output {output} must name a .zip file.")
    if not output.parent.is_dir():
        raise UsageError(f"--output {output} cannot be written: there is no folder {output.parent}.")
    if output.resolve().is_relative_to(root) and output.exists() and not is_ours(output):
        raise UsageError(f"--output {output} is one of the package's files. Choose another name.")


def _signature(order: Order, package: Package, manifest: bytes) -> bytes | None:
    if order.key is not None:
        return signature.sign(manifest, order.key)
    if manifest != package.manifest_bytes or SIGNATURE not in package.files.present:
        return None
    earlier = (order.folder / SIGNATURE).read_bytes()
    return earlier if signature.fits(manifest, earlier) else None


def _members(order: Order, package: Package, contents: Contents) -> dict[str, Audited]:
    refs = {path: (path, digest) for path, digest in contents.held.items()}
    if order.include_data and contents.inputs and package.files.data is None:
        raise UsageError("--include-data needs the reference data, which was not found. Give --data DIR.")
    for name, digest in contents.inputs.items() if order.include_data else ():
        if refs.setdefault(f"data/{name}", (DATA + name, digest))[1] != digest:
            raise UsageError(
                f"The package's own data/{name} is not the reference data's. Rename one of them."
            )
    members = {}
    for path, (ref, digest) in refs.items():
        if isinstance(source := attempt(package.files.source, ref), Exception):
            raise UsageError(f"{source}. Nothing was written; pack it again.")
        members[path] = Audited(source, digest)
    return members


def _sealing(digests: dict[str, str], manifest: bytes, signed: bytes | None) -> dict[str, bytes]:
    sealing = {MANIFEST: manifest} | ({SIGNATURE: signed} if signed else {})
    own = {name: hashlib.sha256(content).hexdigest() for name, content in sealing.items()}
    return sealing | {SUMS: seals.sums(digests | own)}


def pack(order: Order, audit: Auditor = engine.run) -> Packed:
    request = as_it_is(order.folder, order.data, order.plan)
    _vet(order)
    found = audit(request)
    report, package = found.report, found.evidence.study.package
    if package.fault:
        raise UsageError(f"{package.fault}. Mend it, or delete it to seal the package afresh.")
    contents = gather(report, package)
    earlier = {(order.folder / path).resolve() for path in contents.archives}
    if order.output and order.output.resolve() in found.evidence.locations() - earlier:
        raise UsageError(f"--output {order.output} is one of the audited files. Choose another name.")
    changes = since_sealed(contents, package)
    if changes and not order.reseal:
        raise Refused(
            f"Nothing was packed, since these differ from what {package.manifest_path} sealed:",
            changes,
            "If that is meant, add --reseal. A report written after sealing is such a change.",
        )
    failing = [str(finding) for finding in errors(report)]
    if report.status == "fail" and not order.allow_failing:
        raise Refused(
            "Nothing was packed, since the audit fails:",
            failing,
            "Mend that, or add --allow-failing: the manifest then records these errors for the recipient.",
        )
    previous = parsing.json_object(package.manifest_bytes) if package.manifest_path == MANIFEST else {}
    manifest = seals.manifest(contents.files, contents.inputs, previous=previous, failing=failing)
    signed = _signature(order, package, manifest)
    staged: dict[Path, Content] = {
        order.folder / name: content for name, content in _sealing(contents.held, manifest, signed).items()
    }
    if order.output:
        members = _members(order, package, contents)
        sealing = _sealing({path: member.sha256 for path, member in members.items()}, manifest, signed)
        staged[order.output.resolve()] = partial(write_zip, {**members, **sealing})
    stale = not signed and SIGNATURE in package.files.present
    replace_all(staged, remove=[order.folder / SIGNATURE] if stale else [])
    return Packed(report, contents, changes, signed is not None, stale)
