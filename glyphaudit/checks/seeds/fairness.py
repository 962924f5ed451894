"""Were the runs compared fairly: at like steps, on like hardware, and with none picked afterwards?"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from glyphaudit.checks.facts import Facts, with_traced_numbers
from glyphaudit.checks.outcome import Outcome, Steps, error
from glyphaudit.checks.rule import rule
from glyphaudit.core import Run
from glyphaudit.meaning.settings import hardware_kind, without_slot
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers import cells
from glyphaudit.study.training.trainings import trainings_of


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
    for task in facts.study.experiments:
        yield Outcome(examined=sum(len(own.attempts) for own in trainings_of(task).values()))


@rule(
    "seeds.family",
    "The correction counts every comparison that was tried",
    remedy="Declare the number of comparisons that were tried, shown or not.",
    idle="no seed table has a comparison",
    needs=("seeds",),
)
def family(facts: Facts) -> Steps:
    """Of many configurations, one wins by luck.

    Intervals are corrected for every configuration in the table, and a declared family that is smaller than
    that is an error.
    """
    for task in facts.study.experiments:
        assert task.seeds is not None
        tried, declared = len(task.runs) - 1, task.seeds.family
        yield Outcome(examined=tried)
        if declared is not None and declared < tried:
            yield error(
                "seeds.family.too-small",
                f"The number of comparisons (--family) is given as {declared}, "
                f"but the table holds {tried} comparisons with the baseline",
                path=task.first.path,
                expected=f"at least {tried}",
                found=str(declared),
                variants=(task.name,),
            )


@lru_cache(maxsize=1)
def _hardware_columns(header: tuple[str, ...]) -> dict[str, str]:
    """For each column that names hardware, its kind, such as the GPU."""
    return {title: kind for title in header if (kind := hardware_kind(title))}


def _hardware_of(run: Run) -> Iterator[tuple[str, str, str]]:
    """(kind of column, hardware, seed) for each cell that names hardware."""
    assert run.table is not None
    for title, what in _hardware_columns(run.table.header).items():
        for seed, cell in zip(np.asarray(run.ids), run.table.column(title), strict=True):
            name = without_slot(cell.strip().casefold())
            # A 4090 is a kind; 3.5 gpu_hours is not.
            if not cells.is_number(name) or (canonical(title).endswith(what) and len(name) > 2):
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
    for task in facts.study.experiments:
        used: dict[str, dict[str, dict[str, None]]] = {}
        for what, name, seed in (entry for run in task.runs.values() for entry in _hardware_of(run)):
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
                    path=task.first.path,
                    samples=tuple(mixed),
                    variants=(task.name,),
                    subject=what,
                )


@rule(
    "seeds.best",
    "The report gives the mean run, not the best",
    remedy="Report every run, and their mean with its interval.",
    idle="no report states a number of a seed experiment",
    needs=("seeds", "documents"),
    prepare=lambda facts, _: with_traced_numbers(facts),
)
def best(facts: Facts) -> Steps:
    """The best of several runs lies above what a new run will give, often outside the mean's interval."""
    names = {task.name for task in facts.study.experiments}
    if not names or not facts.traced:
        return
    from glyphaudit.tracing.findings import wrong_number
    from glyphaudit.tracing.outcome import Cause

    for stated, found in facts.traced:
        yield Outcome(examined=found.source is not None and found.source.task in names)
        if stated.status == "wrong" and Cause.BEST_SEED in found.causes:
            yield Outcome(findings=(wrong_number(stated, "seeds.best.reported"),))
