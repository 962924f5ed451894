"""The note that goes back to the sender: what is wrong, and what to do. Markdown that reads as plain text."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from glyphaudit.model import Claim, Finding, Report
from glyphaudit.model.verdict import errors, open_warnings
from glyphaudit.model.words import listing
from glyphaudit.render import markup, phrases
from glyphaudit.render.markup import bullets

_MOST_SAMPLES = 30
_HARMLESS = re.compile(r"\\\[[-+\d., ]*,[-+\d., ]*\\\](?![(:])|\\`glyphaudit[a-z -]*\\`")


def _text(text: str) -> str:
    """The text escaped for Markdown, but without needless backslashes, which are noise in an e-mail."""
    return _HARMLESS.sub(lambda found: found[0].replace("\\", ""), markup.escape(text))


def _finding(place: int, finding: Finding) -> str:
    facts = [
        ("File", finding.path and finding.path + (f", line {finding.line}" if finding.line else "")),
        ("Expected", finding.expected),
        ("Found", finding.found),
        ("Affects", listing(finding.samples, _MOST_SAMPLES)),
        ("To do", finding.remedy),
    ]
    marker = f"{place}. "
    lines = [f"{' ' * len(marker)}- {label}: {_text(text)}" for label, text in facts if text]
    return "\n".join([f"{marker}{_text(finding.message)} (`{finding.rule}`)", *lines])


def _claim(claim: Claim) -> str:
    """An unsupported claim as a list item of the note, with the reasons under it."""
    headline, *lines = phrases.verdict_lines(claim)
    lines += phrases.unmet_conditions(claim)
    lines += [phrases.measured(test, claim) for test in claim.tests if test.support != "for"]
    return "\n".join([f"- {_text(headline)}", *(f"  - {_text(line)}" for line in lines)])


def _blocks(report: Report) -> Iterator[str]:
    # The sender has no use for the recipient's folders.
    name = PurePath(report.subject).name if report.kind == "package" else report.subject
    review = report.review if report.review and not report.review.void else None
    rejected = review is not None and review.decision == "rejected"
    yield f"# {'Rejected' if rejected else 'Changes requested'}: {_text(name or 'the package')}"
    yield f"The audit's result is {report.status.upper()}: {_text(report.summary)}."
    for entry in report.files:
        if entry.path == "manifest.json" and entry.actual:
            yield f"This is about the delivery whose manifest.json has the SHA-256 `{entry.actual}`."
    if review and review.notes:
        yield from ("## From the reviewer", bullets(map(_text, review.notes)))
    if found := errors(report):
        yield "## Errors to fix"
        yield from (_finding(place, one) for place, one in enumerate(found, 1))
    if claims := [claim for claim in report.claims if claim.verdict != "supported"]:
        yield "## Claims that the files do not support"
        yield from map(_claim, claims)
    if not report.claims and report.kind == "package":
        yield from ("## Nothing is claimed", "State what the results should show, as a claim in audit.toml.")
    if report.relaxed:
        yield from ("## What the plan relaxes", bullets(map(_text, report.relaxed)))
    if blocked := [check for check in report.checks if check.outcome == "blocked"]:
        yield from ("## Not yet checked", "These checks could not run, and may find more.")
        yield bullets(f"`{check.rule}`: {_text(check.reason or '')}" for check in blocked)
    if warnings := open_warnings(report):
        yield "## Warnings"
        yield from (_finding(place, one) for place, one in enumerate(warnings, 1))
    if report.kind == "package":
        yield "## Before you send it again"
        yield "Seal it with `glyphaudit pack --reseal DIR`, and see that `glyphaudit check DIR` passes."


def render(report: Report) -> str:
    return "\n\n".join(_blocks(report)) + "\n"
