"""Are these the files that the sender sealed?"""

from collections.abc import Callable

from glyphaudit.checks.context import Context
from glyphaudit.checks.rule import Sheet, condition_resting_on, rule
from glyphaudit.model import FileEntry, ReadError, Signature, UsageError
from glyphaudit.model.words import count, listing
from glyphaudit.storage import limits, signature
from glyphaudit.storage.files import DATA
from glyphaudit.storage.manifest import MANIFEST, SIGNATURE, SUMS, normal_digest

_NO_MANIFEST = "there is no manifest"
_ASK_AGAIN = "Get the package again. If the change is meant, the sender runs `glyphaudit pack --reseal`."
_ONE_BY_ONE = 20


def _report(
    context: Context, sheet: Sheet, code: str, entries: list[FileEntry], cause: Callable[[FileEntry], str]
) -> None:
    """A finding for each file, or one for them all where there are many."""
    for group in [[entry] for entry in entries] if len(entries) <= _ONE_BY_ONE else [entries]:
        first, paths = group[0], tuple(entry.path for entry in group)
        more = f", as for {count(len(group) - 1, 'more file')}" if len(group) > 1 else ""
        blocked = tuple(name for name, error in context.study.notebook.blocked.items() if error.path in paths)
        made = tuple(r.name for r in context.study.variants if first.path in context.checkpoints_of(r.name))
        conditions = (condition_resting_on(context, path, sheet.rule) for path in paths[:1000])
        sheet.error(
            code,
            f"{first.path} {cause(first)}{more}",
            path=first.path,
            samples=paths if more else (),
            expected=first.expected,
            found=first.actual,
            variants=() if more else blocked or made,
            contradicts=next(filter(None, conditions), None),
        )


def _listed(context: Context, sheet: Sheet, data: bool = False) -> list[FileEntry]:
    entries = context.listed_data if data else context.listed_files
    sheet.examined = len(entries)
    return entries


@rule(
    "manifest.readable",
    "The package has a manifest that lists its files",
    remedy="Ask the sender to seal the package with `glyphaudit pack`.",
    idle="bare files have no manifest",
    contradicts="pairing",
)
def readable(context: Context, sheet: Sheet) -> None:
    """An archive must unpack safely, and its manifest.json or SHA256SUMS must be readable and list something.
    With no manifest at all the rest of the audit runs, but nothing shows that these are the sender's bytes.
    """
    package = context.package
    if package.fault:
        sheet.error(
            "manifest.readable.broken",
            str(package.fault),
            path=package.fault.path,
            remedy=package.fault.remedy,
        )
    elif not package.sealed:
        sheet.reason = "the files are taken as they are now"
    elif package.manifest:
        sheet.examined = 1
        if not package.manifest.files:
            sheet.error(
                "manifest.readable.empty",
                f"{package.manifest_path} is empty: it lists no file",
                path=package.manifest_path,
            )
        if failing := package.manifest.packed_failing:
            sheet.warn(
                "manifest.readable.packed-failing",
                f"The sender packed this while it failed: {listing(failing, 3)}",
                path=MANIFEST,
            )
    elif context.files.root:
        sheet.reason = _NO_MANIFEST
        sheet.warn(
            "manifest.readable.absent",
            "There is no manifest, so nothing shows that these are the files that were sent",
        )


@rule(
    "manifest.outside",
    "Listed paths stay inside the package",
    remedy="Put a real copy of the file inside the package, and seal it again.",
    idle=_NO_MANIFEST,
    needs=("manifest",),
)
def outside(context: Context, sheet: Sheet) -> None:
    """A listed path that leaves the package, by name or by link, is never opened.

    It could point at any file of yours.
    """
    entries = [*_listed(context, sheet, data=True), *_listed(context, sheet)]
    _report(
        context,
        sheet,
        "manifest.outside.path",
        [e for e in entries if e.status == "outside"],
        lambda e: context.files.failures[e.path].cause,
    )


@rule(
    "manifest.missing",
    "Every listed file is there",
    remedy=_ASK_AGAIN,
    idle=_NO_MANIFEST,
    needs=("manifest",),
)
def missing(context: Context, sheet: Sheet) -> None:
    """Each file that the manifest lists must exist and be readable.

    A package with a file gone is not the one sealed.
    """
    lost = [entry for entry in _listed(context, sheet) if entry.status in ("missing", "unreadable")]
    _report(
        context,
        sheet,
        "manifest.missing.file",
        lost,
        lambda entry: f"is listed, but {context.files.failures[entry.path].cause}",
    )


@rule(
    "manifest.changed",
    "Listed files match their digests",
    remedy=_ASK_AGAIN,
    idle=_NO_MANIFEST,
    needs=("manifest",),
)
def changed(context: Context, sheet: Sheet) -> None:
    """The SHA-256 of each listed file must be the manifest's, and so must a SHA256SUMS beside the manifest.
    The bytes that are scored are the bytes that were hashed, and no figure is computed from a changed file.
    """
    entries = _listed(context, sheet)
    sheet.examined = sum(entry.actual is not None for entry in entries)
    _report(
        context,
        sheet,
        "manifest.changed.file",
        [e for e in entries if e.status == "changed"],
        lambda _: "has changed since it was sealed",
    )
    sums, files = context.package.sums, context.files
    if sums and context.package.sealed:
        inputs = {
            f"data/{ref.removeprefix(DATA)}": d for ref, d in files.expected.items() if ref.startswith(DATA)
        }
        stale = [
            e.path
            for e in sums.files.values()
            if (inputs.get(e.path) or context.digest_of(e.path)) != e.sha256
        ]
        if stale:
            sheet.error(
                "manifest.changed.sums",
                f"{SUMS} disagrees with the package about {listing(stale)}",
                path=SUMS,
            )


@rule(
    "manifest.inputs",
    "The reference data is what the export used",
    remedy="Give --data the folder that the sender evaluated on, or ask for a new export.",
    idle="the manifest lists no reference data",
    needs=("manifest",),
)
def inputs(context: Context, sheet: Sheet) -> None:
    """The digests under `inputs` must match the reference data. Scores against other truth or other inputs
    are not the scores that the sender measured.
    """
    entries, package = _listed(context, sheet, data=True), context.package
    if package.fault and package.manifest is None:
        return  # With no digests to go by, the data cannot be looked for.
    needed = entries or any(error.path.startswith(DATA) for error in context.study.waiting)
    if needed and context.files.data is None:
        sheet.examined, sheet.waits_for = 0, "it needs the reference data (give --data)"
        tried = f"; no digest matches in {listing(package.data_rejected)}" if package.data_rejected else ""
        sheet.warn(
            "manifest.inputs.not-found",
            f"The reference data was not found{tried}",
            remedy="Give its folder with --data DIR.",
        )
        return
    causes = {"changed": "has changed since the export", "missing": "is missing from the reference data"}
    wrong = [entry for entry in entries if entry.status in (*causes, "unreadable")]
    _report(
        context,
        sheet,
        "manifest.inputs.differs",
        wrong,
        lambda e: causes.get(e.status) or context.files.failures[e.path].cause,
    )


@rule(
    "manifest.unlisted",
    "Every file is listed",
    remedy="The sender lists every file with `glyphaudit pack --reseal`.",
    idle=_NO_MANIFEST,
    needs=("manifest",),
)
def unlisted(context: Context, sheet: Sheet) -> None:
    """A file that the manifest leaves out could have been replaced unseen. That is an error for a checkpoint,
    for a file that figures rest on, and for any file when a signature is required; otherwise it is a warning.
    """
    package = context.package
    if not package.manifest or not package.manifest.files or not package.sealed:
        return
    sheet.examined = len(context.inventory)
    loose = [entry for entry in context.inventory if entry.status == "unlisted"]
    vital = {*context.files.used, *context.checkpoint_digests}
    signed = context.study.request.allowed_signers is not None
    _report(
        context,
        sheet,
        "manifest.unlisted.used",
        [e for e in loose if e.path in vital],
        lambda _: "is not listed, yet the audit rests on it",
    )
    if rest := [entry.path for entry in loose if entry.path not in vital]:
        message = (
            f"{listing(rest)} {'is' if len(rest) == 1 else 'are'} not listed" + signed * ", so not signed"
        )
        sheet.add(
            "error" if signed else "warning",
            "manifest.unlisted.other",
            message,
            path=rest[0],
            samples=tuple(rest) if len(rest) > 1 else (),
        )


@rule(
    "manifest.card",
    "The model card names the delivered checkpoint",
    remedy="Write the card for the checkpoint that is delivered.",
    idle="no card names a checkpoint that the package holds",
    needs=("papers",),
    contradicts="checkpoint",
)
def card(context: Context, sheet: Sheet) -> None:
    """The hash in the card, and in its evaluation, must be a checkpoint's in the package. Otherwise the card
    describes another model.
    """
    main = context.package.path_of("checkpoint")
    held = {path: d for path, d in context.checkpoint_digests.items() if d and main in (None, path)}
    for one in context.study.papers.cards if held else ():
        evaluation = one.fields.get("evaluation")
        named = [
            one.text("checkpoint_sha256"),
            evaluation.get("checkpoint_sha256") if isinstance(evaluation, dict) else "",
        ]
        for digest in dict.fromkeys(normal_digest(str(name)) for name in named if name):
            sheet.examined += 1
            if digest not in held.values():
                sheet.error(
                    "manifest.card.checkpoint",
                    f"{one.path} names another checkpoint than {listing(held, word='or')}",
                    path=one.path,
                    expected=next(iter(held.values())),
                    found=digest,
                    subject=digest,
                )


@rule(
    "manifest.signature",
    "The manifest is signed by an allowed signer",
    remedy="Ask the sender for a package signed with `glyphaudit pack --sign KEY`, "
    "and check their public key.",
    idle="the package is unsigned",
)
def signed(context: Context, sheet: Sheet) -> None:
    """Anyone who changes a file can write a new manifest; only a signature shows who sealed it.
    With --allowed-signers, anything short of a verified signature is an error.
    """
    package, allowed = context.package, context.study.request.allowed_signers
    has_one = SIGNATURE in context.files.present and package.sealed
    if allowed is None:
        if has_one:
            context.signature = Signature("unchecked")
            sheet.reason = "it is signed, but not checked (give --allowed-signers FILE)"
        return
    if not allowed.is_file():
        raise UsageError(f"--allowed-signers {allowed} is not a file.")
    sheet.examined = 1
    if not has_one or package.manifest_path != MANIFEST:
        sheet.error(
            "manifest.signature.unsigned",
            "The package is unsigned, and a signature is required",
            path=SIGNATURE,
        )
        return
    try:
        data = context.files.read(SIGNATURE, limits.DOCUMENT_BYTES, document=True)
        context.signature, cause = signature.verify(package.manifest_bytes, data, allowed)
    except ReadError as error:
        context.signature, cause = Signature("invalid"), error.cause
    if cause:
        sheet.error("manifest.signature.invalid", f"{SIGNATURE} {cause}", path=SIGNATURE)
