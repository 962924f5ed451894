"""A report's tables as plain text, for each renderer to escape and lay out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from glyphaudit.model import STAGES, Claim, Report, Score, SeedExperiment, TracedNumber
from glyphaudit.model.words import interval, listing, number, number_or_blank, shortened
from glyphaudit.render import phrases, selection

BASES = {
    "option": "an option",
    "format": "the format",
    "sentence": "the claim",
    "name": "its name",
    "content": "its values",
}


@dataclass(frozen=True)
class TextTable:
    title: str
    """Our own words, never a name from a file."""
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int
    """How many columns, from the left, hold names, which may wrap. The rest hold numbers."""
    notes: Sequence[str] = ()
    about: str = ""


def table(
    title: str,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    names: int,
    notes: Iterable[str] = (),
    about: str = "",
) -> TextTable:
    """A table without its empty columns and repeated notes."""
    kept = [i for i in range(len(header)) if any(row[i] for row in rows)]
    return TextTable(
        title,
        [header[i] for i in kept],
        [[row[i] for i in kept] for row in rows],
        sum(i < names for i in kept),
        list(dict.fromkeys(notes)),
        about,
    )


def scores(report: Report, own: list[Score] | None = None) -> TextTable:
    """The table of all scores, with notes on suites and leaders; or of the scores in `own`, without."""
    notes = _score_notes(report) if own is None else []
    own = selection.in_order(selection.scores(report) if own is None else own)
    rows = [
        [
            phrases.metric_name(score),
            f"{score.rank}. {score.variant}" if score.rank else score.variant,
            phrases.mean(score),
            phrases.ranks(score),
            phrases.median(score),
            number_or_blank(score.pooled),
            phrases.sizes(score),
        ]
        for score in own
    ]
    for note in dict.fromkeys(score.note for score in own if score.note):
        variants = dict.fromkeys(score.variant for score in own if score.note == note)
        notes.append(f"{listing(variants, 12)}: {note}.")
    header = ["metric", "variant", f"{phrases.statistic(report, own)} [95% interval]"]
    return table("Scores", [*header, "ranks", "median", "pooled", "n"], rows, 2, notes)


def _score_notes(report: Report) -> list[str]:
    """What a suite's score is, and who leads each leaderboard."""
    suites = {score.suite for score in report.scores}
    notes = [f"The suite's {s.metric} is the {s.convention}." for s in report.scores if s.part in suites]
    leaders = [phrases.leader(own) for own in selection.rankings(report) if not report.is_seeded(own[0].part)]
    if leaders:
        leaders.append(
            "Each range of ranks is what the data allow, at 95% for all variants together. Holm's method is "
            "used, which can separate two variants even where the interval of their difference includes zero."
        )
    return [*dict.fromkeys(notes), *leaders]


def tasks(report: Report) -> list[TextTable]:
    """For each comparison on a suite, a table with a row for each task."""
    found = []
    for whole, own in selection.by_task(report):
        rows = [
            [
                c.part,
                number_or_blank(c.baseline_mean),
                number_or_blank(c.candidate_mean),
                interval(c.mean),
                phrases.sizes(c),
            ]
            for c in own
        ]
        header = ["task", whole.baseline, whole.candidate, "difference [interval]", "n"]
        about = f"{whole.difference} in {whole.metric}. The intervals are each task's own."
        found.append(table("Tasks", header, rows, 1, about=about))
    return found


def seeds(report: Report) -> TextTable:
    """Each run's own score, where variants have several seeds."""
    rows = [
        [
            phrases.metric_name(score),
            score.variant,
            ", ".join(f"{seed}: {number(value)}" for seed, value in score.by_seed.items()),
        ]
        for score in sorted(selection.scores(report), key=phrases.metric_name)
        if score.by_seed
    ]
    return table("Runs by seed", ["metric", "variant", "seed: score"], rows, 3)


def differences(report: Report, bootstrap: bool = True) -> TextTable:
    """The table of differences. A note that holds for several metrics of a pair appears once."""
    own, rows, notes = selection.comparisons(report), [], []
    told: set[tuple[str, str, str]] = set()
    for c in own:
        name = phrases.metric_name(c)
        rows.append([name, c.difference, interval(c.mean), phrases.method(c.mean), phrases.sizes(c)])
        if median := phrases.median_difference(c):
            rows.append(["", "  median", interval(median), phrases.method(median), ""])
        if new := [one for one in phrases.remarks(c, bootstrap) if (c.part, c.difference, one) not in told]:
            told |= {(c.part, c.difference, one) for one in new}
            notes.append((f"{name}, {c.difference}: " if len(own) > 1 else "") + " ".join(new))
    header = ["metric", "difference", f"{phrases.statistic(report, own)} [interval]", "method", "n"]
    return table("Differences", header, rows, 2, notes)


def regressions(report: Report) -> list[TextTable]:
    """For each comparison, the samples on which the candidate loses most."""
    found = []
    for one in report.changes:
        rows = [
            [s.id, number(s.baseline), number(s.candidate), number(s.candidate - s.baseline, True)]
            for s in one.worst
        ]
        header = ["sample", one.baseline, one.candidate, "difference"]
        about = f"{phrases.changed(one)}. --format csv lists every sample."
        found.append(table("Worst regressions", header, rows, 1, about=about))
    return found


def slices(report: Report) -> TextTable:
    rows = [
        [
            one.value,
            phrases.within(one.part, one.metric),
            one.difference or one.variant or "",
            interval(one.mean, bool(one.difference)),
            f"{one.n_samples:,}",
        ]
        for one in report.slices
    ]
    estimate = f"{phrases.statistic(report, report.slices)} [95% interval]"
    header = [report.slices[0].column if rows else "", "metric", "of", estimate, "n"]
    return table("Slices", header, rows, 3, about="Exploratory: these intervals are not corrected.")


def runs(experiment: SeedExperiment, report: Report) -> TextTable:
    comparisons = report.comparisons_in(experiment.name)
    rows = []
    for row, seed in enumerate(experiment.seeds):
        gaps = [number(experiment.difference(c, row), True) for c in comparisons]
        rows.append([seed, *(number(own[row]) for own in experiment.runs.values()), *gaps])
    notes = [phrases.over_runs(s) for s in report.scores if s.part == experiment.name]
    notes += [phrases.mean_difference(c) for c in comparisons]
    about = f"{experiment.path}: {experiment.metric} in {phrases.run_count(experiment)}"
    header = ["fold" if experiment.folds else "seed", *experiment.runs, *(c.difference for c in comparisons)]
    return table(experiment.title, header, rows, 1, [*notes, *experiment.reading], about)


def steps(experiment: SeedExperiment, always: bool = False) -> TextTable:
    """A table of each run's score at the picked step and at its last step.

    Unless `always`, it is empty if no run is missing and each was taken at its last step.
    """
    step, rows, notes = experiment.step_name, [], []
    for one in experiment.curves:
        picked = ["", ""] if one.picked_step is None else [f"{one.picked_step:.10g}", number(one.picked)]
        last = [f"{one.steps[-1]:.10g}", number(one.values[-1])] if one.steps else ["", ""]
        rows.append([one.variant, one.seed, one.problem or "", *picked, *last])
    if not always and all(row[3:5] == row[5:] and not row[2] for row in rows):
        rows = []
    for variant in experiment.runs if rows and experiment.pick not in (None, "last") else ():
        own = [one for one in experiment.curves if one.variant == variant and not one.problem]
        ends = [one.values[-1] for one in own if one.values[-1] is not None]
        if own and len(ends) == len(own):
            picked_mean = number(fmean(one.picked or 0 for one in own))
            notes.append(
                f"{variant}: mean {picked_mean} as picked, and {number(fmean(ends))} at the last {step}."
            )
    header = ["variant", "seed", "missing", f"picked {step}", "score", f"last {step}", "last score"]
    return table("The step taken from each run", header, rows, 3, notes, experiment.pick or "")


def denominators(report: Report) -> TextTable:
    """Each variant's counts of samples. It is empty where all hold exactly the expected ones."""
    counts = [one for one in report.denominators if not report.is_seeded(one.part)]
    columns = ["expected", "present", "missing", "blank", "repeated", "extra", "only_here"]
    uneven = any(one.present != one.expected or 0 < one.repeated < one.present or one.extra for one in counts)
    rows = [
        [phrases.within(one.part, one.variant), *(f"{getattr(one, c):,}" for c in columns)]
        for one in (counts if uneven else ())
    ]
    return table("Sample counts", ["variant", *columns[:-1], "not in all variants"], rows, 1)


def settings(report: Report) -> TextTable:
    """What differed between the variants' runs: a row for each setting and value."""
    several_tasks = len({score.part for score in report.scores}) > 1
    rows = []
    for one in report.settings:
        by_value: dict[str, list[str]] = {}
        for variant, value in one.values.items():
            by_value.setdefault(value, []).append(variant)
        where, declared = listing(one.parts, 3) if several_tasks else "", "yes" if one.intended else ""
        rows += [
            [one.name, shortened(value, 80), listing(variants), where, declared]
            for value, variants in by_value.items()
        ]
    return table("Settings that differ", ["setting", "value", "variants", "tasks", "intended"], rows, 5)


def traced_tables(report: Report) -> TextTable:
    """A row for each table of the reports, and one for the prose of each. Those with no source come last."""
    groups: dict[tuple[str, int | None], list[TracedNumber]] = {}
    for one in report.figures if report.kind == "trace" else ():
        groups.setdefault((one.path, one.table), []).append(one)
    rows = []
    for (path, line), numbers in sorted(groups.items(), key=lambda item: not any(n.source for n in item[1])):
        statuses = Counter(one.status for one in numbers)
        paths = [path for path, _ in Counter(n.source_path for n in numbers if n.source_path).most_common()]
        place = f"{path}:{line}" if line else f"{path} (prose)"
        rows.append(
            [place, listing(paths, 1), *(f"{statuses[s]:,}" for s in ("traced", "wrong", "untraced"))]
        )
    return table("Tables", ["table", "sources", "traced", "wrong", "untraced"], rows, 2)


def results(report: Report) -> list[TextTable]:
    found = [traced_tables(report), scores(report), differences(report), *tasks(report), seeds(report)]
    found += [*regressions(report), slices(report)]
    found += [each for one in selection.experiments(report) for each in (runs(one, report), steps(one))]
    return [one for one in (*found, settings(report), denominators(report)) if one.rows]


def files_read(report: Report) -> TextTable:
    rows = [[one.path, one.role, listing(one.variants), one.reason] for one in report.reading.files]
    return table("Files", ["file", "read as", "variants", "why"], rows, 4)


def columns_read(report: Report) -> TextTable:
    rows = [
        [
            f"{one.name} (in the path)" if one.in_path else one.name,
            one.role,
            BASES[one.basis],
            _some(one.values),
        ]
        for one in report.reading.columns
    ]
    return table("Columns", ["column", "read as", "known from", "values"], rows, 4)


def _some(values: Sequence[str]) -> str:
    return ", ".join(shortened(value, 24) for value in values)


def inferred(report: Report) -> str:
    """What was inferred, for a report that has no "Read as" lines to say it."""
    return "" if report.reading.summary else "; ".join(report.inferred)


def stages(report: Report) -> TextTable:
    rows = [
        [stage, *phrases.stage_summary(report, stage)]
        for stage in (("claims",) if report.kind == "trace" else STAGES)
    ]
    return table("Checks", ["stage", "state", "detail"], rows, 3)


def claim_lines(claim: Claim) -> list[tuple[str, str]]:
    """The doubts that keep a claim open, what was measured for it, and what follows from that."""
    lines = [("doubt", text) for text in phrases.doubts(claim)]
    for test in claim.tests:
        lines += [
            ("measured", test.measured),
            ("summaries", phrases.three_summaries(test.comparison)),
            ("variation", test.pooling),
            ("conclusion", test.follows),
            *(("caution", caution) for caution in test.estimate.cautions),
            ("sensitivity", " ".join(phrases.sensitivity(test))),
        ]
    lines += [("not measured", claim.unmeasured or ""), ("not covered", "; ".join(claim.not_covered))]
    return [(label, text) for label, text in lines if text]


def preamble(report: Report) -> list[str]:
    """The lines to show under the status: how the plan relaxes the audit, and who reviewed it."""
    return [
        *(f"The package's own plan relaxes the audit: {one}" for one in report.relaxed),
        *reviewed(report),
    ]


def reviewed(report: Report) -> list[str]:
    if not (review := report.review):
        return []
    if review.void:
        return [f"The review is void: {listing(review.changed)} changed after it was written."]
    return [f"Reviewed by {review.reviewer}.", *review.notes]
