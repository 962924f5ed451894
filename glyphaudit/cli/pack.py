from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from glyphaudit.cli import options, sending, session
from glyphaudit.cli.options import option, switch
from glyphaudit.model.verdict import open_warnings
from glyphaudit.model.words import count, listing
from glyphaudit.render import obstacles

if TYPE_CHECKING:
    from glyphaudit.handoff.pack.packer import Packed, PackOptions


def pack(
    folder: options.Folder = Path(),
    output: Annotated[
        Path | None, option("FILE.zip", "Also write a reproducible archive.", None, "--output", "-o")
    ] = None,
    sign: Annotated[Path | None, option("KEY", "Sign the manifest with this SSH key.")] = None,
    include_data: Annotated[
        bool, switch("--include-data", "Put the reference data into the archive, under data/.")
    ] = False,
    reseal: Annotated[
        bool, switch("--reseal", "Pack again, although files have changed since the last pack.")
    ] = False,
    allow_failing: Annotated[
        bool, switch("--allow-failing", "Pack although the audit fails; the manifest records why.")
    ] = False,
    data: options.Data = None,
    plan: options.PlanFile = None,
) -> None:
    """Audit a folder, then seal it with manifest.json and SHA256SUMS.

    Exits 0 once it is sealed, and 1 if the audit fails or files have changed since the last seal.
    """
    from glyphaudit.handoff.pack import packer

    asked = packer.PackOptions(
        folder=folder,
        output=output,
        key=sign,
        include_data=include_data,
        reseal=reseal,
        allow_failing=allow_failing,
        data=data,
        plan=plan,
    )
    with sending.refusals(), session.working():
        packed = packer.pack(asked, session.audited)
    sending.say([*_done(asked, packed), *_outlook(asked, packed)])


def _done(asked: "PackOptions", packed: "Packed") -> Iterator[str]:
    contents = packed.contents
    yield from (f"  {change}" for change in packed.changes)
    inputs = f" and {count(len(contents.inputs), 'reference file')}" if contents.inputs else ""
    signed = "signed" if packed.signed else "unsigned"
    yield f"Sealed {count(len(contents.files), 'file')}{inputs} in {asked.folder}, {signed}."
    if packed.signature_removed:
        yield "The old signature does not fit this manifest, and was removed. Sign again with --sign KEY."
    if asked.output:
        yield f"Wrote {asked.output}."
    if contents.archives:
        yield f"Left out, since pack wrote them: {listing(contents.archives)}."


def _outlook(asked: "PackOptions", packed: "Packed") -> Iterator[str]:
    report, contents = packed.report, packed.contents
    yield f"The recipient will see {report.status.upper()}: {report.summary}."
    if report.status == "unproven":
        unproven = [claim for claim in report.claims if claim.verdict != "supported"]
        yield from (f"  {line}" for claim in unproven for line in obstacles.of_claim(claim))
        yield from (f"  {cause}" for _, cause in obstacles.of_status(report))
    yield from (f"  warning: {finding.message}" for finding in open_warnings(report))
    if report.status == "fail":
        yield "The manifest records the errors."
    if report.plan == "recipient":
        yield f"That holds only with --plan {asked.plan}. To send it, save it in the folder as audit.toml."
    if contents.inputs and not contents.carried and not asked.include_data:
        yield "They need their own copy of the reference data, unless you add --include-data."
