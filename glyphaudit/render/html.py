"""The report as one page that holds no script and loads nothing."""

from functools import cache
from html import escape
from importlib.metadata import version
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from glyphaudit.model import Report, words
from glyphaudit.render import gallery, phrases, plots, tables

if TYPE_CHECKING:
    from glyphaudit.evidence import Evidence

MOST_ROWS = 300
_ILLUSTRATED_FINDINGS = 6
_MOST_SOURCES = 30


def _printable(value: object) -> object:
    """Runs on everything that a template prints, before it is escaped. A macro's output is left alone."""
    return words.visible(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("glyphaudit.render"),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        gallery=gallery,
        phrases=phrases,
        plots=plots,
        tables=tables,
        words=words,
        tone=phrases.tone,
        most=MOST_ROWS,
    )
    return environment


def render(report: Report, evidence: "Evidence | None" = None) -> str:
    """The report as an HTML page. Without the evidence there are no distributions and no samples."""
    findings = [
        (finding, gallery.named_by(finding, evidence) if evidence and place < _ILLUSTRATED_FINDINGS else [])
        for place, finding in enumerate(phrases.by_severity(report))
    ]
    return (
        _environment()
        .get_template("page.html")
        .render(
            report=report,
            findings=findings,
            sources={
                finding: gallery.source_of(finding, report, evidence)
                for finding, _ in findings[:_MOST_SOURCES]
                if evidence
            },
            reports=gallery.stated_lines(report, evidence) if evidence else {},
            spreads=gallery.spreads(report, evidence) if evidence else [],
            stated=sorted(report.figures, key=lambda f: ("wrong", "untraced", "traced").index(f.status)),
            files=sorted(report.files, key=lambda entry: entry.status in ("ok", "unchecked")),
            version=version("glyphaudit"),
        )
    )


def embedded(report: Report) -> str:
    """The page in an iframe, for a notebook, so that their styles stay apart."""
    page = escape(render(report))
    return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:36em;border:0"></iframe>'
