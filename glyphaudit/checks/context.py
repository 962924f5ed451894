"""What the rules share while an audit runs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from glyphaudit.analysis.figures import Figures
from glyphaudit.model import Census, Claim, Contract, FileEntry, Finding, Signature, TracedFigure
from glyphaudit.storage.files import DATA, Files
from glyphaudit.storage.inventory import inventory
from glyphaudit.storage.package import Package
from glyphaudit.study.load import Study

if TYPE_CHECKING:
    from glyphaudit.tracing.markdown import Document
    from glyphaudit.tracing.trace import Tracer

# An error from one of these leaves a variant's recomputed figures in doubt.
_UPSETS_FIGURES = (
    "pairing.rows",
    "pairing.repeats",
    "pairing.order",
    "pairing.orientation",
    "pairing.distinct",
    "seeds.runs",
)


@dataclass
class Context:
    study: Study
    figures: Figures
    findings: list[Finding] = field(default_factory=list)
    contracts: list[Contract] = field(default_factory=list)
    census: list[Census] = field(default_factory=list)
    signature: Signature = field(default_factory=Signature)
    replayed: set[str] = field(default_factory=set)
    """The variants that a checkpoint reproduced."""
    claims: list[Claim] = field(default_factory=list)
    contradicted: list[tuple[str, Finding]] = field(default_factory=list)
    """(condition, the error that contradicts it)."""

    @property
    def package(self) -> Package:
        return self.study.package

    @property
    def files(self) -> Files:
        return self.study.package.files

    @property
    def trusts_plan(self) -> bool:
        """A package's own plan never silences an error."""
        return self.study.origin != "package"

    def record(self, path: str, term: str, expected: object, found: object, ok: bool) -> None:
        """Keep one term of a file's contract, for the reviewer to see."""
        if (contract := Contract(path, term, str(expected), str(found), bool(ok))) not in self.contracts:
            self.contracts.append(contract)

    def in_error(self, variants: Iterable[str], rules: Iterable[str]) -> bool:
        names, ids = set(variants), set(rules)
        errors = (f for f in self.findings if f.severity == "error" and f.rule in ids)
        return any(not finding.variants or names & set(finding.variants) for finding in errors)

    def checkpoints_of(self, variant: str) -> list[str]:
        """The plan may say which checkpoint made a variant. Otherwise any of them may have."""
        named = [
            spec.checkpoint for spec in self.study.plan.variants if spec.name == variant and spec.checkpoint
        ]
        named += [
            rows.spec.checkpoint
            for rows in self.study.variants
            if rows.name == variant and rows.spec.checkpoint
        ]
        return [self.files.ref(named[0])] if named else self.package.kinds["checkpoint"]

    def digest_of(self, ref: str) -> str | None:
        """The listed digest if there is one, so that a changed file is blamed only once."""
        if ref not in self.files.expected:
            self.files.digest([ref])
        hashed = self.files.digests.get(ref)
        return self.files.expected.get(ref) or (hashed.sha256 if hashed else None)

    @cached_property
    def inventory(self) -> list[FileEntry]:
        return inventory(self.package)

    @cached_property
    def listed_files(self) -> list[FileEntry]:
        return [entry for entry in self.inventory if entry.expected and not entry.path.startswith(DATA)]

    @cached_property
    def listed_data(self) -> list[FileEntry]:
        return [entry for entry in self.inventory if entry.expected and entry.path.startswith(DATA)]

    @cached_property
    def checkpoint_digests(self) -> dict[str, str | None]:
        planned = [self.files.ref(spec.checkpoint) for spec in self.study.plan.variants if spec.checkpoint]
        return {path: self.digest_of(path) for path in (*self.package.kinds["checkpoint"], *planned)}

    @cached_property
    def documents(self) -> "dict[str, Document]":
        if not self.study.papers.reports:
            return {}
        from glyphaudit.tracing import markdown

        return {path: markdown.read(text) for path, text in self.study.papers.reports.items()}

    @cached_property
    def tracer(self) -> "Tracer":
        from glyphaudit.tracing.trace import Tracer

        return Tracer(self.figures, lambda variants: self.in_error(variants, _UPSETS_FIGURES))

    @cached_property
    def traced(self) -> list[TracedFigure]:
        found = [
            one for path, document in self.documents.items() for one in self.tracer.report(path, document)
        ]
        return found + [one for card in self.study.papers.cards for one in self.tracer.card(card)]
