"""A report as text, JSON, Markdown, HTML, JUnit, SARIF or CSV. Each renderer is a pure function."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal

from glyphaudit.model import Report

if TYPE_CHECKING:
    from glyphaudit.evidence import Evidence

Format = Literal["text", "json", "markdown", "html", "junit", "sarif", "csv"]


def render(report: Report, form: Format, evidence: "Evidence | None" = None, verbose: bool = False) -> str:
    """The report as text in the format `form`. Only HTML and CSV use `evidence`, and only text `verbose`."""
    renderer = import_module(f"glyphaudit.render.{form}").render
    if form == "text":
        return str(renderer(report, verbose))
    return str(renderer(report, evidence) if form in ("html", "csv") else renderer(report))
