"""The conditions that a claim rests on, such as pairing. The files decide them, and the sender cannot."""

from collections.abc import Iterator

from msgspec.structs import replace

from glyphaudit import stats
from glyphaudit.analysis.claims import control_passes
from glyphaudit.analysis.targets import Coverage, Target
from glyphaudit.checks.claims.terms import stated_by
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.manifest.samples import LEAVE_PAIRING_UNSHOWN
from glyphaudit.core import Run, RunScores
from glyphaudit.model import Claim, Condition, Finding
from glyphaudit.model.plan import ClaimSpec
from glyphaudit.model.verdict import judged
from glyphaudit.model.words import count, listing, percent
from glyphaudit.predictions.masks import stack_of
from glyphaudit.storage.manifest import normal_digest, normal_path

_WHICH_MODEL = "which model made the predictions, and how it was chosen"
_OTHER_DATA = "data unlike these samples"
_OTHER_RUNS = "other training runs (the interval is over test samples)"
_OTHER_SAMPLES = "other test data (the interval is over training runs)"
_DEPENDENCE = "dependence between samples (no groups are declared)"
_USUAL_LIMITS = (_WHICH_MODEL, _OTHER_DATA, _OTHER_RUNS, _OTHER_SAMPLES, _DEPENDENCE)


def judge_claims(facts: Facts) -> Iterator[Claim]:
    """Each measured claim, with its conditions and the verdict that follows from both."""
    for spec, (claim, covered) in zip(facts.study.plan.claims, facts.analysis.claims, strict=True):
        conditions = _conditions(facts, spec, covered)
        limits = _not_covered(covered, conditions)
        usual = tuple(limit for limit in limits if limit in _USUAL_LIMITS)
        claim = replace(claim, conditions=conditions, not_covered=limits, usual_limits=usual)
        yield judged(replace(claim, stated_by=stated_by(facts.study, claim.id)), facts.findings)


def _conditions(facts: Facts, spec: ClaimSpec, covered: Coverage) -> tuple[Condition, ...]:
    study = facts.study
    on_runs = bool(set(covered.scope) & study.plan.experiments)
    documents = study.documents
    named = (
        any(card.text("checkpoint_sha256") for card in documents.cards)
        or documents.load_records
        or documents.training_logs
    )
    has_checkpoint = bool(facts.checkpoint_digests or named) and not on_runs
    found = [
        _checkpoint(facts, covered) if has_checkpoint else None,
        _pairing(facts, covered),
        _selection(facts, covered) if has_checkpoint else None,
        _metric(facts, covered),
        _scope(facts) if documents.card_paths else None,
    ]
    conditions = {condition.name: condition for condition in found if condition}
    for name in spec.conditions:
        conditions.setdefault(
            name, Condition(name, "missing", "The plan adds this condition. A reviewer can attest it.")
        )
    for path, remark in facts.remarks:
        for name in conditions.keys() & remark.lacks:
            conditions[name] = Condition(name, "missing", f"{path} line {remark.line} {remark.message}.")
    for finding in facts.findings if not on_runs else ():
        if finding.code in LEAVE_PAIRING_UNSHOWN:
            conditions["pairing"] = Condition("pairing", "missing", f"{finding.message}.")
    for finding in reversed(facts.findings):
        if (failed := finding.contradicts) and failed in conditions and _concerns(facts, finding, covered):
            detail = f"{finding.message} ({finding.rule})."
            conditions[failed] = Condition(failed, "failed", detail, finding.key)
    return tuple(conditions.values())


def _concerns(facts: Facts, finding: Finding, covered: Coverage) -> bool:
    """Whether a finding is about the variants, the seed experiment or the files that a claim covers."""
    if finding.variants:
        return not set(finding.variants).isdisjoint(covered.scope)
    on_runs = bool(set(covered.scope) & facts.study.plan.experiments)
    if finding.stage == "manifest" or (finding.stage == "seeds") == on_runs:
        return True
    tasks = {task for target in covered.targets for task in target.task.sources} if on_runs else set()
    return any(finding.path in run.paths for task in tasks for run in task.runs.values())


def _unmeasured(name: str, covered: Coverage) -> Condition:
    return Condition(name, "missing", f"It could not be checked: {covered.unmeasured}.")


def _pairing(facts: Facts, covered: Coverage) -> Condition:
    if not covered.targets:
        return _unmeasured("pairing", covered)
    samples = sum(len(task.samples) for task in {id(t.task): t.task for t in covered.targets}.values())
    rows = [t.task.runs[name] for t in covered.targets for name in t.variants]
    first = covered.targets[0]
    size = count(samples, first.task.samples.unit if first.task.seeds else "sample")
    if not first.baseline:
        return Condition("pairing", "recomputed", f"There is one variant, over {size}.")
    if first.task.seeds and first.task.suite:
        return Condition("pairing", "recomputed", "Each task's runs are joined on their seeds.")
    if first.task.seeds:
        return Condition("pairing", "recomputed", f"The runs are joined on {size}.")
    how = "by position, since some rows carry no ids" if any(one.ids is None for one in rows) else "by id"
    hashed = (
        "; the input hashes match" if any(ref.startswith("data:") for ref in facts.files.expected) else ""
    )
    return Condition("pairing", "recomputed", f"The variants are paired {how}, over {size}{hashed}.")


def _metric(facts: Facts, covered: Coverage) -> Condition:
    if not covered.targets:
        return _unmeasured("metric", covered)
    if not control_passes():
        return Condition(
            "metric", "failed", "The self-test of the statistics gives the wrong answer on this installation."
        )
    target = covered.targets[0]
    samples = target.task.samples
    source = (
        "aggregated from the sender's scores"
        if target.task.predictions[target.candidate].precomputed
        else "recomputed from the predictions"
    )
    grouped = f", grouped by {samples.unit}" if samples.groups is not None else ""
    return Condition("metric", "recomputed", f"{target.metric} is {source}{grouped}.")


def _scope(facts: Facts) -> Condition:
    for card in facts.study.documents.cards:
        if scope := card.text("validity_scope"):
            return Condition("scope", "recorded", f"{card.path} limits it to: {scope}")
    return Condition("scope", "missing", "The model card states no validity_scope.")


def _digests(facts: Facts, variant: str) -> set[str]:
    """The checkpoints that may have made a variant: those held, or else those that a card names."""
    held = {facts.digest_of(path) or "" for path in facts.checkpoints_of(variant)}
    return held or {normal_digest(card.text("checkpoint_sha256")) for card in facts.study.documents.cards}


def _load_records(facts: Facts, run: Run) -> dict[str, str]:
    """The hashed load records that cover this variant's prediction files, each with its checkpoint."""
    files = [run.content_path] if stack_of(run) else run.paths
    found = {}
    for path, record in facts.study.documents.load_records.items():
        outputs = {normal_path(name): normal_digest(digest) for name, digest in record.outputs.items()}
        digest = normal_digest(record.checkpoint_sha256)
        covers = all(outputs.get(ref) == facts.digest_of(ref) for ref in files)
        if covers and facts.package.is_hashed(path) and digest in _digests(facts, run.name):
            found[path] = digest
    return found


def _checkpoint(facts: Facts, covered: Coverage) -> Condition:
    variants = [run for run in facts.study.runs if run.name in covered.scope]
    if not variants:
        return _unmeasured("checkpoint", covered)
    replayed = {name for replay in facts.replays for name in replay.reproduced}
    if all(run.name in replayed for run in variants):
        return Condition(
            "checkpoint", "recomputed", "A replay of the checkpoint gives the delivered predictions."
        )
    lacking = [run.name for run in variants if run.name not in replayed and not _load_records(facts, run)]
    if lacking:
        return Condition(
            "checkpoint",
            "missing",
            f"No load record in the manifest ties {listing(lacking)} to the checkpoint. "
            "A load record or --replay would show it.",
        )
    paths = dict.fromkeys(path for run in variants for path in _load_records(facts, run))
    return Condition(
        "checkpoint", "recorded", f"A strict load in eval mode gave the same predictions ({listing(paths)})."
    )


def _selection(facts: Facts, covered: Coverage) -> Condition:
    logs = {
        normal_digest(log.checkpoint_sha256): (path, log)
        for path, log in facts.study.documents.training_logs.items()
        if facts.package.is_hashed(path)
    }
    needed: set[str] = set()
    for name in covered.scope:
        recorded = {
            d for run in facts.study.runs if run.name == name for d in _load_records(facts, run).values()
        }
        needed |= recorded or _digests(facts, name)
    if not needed or not needed <= logs.keys():
        return Condition(
            "selection",
            "missing",
            "No training log in the manifest shows that the lowest validation loss chose the checkpoint, "
            "before the test ran.",
        )
    chosen = listing(
        f"epoch {log.selected_epoch} in {path}" for path, log in (logs[digest] for digest in sorted(needed))
    )
    return Condition(
        "selection", "recorded", f"The lowest validation loss chose {chosen}; the test ran once, afterwards."
    )


def _sides(target: Target) -> list[RunScores]:
    task = target.task.suite.tasks[0] if target.task.suite else target.task
    return [own for name in target.variants for own in task.scores[name].values()]


def _not_covered(covered: Coverage, conditions: tuple[Condition, ...]) -> tuple[str, ...]:
    names = {condition.name: condition for condition in conditions}
    targets = covered.targets
    on_runs = any(target.task.seeds for target in targets)
    runs = min((len(one.samples) for t in targets for one in t.task.sources if one.seeds), default=0)
    seeded = [len(own.seeds) for t in targets for own in _sides(t) if own.seeds]
    runs = runs or min(seeded, default=0)
    failures = percent(round(stats.unseen_failure_rate(runs), 2)) if runs else ""
    on_folds = any(target.task.seeds and target.task.seeds.folds for target in targets)
    limits = {
        f"a run that diverges ({count(runs, 'run')} could miss a failure rate of up to {failures})": runs
        and not on_folds,
        _OTHER_SAMPLES: on_runs and not on_folds,
        "settings that were tuned on these same folds": on_folds,
        _OTHER_RUNS: not runs,
        "other tasks (the interval is for this fixed suite)": any(target.task.suite for target in targets),
        _WHICH_MODEL: "checkpoint" not in names,
        "whether the sender's scores are right, since no predictions came with them": any(
            target.task.predictions[target.candidate].precomputed for target in targets
        ),
        _DEPENDENCE: not on_runs and any(target.task.samples.groups is None for target in targets),
        _OTHER_DATA: True,
    }
    return tuple(limit for limit, applies in limits.items() if applies)
