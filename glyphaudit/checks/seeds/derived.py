"""Do a seed table's difference columns and summary rows follow from its runs?"""

import re

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error
from glyphaudit.checks.rule import rule
from glyphaudit.checks.seeds.runs import NO_TABLE
from glyphaudit.checks.summaries import check_summaries, rounding
from glyphaudit.core import Run, Task
from glyphaudit.meaning.run_tables import is_difference, is_in_percent, sides_named
from glyphaudit.model import ReadError
from glyphaudit.model.words import canonical, count, number
from glyphaudit.readers.table import Table


def _difference_sides(task: Task, title: str) -> list[tuple[Run, Run]]:
    """The (minuend, subtrahend) pairs that a column may hold: the one that its title names, or else any."""
    pieces = sides_named(title)
    named = [
        [
            run
            for run in task.runs.values()
            if re.search(rf"(^|[_(]){re.escape(canonical(run.name))}($|[_)])", piece)
        ]
        for piece in pieces
    ]
    if len(named) == 2 and all(named):
        return [(named[0][0], named[1][0])]
    if len(pieces) > 1 or len(task.runs) < 2:
        return []
    return [(b, a) for a in task.runs.values() for b in task.runs.values() if a is not b]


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
    for task in facts.study.experiments:
        table, ids = task.first.table, task.first.ids
        if table is None or ids is None or not all(table.has(run.column) for run in task.runs.values()):
            continue
        scored = {canonical(run.column) for run in task.runs.values()}
        for title in table.header:
            if canonical(title) in scored or not (is_difference(title, table) and table.is_numeric(title)):
                continue
            try:
                yield from _check_difference(task, table, title)
            except ReadError as problem:
                yield error(
                    "seeds.difference.unreadable",
                    str(problem),
                    path=problem.path,
                    variants=(task.name,),
                    subject=title,
                )


def _check_difference(task: Task, table: Table, title: str) -> Steps:
    stated, trials = table.numbers(title), []
    for b, a in _difference_sides(task, title):
        right = table.numbers(b.column) - table.numbers(a.column)
        inputs = rounding(table, a.column) + rounding(table, b.column) + 1e-6
        slack = inputs + rounding(table, title)
        trials.append((np.abs(stated - right) > slack, right, slack, f"{b.name} - {a.name}"))
        if is_in_percent(title):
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
        first, ids = int(np.argmax(wrong)), np.asarray(task.first.ids)
        flipped = ": its sign is flipped" if not (np.abs(stated + right) > slack).any() else ""
        yield error(
            "seeds.difference.wrong",
            f'The column "{title}" is not {name} in {count(int(wrong.sum()), "run")}{flipped}',
            path=table.path,
            line=int(table.lines[first]),
            samples=tuple(ids[wrong]),
            expected=number(float(right[first]), True),
            found=number(float(stated[first]), True),
            variants=(task.name,),
            subject=title,
        )


@rule(
    "seeds.summary",
    "Summary rows are checked, not counted",
    remedy='Name a summary row "mean" or "sd", or remove it.',
    idle=NO_TABLE,
    needs=("seeds",),
    contradicts="metric",
)
def summary(facts: Facts) -> Steps:
    """A Mean or SD row counted as a run narrows the interval.

    Named ones are set aside and recomputed; a last row that is named unlike the runs and holds their mean
    is an error.
    """
    for task in facts.study.experiments:
        assert task.seeds is not None
        for run in task.runs.values():
            yield Outcome(examined=len(run))
            long = run.table is not None and not run.table.has(run.column)
            yield from check_summaries(
                "seeds.summary", run, (task.name,), task.seeds.variant if long else None
            )
        ids = task.samples.ids
        shapes = [re.sub(r"\d+", "0", seed) for seed in ids]
        columns = [np.asarray(m.values) for own in task.scores.values() for m in own.values()]
        named_apart = len(ids) > 3 and len(set(shapes[:-1])) == 1 and shapes[-1] != shapes[0]
        if named_apart and all(np.isclose(values[-1], values[:-1].mean(), rtol=2e-3) for values in columns):
            message = (
                f'The row "{ids[-1]}" holds the mean of the rows above it, and would be counted as a run'
            )
            yield error(
                "seeds.summary.unnamed",
                message,
                path=task.first.path,
                samples=(ids[-1],),
                variants=(task.name,),
            )
