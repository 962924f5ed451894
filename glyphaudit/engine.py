"""Run the rules in order, telling a listener what happens. One engine serves every command."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import structs

from glyphaudit.analysis.chosen_score import chosen_score
from glyphaudit.analysis.questions import decisive_keys, settled
from glyphaudit.analysis.results import Analysis, analyse
from glyphaudit.checks import RULES
from glyphaudit.checks.claims.terms import recipients_files
from glyphaudit.checks.facts import Facts, read_reports
from glyphaudit.checks.manifest.signature import verify_signature
from glyphaudit.checks.pairing.leakage import census
from glyphaudit.checks.rule import run_rule
from glyphaudit.delivery_format import EXTENSION
from glyphaudit.delivery_format.plans import implied_plan
from glyphaudit.evidence.changes import changed_samples
from glyphaudit.model import Checked, CheckResult, Contract, Progress, Report, Request, UsageError
from glyphaudit.model.answers import for_plan
from glyphaudit.model.locations import is_elsewhere, shown
from glyphaudit.model.plan import Plan
from glyphaudit.model.plugins import recording_plugins
from glyphaudit.model.verdict import conclude
from glyphaudit.model.words import listing
from glyphaudit.storage import progress
from glyphaudit.storage.executor import executor_for
from glyphaudit.storage.files import Blocked
from glyphaudit.storage.inventory import inventory
from glyphaudit.storage.package import Package, open_package
from glyphaudit.storage.requests import with_sources_open
from glyphaudit.storage.roles import PLAN
from glyphaudit.storage.sources import Sources
from glyphaudit.study.left_out import chosen_files
from glyphaudit.study.load import Study, load_study
from glyphaudit.study.plans import ChosenPlan, choose_plan

if TYPE_CHECKING:
    from glyphaudit.evidence import Evidence

Listener = Callable[[Progress | Checked], None]


@dataclass(frozen=True)
class Audit:
    report: Report
    study: Study

    @cached_property
    def evidence(self) -> Evidence:
        """The rows and pixels behind the report."""
        from glyphaudit.evidence import Evidence

        return Evidence(self.study)


def run(request: Request, listener: Listener | None = None) -> Audit:
    """Run the audit that a request describes, and return its report with the study behind it.

    The listener may be called from several threads, one at a time. It raises Cancelled to stop the audit.
    """
    if request.trace is not None:
        return _traced(request, listener)
    with (
        executor_for(request.scheduler) as executor,
        progress.told_to(listener),
        recording_plugins() as used,
    ):
        sources = Sources()
        request = with_sources_open(request, sources)
        package = open_package(request, executor, sources)
        progress.expect_bytes(sum(map(package.files.size, {*package.files.present, *package.files.expected})))
        chosen = choose_plan(request, package, implied_plan)
        facts = _facts(_load(request, package, chosen), _as_sent(request, package, chosen))
        results: list[CheckResult] = []
        contracts: list[Contract] = []
        for rule in progress.counted(RULES, "checking"):
            if rule.prepare:
                facts = rule.prepare(facts, EXTENSION)
            result, outcome = run_rule(rule, facts, EXTENSION)
            facts = replace(facts, findings=facts.findings + outcome.findings)
            results.append(result)
            contracts += outcome.contracts
            if listener:
                listener(Checked(result, outcome.findings))
        study, analysis = facts.study, facts.analysis
        report = Report(
            status="unproven",
            summary="",
            subject=package.subject or _subject(study),
            kind="package" if package.files.root else "files",
            plan=study.origin,
            plan_sha256=(chosen.without_terms or study.written_plan).sha256,
            data=package.data_label,
            inferred=tuple(study.diagnostics.inferred),
            relaxed=facts.relaxed,
            findings=facts.findings,
            scores=tuple(analysis.scores),
            comparisons=tuple(analysis.comparisons),
            slices=tuple(analysis.slices),
            claims=facts.claims,
            seeds=tuple(analysis.experiments),
            figures=tuple(number for number, _ in facts.traced),
            checks=tuple(results),
            files=facts.inventory,
            contracts=tuple(dict.fromkeys(contracts)),
            denominators=tuple(analysis.denominators),
            census=tuple(census(facts)),
            signature=facts.signature,
            settings=tuple(analysis.settings),
            plugins=tuple(sorted(set(used))),
            reading=study.reading,
        )
    report = structs.replace(report, changes=changed_samples(study, report))
    return Audit(conclude(report), study)


def _traced(request: Request, listener: Listener | None) -> Audit:
    from glyphaudit.tracing.repository import trace_folder

    with executor_for(request.scheduler) as executor, progress.told_to(listener), recording_plugins() as used:
        sources = Sources()
        report, study = trace_folder(with_sources_open(request, sources), executor, implied_plan)
    study.package.files.sources = sources  # a fetched folder must last as long as the audit
    if request.path and is_elsewhere(request.path):
        report = structs.replace(report, subject=shown(request.path))
    if listener:
        listener(Checked(report.checks[0], report.findings))
    return Audit(structs.replace(report, plugins=tuple(used)), study)


def _facts(analysis: Analysis, as_sent: Analysis | None) -> Facts:
    study = analysis.study
    if study.origin == "package":
        (as_sent or analysis).relaxations.extend(chosen_files(study))
    files = tuple(inventory(study.package, recipients_files(study)))
    signature, problem = verify_signature(study)
    return Facts(
        study,
        analysis,
        inventory=files,
        reports=read_reports(study),
        signature=signature,
        signature_problem=problem,
        as_sent=as_sent,
    )


def _as_sent(request: Request, package: Package, chosen: ChosenPlan) -> Analysis | None:
    """The analysis of the package on its own truth, where the recipient gave another.

    None if they gave none, or if the package cannot be analysed without theirs.
    """
    if chosen.without_terms is None or chosen.without_terms.truth == chosen.plan.truth:
        return None
    try:
        sent = _load(
            structs.replace(request, terms=None), package, replace(chosen, plan=chosen.without_terms)
        )
        return None if sent.study.waiting else sent
    except UsageError:
        return None


def _load(request: Request, package: Package, chosen: ChosenPlan) -> Analysis:
    unknown = set(chosen.plan.skip) - {rule.id for rule in RULES}
    if unknown and chosen.origin != "package":
        raise UsageError(
            f"The plan skips {listing(sorted(unknown))}, which is not a rule. "
            "`glyphaudit explain` lists them."
        )

    def under(plan: Plan) -> Analysis:
        return _analysed(request, package, replace(chosen, plan=plan))

    if chosen.origin == "options":
        request = structs.replace(request, parsed={} if request.parsed is None else request.parsed)
        return settled(under, chosen.plan)
    try:
        analysis = _analysed(request, package, chosen)
        if chosen.origin == "package":
            for find in (decisive_keys, chosen_score):
                analysis.relaxations.extend(find(under, chosen.plan, analysis))
        return analysis
    except UsageError as error:
        if not package.files.changed(PLAN):
            raise for_plan(error, chosen.plan, str(request.plan or PLAN)) from error
        # A changed plan may ask for anything. The change is then the cause, and it must fail the audit.
        fault = Blocked(f"has changed, and cannot be followed ({error})", PLAN)
        return analyse(load_study(request, package, ChosenPlan(Plan(version=1), chosen.origin, fault)))


def _analysed(request: Request, package: Package, chosen: ChosenPlan) -> Analysis:
    """The analysis of the study under this plan. A UsageError from it carries how the files were read."""
    study = load_study(request, package, chosen)
    try:
        return analyse(study)
    except UsageError as error:
        raise error.with_reading(study.reading) from error


def _subject(study: Study) -> str:
    variants = dict.fromkeys([*study.variants, *study.diagnostics.blocked])
    return (
        listing(variants)
        if study.plan.variants
        else listing(p for seeds in study.plan.seeds for p in seeds.paths)
    )
