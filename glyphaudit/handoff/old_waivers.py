"""Recognise the warning behind a waiver of review record version 1, which holds only its message.

The table is the wording of release 0.1.0, so it never follows later rewording and gets no new entries.
"""

import re

from glyphaudit.model import Finding
from glyphaudit.model.words import visible

_WORDING = {
    "claims.checklist.unshown": "{path} calls * verified, but nothing in the package shows that",
    "claims.figures.caution": "{path} line {line} states {subject}, *",
    "claims.load.stale": "{path} was written for another version of *",
    "claims.plan.relaxed": "The package's own plan relaxes the audit: *",
    "claims.replay.no-model": "{path} names no architecture of the lab, so it was not replayed",
    "claims.sections.missing": "{path} has no section for the *",
    "claims.sections.no-report": "The package has no report.md",
    "claims.sections.unread": "No report was read, so the figures in {path}*",
    "claims.trace.absent": "The package has no source trace",
    "claims.trace.items": "{path} lacks *",
    "claims.verdict.unmet": "{subject} is not met even by the estimate*",
    "manifest.inputs.not-found": "The reference data was not found*",
    "manifest.readable.absent": "There is no manifest, so nothing shows *",
    "manifest.readable.packed-failing": "The sender packed this while it failed: *",
    "manifest.unlisted.other": "{path}* not listed",
    "pairing.distinct.checkpoints": "{subject} and {path} are identical checkpoints",
    "pairing.distinct.identical": "{first} and {last} have identical {word}{in_task}",
    "pairing.distinct.inputs": "{subject} and {path} hold identical inputs",
    "pairing.distinct.perfect": "The predictions of {first} equal the truth throughout",
    "pairing.distinct.same-source": "{first} and {last} differ, though the plan gives them one checkpoint *",
    "pairing.leakage.training-rows": "The audited rows of {first}* include training rows: *",
    "pairing.order.below-chance": "{first} is right far less often than guessing would be",
    "pairing.rows.extra": "{first} has {samples} extra row*",
    "pairing.rows.missing": "{first} has {number} id*{in_task}; *",
    "pairing.rows.no-results": "{first}* has no results for {task}",
    "schema.boxes.declared-convention": "{path} declares the bbox_convention *",
    "schema.card.absent": "The package holds a checkpoint but no model card",
    "schema.card.fields": "{path} lacks *",
    "schema.consistent.selection-rule": "{path} names the test set in its selection rule: *",
    "schema.derived.correct": "In {number} row* of {first}, * does not say whether *",
    "schema.masks.unknown-class": "{first} predicts class *, which no true mask holds; *",
    "schema.values.class-names": "{first} predicts *, which is never true, and never *",
}
_SUMMARY = 'The "{row}" row of {path} gives * for {column}, but its rows give *'
"""The wording of every rule's `wrong-summary`."""


def describes(message: str, finding: Finding) -> bool:
    """Whether `message` is how release 0.1.0 worded this finding, about the same file and variants."""
    if message == visible(finding.message):
        return True
    wording = _SUMMARY if finding.code.endswith(".wrong-summary") else _WORDING.get(finding.code)
    if wording is None:
        return False
    variants = finding.variants or (finding.subject.partition(" ")[0],)
    row, _, column = finding.subject.partition(" of ")
    task = finding.subject if finding.variants else finding.subject.partition(" ")[2]
    facts = {
        "{path}": finding.path or "",
        "{line}": str(finding.line),
        "{subject}": finding.subject,
        "{first}": variants[0],
        "{last}": variants[-1],
        "{samples}": f"{len(finding.samples):,}",
        "{task}": task or "the table samples",
        "{in_task}": f" in {task}" if task else "",
        "{row}": row,
        "{column}": column,
    }
    patterns = {name: re.escape(visible(fact)) for name, fact in facts.items()}
    patterns |= {"*": ".*", "{number}": r"[\d,]+", "{word}": r"\w+"}
    pieces = re.split(r"(\*|\{\w+\})", wording)
    return bool(re.fullmatch("".join(patterns.get(piece, re.escape(piece)) for piece in pieces), message))
