"""A module for each pane. `views` says what it shows, and `locate` where a finding's evidence is."""

from importlib import import_module

from glyphaudit.model import Finding
from glyphaudit.render import selection
from glyphaudit_tui.pages import Case, PaneName, Place, View
from glyphaudit_tui.panes import doubts


def views(case: Case, pane: PaneName) -> list[View]:
    *own, last = import_module(f"{__name__}.{pane}").views(case)
    return [*own, doubts.view(case, pane), last]


def opening(case: Case) -> Place:
    """Where the workbench opens: at the summary, or at the changes, traced report or ranking if more apt."""
    report = case.report
    if case.changes:
        return Place("summary", "Requests" if case.changes.requests else "Changes")
    if report.kind == "trace" and report.figures:
        return Place("claims", "Report")
    is_leaderboard = report.status == "pass" and not report.claims and selection.rankings(report)
    return Place("claims", "Ranking") if is_leaderboard else Place("summary")


def locate(case: Case, finding: Finding) -> Place:
    """The place that shows a finding's evidence, or else the row of its check."""
    pane = import_module(f"{__name__}.{finding.stage}")
    place = doubts.locate(case, finding) or pane.locate(case, finding)
    rules = [check.rule for check in case.report.checks if check.stage == finding.stage]
    return place or Place(
        finding.stage, "Checks", row=rules.index(finding.rule) if finding.rule in rules else 0
    )
