"""The result of an audit. Encoded as JSON, these records are the published report format."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from glyphaudit.model.methods import UNGROUPED
from glyphaudit.model.reading import Reading
from glyphaudit.model.results import (
    Comparison,
    Estimate,
    Influence,
    Score,
    SeedExperiment,
    Slice,
    TracedNumber,
)

Stage = Literal["manifest", "schema", "pairing", "seeds", "claims"]
Severity = Literal["error", "warning", "note"]
Status = Literal["pass", "fail", "unproven"]
Verdict = Literal["supported", "refuted", "inconclusive", "unverified"]
EvidenceLevel = Literal["recomputed", "recorded", "attested", "missing", "failed"]
FileStatus = Literal["ok", "changed", "missing", "unreadable", "outside", "unlisted", "unchecked"]
Support = Literal["for", "against", "open"]
"""Which side of the claim the interval lies on, before any condition is weighed."""

STAGES: tuple[Stage, ...] = ("manifest", "schema", "pairing", "seeds", "claims")


def stage_of(rule: str) -> Stage:
    for stage in STAGES:
        if rule.startswith(f"{stage}."):
            return stage
    raise ValueError(f'"{rule}" is no rule id. An id is <stage>.<rule>, and a code <stage>.<rule>.<cause>.')


class Finding(Struct, frozen=True, kw_only=True):
    """One cause, with every sample that it affects."""

    rule: str
    code: str = ""
    """`<rule>.<cause>`, such as pairing.rows.missing. It stays the same when the message is reworded."""
    stage: Stage
    severity: Severity
    message: str
    path: str | None = None
    line: int | None = None
    samples: tuple[str, ...] = ()
    expected: str | None = None
    found: str | None = None
    remedy: str = ""
    variants: tuple[str, ...] = ()
    """The variants whose scores it puts in doubt. Empty means all of them."""
    subject: str = ""
    """The task, column, claim or stated number, where one path can have the same code several times."""
    contradicts: str | None = None
    """The claim condition that this error takes away."""
    waived: str | None = None
    """The reviewer's reason. Only a warning can be waived."""
    lacks: tuple[str, ...] = ()
    """The missing claim conditions that this warning is about. Attesting them answers it."""

    @classmethod
    def of(cls, code: str, severity: Severity, message: str, **details: Any) -> "Finding":
        """Filed under the rule and the stage that its code starts with."""
        rule = code.rpartition(".")[0]
        return cls(rule=rule, code=code, stage=stage_of(rule), severity=severity, message=message, **details)

    @property
    def key(self) -> str:
        """What identifies the finding from one audit to the next, for waivers and SARIF fingerprints."""
        return json.dumps([self.code or self.rule, self.path, sorted(self.variants), self.subject])

    def __str__(self) -> str:
        return f"{self.message} [{self.rule}]"


def with_distinct_keys(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Each finding once, with a key of its own, so that a waiver or an alert covers only one."""
    told: set[Finding] = set()
    keys: Counter[str] = Counter()
    for found in findings:
        if (content := replace(found, subject="")) not in told:
            told.add(content)
            keys[found.key] += 1
            times = keys[found.key]
            yield found if times == 1 else replace(found, subject=f"{found.subject} #{times}".strip())


class CheckResult(Struct, frozen=True, kw_only=True):
    """How one rule ended. A rule that raised only warnings or notes has passed."""

    rule: str
    stage: Stage
    title: str
    outcome: Literal["passed", "failed", "skipped", "blocked"]
    examined: int = 0
    reason: str | None = None


class FileEntry(Struct, frozen=True, kw_only=True, gc=False):
    """A file of the package, or of the reference data (whose paths start with `data:`)."""

    path: str
    role: str | None = None
    size: int | None = None
    status: FileStatus
    expected: str | None = None
    actual: str | None = None


class Contract(Struct, frozen=True):
    """One term of a file's contract, beside what the file holds."""

    path: str
    term: str
    expected: str
    found: str
    ok: bool


class Denominator(Struct, frozen=True, kw_only=True):
    """Where a variant's samples went. `only_here` counts ids that some other variant lacks."""

    part: str = ""
    variant: str
    expected: int
    present: int
    missing: int
    repeated: int
    blank: int
    extra: int
    only_here: int


class Census(Struct, frozen=True, kw_only=True):
    """The samples and groups of one split."""

    part: str = ""
    split: str
    samples: int
    groups: int
    smallest_group: int
    largest_group: int
    evaluated: bool


class Condition(Struct, frozen=True):
    name: str
    evidence: EvidenceLevel
    detail: str
    finding: str | None = None
    """The key of the error that contradicts it."""


class Alternative(Struct, frozen=True):
    """The claim tested in another reasonable way, such as on the median instead of the mean."""

    convention: str
    estimate: Estimate
    support: Support

    @property
    def phrase(self) -> str:
        """The convention in words that can follow "with"."""
        return "the groups ignored" if self.convention == UNGROUPED else self.convention


class ClaimTest(Struct, frozen=True, kw_only=True):
    """One of the comparisons that a claim covers."""

    comparison: Comparison
    estimate: Estimate
    """The interval behind the verdict, at the family's level."""
    bounds: tuple[float | None, float | None]
    """The claimed range of the difference; None is unbounded."""
    support: Support
    observed: bool | None
    measured: str
    follows: str
    influential: tuple[Influence, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    pooling: str = ""
    """Over seeds: which source of variation is larger. For a suite: the tasks that moved the other way."""


class SecondReading(Struct, frozen=True, kw_only=True):
    """A claim under a doubt. While the doubt's warning is open, the two readings must agree."""

    finding: str
    """The key of the doubt's finding."""
    reading: str
    settled_by: str
    support: Support = "open"
    estimate: Estimate | None = None
    """None where the second reading cannot be computed."""
    decisive: bool = False
    """Whether it keeps the claim inconclusive: the readings disagree, and nobody has waived the warning."""
    test: int = 0
    """Which of the claim's tests `estimate` repeats."""
    options: dict[str, str] = {}
    """The options, by key, that make this the audit's own reading. Empty where only other files would."""


class Setting(Struct, frozen=True, kw_only=True):
    """A setting that differs between the variants' runs."""

    name: str
    values: dict[str, str]
    """By variant."""
    parts: tuple[str, ...] = ()
    intended: bool = False
    """Whether the plan says that it is meant to differ."""


class Claim(Struct, frozen=True, kw_only=True):
    id: str
    verdict: Verdict
    observed: bool | None
    support: Support
    sentence: str
    relation: str
    basis: Literal["interval", "observed"] = "interval"
    conditions: tuple[Condition, ...]
    tests: tuple[ClaimTest, ...] = ()
    doubts: tuple[SecondReading, ...] = ()
    unmeasured: str | None = None
    """Why the claim, or a part of it, could not be measured."""
    not_covered: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    """The variants or the seed experiment that it is about."""
    stated_by: Literal["sender", "recipient"] | None = None
    """Whose claim it is, in a package."""
    why: str = ""
    """For an inconclusive claim, the main reason in a few words."""
    usual_limits: tuple[str, ...] = ()
    """Those of `not_covered` that hold for nearly every audit. The short text leaves them out."""

    @property
    def is_difference(self) -> bool:
        """Whether the claim compares variants, and is not about one variant's own score."""
        return all(test.comparison.baseline for test in self.tests)


class ChangedSample(Struct, frozen=True):
    id: str
    baseline: float
    candidate: float


class ChangedSamples(Struct, frozen=True, kw_only=True):
    """On how many samples the candidate does worse than the baseline, and on which it loses most."""

    part: str = ""
    metric: str
    """What scores one sample. For F1 or BLEU, which have no such score, it is a stand-in such as accuracy."""
    difference: str
    baseline: str
    candidate: str
    worse: int
    better: int
    same: int
    worst: tuple[ChangedSample, ...] = ()


class Signature(Struct, frozen=True):
    state: Literal["unsigned", "unchecked", "verified", "invalid"] = "unsigned"
    signer: str | None = None


class ReviewSummary(Struct, frozen=True, kw_only=True):
    """The review record that was applied. A void one changes nothing."""

    reviewer: str
    void: bool = False
    changed: tuple[str, ...] = ()
    decision: Literal["accepted", "rejected"] | None = None
    notes: tuple[str, ...] = ()


class Report(Struct, frozen=True, kw_only=True, dict=True):
    schema_version: int = 1
    status: Status
    summary: str
    """The verdict in one line."""
    subject: str
    kind: Literal["package", "files", "trace"]
    plan: Literal["built-in", "package", "recipient", "options"]
    plan_sha256: str
    data: str | None = None
    """The reference data folder that was used."""
    inferred: tuple[str, ...] = ()
    relaxed: tuple[str, ...] = ()
    """What the package's own plan relaxes. Any entry caps the status at unproven."""
    findings: tuple[Finding, ...] = ()
    scores: tuple[Score, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    slices: tuple[Slice, ...] = ()
    claims: tuple[Claim, ...] = ()
    seeds: tuple[SeedExperiment, ...] = ()
    figures: tuple[TracedNumber, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    files: tuple[FileEntry, ...] = ()
    contracts: tuple[Contract, ...] = ()
    denominators: tuple[Denominator, ...] = ()
    census: tuple[Census, ...] = ()
    signature: Signature = Signature()
    review: ReviewSummary | None = None
    settings: tuple[Setting, ...] = ()
    plugins: tuple[str, ...] = ()
    """The metrics and readers of other packages that were used."""
    reading: Reading = Reading()
    changes: tuple[ChangedSamples, ...] = ()
    """For the first few comparisons that are claimed; with no claim, for each pair's first metric."""

    def with_samples(self, table: Any) -> "Report":
        """A copy whose `frame("samples")` gives this Arrow table, which is no part of the JSON."""
        report = replace(self)
        vars(report)["samples"] = table
        return report

    def frame(self, table: str = "scores") -> Any:
        """One of the report's lists, such as "scores" or "comparisons", as a pandas DataFrame.

        "samples" gives each sample's results side by side.
        """
        return import_module("glyphaudit.render.frames").frame(self, table)

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return str(import_module("glyphaudit.render.html").embedded(self))

    @property
    def claimed_differences(self) -> list[Comparison]:
        """The comparisons that the claims rest on, without the scores of a variant alone."""
        return [test.comparison for claim in self.claims for test in claim.tests if test.comparison.baseline]

    def comparisons_in(self, part: str) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.part == part]

    def is_seeded(self, part: str) -> bool:
        """Whether a part's scores are over training runs, as against test samples."""
        return any(experiment.name == part for experiment in self.seeds)

    @property
    def sample_scores(self) -> list[Score]:
        return [score for score in self.scores if not self.is_seeded(score.part)]

    @property
    def sample_comparisons(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if not self.is_seeded(comparison.part)]
