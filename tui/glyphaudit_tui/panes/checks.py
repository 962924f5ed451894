"""The rules of one stage and how each ended. Every pane has this view."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model import CheckResult, Claim, Finding, Stage
from glyphaudit.render import phrases
from glyphaudit_tui.drawing.ink import badge, labelled, plain
from glyphaudit_tui.pages import Case, Cell, Column, Page, Sheet, View


def state_of(checks: list[CheckResult], findings: list[Finding], claims: Sequence[Claim]) -> str:
    """One word for how these checks ended. With claims.verdict among them, it can be a claim's verdict."""
    state = phrases.stage_state(checks, findings)
    judged = claims if any(check.rule == "claims.verdict" for check in checks) else ()
    unsupported = [claim.verdict for claim in judged if claim.verdict != "supported"]
    if not unsupported or state in ("failed", "blocked"):
        return state
    return "refuted" if "refuted" in unsupported else unsupported[0]


def sheet(checks: Sequence[CheckResult], findings: Sequence[Finding], claims: Sequence[Claim] = ()) -> Sheet:
    states = [state_of([c], [f for f in findings if f.rule == c.rule], claims) for c in checks]
    rows: list[list[Cell]] = [
        [
            badge(state),
            plain(check.rule, "dim"),
            f"{check.examined:,}" if check.examined else "",
            plain(check.title) + plain(f" ({check.reason})" if check.reason else "", "dim"),
        ]
        for check, state in zip(checks, states, strict=True)
    ]
    columns = [Column("outcome", "fixed"), Column("rule", "fixed"), Column("items", "number")]
    marked = [state not in ("passed", "skipped") for state in states]
    return Sheet.of([*columns, Column("check", "prose")], rows, marked, wrap=True)


def view(case: Case, stage: Stage, absent: str = "") -> View:
    """A stage's Checks view. `absent` is a line above it that says why the pane has no other view."""
    checks, findings = [c for c in case.report.checks if c.stage == stage], case.findings(stage)

    def detail(row: int) -> RenderableType:
        rule = checks[row].rule
        found = [(one.severity, one.message) for one in findings if one.rule == rule]
        return Group(plain(case.reasons.get(rule, "")), labelled(found[:20]))

    def item(row: int) -> Finding | None:
        return next((one for one in findings if one.rule == checks[row].rule), None)

    def page(_: int) -> Page:
        table, head = sheet(checks, findings, case.report.claims), [plain(absent), Text()] if absent else []
        return Page(table, head=head, detail=detail, broad=True, item=item, start=next(iter(table.marked), 0))

    return View("Checks", page)
