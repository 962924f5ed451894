"""Everything that is recomputed from a study."""

from dataclasses import dataclass

from msgspec.structs import replace

from glyphaudit.analysis.claims import measure_claim
from glyphaudit.analysis.comparisons import comparisons_of, slices_of
from glyphaudit.analysis.doubts import FINDERS, Doubt
from glyphaudit.analysis.doubts.settings import differing
from glyphaudit.analysis.scores import denominators_of, scores_of
from glyphaudit.analysis.seeds import experiment_of
from glyphaudit.analysis.targets import Coverage, coverage
from glyphaudit.model import (
    Claim,
    ClaimTest,
    Comparison,
    Denominator,
    Finding,
    Score,
    SeedExperiment,
    Setting,
    Slice,
    UsageError,
)
from glyphaudit.model.plan import ClaimSpec, names
from glyphaudit.model.words import listing
from glyphaudit.storage import progress
from glyphaudit.study.load import Study

_OUTCOMES = {"for": "holds", "against": "fails", "open": "is inconclusive"}


@dataclass(frozen=True)
class Analysis:
    study: Study
    scores: list[Score]
    comparisons: list[Comparison]
    slices: list[Slice]
    denominators: list[Denominator]
    experiments: list[SeedExperiment]
    claims: list[tuple[Claim, Coverage]]
    """Each claim with the comparisons that it covers, in the plan's order. Conditions are added later."""
    settings: list[Setting]
    findings: list[Finding]
    """One for each doubt that the plan has not settled."""
    relaxations: list[str]
    """The plan's choices that bear on a verdict. They count against a sender."""


def analyse(study: Study) -> Analysis:
    """Compute all scores, comparisons and claims. Raises UsageError if the plan does not fit the files."""
    plan, tasks = study.plan, study.tasks
    named = [name for pair in plan.comparisons for name in (pair.baseline, pair.candidate)]
    if (unknown := [name for name in named if name not in study.variants]) and not study.waiting:
        raise UsageError(
            f'A comparison names "{unknown[0]}", but the variants are {listing(study.variants, 40)}.'
        )
    suites = {one.name: task for task in study.compared if task.suite for one in task.suite.tasks}
    scores, comparisons = [], []
    for task in progress.counted(study.compared, "comparing"):
        own = scores_of(task, plan, suites.get(task.name))
        scores += own
        comparisons += comparisons_of(task, plan, own)
    doubts = [
        doubt for find in progress.counted(FINDERS, "looking for other readings") for doubt in find(study)
    ]
    raised = [doubt for doubt in doubts if doubt.settled_by is None]
    relaxations = [doubt.settled_by for doubt in doubts if doubt.settled_by]
    claims = []
    for name, spec in zip(progress.counted(plan.claim_ids, "testing claims"), plan.claims, strict=True):
        covered = coverage(study, spec)
        claims.append((measure_claim(plan, spec, name, covered, comparisons, raised), covered))
        relaxations += _smaller_drop(study, spec, *claims[-1])
    settings = differing(study)
    _refuse_unused_differs(study, settings)
    return Analysis(
        study,
        scores,
        comparisons,
        [one for task in study.compared for one in slices_of(task, plan)],
        [one for task in tasks for one in denominators_of(task)],
        [experiment_of(task, plan, comparisons) for task in study.experiments],
        claims,
        settings,
        [_weighed(doubt, [claim for claim, _ in claims]) for doubt in raised],
        relaxations,
    )


def _weighed(doubt: Doubt, claims: list[Claim]) -> Finding:
    """The doubt's finding, with what its other reading does to the verdicts.

    It becomes a note if every claim that it concerns gets the same verdict under both readings.
    """
    finding = doubt.finding
    readings = [(claim, one) for claim in claims for one in claim.doubts if one.finding == finding.key]
    if not readings or doubt.reread is None:
        return finding
    if changed := [(claim, one) for claim, one in readings if one.support != claim.support]:
        outcome = listing(f"{claim.id} {_OUTCOMES[one.support]}" for claim, one in changed)
        return replace(finding, message=f"{finding.message}. When {doubt.reading}, {outcome}")
    message = f"{finding.message}. When {doubt.reading}, every verdict is the same"
    return replace(finding, severity="note", message=message)


def _smaller_drop(study: Study, spec: ClaimSpec, claim: Claim, covered: Coverage) -> list[str]:
    """A relaxation if the claim's max_drop is below the default. Raises UsageError if it has no effect."""
    if spec.max_drop is None or not covered.targets:
        return []
    if study.origin == "options" and (spec.basis == "observed" or not any(map(_is_guarded, claim.tests))):
        raise UsageError(
            "--max-drop has no effect on this claim. It limits how badly an unseen sample may do, and "
            "applies only to the interval of a mean over test samples whose scores are not just 0 or 1."
        )
    ranges = [t.definition.bounds for t in covered.targets]
    if any(bounds and spec.max_drop < (bounds[1] - bounds[0]) / 2 for bounds in ranges):
        return [f"{claim.id} assumes that no unseen sample drops by more than {spec.max_drop:g}"]
    return []


def _is_guarded(test: ClaimTest) -> bool:
    return test.estimate.range_guard is not None or test.estimate.low is None


def _refuse_unused_differs(study: Study, settings: list[Setting]) -> None:
    plan = study.plan
    declared = {*names(plan.results.differs), *(key for seeds in plan.seeds for key in names(seeds.differs))}
    intended = {setting.name for setting in settings if setting.intended}
    if study.origin == "options" and not study.waiting and len(intended) < len(declared):
        offered = listing(dict.fromkeys(setting.name for setting in settings), 20) or "none"
        raise UsageError(f"--differs names a setting that does not differ. Those that do: {offered}.")
