"""How much of a folder's reports was confirmed, and by what."""

from collections.abc import Iterator, Sequence

from glyphaudit.model import Finding, TracedNumber
from glyphaudit.model.words import count, listing
from glyphaudit.tracing.findings import RULE
from glyphaudit.tracing.tracer import TracedReport

_ADD_FILES = (
    "Add the result files that they come from, or name with --report only the reports that have them."
)


def _shortfall(numbers: Sequence[TracedNumber]) -> str | None:
    """The start of a warning, if the files give under half of these numbers; otherwise None."""
    sourced = sum(number.status != "untraced" for number in numbers)
    return f"The files give only {sourced:,} of the {len(numbers):,}" if 2 * sourced < len(numbers) else None


def low_coverage(reports: Sequence[TracedReport], are_named: bool) -> Iterator[Finding]:
    """Warnings where too few of the reports' numbers were traced.

    The README and each named report count alone, so that generated tables do not make up for them.
    """
    numbers = [number for report in reports for number in report.numbers]
    if all(number.status == "untraced" for number in numbers):
        return  # the status says so
    cells = [number for number in numbers if number.table]
    found = []
    for report in reports:
        is_main = are_named or report.path.lower().startswith("readme.")
        if is_main and (words := _shortfall([number for number in report.numbers if number.table])):
            found.append((f"{words} numbers in the tables of {report.path}", report.path))
    if not found and (words := _shortfall(cells or numbers)):
        found.append(
            (f"{words} numbers in {'tables' if cells else 'the reports'}", (cells or numbers)[0].path)
        )
    for message, path in found:
        yield Finding.of(f"{RULE}.coverage", "warning", message, path=path, remedy=_ADD_FILES)


def summaries_only(reports: Sequence[TracedReport]) -> Iterator[Finding]:
    """A note, if every traced number matched only a stored summary."""
    sources = [one.source for report in reports for _, one in report.traced if one.status == "traced"]
    if sources and not any(source and source.is_recomputed for source in sources):
        paths = dict.fromkeys(source.path for source in sources if source)
        message = (
            f"{count(len(sources), 'number')} matched only the summaries in {listing(paths, 2)}. "
            "None was recomputed from raw results"
        )
        remedy = "To test the summaries too, ask for the predictions or for the result of each run."
        yield Finding.of(f"{RULE}.summary-only", "note", message, remedy=remedy)
