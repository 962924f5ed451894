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
"""Whether the interval supports the claim, contradicts it or leaves it open, whatever its conditions."""

STAGES: tuple[Stage, ...] = ("manifest", "schema", "pairing", "seeds", "claims")


def stage_of(rule: str) -> Stage:
    for stage in STAGES:
        if rule.startswith(f"{stage}."):
            return stage
    raise ValueError(f'"{rule}" is no rule id. An id is <stage>.<rule>, and a code <stage>.<rule>.<cause>.')


class Finding(Struct, frozen=True, kw_only=True):
    """One error, warning or note. It has one cause, and lists every sample that this affects."""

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
    """The condition of a claim, such as "pairing", that fails because of this error."""
    waived: str | None = None
    """The reviewer's reason. Only a warning can be waived."""
    lacks: tuple[str, ...] = ()
    """The missing claim conditions that this warning is about. It goes once they are attested."""

    @classmethod
    def of(cls, code: str, severity: Severity, message: str, **details: Any) -> "Finding":
        """A finding whose rule and stage are taken from its code."""
        rule = code.rpartition(".")[0]
        return cls(rule=rule, code=code, stage=stage_of(rule), severity=severity, message=message, **details)

    @property
    def key(self) -> str:
        """What identifies the finding from one audit to the next, for waivers and SARIF fingerprints."""
        return json.dumps([self.code or self.rule, self.path, sorted(self.variants), self.subject])

    def __str__(self) -> str:
        return f"{self.message} [{self.rule}]"


def with_distinct_keys(findings: Iterable[Finding]) -> Iterator[Finding]:
    """The findings without repeats, and with unique keys, so that a waiver or an alert covers only one."""
    seen: set[Finding] = set()
    keys: Counter[str] = Counter()
    for found in findings:
        if (content := replace(found, subject="")) not in seen:
            seen.add(content)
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
    """One requirement on a file, such as its shape, with what was expected and what was found."""

    path: str
    term: str
    expected: str
    found: str
    ok: bool


class Denominator(Struct, frozen=True, kw_only=True):
    """A variant's counts of samples. `only_here` counts its ids that some other variant lacks."""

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
    """How many samples and groups one split has."""

    part: str = ""
    split: str
    samples: int
    groups: int
    smallest_group: int
    largest_group: int
    evaluated: bool


class Condition(Struct, frozen=True):
    """Something that must be true for a claim to count, such as "pairing", with the evidence for it."""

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
    """The interval behind the verdict, corrected for the number of comparisons."""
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
    """A claim tested again as if a warning's suspicion were true, such as without the damaged samples.

    Unless the warning is waived, the claim is inconclusive where the two tests disagree.
    """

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
    """The position in the claim's `tests` of the comparison that `estimate` is for."""
    options: dict[str, str] = {}
    """The options, by key, that make the whole audit read the files this way. Empty if no option can."""


class Setting(Struct, frozen=True, kw_only=True):
    """A setting that differs between the variants' runs."""

    name: str
    values: dict[str, str]
    """The setting's value, by variant."""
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
    """The metric that scores each sample. F1 and BLEU cannot, so another, such as accuracy, stands in."""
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
    """The review record that was applied. It is void, and has no effect, if a file has changed since."""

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
    """The ways in which the sender's plan makes the audit easier. With any, the audit cannot pass."""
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
    """Which samples got worse: in the first few claimed comparisons, or else in each pair's first metric."""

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
        """Whether `part` names a seed experiment, whose scores are of training runs, not of test samples."""
        return any(experiment.name == part for experiment in self.seeds)

    @property
    def sample_scores(self) -> list[Score]:
        return [score for score in self.scores if not self.is_seeded(score.part)]

    @property
    def sample_comparisons(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if not self.is_seeded(comparison.part)]
