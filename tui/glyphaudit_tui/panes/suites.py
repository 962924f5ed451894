"""A suite as a forest plot: the aggregate's difference above each task's."""

from functools import cache, partial

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model import Comparison
from glyphaudit.model.words import count, interval, number, percent
from glyphaudit.render import phrases, selection
from glyphaudit.render import plots as geometry
from glyphaudit_tui.drawing import plots
from glyphaudit_tui.drawing.ink import plain
from glyphaudit_tui.pages import Case, Cell, Column, Page, Sheet, View
from glyphaudit_tui.panes import differences, seeds


def opened(case: Case, c: Comparison) -> View:
    """The view that opening a comparison leads to: a suite's tasks, the runs, or else the samples."""
    tasks = [s for s in case.report.scores if (s.suite, s.variant) == (c.part, c.candidate)]
    if tasks:
        pairs = (case.evidence.pair(score, c.baseline) for score in tasks)
        made = cache(lambda: selection.tasks_of(case.report, c, pairs))
        return View("Tasks", lambda _: _page(case, c, made()))
    if experiment := next((one for one in case.report.seeds if one.name == c.part), None):
        return View("Runs", lambda _: seeds.page(case, experiment, c))
    return View("Samples", lambda _: differences.page(case, c))


def _page(case: Case, whole: Comparison, tasks: list[Comparison]) -> Page:
    forest = geometry.of_suite(case.report, whole, tasks, len(tasks))
    shown, estimates = [whole, *tasks], [whole.mean, *(row.estimate for row in forest.rows)]
    axis = plots.Axis.over([0, *(value for e in estimates for value in (e.estimate, e.low, e.high))])
    against = [i for i, c in enumerate(shown) if c.part in whole.opposite_tasks]

    def row(i: int) -> list[Cell]:
        style = "yellow" if i in against else "" if i else "bold"
        name = shown[i].part if i else f"all {count(len(tasks), 'task')}"
        plot = partial(plots.whisker, axis, estimates[i], style=style, point="●" if i else "◆")
        texts = ("!" if i in against else "", name, interval(estimates[i]))
        return [*(plain(text, style) for text in texts), plot]

    def detail(i: int) -> RenderableType:
        c = shown[i]
        scores = f"{c.baseline} {number(c.baseline_mean)}, {c.candidate} {number(c.candidate_mean)}"
        return Group(plain(f"{c.part}: {scores}; n = {phrases.sizes(c)}"), *map(plain, phrases.remarks(c)))

    columns = [Column(kind="fixed"), Column("task"), Column("difference [interval]", "fixed")]
    return Page(
        Sheet([*columns, Column(axis.ends, "plot", least=20)], len(shown), row, against),
        forest.title,
        detail=detail,
        detail_lines=2,
        item=lambda i: opened(case, shown[i]) if i else None,
        broad=True,
        key=Text(f"! moved the other way  ┊ zero  ━ {percent(whole.mean.level)} interval"),
    )


def view(case: Case) -> View:
    suites = selection.by_task(case.report)
    return View("Tasks", lambda page: _page(case, *suites[page]), len(suites))
