"""The files against the digests in their manifest."""

from collections import Counter
from collections.abc import Callable

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, finding, warning
from glyphaudit.checks.rule import condition_resting_on, rule
from glyphaudit.model import FileEntry
from glyphaudit.model.words import count, listing
from glyphaudit.storage.files import DATA
from glyphaudit.storage.manifest import MANIFEST, SUMS

_NO_MANIFEST = "there is no manifest"
_ASK_AGAIN = "Get the package again. If the change is meant, the sender runs `glyphaudit pack --reseal`."
_ONE_BY_ONE = 20


def _blocked_by(facts: Facts, paths: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name, error in facts.study.diagnostics.blocked.items() if error.path in paths)


def _swapped(facts: Facts, paths: tuple[str, ...]) -> Outcome:
    conditions = (condition_resting_on(facts, path) for path in paths[:1000])
    blocked = _blocked_by(facts, paths)
    return error(
        "manifest.changed.swapped",
        f"{listing(paths)} have changed places since they were sealed",
        path=paths[0],
        samples=paths,
        variants=blocked if len(blocked) == len(paths) else (),
        contradicts=next(filter(None, conditions), None),
    )


def _report(facts: Facts, code: str, entries: list[FileEntry], cause: Callable[[FileEntry], str]) -> Steps:
    """A finding for each file, or one for them all where there are many."""
    for group in [[entry] for entry in entries] if len(entries) <= _ONE_BY_ONE else [entries]:
        first, paths = group[0], tuple(entry.path for entry in group)
        more = f", as for {count(len(group) - 1, 'more file')}" if len(group) > 1 else ""
        made = tuple(r.name for r in facts.study.runs if first.path in facts.checkpoints_of(r.name))
        conditions = (condition_resting_on(facts, path) for path in paths[:1000])
        yield error(
            code,
            f"{first.path} {cause(first)}{more}",
            path=first.path,
            samples=paths if more else (),
            expected=first.expected,
            found=first.actual,
            variants=() if more else _blocked_by(facts, paths) or made,
            contradicts=next(filter(None, conditions), None),
        )


@rule(
    "manifest.readable",
    "The package has a manifest that lists its files",
    remedy="Ask the sender to seal the package with `glyphaudit pack`.",
    idle="bare files have no manifest",
    contradicts="pairing",
)
def readable(facts: Facts) -> Steps:
    """An archive must unpack safely, and its manifest.json or SHA256SUMS must be readable and list something.
    With no manifest at all the rest of the audit runs, but nothing shows that these are the sender's bytes.
    """
    package = facts.package
    if package.fault:
        yield error(
            "manifest.readable.broken",
            str(package.fault),
            path=package.fault.path,
            remedy=package.fault.remedy,
        )
    elif not package.sealed:
        yield Outcome(reason="the files are taken as they are now")
    elif package.manifest:
        yield Outcome(examined=1)
        if not package.manifest.files:
            yield error(
                "manifest.readable.empty",
                f"{package.manifest_path} is empty: it lists no file",
                path=package.manifest_path,
            )
        if failing := package.manifest.packed_failing:
            yield warning(
                "manifest.readable.packed-failing",
                f"The sender packed this while it failed: {listing(failing, 3)}",
                path=MANIFEST,
            )
    elif facts.files.root:
        yield Outcome(reason=_NO_MANIFEST)
        yield warning(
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
def outside(facts: Facts) -> Steps:
    """A listed path that leaves the package, by name or by link, is never opened.

    It could point at any file of yours.
    """
    entries = [*facts.listed_data, *facts.listed_files]
    yield Outcome(examined=len(facts.listed_files))
    yield from _report(
        facts,
        "manifest.outside.path",
        [e for e in entries if e.status == "outside"],
        lambda e: facts.files.failures[e.path].cause,
    )


@rule(
    "manifest.missing",
    "Every listed file is there",
    remedy=_ASK_AGAIN,
    idle=_NO_MANIFEST,
    needs=("manifest",),
)
def missing(facts: Facts) -> Steps:
    """Each file that the manifest lists must exist and be readable.

    A package with a file gone is not the one sealed.
    """
    yield Outcome(examined=len(facts.listed_files))
    lost = [entry for entry in facts.listed_files if entry.status in ("missing", "unreadable")]
    yield from _report(
        facts,
        "manifest.missing.file",
        lost,
        lambda entry: f"is listed, but {facts.files.failures[entry.path].cause}",
    )


@rule(
    "manifest.changed",
    "Listed files match their digests",
    remedy=_ASK_AGAIN,
    idle=_NO_MANIFEST,
    needs=("manifest",),
)
def changed(facts: Facts) -> Steps:
    """The SHA-256 of each listed file must be the manifest's, and so must a SHA256SUMS beside the manifest.
    The bytes that are scored are the bytes that were hashed, and no score is computed from a changed file.
    """
    entries = facts.listed_files
    yield Outcome(examined=sum(entry.actual is not None for entry in entries))
    altered = [e for e in entries if e.status == "changed"]
    if len(altered) > 1 and Counter(e.actual for e in altered) == Counter(e.expected for e in altered):
        yield _swapped(facts, tuple(e.path for e in altered))
    else:
        yield from _report(
            facts, "manifest.changed.file", altered, lambda _: "has changed since it was sealed"
        )
    sums, files = facts.package.sums, facts.files
    if sums and facts.package.sealed:
        inputs = {
            f"data/{ref.removeprefix(DATA)}": d for ref, d in files.expected.items() if ref.startswith(DATA)
        }
        stale = [
            e.path for e in sums.files.values() if (inputs.get(e.path) or facts.digest_of(e.path)) != e.sha256
        ]
        if stale:
            yield error(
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
def inputs(facts: Facts) -> Steps:
    """The digests under `inputs` must match the reference data. Scores against other truth or other inputs
    are not the scores that the sender measured.
    """
    entries, package = facts.listed_data, facts.package
    if package.fault and package.manifest is None:
        return  # With no digests to go by, the data cannot be looked for.
    needed = entries or any(error.path.startswith(DATA) for error in facts.study.waiting)
    if needed and facts.files.data is None:
        yield Outcome(waits_for="it needs the reference data (give --data)")
        tried = f"; no digest matches in {listing(package.data_rejected)}" if package.data_rejected else ""
        yield warning(
            "manifest.inputs.not-found",
            f"The reference data was not found{tried}",
            remedy="Give its folder with --data DIR.",
        )
        return
    yield Outcome(examined=len(entries))
    causes = {"changed": "has changed since the export", "missing": "is missing from the reference data"}
    wrong = [entry for entry in entries if entry.status in (*causes, "unreadable")]
    yield from _report(
        facts,
        "manifest.inputs.differs",
        wrong,
        lambda e: causes.get(e.status) or facts.files.failures[e.path].cause,
    )


@rule(
    "manifest.unlisted",
    "Every file is listed",
    remedy="The sender lists every file with `glyphaudit pack --reseal`.",
    idle=_NO_MANIFEST,
    needs=("manifest",),
)
def unlisted(facts: Facts) -> Steps:
    """A file that the manifest leaves out could have been replaced unseen. That is an error for a checkpoint,
    for a file that scores rest on, and for any file when a signature is required; otherwise it is a warning.
    """
    package = facts.package
    if not package.manifest or not package.manifest.files or not package.sealed:
        return
    yield Outcome(examined=len(facts.inventory))
    loose = [entry for entry in facts.inventory if entry.status == "unlisted"]
    vital = {*facts.files.used, *facts.checkpoint_digests}
    signed = facts.study.request.allowed_signers is not None
    yield from _report(
        facts,
        "manifest.unlisted.used",
        [e for e in loose if e.path in vital],
        lambda _: "is not listed, yet the audit rests on it",
    )
    if rest := [entry.path for entry in loose if entry.path not in vital]:
        message = f"{listing(rest)} {'is' if len(rest) == 1 else 'are'} not listed"
        if signed:
            message += ", so not signed"
        yield finding(
            "error" if signed else "warning",
            "manifest.unlisted.other",
            message,
            path=rest[0],
            samples=tuple(rest) if len(rest) > 1 else (),
        )
