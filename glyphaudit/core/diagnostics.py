"""The findings, assumptions and errors that are collected while files are loaded and scored."""

from dataclasses import dataclass, field
from typing import Any

from glyphaudit.model import Finding, ReadError, Severity

USUAL_THRESHOLD = 0.5


@dataclass
class Diagnostics:
    findings: list[Finding] = field(default_factory=list)
    """Each is reported by the rule that its code names."""
    inferred: dict[str, None] = field(default_factory=dict)
    shown: set[str] = field(default_factory=set)
    """The sentences of `inferred` that are not printed, since the "Read as" lines already cover them."""
    relaxations: dict[str, None] = field(default_factory=dict)
    """The plan's choices that could favour a variant, such as rows left out. They count against a sender."""
    blocked: dict[str, ReadError] = field(default_factory=dict)
    """For each variant or seed experiment that cannot be scored, the error of the file that it needs."""
    used: set[str] = field(default_factory=set)
    """The plan's keys that had an effect. Only keys that apply to some kinds of file are recorded."""
    in_other_splits: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """By column: the audited individuals, such as patients, with the other splits in which they lie too."""

    def add(self, code: str, message: str, severity: Severity = "error", **details: Any) -> None:
        self.findings.append(Finding.of(code, severity, message, **details))

    def extend(self, other: "Diagnostics") -> None:
        self.findings += other.findings
        self.inferred |= other.inferred
        self.shown |= other.shown
        self.relaxations |= other.relaxations
        self.blocked |= other.blocked
        self.used |= other.used
        self.in_other_splits |= other.in_other_splits

    def infer(self, sentence: str) -> None:
        self.inferred[sentence] = None

    def relax(self, sentence: str) -> None:
        self.relaxations[sentence] = None

    def use(self, *keys: str) -> None:
        self.used.update(keys)

    def threshold(self, sentence: str, value: float) -> None:
        """Record the threshold that was used, and flag any but the usual one.

        Another could have been chosen to suit a variant.
        """
        self.infer(sentence)
        if value != USUAL_THRESHOLD:
            self.relax(sentence)
