"""`glyphaudit diff`: what differs between two audits."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress

from msgspec.structs import replace

from glyphaudit.engine import Audit
from glyphaudit.handoff import rounds
from glyphaudit.model import Estimate, ReadError, Report
from glyphaudit.model.review import Review
from glyphaudit.render.changes import Change, Changes, Side, Value, ValueChange
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.manifest import SUMS
from glyphaudit.storage.roles import PLAN


def _files(report: Report) -> dict[str, str]:
    """Each file's digest, or else its status, by path. SHA256SUMS is left out: it changes with any file."""
    return {
        entry.path: entry.actual or (entry.expected if entry.status == "unchecked" else None) or entry.status
        for entry in report.files
        if entry.path != SUMS and entry.status != "missing"
    }


def _value(estimate: Estimate | None, value: float | None = None) -> Value:
    return Value(estimate.estimate, estimate.low, estimate.high) if estimate else Value(value)


def _values(report: Report) -> Iterator[tuple[str, Value]]:
    for score in report.scores:
        name = ": ".join(filter(None, (score.part, f"{score.metric} of {score.variant}")))
        yield name, _value(score.interval, score.mean)
        yield f"{name}, median", Value(score.unit_median)
        yield f"{name}, samples", Value(score.n_samples)
    for c in (*report.comparisons, *report.claimed_differences):
        name = ": ".join(filter(None, (c.part, f"{c.metric} of {c.difference}")))
        yield name, _value(c.mean)
        yield f"{name}, median", _value(c.median)
        yield f"{name}, sample size", Value(c.n_units)


def _are_close(old: Value, new: Value) -> bool:
    """Whether two values are equal, apart from the rounding that another order of rows gives."""
    pairs = ((old.estimate, new.estimate), (old.low, new.low), (old.high, new.high))
    return all(a is b if a is None or b is None else math.isclose(a, b, abs_tol=1e-12) for a, b in pairs)


def _findings(report: Report) -> dict[str, str]:
    return {str(finding): finding.severity for finding in report.findings}


def _verdicts(report: Report) -> dict[str, str]:
    found: dict[str, str] = {"status": report.status, "signature": report.signature.state}
    for claim in report.claims:
        found |= {claim.id: claim.verdict, f"{claim.id}, wording": claim.sentence}
        found |= {f"{claim.id}, condition {c.name}": c.evidence for c in claim.conditions}
    return found


def _changed(old: Mapping[str, str], new: Mapping[str, str]) -> tuple[Change, ...]:
    """The names that were added, removed or given another value."""
    sides = {name: (old.get(name), new.get(name)) for name in {**old, **new}}
    return tuple(
        Change(name, "added" if before is None else "removed" if after is None else "changed", before, after)
        for name, (before, after) in sides.items()
        if before != after
    )


def between(old: Report, new: Report) -> Changes:
    before, after = ({n: f for n, f in _values(r) if f.estimate is not None} for r in (old, new))
    values = tuple(
        ValueChange(name, before.get(name), after.get(name))
        for name in before | after
        if name not in before or name not in after or not _are_close(before[name], after[name])
    )
    return Changes(
        old=Side(old.subject, old.status, old.summary),
        new=Side(new.subject, new.status, new.summary),
        verdicts=_changed(_verdicts(old), _verdicts(new)),
        findings=_changed(_findings(old), _findings(new)),
        figures=values,
        files=_changed(_files(old), _files(new)),
    )


def _documents(audit: Audit) -> dict[str, str]:
    """The text of the reports, the cards and the plan, by path."""
    study = audit.evidence.study
    files, texts = study.package.files, dict(study.documents.reports)
    for path in (*study.documents.card_paths, PLAN):
        with suppress(ReadError):
            texts[path] = parsing.text(files.read(path, limits.DOCUMENT_BYTES, document=True))
    return texts


def second_round(old: Audit, new: Audit, review: Review | None = None) -> Changes:
    """All changes from `old` to `new`, with changed lines of text and the state of a review's requests."""
    text = list(rounds.text_changes(_documents(old), _documents(new)))
    asks = rounds.asks(review, old.report, new.report, text) if review else ()
    return replace(between(old.report, new.report), requests=asks, text=tuple(text))
