"""`glyphaudit report`: write report.md and the card's evaluation from recomputed numbers."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from glyphaudit import engine
from glyphaudit.handoff.report.blocks import Draft
from glyphaudit.handoff.report.card import with_evaluation
from glyphaudit.handoff.report.sections import sections
from glyphaudit.handoff.report.validator import Validator
from glyphaudit.handoff.unsealed import Auditor, Refused, unsealed_request
from glyphaudit.model import Finding, ReadError, Report, UsageError
from glyphaudit.model.verdict import errors
from glyphaudit.render.markup import escape
from glyphaudit.storage import parsing
from glyphaudit.storage.atomic import backup_path, write_all
from glyphaudit.storage.files import Absent, attempt
from glyphaudit.storage.manifest import normal_digest
from glyphaudit.study.load import Study

_ABOUT_WORDING = ("claims.figures", "claims.wording", "claims.trace", "seeds.best")


@dataclass(frozen=True)
class Written:
    changed: list[Path]
    notes: list[str]
    sealed: bool
    """Whether the folder has a manifest, which the changes have now outdated."""


def _report_ref(study: Study) -> str:
    named, package = study.plan.report.path, study.package
    return package.files.ref(named) if named else next(iter(package.kinds["report"]), "report.md")


def _is_stale(finding: Finding, study: Study) -> bool:
    """Whether an error lies in what a report or a card states, rather than in the results."""
    cards = {card.path: card for card in study.documents.cards}
    if finding.rule == "manifest.card" and (card := cards.get(finding.path or "")):
        return card.structured and finding.found != normal_digest(card.text("checkpoint_sha256"))
    if finding.path == _report_ref(study):
        unwritten = isinstance(attempt(study.package.files.source, finding.path), Absent)
        return unwritten or finding.rule in _ABOUT_WORDING
    return finding.rule in _ABOUT_WORDING and finding.path in (*cards, *study.documents.reports)


def _require_usable_results(report: Report, study: Study) -> None:
    # A refuted claim is a result, worked out from sound files, and the report says so.
    blocking = [f for f in errors(report) if f.rule != "claims.verdict" and not _is_stale(f, study)]
    if blocking:
        raise Refused(
            "No report was written, since its numbers would come from files with errors.",
            [str(finding) for finding in blocking],
            "Fix them first; `glyphaudit check` says how.",
        )
    if waiting := next(iter(study.diagnostics.blocked.values()), None):
        raise UsageError(f"No report was written: {waiting}.")
    if not report.scores:
        raise UsageError("No report was written: the plan names no results. `glyphaudit init` proposes one.")


def _inside(folder: Path, ref: str) -> Path:
    path = (folder / ref).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise UsageError(f"{ref} lies outside {folder}, so it is not written.")
    return path


def _draft(path: Path, study: Study) -> tuple[bytes, Draft]:
    old = path.read_bytes() if path.exists() else b""
    return old, Draft(parsing.text(old) or f"# {escape(study.plan.title or 'Evaluation')}\n")


def _cards(folder: Path, report: Report, validator: Validator) -> dict[Path, bytes]:
    places = {_inside(folder, card.path): card for card in validator.study.documents.cards if card.structured}
    return {
        path: with_evaluation(card, path.read_bytes(), report, validator) for path, card in places.items()
    }


def write_report(
    folder: Path, data: Path | None = None, plan: Path | None = None, audit: Auditor = engine.run
) -> Written:
    request = unsealed_request(folder, data, plan)
    found = audit(request)
    report, study = found.report, found.evidence.study
    _require_usable_results(report, study)
    validator, ref = Validator(study), _report_ref(study)
    path, contents = _inside(folder, ref), _cards(folder, report, validator)
    changed = [place for place, content in contents.items() if place.read_bytes() != content]
    try:
        old, draft = _draft(path, study)
        if any(finding.rule == "manifest.card" for finding in errors(report)):
            # The card's old evaluation fails a condition, and the checklist must not record that.
            write_all(contents)
            report = audit(request).report
        text = draft.filled(sections(report, validator))
    except ReadError as error:
        raise UsageError(f"{ref} {error.cause}. It is left as it is: fix that first.") from error
    contents[path] = (codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b"") + text.encode()
    notes = [
        f"{card.path} is left as it is: only a JSON card's evaluation is filled in."
        for card in study.documents.cards
        if not card.structured
    ]
    if contents[path] != old:
        changed.insert(0, path)
        if draft.edited:
            # Staged last, so that it is the first to be put in place.
            contents[spare := backup_path(path)] = old
            notes.append(f"A marked block had been edited. The old text is kept in {spare.name}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_all(contents)
    shown = [folder / place.relative_to(folder.resolve()) for place in changed]
    return Written(shown, notes, study.package.manifest_path is not None)
