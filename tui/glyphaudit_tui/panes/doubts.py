"""The Doubts view: a claim tested as the files stand, and again as a warning suspects they should be."""

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model import Claim, Finding, Report, SecondReading
from glyphaudit_tui.drawing.ink import badge, plain
from glyphaudit_tui.pages import Case, Column, Page, PaneName, Place, Sheet, View


def readings(report: Report, finding: Finding) -> list[tuple[Claim, SecondReading]]:
    """Each claim that was tested again because of this finding, with the result. Changed verdicts first."""
    found = [(claim, one) for claim in report.claims for one in claim.doubts if one.finding == finding.key]
    return sorted(found, key=lambda pair: pair[0].support == pair[1].support)


def drawn(report: Report, finding: Finding) -> list[RenderableType]:
    from glyphaudit_tui.drawing.readings import side_by_side

    return [Group(side_by_side(*pair), Text()) for pair in readings(report, finding)]


def decisive(report: Report) -> list[Finding]:
    """The warnings that keep a claim inconclusive."""
    keys = {one.finding for claim in report.claims for one in claim.doubts if one.decisive}
    return [finding for finding in report.findings if keys and finding.key in keys]


def _own(case: Case, pane: PaneName) -> list[Finding]:
    return [one for one in case.findings(pane) if one.stage == pane and readings(case.report, one)]


def _page(case: Case, finding: Finding) -> Page:
    if finding in decisive(case.report):
        row = [badge("inconclusive", "open"), Text("Press s to say which is right, and why.")]
    else:
        row = [badge("ok", "settled"), plain(finding.waived or "Both readings give the same verdict.")]
    sheet = Sheet.of([Column(kind="fixed"), Column(kind="prose")], [row], wrap=True)
    return Page(sheet, head=drawn(case.report, finding), item=lambda _: finding)


def view(case: Case, pane: PaneName) -> View:
    own = _own(case, pane)
    return View("Doubts", lambda page: _page(case, own[page]), len(own))


def locate(case: Case, finding: Finding) -> Place | None:
    own = _own(case, finding.stage)
    return Place(finding.stage, "Doubts", own.index(finding)) if finding in own else None
