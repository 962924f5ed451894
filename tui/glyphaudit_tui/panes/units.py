"""A comparison's raw table, the worst unit first, under the distribution of its differences."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.evidence.records import UnitDifferences
from glyphaudit.model import Claim, ClaimTest, Comparison
from glyphaudit.model.words import number
from glyphaudit.render import selection
from glyphaudit_tui.drawing import cards, plots
from glyphaudit_tui.pages import Case, Cell, Column, Page, Pick, Place, Sheet, View
from glyphaudit_tui.panes import seeds

_LONGEST_NAME = 14


def comparisons(case: Case) -> list[Comparison]:
    """Those that a claim rests on come first."""
    claimed = case.report.claimed_differences
    named: dict[str, Comparison] = {}
    for c in (*claimed, *case.report.comparisons):
        if not case.report.is_seeded(c.part) and (c.median is not None or case.evidence.units(c)):
            named.setdefault(cards.comparison_name(c), c)
    return list(named.values())


def place(case: Case, comparison: Comparison) -> Place:
    if not comparison.baseline:
        return Place("seeds", "Runs") if case.report.is_seeded(comparison.part) else Place("claims", "Scores")
    name = cards.comparison_name(comparison)
    views: dict[Place, Sequence[Comparison | None]] = {
        Place("claims", "Tasks"): [whole for whole, _ in selection.by_task(case.report)],
        Place("claims", "Samples"): comparisons(case),
        Place("seeds", "Runs"): [seeded for _, seeded in seeds.subjects(case)],
    }
    for first, pages in views.items():
        for i, c in enumerate(pages):
            if c and cards.comparison_name(c) == name:
                return replace(first, page=i)
    return Place("claims", "Differences")


def _plot_terms(claim: Claim, test: ClaimTest) -> tuple[str, plots.Marks]:
    statistic = "median" if "median" in claim.relation else cards.statistic(test.comparison)
    return statistic, [(bound, "claim") for bound in test.bounds if bound is not None]


def claim_plot(case: Case, claim: Claim, test: ClaimTest, height: int) -> RenderableType:
    units = case.evidence.units(test.comparison)
    return plots.effect(
        test.estimate, *_plot_terms(claim, test), _on_its_scale(units), height, claim.is_difference
    )


def _on_its_scale(units: UnitDifferences | None) -> UnitDifferences | None:
    """A stand-in's differences do not belong under the metric's interval."""
    return None if units is None or units.stand_in else units


def side_names(c: Comparison) -> tuple[str, str]:
    """Long names that are cut short can look alike. The page's title then says which is which."""
    short = max(len(c.baseline), len(c.candidate)) <= _LONGEST_NAME
    return (c.baseline, c.candidate) if short else ("baseline", "candidate")


def page(case: Case, c: Comparison) -> Page:
    name, units = cards.comparison_name(c), case.evidence.units(c)
    if units is None:
        return Page(title=name, head=[plots.effect(c.mean, cards.statistic(c)), cards.comparison_facts(c)])
    claimed = [
        (claim, test)
        for claim in case.report.claims
        for test in claim.tests
        if cards.comparison_name(test.comparison) == name
    ]
    if claimed:
        plot = plots.effect(claimed[0][1].estimate, *_plot_terms(*claimed[0]), _on_its_scale(units))
    else:
        plot = plots.effect(c.mean, cards.statistic(c), (), _on_its_scale(units))
    axis = plots.Axis.over(units.score_range)
    # The units are in order, so those on which the candidate loses come first.
    losses = int((units.difference * (1 if c.higher_is_better else -1) < -1e-12).sum())

    def row(i: int) -> list[Cell]:
        a, b = float(units.baseline[i]), float(units.candidate[i])
        difference = Text(number(float(units.difference[i]), True), "red" if i < losses else "")
        return [units.names[i], number(a), number(b), difference, partial(plots.dumbbell, axis, a, b)]

    def texts(rows: slice) -> list[Sequence[str]]:
        sides = [list(map(number, side[rows].tolist())) for side in (units.baseline, units.candidate)]
        return [units.names[rows], *sides, [number(value, True) for value in units.difference[rows].tolist()]]

    def item(i: int) -> Pick:
        title = f"{units.names[i]}: {number(float(units.difference[i]), True)}"
        title += f" in {units.stand_in}" if units.stand_in else ""
        return Pick(c.part, units.samples(i), (c.baseline, c.candidate), title, units.names[i])

    sides = side_names(c)
    numbers = (Column(title, "number") for title in (*sides, "difference"))
    return Page(
        Sheet(
            [Column(c.unit), *numbers, Column(axis.ends, "plot")],
            len(units.names),
            row,
            range(losses),
            texts=texts,
        ),
        f"{claimed[0][0].id + ': ' if claimed else ''}{name}, "
        f"worst first{units.stand_in and ' by ' + units.stand_in}",
        [plot],
        lambda _: Group(),
        detail_lines=0,
        item=item,
        preview=item,
        key=plots.dumbbell_key(*sides),
    )


def view(case: Case) -> View:
    own = comparisons(case)
    return View("Samples", lambda i: page(case, own[i]), len(own))
