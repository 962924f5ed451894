"""What the written report says. Only what the files show is filled in; the rest is left to the author."""

from collections.abc import Iterator

from glyphaudit.checks.claims.provenance import TRACE_ITEMS
from glyphaudit.checks.claims.report import SECTIONS
from glyphaudit.handoff.report.blocks import ReportSection
from glyphaudit.handoff.report.tables import tables
from glyphaudit.handoff.report.validator import Validator
from glyphaudit.model import Report
from glyphaudit.model.words import count, listing
from glyphaudit.render import phrases
from glyphaudit.storage.files import DATA
from glyphaudit.study.load import Study

_LEVELS = (
    "*Recomputed* means worked out from the files. *Recorded* means that a file in the package says so. "
    "The recipient's own audit decides; this is how it ended when the report was written."
)
_PROMPTS = {
    "question": "say here why the answer matters.",
    "protocol": "say here where the data came from, and how the models were trained and chosen.",
    "limitations": "add here the limits that the files cannot show.",
    "extensions": "replace the next line with what you considered and did not run.",
}
_MOST_DIGESTS = 20


def _protocol(report: Report, study: Study) -> Iterator[str]:
    samples = study.plan.samples
    for task in (one for one in study.compared if one.vary == "sample" and not one.suite):
        where = f" in {task.name}" if task.name else ""
        split = f" of the {samples.evaluate} split" if samples.split else ""
        verb = "is" if len(task.runs) == 1 else "are"
        yield f"{listing(task.runs, 20)} {verb} scored on {count(len(task.samples), 'sample')}{split}{where}."
        if task.samples.groups is not None:
            yield f"Samples are grouped by {task.samples.unit}. Means weigh each {samples.weight} equally."
        elif task.times is None:
            yield "The samples are taken as independent: no groups are declared."
        if task.times is not None:
            yield "The samples are a time series, so intervals allow for dependence between nearby times."
    for task in study.compared:
        if task.suite:
            yield f"The claims are about the {task.suite.description}, which is named {task.name}."
    averaged = {score.variant: len(score.by_seed) for score in report.scores if score.by_seed}
    for name, seeds in averaged.items():
        yield f"The scores of {name} are averaged over {count(seeds, 'seed')}."
    if lower := dict.fromkeys(score.metric for score in report.scores if not score.higher_is_better):
        yield f"Lower is better in {listing(lower, 20)}."
    for experiment in report.seeds:
        yield f"In {experiment.path} each training run counts once ({count(len(experiment.seeds), 'seed')})."
    yield from (f"The plan relaxes the audit: {relaxed}" for relaxed in report.relaxed)


def _cards(study: Study) -> Iterator[str]:
    for card in study.documents.cards:
        yield f"{card.path} describes {card.text('model_id') or 'the model'}."
        if scope := card.text("validity_scope"):
            yield f"Its validity scope: {' '.join(scope.split())}"
    if not study.documents.cards:
        yield "The package holds no model card."


def _checklist(report: Report, validator: Validator) -> str:
    if not report.claims:
        return "The plan makes no claim, so there is no condition to meet."
    evidence: dict[str, dict[str, str]] = {}
    for claim in report.claims:
        for condition in claim.conditions:
            evidence.setdefault(condition.name, {})[claim.id] = condition.evidence
    rows = []
    for name, own in evidence.items():
        # A bare "recorded" speaks for every claim, so it is written only where they all agree.
        agreed = set(own.values())
        rows.append([name, agreed.pop() if len(agreed) == 1 else "; ".join(map(": ".join, own.items()))])
    lines = [f"{claim.id} is {claim.verdict} ({phrases.observed(claim)})." for claim in report.claims]
    lines += [c.detail for claim in report.claims for c in claim.conditions if c.evidence == "missing"]
    table = validator.table(["condition", "evidence"], rows, 2)
    return "\n\n".join([table, validator.sentences(lines), _LEVELS])


def _limitations(report: Report) -> Iterator[str]:
    for limit in dict.fromkeys(limit for claim in report.claims for limit in claim.not_covered):
        ids = [claim.id for claim in report.claims if limit in claim.not_covered]
        yield f"{listing(ids, 20)} {'does' if len(ids) == 1 else 'do'} not cover {limit}."
    if not report.claims:
        yield "Nothing is claimed: the numbers describe these samples."


def _trace(report: Report, study: Study) -> Iterator[str]:
    for run in study.runs:
        made = f", made by {run.spec.checkpoint}" if run.spec.checkpoint else ""
        yield f"{run.name} is read from {listing(run.paths, 3)}{made}."
    for path, trace in study.documents.traces.items():
        if items := [item for item in TRACE_ITEMS if trace.get(item)]:
            yield f"{path} records: {listing(items, 20)}."
    if not study.documents.traces:
        checkpoints = study.package.kinds["checkpoint"]
        sources = [e for e in report.files if e.actual and (e.path in checkpoints or e.path.startswith(DATA))]
        yield from (f"{entry.path} has SHA-256 {entry.actual}" for entry in sources[:_MOST_DIGESTS])
        yield "There is no source_trace.json, so the code, its dependencies and the command are not recorded."
    yield "Once the package is sealed, manifest.json holds every file's digest."


def sections(report: Report, validator: Validator) -> list[ReportSection]:
    study, said = validator.study, validator.sentences

    def section(name: str, kind: str, heading: str, body: str = "") -> ReportSection:
        comment = f"<!-- Author: {_PROMPTS[name]} -->\n" if name in _PROMPTS else ""
        stub = "" if body else "\nThe author has not stated any.\n"
        return ReportSection(name, heading, SECTIONS[kind], body, comment + stub, always=name == "results")

    claims = [f"{claim.id}. {claim.sentence}" for claim in report.claims] or ["The plan makes no claim."]
    return [
        section("question", "question", "Question", said(claims)),
        section("protocol", "protocol", "Protocol", said(_protocol(report, study))),
        section("card", "model card reference", "Model card", said(_cards(study))),
        section("results", "raw table", "Results", tables(report, validator)),
        section("checklist", "condition checklist", "Condition checklist", _checklist(report, validator)),
        section("limitations", "limitations", "Limitations", said(_limitations(report))),
        section("extensions", "extensions not run", "Extensions not run"),
        ReportSection("trace", "Source trace", "source trace|provenance", said(_trace(report, study))),
    ]
