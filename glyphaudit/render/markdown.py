"""The report as a pull-request comment or a step summary: the verdict first, the scores folded away."""

from collections.abc import Iterable, Iterator, Sequence

from glyphaudit.model import Claim, Finding, Report
from glyphaudit.model.words import shortened
from glyphaudit.render import markup, phrases, tables
from glyphaudit.render.markup import bullets

MOST_BYTES = 60_000
"""A GitHub comment holds 65,536 characters. The rest is room for a bot's own words."""
_MOST_ITEMS = 40
_MOST_CHARACTERS = 600
_MARKS = {"pass": "✅", "fail": "❌", "unproven": "⚠️"}
_CUT = "*The rest does not fit in a comment. `--format html` and `--format json` hold it.*"


def clipped(text: str) -> str:
    return markup.escape(shortened(text, _MOST_CHARACTERS))


def _more(items: Sequence[object]) -> list[str]:
    left = len(items) - _MOST_ITEMS
    return [f"*And {left:,} more; `--format json` lists them all.*"] if left > 0 else []


def _finding(finding: Finding) -> str:
    word = "waived" if finding.waived else finding.severity
    lines = [f"- **{word}** {clipped(finding.message)} (`{finding.rule}`)"]
    return "\n".join(lines + [f"  - {label}: {clipped(text)}" for label, text in phrases.details(finding)])


def table_blocks(table: tables.TextTable) -> list[str]:
    rows = [[clipped(cell) for cell in row] for row in table.rows[:_MOST_ITEMS]]
    return [
        markup.grid([clipped(title) for title in table.header], rows, table.names),
        *_more(table.rows),
        bullets(map(clipped, table.notes[:_MOST_ITEMS])),
        *_more(table.notes),
    ]


def _folded(title: str, blocks: Iterable[str]) -> str:
    """A <details> element as one block, so that `fitted` never cuts it open. `title` is not escaped."""
    return "\n\n".join(filter(None, [f"<details><summary>{title}</summary>", *blocks, "</details>"]))


def _claim(claim: Claim) -> Iterator[str]:
    yield f"### {clipped(claim.id)}: {claim.verdict} ({phrases.about_claim(claim)})"
    yield f"**Why:** {clipped(claim.why)}." if claim.why else ""
    yield f"> {clipped(claim.sentence)}"
    lines = tables.claim_lines(claim)
    yield bullets(f"**{label}:** {clipped(text)}" for label, text in lines[:_MOST_ITEMS])
    yield from _more(lines)
    rows = [
        [
            clipped(c.name),
            f"**{c.evidence}**" if c.evidence in ("missing", "failed") else c.evidence,
            clipped(c.detail),
        ]
        for c in claim.conditions
    ]
    yield markup.grid(["condition", "evidence", "detail"], rows, 3)


def _blocks(report: Report) -> Iterator[str]:
    yield f"## {_MARKS[report.status]} {report.status.upper()}: {clipped(report.summary)}"
    if report.reading.summary:
        yield from ("**Read as**", bullets(map(clipped, report.reading.summary)))
    yield clipped(phrases.context_after_reading(report))
    yield bullets(map(clipped, tables.preamble(report)[:_MOST_ITEMS]))
    findings = phrases.by_severity(report)
    if serious := [finding for finding in findings if finding.severity != "note"]:
        yield "### Findings"
        yield from map(_finding, serious[:_MOST_ITEMS])
        yield from _more(serious)
    for claim in report.claims:
        yield from _claim(claim)
    for table in tables.results(report):
        blocks = [clipped(table.about), *table_blocks(table)]
        # With no claim, the scores are the result.
        yield from [_folded(table.title, blocks)] if report.claims else [f"### {table.title}", *blocks]
    notes = [finding for finding in findings if finding.severity == "note"]
    inferred = [f"Inferred: {clipped(tables.inferred(report))}"] if tables.inferred(report) else []
    yield _folded(
        "Checks",
        [*table_blocks(tables.stages(report)), *map(_finding, notes[:_MOST_ITEMS]), *_more(notes), *inferred],
    )


def fitted(blocks: Iterable[str]) -> str:
    """The blocks joined, as many whole ones as fit in a pull request's comment."""
    kept, room = [], MOST_BYTES - len(_CUT) - 1
    for block in filter(None, blocks):
        room -= len(block.encode()) + 2
        if room < 0:
            kept.append(_CUT)
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def render(report: Report) -> str:
    return fitted(_blocks(report))
