"""The Samples view: a histogram of a comparison's differences, then each sample or group, worst first."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.evidence.records import UnitDifferences
from glyphaudit.model import Claim, ClaimTest, Comparison, parse_relation
from glyphaudit.model.words import number
from glyphaudit.render import selection
from glyphaudit_tui.drawing import cards, plots
from glyphaudit_tui.pages import Case, Cell, Column, Page, Pick, Place, Sheet, View
from glyphaudit_tui.panes import seeds

_LONGEST_NAME = 14


def comparisons(case: Case) -> list[Comparison]:
    """The comparisons that have a difference for each sample. Those that a claim rests on come first."""
    claimed = case.report.claimed_differences
    named: dict[str, Comparison] = {}
    for c in (*claimed, *case.report.comparisons):
        if not case.report.is_seeded(c.part) and (c.median is not None or case.evidence.units(c)):
            named.setdefault(cards.comparison_name(c), c)
    return list(named.values())


def place(case: Case, comparison: Comparison) -> Place:
    """The view and page that show this comparison in most detail."""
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
    """The name of the claim's statistic, and the thresholds to mark in its plot."""
    statistic = parse_relation(claim.relation).statistic
    if statistic == "mean":
        statistic = cards.statistic(test.comparison)
    return statistic, [(bound, "claim") for bound in test.bounds if bound is not None]


def claim_plot(case: Case, claim: Claim, test: ClaimTest, height: int) -> RenderableType:
    found = case.evidence.units(test.comparison)
    return plots.effect(
        test.estimate, *_plot_terms(claim, test), _on_its_scale(found), height, claim.is_difference
    )


def _on_its_scale(found: UnitDifferences | None) -> UnitDifferences | None:
    """The differences, unless they are in a stand-in metric, which has another scale than the interval."""
    return None if found is None or found.stand_in else found


def side_names(c: Comparison) -> tuple[str, str]:
    """The titles of the two variants' columns: their names, or "baseline" and "candidate" for long ones."""
    short = max(len(c.baseline), len(c.candidate)) <= _LONGEST_NAME
    return (c.baseline, c.candidate) if short else ("baseline", "candidate")


def page(case: Case, c: Comparison) -> Page:
    name, found = cards.comparison_name(c), case.evidence.units(c)
    if found is None:
        return Page(title=name, head=[plots.effect(c.mean, cards.statistic(c)), cards.comparison_facts(c)])
    claimed = [
        (claim, test)
        for claim in case.report.claims
        for test in claim.tests
        if cards.comparison_name(test.comparison) == name
    ]
    if claimed:
        plot = plots.effect(claimed[0][1].estimate, *_plot_terms(*claimed[0]), _on_its_scale(found))
    else:
        plot = plots.effect(c.mean, cards.statistic(c), (), _on_its_scale(found))
    axis = plots.Axis.over(found.score_range)
    # The rows are in order, so those on which the candidate loses come first.
    losses = int((found.difference * (1 if c.higher_is_better else -1) < -1e-12).sum())

    def row(i: int) -> list[Cell]:
        a, b = float(found.baseline[i]), float(found.candidate[i])
        difference = Text(number(float(found.difference[i]), True), "red" if i < losses else "")
        return [found.names[i], number(a), number(b), difference, partial(plots.dumbbell, axis, a, b)]

    def texts(rows: slice) -> list[Sequence[str]]:
        sides = [list(map(number, side[rows].tolist())) for side in (found.baseline, found.candidate)]
        return [found.names[rows], *sides, [number(value, True) for value in found.difference[rows].tolist()]]

    def item(i: int) -> Pick:
        title = f"{found.names[i]}: {number(float(found.difference[i]), True)}"
        title += f" in {found.stand_in}" if found.stand_in else ""
        return Pick(c.part, found.samples(i), (c.baseline, c.candidate), title, found.names[i])

    sides = side_names(c)
    numbers = (Column(title, "number") for title in (*sides, "difference"))
    return Page(
        Sheet(
            [Column(c.unit), *numbers, Column(axis.ends, "plot")],
            len(found.names),
            row,
            range(losses),
            texts=texts,
        ),
        f"{claimed[0][0].id + ': ' if claimed else ''}{name}, "
        f"worst first{found.stand_in and ' by ' + found.stand_in}",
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
