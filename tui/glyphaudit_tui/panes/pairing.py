"""The Pairing pane: the variants' rows side by side, the splits, and each variant's sample counts."""

from rich.text import Text

from glyphaudit.model import Finding
from glyphaudit.model.words import count
from glyphaudit_tui.drawing.ink import badge, labelled, plain
from glyphaudit_tui.pages import Case, Cell, Column, Page, Place, Sheet, View
from glyphaudit_tui.panes import checks, rows

_TERMS = {
    "expected": "the samples that every variant should hold",
    "present": "those that this variant holds, with a score",
    "missing": "those that it lacks",
    "blank": "rows with no score",
    "repeated": "ids on more than one row",
    "extra": "rows whose id is not among the expected samples",
    "unshared": "ids that another variant lacks",
}


def _parts(case: Case) -> list[str]:
    return [part for part in case.evidence.parts if not case.report.is_seeded(part)]


def _rows(case: Case, part: str) -> Page:
    listing = case.evidence.side_by_side(part, [f for f in case.findings("pairing") if f.severity != "note"])
    wrong = int(listing.marked.sum())
    state = badge("wrong", f"{wrong:,} of {count(listing.size, 'row')} have a finding") if wrong else None
    head = Text.assemble(
        state or badge("ok", f"{count(listing.size, 'sample')}, no finding"),
        (f"  Each cell is {'a #row number and ' * listing.row_numbers}a score.", "dim"),
    )
    return rows.page(listing, part, [head])


def _counts(case: Case) -> Page:
    counts = [one for one in case.report.denominators if one.part in _parts(case)]
    cells: list[list[Cell]] = []
    for one in counts:
        losses = (one.missing, one.blank, one.repeated, one.extra, one.only_here)
        name = ": ".join(filter(None, (one.part, one.variant)))
        numbers = (Text(f"{n:,}", "bold red" if n else "dim") for n in losses)
        cells.append([name, f"{one.expected:,}", f"{one.present:,}", *numbers])
    columns = [Column("variant"), *(Column(term, "number") for term in _TERMS)]
    marked = [one.present != one.expected or bool(one.repeated or one.extra) for one in counts]
    return Page(Sheet.of(columns, cells, marked), detail=lambda _: labelled(_TERMS.items()))


def _splits(case: Case) -> Page:
    cells: list[list[Cell]] = [
        [
            plain(": ".join(filter(None, (one.part, one.split))), "bold" if one.evaluated else ""),
            f"{one.samples:,}",
            f"{one.groups:,}",
            " to ".join(dict.fromkeys((f"{one.smallest_group:,}", f"{one.largest_group:,}"))),
            "scored" if one.evaluated else Text("not scored", "dim"),
        ]
        for one in case.report.census
    ]
    numbers = (Column(name, "number") for name in ("samples", "groups", "samples per group"))
    head = [Text("The statistics count groups, since a group's samples are not independent.", "dim"), Text()]
    return Page(Sheet.of([Column("split"), *numbers, Column()], cells), head=head)


def views(case: Case) -> list[View]:
    parts = _parts(case)
    return [
        View("Rows", lambda page: _rows(case, parts[page]), len(parts)),
        View("Splits", lambda _: _splits(case), bool(case.report.census)),
        View("Counts", lambda _: _counts(case), bool(parts and case.report.denominators)),
        checks.view(case, "pairing", "" if parts else "There are no samples to pair."),
    ]


def locate(case: Case, finding: Finding) -> Place | None:
    parts = _parts(case)
    if not parts or not finding.samples:
        return None
    found = case.evidence.find(finding.samples[0])
    if found and found[0] in parts:
        return Place("pairing", "Rows", parts.index(found[0]), found[1])
    return Place("pairing", "Rows")
