"""The samples that the HTML page shows, with their pixels as PNG data URIs."""

import base64
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from glyphaudit.model import Comparison, Finding, Report, TracedNumber
from glyphaudit.model.words import number
from glyphaudit.render import plots, selection

if TYPE_CHECKING:
    from glyphaudit.evidence import Evidence
    from glyphaudit.evidence.panels import Panel, Piece
    from glyphaudit.evidence.records import SampleView, UnitDifferences
    from glyphaudit.evidence.reports import Excerpt

COLOURS = {
    "background": "14181f",
    "hit": "e8ecf1",
    "false positive": "e69f00",
    "miss": "3d9be9",
    "ignored": "59616e",
}
"""In the order of an overlay's pixel values. Orange and blue stay apart for colour-blind readers."""
_LONGEST_SIDE = 256
_MOST_SPREADS = 4
_WORST = 3


@dataclass(frozen=True)
class Case:
    title: str
    view: "SampleView"
    remark: str = ""


@dataclass(frozen=True)
class Spread:
    """How one comparison's differences are distributed, and the samples or groups at either end."""

    comparison: Comparison
    histogram: plots.Histogram
    gains: int
    ties: int
    losses: int
    worst: dict[str, Sequence[Case]]
    """For each variant, the samples on which it is furthest behind the other."""
    stand_in: str


@dataclass(frozen=True)
class Line:
    """A line of a report that states numbers."""

    number: int
    pieces: "Sequence[Piece]"
    stated: Sequence[TracedNumber]


def picture(panel: "Panel") -> str:
    """A panel as a PNG data URL. Where it has boxes, which are drawn over it, this is the bare image."""
    step = max(1, -(-max(panel.pixels.shape) // _LONGEST_SIDE))
    pixels, grey = panel.pixels[::step, ::step], panel.kind == "input"
    if panel.boxes and panel.under is not None:
        pixels, grey = panel.under // 8 * 6, True  # darker, and in fewer shades, which pack well
    height, width = pixels.shape
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0 if grey else 3, 0, 0, 0))]
    chunks += [] if grey else [(b"PLTE", bytes.fromhex("".join(COLOURS.values())))]
    # Each line of a PNG starts with its filter type; 0 is none.
    chunks += [(b"IDAT", zlib.compress(np.pad(pixels, ((0, 0), (1, 0))).tobytes())), (b"IEND", b"")]
    png = b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )
    return "data:image/png;base64," + base64.b64encode(png).decode()


def _spread(c: Comparison, units: "UnitDifferences", evidence: "Evidence") -> Spread:
    gain = units.difference * (1 if c.higher_is_better else -1)
    losses, gains = int((gain <= -1e-12).sum()), int((gain >= 1e-12).sum())

    def case(position: int) -> Case:
        samples, sides = units.samples(position), (c.baseline, c.candidate)
        # Of a group's samples, one on which the variants disagree says the most.
        views = [evidence.sample(c.part, sample, sides) for sample in samples[:4]]
        scores = [{fields.get(c.metric) for fields in view.variants.values()} for view in views]
        view = next((view for view, own in zip(views, scores, strict=True) if len(own) > 1), views[0])
        name, difference = units.names[position], number(float(units.difference[position]), True)
        shown = f"showing sample {view.id}" if name != view.id else ""
        return Case(f"{c.unit} {name}: difference {difference}", view, shown)

    ends = {
        c.candidate: [case(position) for position in range(min(_WORST, losses))],
        c.baseline: [case(len(gain) - 1 - position) for position in range(min(_WORST, gains))],
    }
    worst: dict[str, Sequence[Case]] = {name: cases for name, cases in ends.items() if cases}
    histogram = plots.histogram(units.difference, c.higher_is_better)
    return Spread(c, histogram, gains, len(gain) - gains - losses, losses, worst, units.stand_in)


def spreads(report: Report, evidence: "Evidence") -> list[Spread]:
    """The distributions of the differences to plot, with those that claims rest on first."""
    claimed = report.claimed_differences
    chosen: dict[tuple[str, str, str], Spread] = {}
    for c in (*claimed, *selection.comparisons(report)):
        if len(chosen) == _MOST_SPREADS:
            break
        if not report.is_seeded(c.part) and (units := evidence.units(c)):
            key = (c.part, units.stand_in or c.metric, c.difference)
            if key not in chosen:
                chosen[key] = _spread(c, units, evidence)
    return list(chosen.values())


def stated_lines(report: Report, evidence: "Evidence") -> dict[str, list[Line]]:
    """For each report's path: its lines that hold numbers, and the header of each table."""
    from glyphaudit.evidence.reports import lines_of, marked_line

    by_path: dict[str, dict[int, list[TracedNumber]]] = {}
    for one in report.figures:
        if one.path in evidence.reports:
            own = by_path.setdefault(one.path, {})
            own.setdefault(one.table or one.line, [])
            own.setdefault(one.line, []).append(one)
    found = {}
    for path, own in by_path.items():
        lines = lines_of(evidence.reports[path])
        found[path] = [
            Line(n, marked_line(lines[n - 1], own[n]), own[n]) for n in sorted(own) if n <= len(lines)
        ]
    return found


def source_of(finding: Finding, report: Report, evidence: "Evidence") -> "tuple[str, Excerpt] | None":
    """For a finding about a wrong number: the path and an excerpt of the file that has the right one."""
    for one in report.figures if finding.found else ():
        if (one.path, one.line, one.text, one.status) == (finding.path, finding.line, finding.found, "wrong"):
            found = (whole := evidence.source(one)) and whole.value_only()
            return (one.source_path or "", found) if found else None
    return None


def named_by(finding: Finding, evidence: "Evidence") -> list[Case]:
    """The first samples that an error names, where there are pixels to show."""
    found = filter(None, map(evidence.find, finding.samples[:2] if finding.severity == "error" else ()))
    views = [evidence.sample(part, sample, finding.variants) for part, sample in found]
    return [Case(f"sample {view.id}", view) for view in views if view.panels]
