"""The report for a terminal: the verdict, what is wrong and what to do, then the claims and the scores."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rich import box
from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from glyphaudit.model import STAGES, Claim, Classification, Comparison, Finding, Report, Score, SeedExperiment
from glyphaudit.model.words import count, interval, listing, number, percent, visible
from glyphaudit.render import phrases, selection, tables

WIDTH = 100
_MOST_FINDINGS = 30
_MOST_IN_TRACE = {"error": _MOST_FINDINGS, "warning": 5, "note": 3}
_MOST_CLASSIFIERS = 8
_STYLES = {"good": "bold green", "bad": "bold red", "quiet": "dim", "open": "bold yellow"}


def _word(word: str) -> Text:
    return Text(word, _STYLES[phrases.tone(word)])


def _text(text: str, style: str = "") -> Text:
    return Text(visible(text), style, overflow="fold")


def _labelled(rows: Iterable[tuple[Text, Text]], indent: int = 0) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return Padding(grid, (0, 0, 0, indent), expand=False)


def _drawn(content: tables.Table) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), header_style="dim"
    )
    for i, title in enumerate(content.header):
        numeric = i >= content.names
        table.add_column(_text(title), overflow="fold", no_wrap=numeric, min_width=None if numeric else 6)
    for row in content.rows:
        table.add_row(*map(_text, row))
    return table


def _table(header: list[str], rows: list[list[str]], names: int = 1) -> Table:
    return _drawn(tables.table("", header, rows, names))


def _heading(text: str) -> Iterator[RenderableType]:
    yield Text()
    yield _text(text, "bold")


def _findings(findings: list[Finding]) -> Iterator[RenderableType]:
    for finding in findings[:_MOST_FINDINGS]:
        headline = _text(finding.message).append(f"  [{finding.rule}]", "dim")
        rows = [(_word("waived" if finding.waived else finding.severity), headline)]
        rows += [(Text(label.rjust(8), "dim"), _text(text)) for label, text in phrases.details(finding)]
        rows[0][0].pad_right(8 - len(rows[0][0]))
        yield _labelled(rows)
    if len(findings) > _MOST_FINDINGS:
        yield Text(f"and {len(findings) - _MOST_FINDINGS:,} more; --format json lists them all", "dim")


def _claim(claim: Claim) -> Iterator[RenderableType]:
    yield Text()
    yield Text.assemble(
        _text(claim.id, "bold"), " ", _word(claim.verdict), (f" ({phrases.observed(claim)})", "dim")
    )
    rows = [("claimed", claim.sentence)]
    for test in claim.tests:
        rows += [
            ("measured", test.measured),
            ("", phrases.three_summaries(test.comparison)),
            ("", test.pooling),
            ("follows", test.follows),
        ]
        rows += [("caution", caution) for caution in test.estimate.cautions]
        rows.append(("sensitivity", " ".join(phrases.sensitivity(test))))
    rows += [("doubt", text) for text in phrases.doubts(claim)]
    rows.append(("unmeasured", claim.unmeasured or ""))
    lines = [(Text(label, "dim"), _text(text)) for label, text in rows if text]
    shown = [
        c for c in claim.conditions if c.evidence in ("missing", "failed", "attested") or c.name == "scope"
    ]
    if quiet := [f"{c.name} {c.evidence}" for c in claim.conditions if c not in shown]:
        lines.append((Text("evidence", "dim"), _text(", ".join(quiet))))
    lines += [(_text(c.name, "dim"), Text.assemble(_word(c.evidence), " ", _text(c.detail))) for c in shown]
    lines.append((Text("not covered", "dim"), _text("; ".join(claim.not_covered), "dim")))
    yield _labelled(lines, 2)


def _scores(scores: list[Score], remarks: list[str]) -> Iterator[RenderableType]:
    metrics = list(dict.fromkeys(map(phrases.metric_name, scores)))
    means = sorted(scores, key=lambda score: (metrics.index(phrases.metric_name(score)), score.rank or 0))
    rows = []
    for position, score in enumerate(means):
        repeats = position and phrases.metric_name(means[position - 1]) == phrases.metric_name(score)
        rows.append(
            [
                "" if repeats else phrases.metric_name(score),
                f"{score.rank}. {score.variant}" if score.rank else score.variant,
                phrases.mean(score),
                phrases.ranks(score),
                phrases.median(score),
                number(score.pooled) if score.pooled is not None else "",
                phrases.sizes(score),
            ]
        )
    yield _table(["metric", "variant", "mean [95% interval]", "ranks", "median", "pooled", "n"], rows, 2)
    notes = {f"{score.variant}: {score.note}." for score in scores if score.note}
    yield from (_text(note) for note in (*remarks, *sorted(notes)))
    rows = [
        [score.variant, _recalls(found), f"{found.n_failures:,}"]
        for score in scores
        if (found := score.classification)
    ]
    if 0 < len(rows) <= _MOST_CLASSIFIERS:
        yield Text()
        yield _table(["variant", "recall by class", "failures"], rows)


def _recalls(found: Classification) -> str:
    return " ".join("-" if r is None else f"{r:.2f}" for r in found.recall) if len(found.recall) <= 5 else ""


def _confusions(scores: list[Score]) -> Iterator[RenderableType]:
    """Only for one or two classifiers of few classes. The workbench and the JSON have them all."""
    found = [(score.variant, score.classification) for score in scores if score.classification]
    if 0 < len(found) <= 2 and all(len(detail.classes) <= 6 for _, detail in found):
        yield from _heading("Confusion (rows are truth)")
        matrices = []
        for variant, detail in found:
            rows = [
                [name, *map(str, row)] for name, row in zip(detail.classes, detail.confusion, strict=True)
            ]
            matrices.append(_table([variant, *detail.classes], rows))
        yield Columns(matrices, (1, 6))


def _comparisons(comparisons: list[Comparison], brief: bool) -> Iterator[RenderableType]:
    """Scores that are not means are left to the other formats where means are there to read."""
    shown = [c for c in comparisons if c.median is not None] if brief else comparisons
    rows = []
    for c in shown or comparisons:
        median = c.median if c.median and c.median.low is not None and c.mcnemar is None else None
        rows.append(
            [phrases.metric_name(c), c.difference, interval(c.mean), phrases.method(c), phrases.sizes(c)]
        )
        if median:
            rows.append(["", "  median", interval(median), f"{percent(median.level)} order", ""])
    yield _table(["metric", "difference", "mean [interval]", "method", "n"], rows, 2)
    told: set[tuple[str, str]] = set()
    for c in shown or comparisons:
        remarks = [
            line for line in phrases.remarks(c, bootstrap=not brief) if (c.difference, line) not in told
        ]
        told |= {(c.difference, line) for line in remarks}
        if remarks:
            name = f"{phrases.metric_name(c)}, {c.difference}: " if len(comparisons) > 1 else ""
            yield Text.assemble(_text(name, "dim"), _text(" ".join(remarks)))


def _seeds(experiment: SeedExperiment, report: Report) -> Iterator[RenderableType]:
    yield from _heading(
        f"{experiment.title}: {experiment.path} ({experiment.metric}, {count(len(experiment.seeds), 'run')})"
    )
    scores = [score for score in report.scores if score.part == experiment.name]
    comparisons = [c for c in report.comparisons if c.part == experiment.name]
    runs = experiment.runs
    if len(runs) == 1:
        values = next(iter(runs.values()))
        pairs = zip(experiment.seeds, values, strict=True)
        yield Columns([_text(f"{seed}: {number(value)}") for seed, value in pairs], (0, 2), column_first=True)
    else:
        yield _drawn(tables.runs(experiment, report))
    for score in scores:
        yield _text(phrases.over_runs(score))
    for c in comparisons:
        yield _text(f"{c.difference}: mean {interval(c.mean)} ({phrases.method(c)})", "bold")
    yield from map(_text, experiment.reading)


def _trace(report: Report) -> Iterator[RenderableType]:
    """The wrong numbers, then the warnings, then a count for each table."""
    for severity, most in _MOST_IN_TRACE.items():
        found = [finding for finding in report.findings if finding.severity == severity]
        if severity == "note":
            yield from _traced_tables(report)
        if found:
            yield Text()
            yield _labelled((_word(severity), _text(finding.message)) for finding in found[:most])
        if len(found) > most:
            yield Text(f"and {len(found) - most:,} more; --format json lists them all", "dim")


def _traced_tables(report: Report) -> Iterator[RenderableType]:
    counts = tables.traced_tables(report)
    yield Text()
    if counts.rows:
        yield _drawn(replace(counts, rows=counts.rows[:_MOST_FINDINGS]))
    if len(counts.rows) > _MOST_FINDINGS:
        yield Text(f"and {len(counts.rows) - _MOST_FINDINGS:,} more", "dim")
    if report.status == "unproven":
        yield Text(
            "No number could be traced. Are the result files in this folder? --report names other reports."
        )


def _pooled(report: Report) -> Iterator[RenderableType]:
    for content in (*tables.tasks(report), tables.seeds(report)):
        if content.rows:
            yield from _heading(content.title)
            if content.about:
                yield _text(content.about, "dim")
            yield _drawn(content)


def _sections(report: Report) -> Iterator[RenderableType]:
    colour = {"pass": "green", "fail": "red", "unproven": "yellow"}[report.status]
    yield Text.assemble(
        (f" {report.status.upper()} ", f"bold reverse {colour}"), " ", _text(report.summary, "bold")
    )
    yield _text(phrases.context_line(report), "dim")
    if review := report.review:
        yield _text(
            f"The review is void: {listing(review.changed)} changed."
            if review.void
            else f"Reviewed by {review.reviewer}."
        )
        yield from (_text(f"  {note}") for note in review.notes)
    if report.kind == "trace":
        yield from _trace(report)
        return
    findings = phrases.by_severity(report)
    if serious := [finding for finding in findings if finding.severity != "note"]:
        yield Text()
        yield from _findings(serious)
    for claim in report.claims:
        yield from _claim(claim)
    if scores := selection.scores(report):
        yield from _heading("Scores")
        yield from _scores(scores, tables.score_notes(report))
        yield from _confusions(scores)
    if comparisons := selection.comparisons(report):
        yield from _heading("Differences")
        yield from _comparisons(comparisons, len({c.difference for c in comparisons}) > 1)
    yield from _pooled(report)
    if report.slices:
        yield from _heading(f"By {report.slices[0].column} (exploratory: these intervals are not corrected)")
        yield _drawn(tables.slices(report))
    for experiment in selection.experiments(report):
        yield from _seeds(experiment, report)
    for table in (tables.settings(report), tables.denominators(report)):
        if table.rows:
            yield from _heading(table.title)
            yield _drawn(table)
    yield from _heading("Checks")
    stages = [(stage, *phrases.stage_summary(report, stage)) for stage in STAGES]
    yield _labelled(
        (Text(stage), Text.assemble(_word(state), " ", _text(f"({detail})", "dim")))
        for stage, state, detail in stages
    )
    yield from _findings([finding for finding in findings if finding.severity == "note"])
    if report.inferred:
        yield _labelled([(Text("inferred", "dim"), _text("; ".join(report.inferred)))])


def renderable(report: Report) -> RenderableType:
    return Group(*_sections(report))


def render(report: Report) -> str:
    """Without colour, at a fixed width, so that a saved report does not depend on the terminal."""
    buffer = io.StringIO()
    Console(file=buffer, width=WIDTH, color_system=None).print(renderable(report))
    return "".join(line.rstrip() + "\n" for line in buffer.getvalue().splitlines())
