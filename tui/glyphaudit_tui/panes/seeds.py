"""Every run of a seed experiment, paired, and the interval against zero and the margin."""

from functools import partial

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model import Comparison, Finding, SeedExperiment
from glyphaudit.model.words import count, interval, listing, number
from glyphaudit.render import phrases, tables
from glyphaudit.render import plots as geometry
from glyphaudit_tui.drawing import plots
from glyphaudit_tui.drawing.curves import Chart
from glyphaudit_tui.drawing.ink import cut, labelled, plain
from glyphaudit_tui.pages import Case, Cell, Column, Page, Pick, Place, Sheet, View
from glyphaudit_tui.panes import checks

_MOST_BEHIND = 8


def subjects(case: Case) -> list[tuple[SeedExperiment, Comparison | None]]:
    """(experiment, comparison) for each page of the Runs view. The comparison is None with one variant."""
    found: list[tuple[SeedExperiment, Comparison | None]] = []
    for experiment in case.report.seeds:
        own = [(experiment, c) for c in case.report.comparisons if c.part == experiment.name]
        found += own or [(experiment, None)]
    return found


def _marks(case: Case, experiment: SeedExperiment, c: Comparison) -> plots.Marks:
    tests = [test for claim in case.report.claims for test in claim.tests if test.comparison == c]
    marks = {bound: "claim" for test in tests for bound in test.bounds if bound is not None}
    if experiment.margin:
        marks |= dict.fromkeys((-experiment.margin, experiment.margin), "margin")
    return list(marks.items())


def page(case: Case, experiment: SeedExperiment, c: Comparison | None) -> Page:
    runs, seeds = experiment.runs, experiment.seeds
    names = [c.baseline, c.candidate] if c else list(runs)
    axis = plots.Axis.over(value for name in names for value in runs[name])
    flagged = {
        seed for finding in case.findings("seeds") if _about(finding, experiment) for seed in finding.samples
    }
    paired = case.evidence.units(c) if c else None
    differences = dict(zip(paired.names, paired.difference.tolist(), strict=True)) if paired else {}

    def row(i: int) -> list[Cell]:
        values = [runs[name][i] for name in names]
        cells: list[Cell] = [
            Text("✗" if seeds[i] in flagged else "", "red"),
            seeds[i],
            *map(number, values),
        ]
        cells += [number(differences.get(seeds[i]), True)] if c else []
        return [*cells, partial(plots.dumbbell, axis, values[0] if c else None, values[-1 if c else 0])]

    def detail(_: int) -> RenderableType:
        scores = [score for score in case.report.scores if score.part == experiment.name and score.interval]
        means = [
            (s.variant, f"mean {interval(s.interval, False)}, sd {number(s.sd)}")
            for s in scores
            if s.interval
        ]
        return Group(*map(plain, experiment.reading), labelled(means))

    columns = [
        Column(kind="fixed"),
        Column("fold" if experiment.folds else "seed"),
        *(Column(name, "number") for name in names),
    ]
    columns += [*([Column("difference", "number")] if c else []), Column(axis.ends, "plot")]
    title = f"{experiment.path} · {experiment.metric} · {phrases.run_count(experiment)}"
    head: list[RenderableType] = []
    if c:
        head = [plots.effect(c.mean, f"mean of {c.difference}", _marks(case, experiment, c))]
    return Page(
        Sheet(columns, len(seeds), row, [i for i, seed in enumerate(seeds) if seed in flagged]),
        title,
        head,
        detail,
        detail_lines=3,
        item=lambda i: Pick(experiment.name, [i], names),
        key=plots.dumbbell_key(*names) if c else None,
    )


def _about(finding: Finding, experiment: SeedExperiment) -> bool:
    return finding.path == experiment.path or experiment.name in finding.variants


def _curves(experiment: SeedExperiment) -> Page:
    curves, table = experiment.curves, tables.steps(experiment, always=True)
    steps = plots.Axis.over(step for curve in curves for step in curve.steps)
    values = plots.Axis.over(value for curve in curves for value in curve.values)
    missing = [i for i, curve in enumerate(curves) if curve.problem]
    columns = [Column(title, "name" if i < table.names else "number") for i, title in enumerate(table.header)]

    def detail(i: int) -> RenderableType:
        one = curves[i]
        others = [other for other in curves if other.seed == one.seed and other is not one][:_MOST_BEHIND]
        behind = f"  faint lines: {listing([other.variant for other in others], 2)}" if others else ""
        name = Text.assemble(plain(f"{one.variant}, seed {one.seed}", "bold cyan"), plain(behind, "dim"))
        chart = Chart(one, others, steps, values, experiment.step_name)
        return Group(
            name, chart, labelled([("run", one.name), ("missing", one.problem)]), *map(plain, table.notes)
        )

    return Page(
        Sheet(columns, len(curves), table.rows.__getitem__, missing),
        f"{experiment.metric} by {experiment.step_name}"
        + (f", picking {table.about}" if table.about else ""),
        detail=detail,
        detail_lines=7,
        key=Text(f"● the {plain(experiment.step_name)} whose score is taken"),
    )


def _by_seed(strip: geometry.Strip) -> Page:
    axis = plots.Axis.over(value for row in strip.rows for value in (*row.dots.values(), *(row.span or ())))
    rows: list[list[Cell]] = []
    for row in strip.rows:
        low, high = row.span or (None, None)
        rows.append([row.label, row.text, partial(plots.span, axis, low, high, list(row.dots.values()))])
    columns = [Column("variant"), Column("mean [95% interval]", "fixed"), Column(axis.ends, "plot", least=20)]
    return Page(
        Sheet.of(columns, rows),
        strip.title + (f", without the last {count(strip.left_out, 'variant')}" if strip.left_out else ""),
        detail=lambda i: labelled([("seed: score", ", ".join(strip.rows[i].dots))]),
        broad=True,
        key=Text("● a run  ━ the interval of their mean"),
    )


def settings(case: Case) -> View:
    """The view of the settings that differed between the variants' runs."""
    own = case.report.settings

    def detail(i: int) -> RenderableType:
        return labelled([*own[i].values.items(), ("in", listing(filter(None, own[i].parts)))])

    def row(i: int) -> list[Cell]:
        values = " · ".join(
            f"{variant}: {cut(plain(value), 200).plain}" for variant, value in own[i].values.items()
        )
        return [own[i].name, "yes" if own[i].intended else "no", values]

    columns = [Column("setting"), Column("intended", "fixed"), Column("by variant", "prose")]
    sheet = Sheet(columns, len(own), row)
    return View("Settings", lambda _: Page(sheet, "Settings that differ", detail=detail), bool(own))


def views(case: Case) -> list[View]:
    pages = subjects(case)
    logged = [one for one in case.report.seeds if any(len(curve.steps) > 1 for curve in one.curves)]
    strips = [] if pages else geometry.of_seeds(case.report)
    absent = "There are no seed repeats, so these results say nothing about other training runs."
    return [
        View("Runs", lambda i: page(case, *pages[i]), len(pages)),
        View("Curves", lambda i: _curves(logged[i]), len(logged)),
        View("By seed", lambda i: _by_seed(strips[i]), len(strips)),
        *([settings(case)] if pages else []),
        checks.view(case, "seeds", "" if pages or strips else absent),
    ]


def locate(case: Case, finding: Finding) -> Place | None:
    for position, (experiment, _) in enumerate(subjects(case)):
        if _about(finding, experiment):
            named = (i for i, seed in enumerate(experiment.seeds) if seed in finding.samples)
            return Place("seeds", "Runs", position, next(named, 0))
    return None
