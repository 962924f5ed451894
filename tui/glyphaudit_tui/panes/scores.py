"""The recomputed values: scores, differences, slices and confusion matrices."""

from functools import cache

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model import Score
from glyphaudit.model.words import count, interval, listing, number
from glyphaudit.render import phrases, selection, tables
from glyphaudit_tui.drawing import cards, plots
from glyphaudit_tui.drawing.ink import labelled, plain
from glyphaudit_tui.pages import Case, Cell, Column, Page, Pick, Place, Sheet, View
from glyphaudit_tui.panes import differences


def score_facts(s: Score) -> RenderableType:
    others = {f"median per {s.unit}": s.unit_median, "sd": s.sd, "pooled": s.pooled}
    also = ", ".join(f"{name} {number(value)}" for name, value in others.items() if value is not None)
    method = f"{phrases.method(s.interval)}. {s.interval.reason or s.interval.why}" if s.interval else ""
    facts = {
        "variant": s.variant,
        "note": s.note,
        "also": also,
        "convention": s.convention,
        "interval": method,
    }
    return labelled(facts.items())


def _listed(case: Case) -> list[Score]:
    return selection.in_order(sorted(case.report.scores, key=lambda s: bool(s.suite)))


def place(case: Case, score: Score) -> Place:
    return Place("claims", "Scores", row=_listed(case).index(score))


def _scores(case: Case) -> Page:
    scores = _listed(case)
    rows = [[phrases.metric_name(s), s.variant, phrases.mean(s), phrases.sizes(s)] for s in scores]

    @cache
    def item(row: int) -> Pick | None:
        s = scores[row]
        ranked = case.evidence.worst(s)
        return (
            Pick(s.part, ranked, [s.variant], f"{s.variant} in {s.metric}, worst first") if ranked else None
        )

    estimate = Column(f"{phrases.statistic(case.report, scores)} [95% interval]", "fixed")
    columns = [Column("metric"), Column("variant"), estimate, Column("n", "number")]
    return Page(
        Sheet.of(columns, rows),
        detail=lambda row: score_facts(scores[row]),
        detail_lines=3,
        item=item,
        preview=item,
    )


def _differences(case: Case) -> Page:
    found = case.report.comparisons
    rows = [[phrases.metric_name(c), c.difference, interval(c.mean)] for c in found]
    estimate = Column(f"{phrases.statistic(case.report, found)} [interval]", "fixed")
    return Page(
        Sheet.of([Column("metric"), Column("difference"), estimate], rows),
        detail=lambda row: Group(
            plots.effect(found[row].mean, cards.statistic(found[row])), cards.comparison_facts(found[row])
        ),
        detail_lines=6,
        item=lambda row: differences.place(case, found[row]),
    )


def _slices(case: Case) -> Page:
    table = tables.slices(case.report)
    *names, mean, size = table.header
    columns = [*map(Column, names), Column(mean, "fixed"), Column(size, "number")]
    return Page(Sheet.of(columns, table.rows), head=[Text(table.about, "dim")])


def _confusion(case: Case, score: Score) -> Page:
    found, runs = (
        score.classification or case.evidence.confusion_over_runs(score),
        case.evidence.classified_runs(score),
    )
    name = phrases.within(score.part, score.variant)
    if found is None:
        return Page(title=name, head=[Text("There are too many classes for a matrix.", "dim")])

    def row(true: int) -> list[Cell]:
        counts = (
            Text(f"{n:,}", "green" if said == true else "bold red") if n else Text("·", "dim")
            for said, n in enumerate(found.confusion[true])
        )
        recall = found.recall[true]
        return [found.classes[true], "" if recall is None else f"{recall:.2f}", *counts]

    def item(true: int) -> Pick | None:
        wrong = case.evidence.mistaken(score.part, score.variant, found.classes[true])
        title = f"{score.variant} is wrong about class {found.classes[true]}"
        return Pick(score.part, wrong, [score.variant], title) if wrong else None

    columns = [
        Column("truth"),
        Column("recall", "number"),
        *(Column(name, "number") for name in found.classes),
    ]
    marked = [true for true, counts in enumerate(found.confusion) if sum(counts) > counts[true]]
    return Page(
        Sheet(columns, len(found.confusion), row, marked),
        f"{name} · {count(found.n_failures, 'mistake')}" + (f", summed over {runs} runs" if runs > 1 else ""),
        [plain("Rows are the true class, and columns the predicted one.", "dim")],
        lambda _: labelled([("wrong on samples", listing(found.failures, 40) or "none")]),
        detail_lines=0,
        item=item,
        preview=item,
        start=next(iter(marked), 0),
    )


def views(case: Case) -> list[View]:
    report = case.report
    classifiers = {
        (s.part, s.variant): s
        for s in report.scores
        if (s.classification and s.classification.confusion) or case.evidence.classified_runs(s) > 1
    }
    matrices = list(classifiers.values())
    return [
        View("Scores", lambda _: _scores(case), bool(report.scores)),
        View("Differences", lambda _: _differences(case), bool(report.comparisons)),
        View("Slices", lambda _: _slices(case), bool(report.slices)),
        View("Confusion", lambda page: _confusion(case, matrices[page]), len(matrices)),
    ]
