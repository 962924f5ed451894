"""`glyphaudit pack`: audit a folder, seal it, and perhaps sign and zip it."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from glyphaudit import engine
from glyphaudit.handoff.outputs import require_not_input
from glyphaudit.handoff.pack import manifest_writer
from glyphaudit.handoff.pack.contents import Contents, gather, is_our_archive, since_sealed
from glyphaudit.handoff.pack.zipping import Audited, write_zip
from glyphaudit.handoff.unsealed import Auditor, Refused, unsealed_request
from glyphaudit.model import Report, UsageError
from glyphaudit.model.verdict import errors
from glyphaudit.storage import parsing, signature
from glyphaudit.storage.atomic import Content, write_all
from glyphaudit.storage.files import DATA, attempt
from glyphaudit.storage.manifest import MANIFEST, SIGNATURE, SUMS
from glyphaudit.storage.package import Package


@dataclass(frozen=True, kw_only=True)
class PackOptions:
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
    """A line for each file that has changed since the package was last sealed."""
    signed: bool
    signature_removed: bool


def _check_options(options: PackOptions) -> None:
    """Raise UsageError for a wrong option now, so that the user does not wait for a long audit first."""
    root, output = options.folder.resolve(), options.output
    if options.include_data and output is None:
        raise UsageError("--include-data puts the data into the archive, so it needs --output FILE.zip.")
    if options.key is not None and not options.key.is_file():
        raise UsageError(f"--sign {options.key} is not a file.")
    if options.key is not None and options.key.resolve().is_relative_to(root):
        raise UsageError(
            f"The key {options.key} lies inside the package, and would be sent with it. Move it."
        )
    if output is None:
        return
    if output.suffix.lower() != ".zip" or (output.exists() and not output.is_file()):
        raise UsageError(f"--output {output} must name a .zip file.")
    if not output.parent.is_dir():
        raise UsageError(f"--output {output} cannot be written: there is no folder {output.parent}.")
    if output.resolve().is_relative_to(root) and output.exists() and not is_our_archive(output):
        raise UsageError(f"--output {output} is one of the package's files. Choose another name.")


def _signature(options: PackOptions, package: Package, manifest: bytes) -> bytes | None:
    """A new signature if there is a key, or the earlier one if the manifest is unchanged, or None."""
    if options.key is not None:
        return signature.sign(manifest, options.key)
    if manifest != package.manifest_bytes or SIGNATURE not in package.files.present:
        return None
    earlier = (options.folder / SIGNATURE).read_bytes()
    return earlier if signature.fits(manifest, earlier) else None


def _members(options: PackOptions, package: Package, contents: Contents) -> dict[str, Audited]:
    refs = {path: (path, digest) for path, digest in contents.held.items()}
    if options.include_data and contents.inputs and package.files.data is None:
        raise UsageError("--include-data needs the reference data, which was not found. Give --data DIR.")
    for name, digest in contents.inputs.items() if options.include_data else ():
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
    """The contents of the manifest, its signature and SHA256SUMS, by file name."""
    sealing = {MANIFEST: manifest} | ({SIGNATURE: signed} if signed else {})
    own = {name: hashlib.sha256(content).hexdigest() for name, content in sealing.items()}
    return sealing | {SUMS: manifest_writer.sums(digests | own)}


def pack(options: PackOptions, audit: Auditor = engine.run) -> Packed:
    request = unsealed_request(options.folder, options.data, options.plan)
    _check_options(options)
    found = audit(request)
    report, package = found.report, found.evidence.study.package
    if package.fault:
        raise UsageError(f"{package.fault}. Fix it, or delete it to seal the package afresh.")
    contents = gather(report, package)
    if options.output:
        earlier = [options.folder / path for path in contents.archives]
        require_not_input(options.output, found.evidence, replaceable=earlier)
    changes = since_sealed(contents, package)
    if changes and not options.reseal:
        raise Refused(
            f"Nothing was packed, since these differ from what {package.manifest_path} sealed:",
            changes,
            "If you meant to change them, as by writing the report again, add --reseal.",
        )
    failing = [str(finding) for finding in errors(report)]
    if report.status == "fail" and not options.allow_failing:
        raise Refused(
            "Nothing was packed, since the audit fails:",
            failing,
            "Fix that, or add --allow-failing: the manifest then records these errors for the recipient.",
        )
    previous = parsing.json_object(package.manifest_bytes) if package.manifest_path == MANIFEST else {}
    manifest = manifest_writer.manifest(contents.files, contents.inputs, previous=previous, failing=failing)
    signed = _signature(options, package, manifest)
    sealing = _sealing(contents.held, manifest, signed)
    staged: dict[Path, Content] = {options.folder / name: content for name, content in sealing.items()}
    if options.output:
        members = _members(options, package, contents)
        sealing = _sealing({path: member.sha256 for path, member in members.items()}, manifest, signed)
        staged[options.output.resolve()] = partial(write_zip, {**members, **sealing})
    stale = not signed and SIGNATURE in package.files.present
    write_all(staged, remove=[options.folder / SIGNATURE] if stale else [])
    return Packed(report, contents, changes, signed is not None, stale)
