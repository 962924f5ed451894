"""What every renderer and the workbench say about a report. Plain text: the caller escapes it."""

from collections.abc import Iterable, Sequence

from glyphaudit.model import (
    ChangedSamples,
    CheckResult,
    Claim,
    ClaimTest,
    Comparison,
    Estimate,
    Finding,
    Report,
    Score,
    SecondReading,
    SeedExperiment,
    Slice,
    Stage,
    TracedNumber,
)
from glyphaudit.model.methods import WILSON
from glyphaudit.model.words import cause_hint, count, interval, listing, number, percent, shortened

SEVERITY_ORDER = {"error": 0, "warning": 1, "note": 2}
_SUPPORT = {"for": "holds", "against": "fails", "open": "is inconclusive"}
_WHOSE = {"sender": "the sender's", "recipient": "your"}
_PLANS = {
    "built-in": "built-in plan",
    "package": "the package's own plan",
    "recipient": "your plan",
    "options": "",
}
_SIGNATURES = {
    "unsigned": "unsigned",
    "unchecked": "signed, but not checked",
    "invalid": "signature not verified",
}
_TONES = {
    "good": ("pass", "passed", "supported", "recomputed", "recorded", "attested", "ok", "traced"),
    "bad": ("fail", "failed", "error", "refuted", "wrong", "changed", "unreadable", "outside"),
    "quiet": ("note", "skipped", "waived", "unchecked"),
}


def tone(word: str) -> str:
    """How a status word is coloured: good, bad, quiet or open."""
    return next((name for name, own in _TONES.items() if word in own), "open")


def by_severity(report: Report) -> list[Finding]:
    return sorted(report.findings, key=lambda finding: SEVERITY_ORDER[finding.severity])


def context_line(report: Report) -> str:
    """What was audited, against which data and plan, and who signed it."""
    if report.kind == "trace":
        roles = [entry.role for entry in report.files]
        read = count(roles.count("report"), "report"), count(roles.count("results"), "result file")
        return " · ".join(read if report.subject == "." else [report.subject, *read])
    signature = _SIGNATURES.get(report.signature.state, f"signature verified: {report.signature.signer}")
    facts = [report.subject, f"reference data: {report.data}" if report.data else "", _PLANS[report.plan]]
    return " · ".join(filter(None, [*facts, signature if report.kind == "package" else ""]))


def context_after_reading(report: Report) -> str:
    """`context_line`, or "" where it would only repeat the variants that the "Read as" lines name."""
    line = context_line(report)
    if report.kind == "files" and line == report.subject:
        return "" if report.reading.summary else f"Audit of {line}"
    return line


def stage_state(checks: list[CheckResult], findings: list[Finding]) -> str:
    """failed, blocked, warned, passed or skipped, for one stage's checks and findings."""
    outcomes = {check.outcome for check in checks}
    if "failed" in outcomes or "blocked" in outcomes:
        return "failed" if "failed" in outcomes else "blocked"
    if any(finding.severity == "warning" and not finding.waived for finding in findings):
        return "warned"
    return "passed" if "passed" in outcomes else "skipped"


def stage_summary(report: Report, stage: Stage) -> tuple[str, str]:
    """The stage's state, and the count or the reason behind it."""
    checks = [check for check in report.checks if check.stage == stage]
    state = stage_state(checks, [finding for finding in report.findings if finding.stage == stage])
    if stage == "claims" and state == "passed" and any(c.verdict != "supported" for c in report.claims):
        state = "unproven"
    ran = [check for check in checks if check.outcome in ("passed", "failed")]
    failed = sum(check.outcome == "failed" for check in ran)
    detail = count(len(ran), "check") if ran else ""
    if failed:
        detail = f"{failed} of {detail} failed"
    blocked = [check for check in checks if check.outcome == "blocked"]
    if blocked:
        return state, "; ".join(filter(None, [detail, f"{len(blocked)} blocked: {blocked[0].reason}"]))
    reasons = [check.reason for check in checks if check.rule == "claims.verdict"] or [
        check.reason for check in checks
    ]
    return state, detail or next(filter(None, reasons), "")


def checks_run(report: Report) -> str:
    """How many checks passed, failed, or could not run because of a failure."""
    outcomes = [check.outcome for check in report.checks]
    others = [f"{outcomes.count(name)} {name}" for name in ("failed", "blocked") if name in outcomes]
    return ", ".join([f"{count(outcomes.count('passed'), 'check')} passed", *others])


def _some(samples: tuple[str, ...]) -> str:
    """As many ids as fit on about a line."""
    return listing(samples, max(1, min(8, 72 // (len(samples[0]) + 2))))


def details(finding: Finding) -> list[tuple[str, str]]:
    """The labelled lines under a finding's message."""
    lines = [
        ("expected", finding.expected),
        ("found", finding.found),
        ("affects", _some(finding.samples) if finding.samples else None),
        ("waived", finding.waived),
        ("to do", None if finding.waived or finding.severity == "note" else finding.remedy),
    ]
    return [(label, text) for label, text in lines if text]


def three_summaries(comparison: Comparison) -> str:
    """The median of the differences, the difference of the medians and the mean difference, in one line."""
    if comparison.median is None or not comparison.baseline:
        return ""
    return (
        f"median of differences {number(comparison.median.estimate, True)}, "
        f"difference of medians {number(comparison.difference_of_medians, True)}, "
        f"mean difference {number(comparison.mean.estimate, True)}"
    )


def other_answers(test: ClaimTest) -> list[str]:
    """A sentence for each other way of testing the claim that gives another verdict."""
    signed = bool(test.comparison.baseline)
    return [
        f"With {other.phrase}, the claim {_SUPPORT[other.support]}: {interval(other.estimate, signed)}."
        for other in test.alternatives
        if other.support != test.support
    ]


def sensitivity(test: ClaimTest) -> list[str]:
    """Whether the answer survives other conventions, and the samples or groups that move it most."""
    signed = bool(test.comparison.baseline)
    same = [f"with {other.phrase}" for other in test.alternatives if other.support == test.support]
    lines = [f"The verdict is the same {listing(same)}."] if same else []
    lines += other_answers(test)
    if movers := [f"{one.unit} ({number(one.without, signed)} without it)" for one in test.influential]:
        lines.append(f"The estimate depends most on {test.comparison.unit} {listing(movers)}.")
    return lines


def observed(claim: Claim) -> str:
    """Whether the estimate itself meets the claim, whatever its interval says."""
    if claim.observed is None:
        return "not measured"
    is_over_runs = {test.comparison.unit for test in claim.tests} in ({"seed"}, {"fold"})
    where = "in these runs" if is_over_runs else "on this test set"
    return f"{'met' if claim.observed else 'not met'} {where}"


def claim_name(claim: Claim) -> str:
    """The claim's id, and whose it is where that is known."""
    return claim.id + (f" ({_WHOSE[claim.stated_by]} claim)" if claim.stated_by else "")


def about_claim(claim: Claim) -> str:
    """Whether this test set meets the claim, and whose claim it is where that is known."""
    return observed(claim) + (f"; {_WHOSE[claim.stated_by]} claim" if claim.stated_by else "")


def whose_claims(claims: Sequence[Claim]) -> str:
    """A sentence for each side that made claims, such as "R1 is the sender's claim"."""
    sentences = []
    for side, whose in _WHOSE.items():
        if ids := [claim.id for claim in claims if claim.stated_by == side]:
            sentences.append(
                f"{listing(ids)} " + (f"are {whose} claims." if ids[1:] else f"is {whose} claim.")
            )
    return " ".join(sentences)


def verdict_lines(claim: Claim) -> list[str]:
    """The lines that give a claim's verdict, its sentence, and the doubts that keep it inconclusive."""
    if not claim.why:
        return [f"{claim.id} is {claim.verdict}: {claim.sentence}", *doubts(claim)]
    return [f"{claim.id} is {claim.verdict}: {claim.why}.", f"Claimed: {claim.sentence}", *doubts(claim)]


def measured(test: ClaimTest, claim: Claim) -> str:
    """A test's estimate and conclusion, after "As the files stand" if a doubt would change them."""
    doubted = any(doubt.decisive for doubt in claim.doubts)
    return f"{'As the files stand: ' if doubted else ''}{test.measured} {test.follows}"


def within(part: str, name: str) -> str:
    """The name after its task's name, as in "mnli: accuracy", or alone if the task has none."""
    return f"{part}: {name}" if part else name


def metric_name(result: Score | Comparison) -> str:
    name = within(result.part, result.metric)
    return name + ("" if result.higher_is_better else " (lower is better)")


def mean(score: Score) -> str:
    return interval(score.interval, False) if score.interval else number(score.mean)


def median(score: Score) -> str:
    """The median score, or a blank for 0/1 scores, whose median says nothing."""
    binary = score.classification or (score.interval and score.interval.method == WILSON)
    return "" if binary or score.unit_median is None else number(score.unit_median)


def mean_difference(comparison: Comparison) -> str:
    return f"{comparison.difference}: mean {interval(comparison.mean)} ({method(comparison.mean)})"


def changed(changes: ChangedSamples) -> str:
    """On how many samples the candidate is worse, better and the same."""
    total = count(changes.worse + changes.better + changes.same, "sample")
    return within(
        changes.part,
        f"{changes.candidate} is worse than {changes.baseline} in {changes.metric} on {changes.worse:,} of "
        f"{total}, and better on {changes.better:,}",
    )


def worst_regressions(changes: ChangedSamples) -> str:
    """The counts, and the samples that lose most, in one sentence."""
    named = [
        f"{shortened(one.id, 60)} ({one.baseline:.4g} → {one.candidate:.4g})" for one in changes.worst[:3]
    ]
    return f"{changed(changes)}. Worst: {', '.join(named)}."


def ranks(score: Score) -> str:
    """The ranks that the data allow: "2–5"."""
    if score.rank_low is None or score.rank_low == score.rank_high:
        return str(score.rank_low or "")
    return f"{score.rank_low}–{score.rank_high}"


def run_count(experiment: SeedExperiment) -> str:
    """The size of the experiment: "5 runs" or "10 folds"."""
    return count(len(experiment.seeds), "fold" if experiment.folds else "run")


def over_runs(score: Score) -> str:
    """A variant's mean, standard deviation and rank over its training runs, in one line."""
    line = f"{score.variant}: mean {mean(score)}" + ("" if score.sd is None else f", sd {number(score.sd)}")
    return line if score.rank_low is None else f"{line}, rank {ranks(score)}"


def leader(ranking: list[Score], most: int = 12) -> str:
    """A sentence that names the leader, and the variants that it is not shown to beat."""
    first, *rest = ranking
    close = [score.variant for score in rest if not score.behind_leader]
    lead = f"but is not shown to beat {listing(close, most, 'or')}"
    if not close:
        lead = "and is shown to beat every other variant"
    incomplete = " Missing samples could change that." if any(score.note for score in ranking) else ""
    return f"{first.variant} leads in {metric_name(first)}, {lead}.{incomplete}"


def traced(stated: TracedNumber) -> str:
    """The words to put after a report's number, such as "should be 0.85: the accuracy of unet"."""
    if stated.quantity is None:
        return f"has no source in the files. {stated.caution or ''}".strip()
    told = f"should be {stated.recomputed}:" if stated.status == "wrong" else "is"
    caution = f", but {stated.caution}" if stated.caution else ""
    return f"{told} {stated.quantity}{caution}{cause_hint(stated.slips)}"


def method(found: Estimate) -> str:
    return f"{percent(found.level)} {found.method}" if found.low is not None else "no interval"


def statistic(report: Report, results: Iterable[Score | Comparison | Slice]) -> str:
    """The column title for these results: "mean", or "value" if one is not a mean, as BLEU is not."""
    means = {(score.part, score.metric) for score in report.scores if score.unit_mean is not None}
    return "mean" if all((one.part, one.metric) in means for one in results) else "value"


def median_difference(comparison: Comparison) -> Estimate | None:
    """The median difference; None where it has no interval, or the scores are 0 and 1."""
    found = comparison.median
    return found if found and found.low is not None and comparison.mcnemar is None else None


def sizes(result: Score | Comparison) -> str:
    """The number of samples, and of their groups if they have any: "60 in 30 groups"."""
    groups = f" in {count(result.n_units, 'group')}" if result.n_units != result.n_samples else ""
    return f"{result.n_samples:,}{groups}"


def remarks(comparison: Comparison, bootstrap: bool = True) -> list[str]:
    """The notes, cautions and further tests to print under a comparison's numbers."""
    found, lines = comparison.mean, list(comparison.notes)
    if found.low is None and found.reason:
        lines.append(f"No interval. {found.reason}")
    lines += [caution[:1].upper() + caution[1:].rstrip(".") + "." for caution in found.cautions]
    if comparison.mcnemar and comparison.n_units == comparison.n_samples:
        wins, losses, p = comparison.mcnemar.wins, comparison.mcnemar.losses, comparison.mcnemar.p
        lines.append(
            f"On {count(wins, 'sample')} only {comparison.candidate} scores 1, "
            f"and on {losses:,} only {comparison.baseline} (exact McNemar p = {p:.3g})."
        )
    if comparison.holm_p is not None:
        lines.append(f"Corrected for {comparison.family} comparisons; Holm p = {comparison.holm_p:.3g}.")
    if bootstrap and comparison.bootstrap and comparison.bootstrap.low is not None:
        lines.append(f"Stratified bootstrap: {interval(comparison.bootstrap)}.")
    return lines


def doubts(claim: Claim) -> list[str]:
    """A line for each doubt that keeps the claim inconclusive, with what would settle it."""
    return [_doubt(one, claim) for one in claim.doubts if one.decisive]


def _doubt(doubt: SecondReading, claim: Claim) -> str:
    if doubt.estimate:
        result = interval(doubt.estimate, claim.is_difference)
        return f"When {doubt.reading}, the claim {_SUPPORT[doubt.support]}: {result}. {doubt.settled_by}"
    return f"But {doubt.reading}. {doubt.settled_by}"


def why_unverified(claim: Claim) -> str:
    """The conditions that keep a claim unverified, in a few words; "" for any other verdict."""
    if claim.verdict != "unverified":
        return ""
    if failed := [one.name for one in claim.conditions if one.evidence == "failed"]:
        return f"errors affect its {listing(failed)}"
    return f"no evidence of its {listing(one.name for one in claim.conditions if one.evidence == 'missing')}"


def unmet_conditions(claim: Claim) -> list[str]:
    """Lines on what could not be measured, which conditions lack evidence, and which an error breaks."""
    lines = [f"Not measured: {claim.unmeasured}."] if claim.unmeasured else []
    # With nothing measured, these two conditions would only repeat the reason.
    implied = ("pairing", "metric") if claim.unmeasured and not claim.tests else ()
    missing = (one for one in claim.conditions if one.evidence == "missing" and one.name not in implied)
    lines += [f"Evidence of {one.name} is missing. {one.detail}" for one in missing]
    if failed := [one.name for one in claim.conditions if one.evidence == "failed"]:
        conditions = "conditions" if failed[1:] else "condition"
        lines.append(
            f"It cannot be verified until the errors are fixed (failed {conditions}: {listing(failed)})."
        )
    return lines
