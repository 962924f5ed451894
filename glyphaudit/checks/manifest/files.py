"""Do the files match the digests in their manifest?"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from unicodedata import normalize

from glyphaudit.checks.claims.terms import results_taken_from_recipient
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, note, warning
from glyphaudit.checks.rule import condition_resting_on, rule
from glyphaudit.model import FileEntry
from glyphaudit.model.words import count, listing
from glyphaudit.storage import alterations
from glyphaudit.storage.files import DATA
from glyphaudit.storage.lists import digests_in
from glyphaudit.storage.manifest import MANIFEST, SUMS
from glyphaudit.storage.package import PAYLOAD

_NO_MANIFEST = "there is no manifest"
_ASK_AGAIN = "Get the package again. If the change is meant, the sender runs `glyphaudit pack --reseal`."
_ONE_BY_ONE = 20
_WEAK = {"md5": "MD5", "sha1": "SHA-1"}


def _blocked_by(facts: Facts, paths: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name, error in facts.study.diagnostics.blocked.items() if error.path in paths)


def _condition(facts: Facts, paths: tuple[str, ...]) -> str | None:
    """The first condition of a claim that rests on one of these files."""
    return next(filter(None, (condition_resting_on(facts, path) for path in paths[:1000])), None)


def _swapped(facts: Facts, paths: tuple[str, ...]) -> Outcome:
    blocked = _blocked_by(facts, paths)
    return error(
        "manifest.changed.swapped",
        f"The contents of {listing(paths)} were swapped after the package was sealed",
        path=paths[0],
        samples=paths,
        variants=blocked if len(blocked) == len(paths) else (),
        contradicts=_condition(facts, paths),
    )


def _report(
    facts: Facts, code: str, entries: list[FileEntry], causes: Mapping[str, str], remedy: str = ""
) -> Steps:
    """A finding for each file whose status has a cause, or one for them all where there are many.

    In a cause, {} stands for why the file could not be read.
    """
    entries = [entry for entry in entries if entry.status in causes]
    for group in [[entry] for entry in entries] if len(entries) <= _ONE_BY_ONE else [entries]:
        first, paths = group[0], tuple(entry.path for entry in group)
        failure = facts.files.failures.get(first.path)
        more = f", as for {count(len(group) - 1, 'more file')}" if len(group) > 1 else ""
        made = tuple(r.name for r in facts.study.runs if first.path in facts.checkpoints_of(r.name))
        yield error(
            code,
            f"{first.path} {causes[first.status].format(failure and failure.cause)}{more}",
            path=first.path,
            samples=paths if more else (),
            expected=first.expected,
            found=_found_digest(facts, first),
            variants=() if more else _blocked_by(facts, paths) or made,
            contradicts=_condition(facts, paths),
            remedy=remedy,
        )


def _found_digest(facts: Facts, entry: FileEntry) -> str | None:
    """The file's digest in the algorithm of the expected one, which is SHA-256 unless it starts as `md5:`."""
    algorithm, _, _ = (entry.expected or "").rpartition(":")
    if not algorithm or entry.actual is None:
        return entry.actual
    digests = digests_in(facts.files, {entry.path: [algorithm]}).get(entry.path)
    return f"{algorithm}:{digests[algorithm]}" if digests else None


def _report_changed(facts: Facts, code: str, entries: list[FileEntry], otherwise: str) -> Steps:
    """Findings for the changed files among these, with the cause where a file shows it."""
    by_cause = defaultdict(list)
    for entry in entries:
        if entry.status == "changed":
            by_cause[alterations.explain_change(facts.files, entry.path) or (otherwise, "")].append(entry)
    for (cause, remedy), group in by_cause.items():
        yield from _report(facts, code, group, {"changed": cause}, remedy)


def _renamed(facts: Facts) -> dict[str, str]:
    """For each missing file whose bytes lie under an unlisted name, that name."""
    gone = {entry.path: entry.expected or "" for entry in facts.listed_files if entry.status == "missing"}
    loose = [entry.path for entry in facts.inventory if entry.status == "unlisted"]
    return alterations.renamed(facts.files, gone, loose) if gone and loose else {}


def _other_lists(facts: Facts) -> Steps:
    """Check the checksum lists that come in addition to the manifest, without repeating its findings."""
    lists, files = facts.package.lists, facts.files
    at_top = {} if facts.package.is_sealed_by_lists else lists.entries
    for path, listed in (at_top | lists.elsewhere).items():
        yield Outcome(examined=len(listed))
        if wrong := [one.path for one in listed if one in lists.wrong and not files.changed(one.path)]:
            message = f"{path} disagrees with the package about {listing(wrong)}"
            yield error("manifest.changed.sums", message, path=path, contradicts=_condition(facts, (*wrong,)))
        if gone := [
            one.path for one in listed if one.path not in files.present and one.path not in files.expected
        ]:
            report = error if lists.is_bag else warning
            yield report(
                "manifest.changed.absent", f"{path} lists {listing(gone)}, which the package lacks", path=path
            )


@rule(
    "manifest.readable",
    "The package has a manifest that lists its files",
    remedy="The sender should seal the package with `glyphaudit pack`.",
    idle="bare files have no manifest",
    contradicts="pairing",
)
def readable(facts: Facts) -> Steps:
    """An archive must unpack safely, and its manifest.json, checksum lists or BagIt manifests must be
    readable and list something. With no manifest at all the rest of the audit runs, but nothing shows that
    these are the sender's bytes.
    """
    package = facts.package
    if fault := package.fault:
        yield error("manifest.readable.broken", str(fault), path=fault.path, remedy=fault.remedy)
    elif not package.sealed:
        yield Outcome(reason="the files are taken as they are now")
    elif package.manifest:
        yield Outcome(examined=1)
        if not package.manifest.files:
            message = f"{package.manifest_path} is empty: it lists no file"
            yield error("manifest.readable.empty", message, path=package.manifest_path)
        algorithms = (
            {one.algorithm for one in package.lists.checksums} if package.is_sealed_by_lists else set()
        )
        if algorithms and algorithms <= _WEAK.keys():
            used = listing(_WEAK[name] for name in sorted(algorithms))
            message = f"The checksums are {used}, which can show an accident, but not tampering"
            yield note("manifest.readable.weak", message, path=package.manifest_path)
        if failing := package.manifest.packed_failing:
            message = f"The sender packed this while it failed: {listing(failing, 3)}"
            remedy = "Fix those errors, and seal it again without --allow-failing."
            yield warning("manifest.readable.packed-failing", message, path=MANIFEST, remedy=remedy)
    elif facts.files.root:
        yield Outcome(reason=_NO_MANIFEST)
        message = "There is no manifest, so nothing shows that these are the files that were sent"
        yield warning("manifest.readable.absent", message)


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
    yield from _report(facts, "manifest.outside.path", entries, {"outside": "{}"})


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
    causes = dict.fromkeys(("missing", "unreadable"), "is listed, but {}")
    renamed = _renamed(facts)
    moved = [entry for entry in facts.listed_files if entry.path in renamed]
    for group in [[entry] for entry in moved] if len(moved) <= _ONE_BY_ONE else [moved]:
        name = renamed[group[0].path].replace("{", "{{").replace("}", "}}")
        cause = {"missing": f"is listed, but has been renamed to {name}"}
        if normalize("NFC", group[0].path) == normalize("NFC", renamed[group[0].path]):
            cause["missing"] += ", in which an accent is encoded another way, as copying on macOS may do"
        remedy = "Restore the listed name, or have the package sealed again."
        yield from _report(facts, "manifest.missing.file", group, cause, remedy)
    rest = [entry for entry in facts.listed_files if entry.path not in renamed]
    yield from _report(facts, "manifest.missing.file", rest, causes)


@rule(
    "manifest.changed",
    "Listed files match their digests",
    remedy=_ASK_AGAIN,
    idle=_NO_MANIFEST,
    needs=("manifest",),
)
def changed(facts: Facts) -> Steps:
    """Each file must have the digest that the manifest gives it, and that any checksum list or bag does.
    The bytes that are scored are the bytes that were hashed, and no score is computed from a changed file.
    """
    entries = facts.listed_files
    yield Outcome(examined=sum(entry.actual is not None for entry in entries))
    altered = [e for e in entries if e.status == "changed"]
    if len(altered) > 1 and Counter(e.actual for e in altered) == Counter(e.expected for e in altered):
        yield _swapped(facts, tuple(e.path for e in altered))
    else:
        yield from _report_changed(facts, "manifest.changed.file", altered, "has changed since it was sealed")
    yield from _other_lists(facts)
    sums, files = facts.package.sums, facts.files
    if sums and facts.package.sealed:
        inputs = {
            ref.replace(DATA, "data/", 1): d for ref, d in files.expected.items() if ref.startswith(DATA)
        }
        listed = sums.files.values()
        if stale := [e.path for e in listed if (inputs.get(e.path) or facts.digest_of(e.path)) != e.sha256]:
            message = f"{SUMS} disagrees with the package about {listing(stale)}"
            yield error("manifest.changed.sums", message, path=SUMS)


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
        message = f"The reference data was not found{tried}"
        yield warning("manifest.inputs.not-found", message, remedy="Give its folder with --data DIR.")
        return
    yield Outcome(examined=len(entries))
    yield from _report_changed(facts, "manifest.inputs.differs", entries, "has changed since the export")
    causes = {"missing": "is missing from the reference data", "unreadable": "{}"}
    yield from _report(facts, "manifest.inputs.differs", entries, causes)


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
    A bag must list its whole payload; another tool's list may cover only some files. Your own files need
    not be listed.
    """
    package = facts.package
    for path in results_taken_from_recipient(facts.study):
        message = f"The package gives your own file {path} as a variant's results"
        yield error("manifest.unlisted.yours", message, path=path, contradicts="pairing", remedy=_ASK_AGAIN)
    if not package.manifest or not package.manifest.files or not package.sealed:
        return
    yield Outcome(examined=len(facts.inventory))
    moved = set(_renamed(facts).values())
    loose = [entry for entry in facts.inventory if entry.status == "unlisted" and entry.path not in moved]
    vital = set() if package.is_sealed_by_lists else {*facts.files.used, *facts.checkpoint_digests}
    if package.is_sealed_by_lists and package.lists.is_bag:
        loose = [entry for entry in loose if entry.path.startswith(f"{PAYLOAD}/")]
        yield from _report(
            facts, "manifest.unlisted.used", loose, {"unlisted": "is in the bag, but not listed"}
        )
        return
    signed = facts.study.request.allowed_signers is not None
    causes = {"unlisted": "is not listed, yet the audit rests on it"}
    yield from _report(facts, "manifest.unlisted.used", [e for e in loose if e.path in vital], causes)
    if rest := [entry.path for entry in loose if entry.path not in vital]:
        message = f"{listing(rest)} {'is' if len(rest) == 1 else 'are'} not listed"
        if signed:
            message += ", so not signed"
        samples = tuple(rest) if len(rest) > 1 else ()
        report = error if signed else warning
        yield report("manifest.unlisted.other", message, path=rest[0], samples=samples)
