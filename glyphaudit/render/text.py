"""The report for a terminal: the verdict, what is wrong and what to do, then the claims and the scores.

The short form leaves out detail, but nothing that limits a verdict.
"""

import io
from collections.abc import Iterator
from dataclasses import replace

from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from glyphaudit.model import STAGES, Claim, Classification, Finding, Report, Score, SeedExperiment
from glyphaudit.model.words import interval, listing, number
from glyphaudit.render import phrases, selection, tables
from glyphaudit.render.terminal import drawn, grid, heading, labelled, plain, word

WIDTH = 100
_MOST_FINDINGS = 30
_MOST_IN_TRACE = {"error": _MOST_FINDINGS, "warning": 5, "note": 3}
_MOST_CLASSIFIERS = 8


def _findings(findings: list[Finding]) -> Iterator[RenderableType]:
    for finding in findings[:_MOST_FINDINGS]:
        headline = plain(finding.message).append(f"  [{finding.rule}]", "dim")
        rows = [(word("waived" if finding.waived else finding.severity), headline)]
        rows += [(Text(label.rjust(8), "dim"), plain(text)) for label, text in phrases.details(finding)]
        rows[0][0].pad_right(8 - len(rows[0][0]))
        yield labelled(rows)
    if len(findings) > _MOST_FINDINGS:
        yield Text(f"and {len(findings) - _MOST_FINDINGS:,} more; --format json lists them all", "dim")


def _verdict(claim: Claim) -> Text:
    return Text.assemble(plain(claim.id, "bold"), " ", word(claim.verdict))


def _claim(claim: Claim) -> Iterator[RenderableType]:
    yield Text()
    yield _verdict(claim).append(f" ({phrases.about_claim(claim)})", "dim")
    told = [("why", claim.why), ("claimed", claim.sentence), *tables.claim_lines(claim)]
    lines = [(Text(label, "dim"), plain(text)) for label, text in told if text]
    shown = [
        c for c in claim.conditions if c.evidence in ("missing", "failed", "attested") or c.name == "scope"
    ]
    if quiet := [f"{c.name} {c.evidence}" for c in claim.conditions if c not in shown]:
        lines.append((Text("evidence", "dim"), plain(", ".join(quiet))))
    lines += [(plain(c.name, "dim"), Text.assemble(word(c.evidence), " ", plain(c.detail))) for c in shown]
    yield labelled(lines, 2)


def _short_claim(claim: Claim) -> Iterator[RenderableType]:
    lines = phrases.verdict_lines(claim)[1:]
    lines += [phrases.measured(test, claim) for test in claim.tests]
    lines += [caution for test in claim.tests for caution in test.estimate.cautions]
    lines += [line for test in claim.tests for line in phrases.other_answers(test)]
    lines += phrases.unmet_conditions(claim)
    if attested := [c.name for c in claim.conditions if c.evidence == "attested"]:
        lines.append(f"Attested by a reviewer: {listing(attested)}.")
    yield Text.assemble(_verdict(claim), ": ", plain(f"{claim.why}." if claim.why else claim.sentence))
    yield from (Padding(plain(line), (0, 0, 0, 3), expand=False) for line in dict.fromkeys(lines) if line)


def _claims(claims: tuple[Claim, ...], verbose: bool) -> Iterator[RenderableType]:
    if verbose:
        yield from (piece for claim in claims for piece in _claim(claim))
    elif claims:
        yield Text()
        yield from (piece for claim in claims for piece in _short_claim(claim))
        if whose := phrases.whose_claims(claims):
            yield plain(whose, "dim")
        particular = (
            limit for claim in claims for limit in claim.not_covered if limit not in claim.usual_limits
        )
        if limits := dict.fromkeys(particular):
            yield plain(f"Not covered: {'; '.join(limits)}.", "dim")


def _table(content: tables.TextTable, title: str = "") -> Iterator[RenderableType]:
    if content.rows:
        yield from heading(title or content.title)
        if content.about and not title:
            yield plain(content.about, "dim")
        yield drawn(content)
        yield from map(plain, content.notes)


def _scores(report: Report, own: list[Score] | None = None) -> tables.TextTable:
    """The table of scores, with each metric named only in its first row."""
    content = tables.scores(report, own)
    rows = [[name, *rest] for name, *rest in content.rows]
    for above, row in zip(content.rows, rows[1:], strict=False):
        row[0] = "" if row[0] == above[0] else row[0]
    return replace(content, rows=rows)


def _failures(scores: list[Score]) -> Iterator[RenderableType]:
    rows = [
        [score.variant, _recalls(found), f"{found.n_failures:,}"]
        for score in scores
        if (found := score.classification)
    ]
    if 0 < len(rows) <= _MOST_CLASSIFIERS:
        yield Text()
        yield grid(["variant", "recall by class", "misclassified"], rows)


def _recalls(found: Classification) -> str:
    return " ".join("-" if r is None else f"{r:.2f}" for r in found.recall) if len(found.recall) <= 5 else ""


def _confusions(scores: list[Score]) -> Iterator[RenderableType]:
    """The confusion matrices, if there are at most two classifiers of at most six classes."""
    found = [(score.variant, score.classification) for score in scores if score.classification]
    if 0 < len(found) <= 2 and all(len(detail.classes) <= 6 for _, detail in found):
        yield from heading("Confusion (rows are truth)")
        matrices = []
        for variant, detail in found:
            rows = [
                [name, *map(str, row)] for name, row in zip(detail.classes, detail.confusion, strict=True)
            ]
            matrices.append(grid([variant, *detail.classes], rows))
        yield Columns(matrices, (1, 6))


def _seeds(experiment: SeedExperiment, report: Report, verbose: bool) -> Iterator[RenderableType]:
    yield from heading(
        f"{experiment.title}: {experiment.path} ({experiment.metric}, {phrases.run_count(experiment)})"
    )
    scores = [score for score in report.scores if score.part == experiment.name]
    comparisons = report.comparisons_in(experiment.name)
    runs = experiment.runs
    if verbose and len(runs) == 1:
        values = next(iter(runs.values()))
        pairs = zip(experiment.seeds, values, strict=True)
        yield Columns([plain(f"{seed}: {number(value)}") for seed, value in pairs], (0, 2), column_first=True)
    elif verbose:
        yield drawn(tables.runs(experiment, report))
    for score in scores:
        yield plain(phrases.over_runs(score))
    for c in comparisons:
        yield plain(phrases.mean_difference(c), "bold")
    yield from map(plain, experiment.reading)
    if (steps := tables.steps(experiment)).rows:
        yield from heading(f"{steps.title} ({steps.about})" if steps.about else steps.title)
        if verbose or not steps.notes or len(steps.rows) <= _MOST_FINDINGS:
            yield drawn(steps)
        yield from map(plain, steps.notes)


def _trace(report: Report, verbose: bool) -> Iterator[RenderableType]:
    """The wrong numbers, then the warnings, then a count for each table."""
    for severity, limit in _MOST_IN_TRACE.items():
        found = [finding for finding in report.findings if finding.severity == severity]
        most = len(found) if verbose else limit
        if severity == "note":
            yield from _traced_tables(report)
        if found:
            yield Text()
            yield labelled((word(severity), plain(finding.message)) for finding in found[:most])
        if len(found) > most:
            yield Text(f"and {len(found) - most:,} more; --verbose lists them all", "dim")


def _traced_tables(report: Report) -> Iterator[RenderableType]:
    counts = tables.traced_tables(report)
    yield Text()
    if counts.rows:
        yield drawn(replace(counts, rows=counts.rows[:_MOST_FINDINGS]))
    if len(counts.rows) > _MOST_FINDINGS:
        yield Text(f"and {len(counts.rows) - _MOST_FINDINGS:,} more", "dim")
    if report.status == "unproven" and not any(number.status == "traced" for number in report.figures):
        yield Text(
            "No number could be traced. Are the result files in this folder? --report names other reports. "
            "If predictions and truth are separate files, use `compare --truth FILE --report FILE` instead."
        )


def _status(report: Report) -> Iterator[RenderableType]:
    colour = {"pass": "green", "fail": "red", "unproven": "yellow"}[report.status]
    yield Text.assemble(
        (f" {report.status.upper()} ", f"bold reverse {colour}"), " ", plain(report.summary, "bold")
    )
    if lines := report.reading.summary:
        yield labelled((Text("" if i else "Read as", "bold"), plain(line)) for i, line in enumerate(lines))
    if context := phrases.context_after_reading(report):
        yield plain(context, "dim")
    yield from map(plain, tables.reviewed(report))


def _headlines(report: Report) -> Iterator[RenderableType]:
    """The short form of a package's results: the scores that its claims rest on, and its seed experiments."""
    claimed = {(test.comparison.part, test.comparison.metric) for c in report.claims for test in c.tests}
    if scores := [score for score in selection.scores(report) if (score.part, score.metric) in claimed]:
        content = _scores(report, scores)
        yield Group(Text(), drawn(content), *map(plain, content.notes))
    if experiments := selection.experiments(report):
        yield Text()
    for experiment in experiments:
        own = report.comparisons_in(experiment.name)
        shown = selection.comparisons(report, own)
        found = [f"{c.difference} {interval(c.mean)} ({phrases.method(c.mean)})" for c in shown]
        runs = phrases.run_count(experiment)
        yield plain(", ".join([f"{experiment.path}: {experiment.metric} over {runs}", *found]))


def _results(report: Report, verbose: bool) -> Iterator[RenderableType]:
    yield from _table(_scores(report))
    if verbose:
        yield from _failures(selection.scores(report))
        yield from _confusions(selection.scores(report))
    for content in (tables.differences(report, verbose), *tables.tasks(report), tables.seeds(report)):
        yield from _table(content)
    if report.slices:
        title = f"By {report.slices[0].column} (exploratory: these intervals are not corrected)"
        yield from _table(tables.slices(report), title)
    for experiment in selection.experiments(report):
        yield from _seeds(experiment, report, verbose)


def _regressions(report: Report, verbose: bool) -> Iterator[RenderableType]:
    if verbose:
        yield from (piece for content in tables.regressions(report) for piece in _table(content))
    elif lines := [phrases.worst_regressions(one) for one in report.changes if one.worst]:
        yield Text()
        yield from map(plain, lines)


def _checks(report: Report, verbose: bool) -> Iterator[RenderableType]:
    if verbose:
        yield from heading("Checks")
        stages = [(stage, *phrases.stage_summary(report, stage)) for stage in STAGES]
        yield labelled(
            (Text(stage), Text.assemble(word(state), " ", plain(f"({detail})", "dim")))
            for stage, state, detail in stages
        )
    else:
        yield Text()
    yield from _findings([finding for finding in report.findings if finding.severity == "note"])
    if inferred := tables.inferred(report):
        yield labelled([(Text("inferred", "dim"), plain(inferred))])
    if not verbose:
        has_unused = any(file.role == "not used" for file in report.reading.files)
        rest = "the rest of the audit" + (", and which files were not used" if has_unused else "")
        yield plain(f"{phrases.checks_run(report)}. --verbose shows {rest}.", "dim")


def _sections(report: Report, verbose: bool) -> Iterator[RenderableType]:
    yield from _status(report)
    if report.kind == "trace":
        yield from _trace(report, verbose)
        return
    if serious := [finding for finding in phrases.by_severity(report) if finding.severity != "note"]:
        yield Text()
        yield from _findings(serious)
    yield from _claims(report.claims, verbose)
    if report.kind == "package" and report.claims and not verbose:
        yield from _headlines(report)
    else:
        yield from _results(report, verbose)
    yield from _regressions(report, verbose)
    yield from _table(tables.settings(report))
    yield from _table(tables.denominators(report))
    if verbose:
        yield from _table(tables.files_read(report))
        yield from _table(tables.columns_read(report))
    yield from _checks(report, verbose)


def renderable(report: Report, verbose: bool = False) -> RenderableType:
    return Group(*_sections(report, verbose))


def render(report: Report, verbose: bool = False) -> str:
    """The report as plain text of a fixed width, so that a saved one does not depend on the terminal."""
    buffer = io.StringIO()
    Console(file=buffer, width=WIDTH, color_system=None).print(renderable(report, verbose))
    return "".join(line.rstrip() + "\n" for line in buffer.getvalue().splitlines())
