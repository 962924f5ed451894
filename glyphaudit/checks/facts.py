"""Everything that a rule may read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from glyphaudit.analysis.results import Analysis
from glyphaudit.model import Claim, FileEntry, Finding, Signature
from glyphaudit.storage.files import DATA, Files
from glyphaudit.storage.package import Package
from glyphaudit.storage.stream import naming
from glyphaudit.study.load import Study

if TYPE_CHECKING:
    from glyphaudit.checks.claims.rerun import Replay
    from glyphaudit.tracing.documents import Document
    from glyphaudit.tracing.marks import Remark
    from glyphaudit.tracing.tracer import Traced, Tracer

# An error from one of these leaves a variant's recomputed scores in doubt.
_UPSETS_SCORES = (
    "schema.masks",
    "pairing.rows",
    "pairing.repeats",
    "pairing.order",
    "pairing.orientation",
    "pairing.coding",
    "pairing.distinct",
    "seeds.runs",
)


@dataclass(frozen=True)
class Facts:
    """A study, what was computed from it, and the findings so far. The engine fills in the fields."""

    study: Study
    analysis: Analysis
    findings: tuple[Finding, ...] = ()
    inventory: tuple[FileEntry, ...] = ()
    reports: "Mapping[str, Document]" = field(default_factory=dict)
    """The written reports, by path."""
    signature: Signature = field(default_factory=Signature)
    signature_problem: str | None = None
    traced: "tuple[Traced, ...]" = ()
    """The numbers that reports and cards state, each beside its recomputed value."""
    remarks: "tuple[tuple[str, Remark], ...]" = ()
    """What misleads in the reports' tables, each with its report's path."""
    replays: "tuple[Replay, ...]" = ()
    relaxed: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    as_sent: Analysis | None = None
    """The analysis on the package's own truth, where the recipient gave another. Its report describes this.
    """

    @property
    def package(self) -> Package:
        return self.study.package

    @property
    def files(self) -> Files:
        return self.study.package.files

    @property
    def trusts_plan(self) -> bool:
        """Whether the plan may silence an error, which a package's own plan never may."""
        return self.study.origin != "package"

    def skips(self, rule_id: str) -> bool:
        return self.trusts_plan and rule_id in self.study.plan.skip

    def in_error(self, variants: Iterable[str], rules: Iterable[str]) -> bool:
        names, ids = set(variants), set(rules)
        errors = (f for f in self.findings if f.severity == "error" and f.rule in ids)
        return any(not finding.variants or names & set(finding.variants) for finding in errors)

    def checkpoints_of(self, variant: str) -> list[str]:
        """The checkpoints that may have made a variant: the one that the plan names, or else all."""
        named = [
            spec.checkpoint for spec in self.study.plan.variants if spec.name == variant and spec.checkpoint
        ]
        named += [
            run.spec.checkpoint for run in self.study.runs if run.name == variant and run.spec.checkpoint
        ]
        return [self.files.ref(named[0])] if named else self.package.kinds["checkpoint"]

    def digest_of(self, ref: str) -> str | None:
        """A file's digest as the manifest lists it, or else as computed. So a changed file is reported only
        once.
        """
        if ref not in self.files.expected:
            self.files.digest([ref])
        hashed = self.files.digests.get(ref)
        return self.files.expected.get(ref) or (hashed.sha256 if hashed else None)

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
    def tracer(self) -> "Tracer":
        from glyphaudit.tracing.audit import audit_tracer

        analysis = self.as_sent or self.analysis
        return audit_tracer(analysis, lambda variants: self.in_error(variants, _UPSETS_SCORES))


def read_reports(study: Study) -> "dict[str, Document]":
    if not study.documents.reports:
        return {}
    from glyphaudit.tracing.documents import read_document, read_report

    documents = {}
    for path, text in study.documents.reports.items():
        with study.needed_by(), naming(path):
            if path in study.documents.binary_reports:
                documents[path] = read_report(path, study.documents.binary_reports[path])
                study.documents.reports[path] = "\n".join(documents[path].lines)
            else:
                documents[path] = read_document(path, text)
    return documents


def with_traced_numbers(facts: Facts) -> Facts:
    """Match each number in the reports and cards with what was recomputed, or with a result file."""
    traced = [facts.tracer.report(path, document) for path, document in facts.reports.items()]
    traced += [facts.tracer.card(card) for card in facts.study.documents.cards]
    return replace(
        facts,
        traced=tuple(number for one in traced for number in one.traced),
        remarks=tuple((one.path, remark) for one in traced for remark in one.remarks),
    )
