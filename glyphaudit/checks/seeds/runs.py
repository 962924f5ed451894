"""Is the seed experiment whole, paired and fairly reported?"""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error
from glyphaudit.checks.pairing.repeats import repeats_remedy
from glyphaudit.checks.rule import rule
from glyphaudit.checks.summaries import check_summaries, rounding
from glyphaudit.core import Run, Task
from glyphaudit.model import ReadError
from glyphaudit.model.words import count, fold, listing, number
from glyphaudit.readers import cells
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.study.meaning.titles import HARDWARE
from glyphaudit.study.seeds import is_difference
from glyphaudit.study.settings import without_slot
from glyphaudit.study.training.trainings import trainings_of
from glyphaudit.tracing.findings import wrong_number

_NO_TABLE = "there is no seed table"


@rule(
    "seeds.runs",
    "Every configuration ran once with every seed",
    remedy="Run every configuration with the same seeds, fixed beforehand, and report them all.",
    idle=_NO_TABLE,
    needs=("seeds",),
    contradicts="pairing",
)
def runs(facts: Facts) -> Steps:
    """Runs are joined by seed, never by row order.

    A run that is unpaired, repeated, or absent from the declared list lets someone choose the runs after
    seeing them.
    """
    for part in facts.study.experiments:
        assert part.seeds is not None
        samples, about = part.samples, {"path": part.first.path, "variants": (part.name,)}
        repeated, trainings = np.zeros(len(samples), bool), trainings_of(part)
        for name, rows in part.runs.items():
            yield Outcome(examined=len(rows))
            repeated |= rows.copies > 1
            if (lacking := ~part.present(name)).any():
                what = "unpaired" if len(part.runs) > 1 else "blank"
                attempts = trainings[name].attempts if trainings else []
                causes = listing(f"{one.log.name} {one.problem}" for one in attempts if one.problem)
                yield error(
                    "seeds.runs.unpaired",
                    f"{name} has no result for seed {listing(samples.names(lacking))}"
                    + (f": the run {causes}" if causes else f", so the run is {what}"),
                    samples=samples.names(lacking),
                    **about,
                    subject=name,
                )
        if repeated.any():
            yield error(
                "seeds.runs.repeated",
                f"Seed {listing(samples.names(repeated))} is repeated",
                samples=samples.names(repeated),
                remedy=repeats_remedy(part.first),
                **about,
            )
        declared = cells.names(Texts(map(str, part.seeds.expect_seeds))).tolist()
        if absent := [seed for seed in declared if seed not in samples.ids]:
            yield error(
                "seeds.runs.missing",
                f"Seed {listing(absent)} is declared, but missing from the table",
                samples=tuple(absent),
                **about,
            )
        if declared and (added := [seed for seed in samples.ids if seed not in declared]):
            yield error(
                "seeds.runs.undeclared",
                f"Seed {listing(added)} is in the table, but not in the declared list",
                samples=tuple(added),
                **about,
            )


def _difference_sides(part: Task, title: str) -> list[tuple[Run, Run]]:
    """The (minuend, subtrahend) pairs that a column may hold: the one that its title names, or else any."""
    pieces = re.split(r"minus|[-−]|_vs_", title.casefold().replace(" ", "_"))
    named = [
        [
            rows
            for rows in part.runs.values()
            if re.search(rf"(^|[_(]){re.escape(fold(rows.name))}($|[_)])", piece)
        ]
        for piece in pieces
    ]
    if len(named) == 2 and all(named):
        return [(named[0][0], named[1][0])]
    if len(pieces) > 1 or len(part.runs) < 2:
        return []
    return [(b, a) for a in part.runs.values() for b in part.runs.values() if a is not b]


@rule(
    "seeds.difference",
    "A difference column follows from the runs",
    remedy="Compute the column again from the two scores of the same seed.",
    idle="no seed table has a difference column",
    needs=("seeds",),
    contradicts="metric",
)
def difference(facts: Facts) -> Steps:
    """The difference is always recomputed.

    A stated column that disagrees, beyond its rounding, shows that rows were sorted apart or that the sign
    is the other way round.
    """
    for part in facts.study.experiments:
        table, ids = part.first.table, part.first.ids
        if table is None or ids is None or not all(table.has(rows.column) for rows in part.runs.values()):
            continue
        scored = {fold(rows.column) for rows in part.runs.values()}
        for title in table.header:
            if fold(title) in scored or not (is_difference(title, table) and table.is_numeric(title)):
                continue
            try:
                yield from _check_difference(part, table, title)
            except ReadError as problem:
                yield error(
                    "seeds.difference.unreadable",
                    str(problem),
                    path=problem.path,
                    variants=(part.name,),
                    subject=title,
                )


def _check_difference(part: Task, table: Table, title: str) -> Steps:
    stated, trials = table.numbers(title), []
    for b, a in _difference_sides(part, title):
        right = table.numbers(b.column) - table.numbers(a.column)
        inputs = rounding(table, a.column) + rounding(table, b.column) + 1e-6
        slack = inputs + rounding(table, title)
        trials.append((np.abs(stated - right) > slack, right, slack, f"{b.name} - {a.name}"))
        if re.search(r"%|(^|[_(])(pp|pct|percent|points?|pts)\b", fold(title)):
            slack = 100 * inputs + rounding(table, title)
            trials.append((np.abs(stated - 100 * right) > slack, 100 * right, slack, f"{b.name} - {a.name}"))
        with np.errstate(divide="ignore", invalid="ignore"):
            base = table.numbers(a.column)
            for scale in (1, 100):  # a relative change, as a fraction or in percent
                gap = np.abs(stated - scale * right / base)
                if (gap <= scale * inputs / np.abs(base) + rounding(table, title)).all():
                    yield Outcome(examined=len(table))
                    return
    if not trials:
        return
    yield Outcome(examined=len(table))
    wrong, right, slack, name = min(trials, key=lambda trial: trial[0].sum())
    if wrong.any():
        first, ids = int(np.argmax(wrong)), np.asarray(part.first.ids)
        flipped = ": its sign is flipped" if not (np.abs(stated + right) > slack).any() else ""
        yield error(
            "seeds.difference.wrong",
            f'The column "{title}" is not {name} in {count(int(wrong.sum()), "run")}{flipped}',
            path=table.path,
            line=int(table.lines[first]),
            samples=tuple(ids[wrong]),
            expected=number(float(right[first]), True),
            found=number(float(stated[first]), True),
            variants=(part.name,),
            subject=title,
        )


@rule(
    "seeds.summary",
    "Summary rows are checked, not counted",
    remedy='Name a summary row "mean" or "sd", or remove it.',
    idle=_NO_TABLE,
    needs=("seeds",),
    contradicts="metric",
)
def summary(facts: Facts) -> Steps:
    """A Mean or SD row counted as a run narrows the interval.

    Named ones are set aside and recomputed; a last row that is named unlike the runs and holds their mean
    is an error.
    """
    for part in facts.study.experiments:
        assert part.seeds is not None
        for rows in part.runs.values():
            yield Outcome(examined=len(rows))
            long = rows.table is not None and not rows.table.has(rows.column)
            yield from check_summaries(
                "seeds.summary", rows, (part.name,), part.seeds.variant if long else None
            )
        ids = part.samples.ids
        shapes = [re.sub(r"\d+", "0", seed) for seed in ids]
        columns = [np.asarray(m.values) for own in part.scores.values() for m in own.values()]
        named_apart = len(ids) > 3 and len(set(shapes[:-1])) == 1 and shapes[-1] != shapes[0]
        if named_apart and all(np.isclose(values[-1], values[:-1].mean(), rtol=2e-3) for values in columns):
            message = (
                f'The row "{ids[-1]}" holds the mean of the rows above it, and would be counted as a run'
            )
            yield error(
                "seeds.summary.unnamed",
                message,
                path=part.first.path,
                samples=(ids[-1],),
                variants=(part.name,),
            )


@rule(
    "seeds.steps",
    "No verdict rests on which step of a run counts",
    remedy="Train the runs equally long, and pick their step on other data than those that are reported.",
    idle="no run was read from a training log",
    needs=("seeds",),
)
def steps(facts: Facts) -> Steps:
    """The best of many steps lies above what the model scores on new data, and a longer run has more chances.

    A claim is tested again at each run's last step, or with all runs cut to one length, and is inconclusive
    if the verdict differs. A logged maximum, such as `best_val_acc`, leaves it inconclusive.
    """
    for part in facts.study.experiments:
        yield Outcome(examined=sum(len(own.attempts) for own in trainings_of(part).values()))


@rule(
    "seeds.family",
    "The family counts every comparison tried",
    remedy="Declare the number of comparisons that were tried, shown or not.",
    idle="no seed table has a comparison",
    needs=("seeds",),
)
def family(facts: Facts) -> Steps:
    """Of many configurations, one wins by luck.

    Intervals are corrected for every configuration in the table, and a declared family that is smaller than
    that is an error.
    """
    for part in facts.study.experiments:
        assert part.seeds is not None
        tried, declared = len(part.runs) - 1, part.seeds.family
        yield Outcome(examined=tried)
        if declared is not None and declared < tried:
            yield error(
                "seeds.family.too-small",
                f"The family is declared as {declared}, "
                f"but the table holds {tried} comparisons with the baseline",
                path=part.first.path,
                expected=f"at least {tried}",
                found=str(declared),
                variants=(part.name,),
            )


@lru_cache(maxsize=1)
def _hardware_columns(header: tuple[str, ...]) -> dict[str, str]:
    """The kind of each column that names hardware. In a wide table, all runs have one header."""
    words = {title: (fold(title), *re.split(r"[_./]", fold(title))) for title in header}
    kinds = {title: next(filter(HARDWARE.fullmatch, own), None) for title, own in words.items()}
    return {title: what for title, what in kinds.items() if what}


def _hardware_of(rows: Run) -> Iterator[tuple[str, str, str]]:
    """(kind of column, hardware, seed) for each cell that names hardware."""
    assert rows.table is not None
    for title, what in _hardware_columns(rows.table.header).items():
        for seed, cell in zip(np.asarray(rows.ids), rows.table.column(title), strict=True):
            name = without_slot(cell.strip().casefold())
            # A 4090 is a kind; 3.5 gpu_hours is not.
            if not cells.is_number(name) or (fold(title).endswith(what) and len(name) > 2):
                yield what, name, seed


@rule(
    "seeds.hardware",
    "The runs of one seed used the same hardware",
    remedy="Run each seed's configurations on one kind of hardware.",
    idle="no seed table has a hardware, device or gpu column",
    needs=("seeds",),
    contradicts="pairing",
)
def hardware(facts: Facts) -> Steps:
    """A seed gives another run on other hardware, so hardware that differs under one seed undoes its pairing.
    Different seeds may use different hardware, and --differs names hardware that is what is compared.
    """
    for part in facts.study.experiments:
        used: dict[str, dict[str, dict[str, None]]] = {}
        for what, name, seed in (entry for rows in part.runs.values() for entry in _hardware_of(rows)):
            if name:
                used.setdefault(what, {}).setdefault(seed, {})[name] = None
        intended = [one.name for one in facts.analysis.settings if one.intended]
        for what, by_seed in used.items():
            if any(what in (name, *name.split("_")) for name in intended):
                continue
            yield Outcome(examined=len(by_seed))
            if mixed := {seed: kinds for seed, kinds in by_seed.items() if len(kinds) > 1}:
                yield error(
                    "seeds.hardware.mixed",
                    f"The runs of seed {listing(mixed)} used mixed hardware: "
                    f"{listing(next(iter(mixed.values())))}",
                    path=part.first.path,
                    samples=tuple(mixed),
                    variants=(part.name,),
                    subject=what,
                )


@rule(
    "seeds.best",
    "The report gives the mean run, not the best",
    remedy="Report every run, and their mean with its interval.",
    idle="no report states a number of a seed experiment",
    needs=("seeds", "documents"),
)
def best(facts: Facts) -> Steps:
    """The best of several runs lies above what a new run will give, often outside the mean's interval."""
    names = {part.name for part in facts.study.experiments}
    for stated, found in facts.traced if names else ():
        yield Outcome(examined=found.source is not None and found.source.task in names)
        if stated.status == "wrong" and found.is_best_seed:
            yield Outcome(findings=(wrong_number(stated, "seeds.best.reported"),))
