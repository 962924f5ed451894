"""A claim under both readings of a doubt, side by side."""

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from glyphaudit.model import Claim, Estimate, SecondReading
from glyphaudit.model.words import count, interval, percent
from glyphaudit_tui.drawing import plots
from glyphaudit_tui.drawing.ink import Fitted, badge, plain

_OUTCOMES = {
    "for": ("supported", "holds"),
    "against": ("refuted", "fails"),
    "open": ("inconclusive", "is inconclusive"),
}


def _basis(estimate: Estimate) -> str:
    size = (
        count(estimate.n, estimate.unit)
        if estimate.unit in ("sample", "seed")
        else f"{count(estimate.n, 'group')} by {estimate.unit}"
    )
    return (
        f"{size}, {percent(estimate.level)} {estimate.method}"
        if estimate.low is not None
        else f"{size}, no interval"
    )


def side_by_side(claim: Claim, second: SecondReading) -> RenderableType:
    """The claim as the files stand and under the doubt, in two columns whose plots share one scale."""
    test = claim.tests[second.test]
    bounds = [bound for bound in test.bounds if bound is not None]
    estimates = [one for one in (test.estimate, second.estimate) if one]
    axis = plots.Axis.over([*bounds, *(v for one in estimates for v in (one.low, one.estimate, one.high))])

    def column(support: str, estimate: Estimate | None) -> list[RenderableType]:
        state, words = _OUTCOMES[support]
        outcome = badge(state, f"{claim.id} {words}")
        if estimate is None:
            return [outcome, Text("The size of that effect cannot be computed.", "dim"), Text(), Text()]

        def line(width: int) -> Text:
            rules = {axis.column(bound, width): "yellow" for bound in bounds}
            return plots.span(axis, estimate.low, estimate.high, [estimate.estimate], width, rules=rules)

        return [outcome, plain(interval(estimate)), Fitted(line), plain(_basis(estimate), "dim")]

    other = f"2 {'If' if second.estimate else 'But'} {second.reading}"
    left = [Text("1 As the files stand", "bold"), *column(claim.support, test.estimate)]
    right = [plain(other, "bold"), *column(second.support, second.estimate)]

    def draw(width: int) -> RenderableType:
        half, grid = max(1, (width - 2) // 2), Table.grid()
        for size in (half, width - 2 * half, half):
            grid.add_column(width=size, overflow="fold")
        for first, last in zip(left, right, strict=True):
            grid.add_row(first, "", last)
        return grid

    return Fitted(draw)
