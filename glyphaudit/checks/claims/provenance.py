"""Do the load record, the training log and the source trace belong to these files?"""

import re
from collections.abc import Iterator
from typing import Any

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.manifest.checkpoint import replaced_checkpoint
from glyphaudit.checks.outcome import Outcome, Steps, error, warning
from glyphaudit.checks.rule import rule
from glyphaudit.model.words import canonical, listing
from glyphaudit.storage.files import DATA
from glyphaudit.storage.manifest import normal_digest, normal_path

TRACE_ITEMS = ("generator", "data", "code", "dependencies", "checkpoint_sha256", "load_record", "command")
_VALIDATION = re.compile(r"(val|valid|validation|dev|development)_?(set|split)?")
_DIGEST = re.compile(r"(?<![0-9a-zA-Z])[0-9a-fA-F]{12,64}(?![0-9a-zA-Z])")


def _made_by(facts: Facts, digest: str) -> tuple[str, ...] | None:
    """The variants that a checkpoint made, or None if the package holds only other checkpoints."""
    held = facts.checkpoint_digests
    own = {checkpoint for checkpoint, found in held.items() if found == normal_digest(digest)}
    if held and not own:
        return None
    return tuple(run.name for run in facts.study.runs if own & set(facts.checkpoints_of(run.name)))


def _other_checkpoint(facts: Facts, code: str, path: str, digest: str) -> Outcome:
    if replaced := replaced_checkpoint(facts, normal_digest(digest)):
        return Outcome(waits_for=f"{replaced} must first pass manifest.card")
    return error(code, f"{path} names a checkpoint that the package does not hold", path=path, found=digest)


@rule(
    "claims.load",
    "The load record belongs to these files",
    remedy="Load the saved checkpoint with strict keys in eval mode, export from it, "
    "and write the record again.",
    idle="there is no load record",
    needs=("documents",),
    contradicts="checkpoint",
)
def load(facts: Facts) -> Steps:
    """A load record says that the saved checkpoint, loaded afresh, gave the delivered predictions.

    It must name that checkpoint and those files by their digests, and report a strict load, eval mode and a
    match.
    """
    for path, record in facts.study.documents.load_records.items():
        yield Outcome(examined=1)
        if (variants := _made_by(facts, record.checkpoint_sha256)) is None:
            yield _other_checkpoint(facts, "claims.load.checkpoint", path, record.checkpoint_sha256)
            continue
        terms = {
            "strict keys": record.strict_keys,
            "eval mode": record.eval_mode,
            "matching outputs": record.outputs_match,
        }
        if unmet := [name for name, met in terms.items() if not met]:
            yield error(
                "claims.load.not-strict",
                f"{path} says that the checkpoint was loaded without {listing(unmet)}",
                path=path,
                variants=variants,
            )
        outputs = {normal_path(name): normal_digest(digest) for name, digest in record.outputs.items()}
        stale = [name for name, digest in outputs.items() if facts.digest_of(name) not in (None, digest)]
        users = tuple(run.name for run in facts.study.runs if set(stale) & set(run.paths))
        if stale and not facts.in_error(users, ["schema.masks"]):
            yield warning(
                "claims.load.stale",
                f"{path} was written for another version of {listing(stale)}: "
                "the hash that it records is not that of the delivered file",
                path=path,
                variants=users,
            )


@rule(
    "claims.selection",
    "The lowest validation loss chose the checkpoint",
    remedy="Keep the epoch with the lowest validation loss, and run the test once, afterwards.",
    idle="there is no training log",
    needs=("documents",),
    contradicts="selection",
)
def selection(facts: Facts) -> Steps:
    """A checkpoint chosen by looking at the test set makes the test score too good. The log must name the
    delivered checkpoint, choose its best validation epoch, and record one test run after that choice.
    """
    for path, log in facts.study.documents.training_logs.items():
        yield Outcome(examined=len(log.epochs))
        if (variants := _made_by(facts, log.checkpoint_sha256)) is None:
            yield _other_checkpoint(facts, "claims.selection.checkpoint", path, log.checkpoint_sha256)
            continue
        about = {"path": path, "variants": variants}
        losses = {epoch.epoch: epoch.val_loss for epoch in log.epochs if epoch.val_loss == epoch.val_loss}
        best = min(losses, key=losses.__getitem__, default=None)
        if best is None or log.selected_epoch not in losses:
            yield error(
                "claims.selection.no-loss",
                f"{path} has no validation loss for its chosen epoch {log.selected_epoch}",
                **about,
            )
        elif losses[log.selected_epoch] > losses[best]:
            yield error(
                "claims.selection.epoch",
                f"{path} chose epoch {log.selected_epoch}, but epoch {best} has the lowest validation loss",
                expected=f"epoch {best} ({losses[best]:.6g})",
                found=f"epoch {log.selected_epoch} ({losses[log.selected_epoch]:.6g})",
                **about,
            )
        if not _VALIDATION.fullmatch(canonical(log.selection_split)):
            yield error(
                "claims.selection.split",
                f'{path} chose the epoch on the split "{log.selection_split}", not on validation',
                **about,
            )
        if log.test_runs != 1 or not log.test_after_selection:
            when = "after" if log.test_after_selection else "before"
            yield error(
                "claims.selection.test-runs",
                f"{path} records {log.test_runs} test runs, {when} the epoch was chosen",
                expected="1, after",
                remedy="Score the test set once, after the epoch has been chosen on validation data.",
                **about,
            )


def _hashes(value: Any, names: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each digest in a JSON document, with the keys above it and any file name in the same object."""
    if isinstance(value, dict):
        files = tuple(value[key] for key in ("path", "file", "name") if isinstance(value.get(key), str))
        for key, item in value.items():
            yield from _hashes(item, (*names, *files, key))
    elif isinstance(value, list):
        for item in value:
            yield from _hashes(item, names)
    elif isinstance(value, str) and _DIGEST.fullmatch(normal_digest(value)):
        yield names, normal_digest(value)


def _compare(facts: Facts, path: str, line: int | None, words: tuple[str, ...], stated: str) -> Steps:
    """Check a digest against the files that the words beside it name."""
    known = facts.files.expected.keys() | facts.files.digests.keys()
    names = [normal_path(word) for word in words if word]
    refs = [
        ref
        for name in names
        for ref in (name, DATA + name, DATA + name.removeprefix("data/"))
        if ref in known
    ]
    if not refs and any(word.lower().startswith("checkpoint") for word in words):
        main = facts.package.path_of("checkpoint") if words == ("checkpoint_sha256",) else None
        refs = [main] if main else list(facts.checkpoint_digests)
    digests = [digest for ref in refs if ref != path and (digest := facts.digest_of(ref))]
    yield Outcome(examined=bool(digests))
    if replaced_checkpoint(facts, stated.lower()) in refs:
        return
    if digests and not any(digest.startswith(stated.lower()) for digest in digests):
        yield error(
            "claims.trace.hash",
            f"{path} gives a hash for {refs[0]} that is not the package's",
            path=path,
            line=line,
            expected=digests[0],
            found=stated,
            subject=refs[0],
        )


@rule(
    "claims.trace",
    "The source trace leads to these files",
    remedy="Write the source trace in the run that exports the package.",
    idle="there is no source trace",
    needs=("documents",),
)
def trace(facts: Facts) -> Steps:
    """The source trace lets someone find the run again: generator, data, code, dependencies, checkpoint,
    load record and command. Its hashes, and any that the report quotes, must be the package's. An absent
    item is a warning.
    """
    documents = facts.study.documents
    for path, document in documents.traces.items():
        for words, digest in _hashes(document):
            yield from _compare(facts, path, None, words, digest)
        expected_items = [
            item
            for item in TRACE_ITEMS
            if facts.checkpoint_digests or item not in ("checkpoint_sha256", "load_record")
        ]
        if absent := [item for item in expected_items if not document.get(item)]:
            yield warning("claims.trace.items", f"{path} lacks {listing(absent, 10)}", path=path)
    for path, report in facts.reports.items():
        rows = [
            (row[0].line, " ".join(cell.text for cell in row))
            for table in report.tables
            for row in table.rows
        ]
        for line, text in (*rows, *report.prose):
            digests = [digest for digest in _DIGEST.findall(text) if not digest.isdigit()]
            if len(digests) == 1 and not re.search(r"(?i)\b(commit|git|revision)\b", text):
                words = tuple(word.strip(".:") for word in re.split(r"[\s,;()=]+", text))
                yield from _compare(facts, path, line, words, digests[0])
    in_report = any(
        re.search(r"(?i)source trace|provenance", h) for d in facts.reports.values() for h in d.headings
    )
    if facts.checkpoint_digests and not facts.package.kinds["source_trace"] and not in_report:
        yield warning(
            "claims.trace.absent", "The package has no source trace", remedy="Add source_trace.json."
        )
