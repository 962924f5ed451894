"""Split results that hold several tasks or seeds into one run for each."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.core import Diagnostics, Index, Run
from glyphaudit.meaning import paths
from glyphaudit.meaning.axes import is_whole_run
from glyphaudit.meaning.paths import SEED_IN_PATH
from glyphaudit.meaning.variants import rows_by
from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import canonical, listing
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.readers.table import Table


def take(run: Run, chosen: Index) -> Run:
    """The run with only the `chosen` rows. It must have been read from a table."""
    assert run.table is not None
    assert isinstance(run.outputs, Precomputed | Answers)
    return replace(
        run,
        outputs=run.outputs.take(chosen),
        ids=None if run.ids is None else run.ids[chosen],
        table=run.table.take(chosen),
        other_scores={metric: values[chosen] for metric, values in run.other_scores.items()},
    )


def repeat_by_seed_in_paths(runs: list[Run], plan: Plan) -> bool:
    """Whether files that were read as parts of one table hold the same samples, each under its own seed."""
    if not runs or len(runs[0].paths) < 2:
        return False
    found = [re.search(SEED_IN_PATH, path) for path in runs[0].paths]
    seeds = len({match[1] for match in found if match})
    if not all(found) or seeds < 2:
        return False
    repeats = [len(run) / len(run.ids.distinct()) for run in runs if run.ids]
    return any(times > 1 and is_whole_run(times / seeds, plan) for times in repeats)


def by_task_and_seed(
    run: Run, task: str | None, seed: str | None, plan: Plan, diagnostics: Diagnostics
) -> list[Run]:
    """A run for each value of the columns of tasks and of seeds."""
    _refuse_runs_as_attributes(plan, seed)
    runs = _by_task(run, task, names(plan.samples.task), diagnostics) if task else [run]
    if seed:
        runs = [replace(own, seed=value) for one in runs for value, own in _parts(one, seed, "seed")]
    return runs


def _refuse_runs_as_attributes(plan: Plan, seed: str | None) -> None:
    """Raise UsageError if --by, --group or --strata names the column of seeds or of variants."""
    for what, column in (("seed", seed), ("variant", plan.results.variant)):
        for key in ("by", "group", "strata"):
            if column and canonical(column) == canonical(getattr(plan.samples, key) or ""):
                raise UsageError(
                    f'--{key} takes a property of the samples, but "{column}" names the {what}s. '
                    f"Leave --{key} out: each {what} gets its own score anyway."
                )


def _parts(run: Run, column: str, what: str) -> Iterator[tuple[str, Run]]:
    assert run.table is not None
    files = _files_by_value(run, column)
    for value, chosen in rows_by(run.table, column, what).items():
        yield value, replace(take(run, chosen), summaries=None, paths=files.get(value, run.paths))


def _files_by_value(run: Run, column: str) -> dict[str, tuple[str, ...]]:
    """The run's files for each value of a column that comes from their paths; empty for another column."""
    if run.table is None or column not in run.table.path_parts:
        return {}
    found: dict[str, list[str]] = {}
    for value, path in zip(paths.columns(run.paths).get(column, ()), run.paths, strict=False):
        found.setdefault(value, []).append(path)
    return {value: tuple(own) for value, own in found.items()}


def _by_task(run: Run, column: str, wanted: tuple[str, ...], diagnostics: Diagnostics) -> list[Run]:
    diagnostics.use("task")
    found = dict(_parts(run, column, "task"))
    if unknown := [name for name in wanted if name not in found]:
        raise Question(
            f'{run.name} has no task "{unknown[0]}". Give --task with {listing(found, 40, "or")}.',
            [{"task": name} for name in found],
        )
    if wanted and len(set(wanted)) < len(found):
        diagnostics.relax(f"only the task {listing(wanted)} is audited")
    return [
        replace(own, task=", ".join(filter(None, (task, run.task))))
        for task, own in found.items()
        if not wanted or task in wanted
    ]


def references(
    task: str | None, truth: Run | None, metadata: Table | None, plan: Plan
) -> tuple[Run | None, Table | None]:
    """The truth and the metadata, narrowed to one task's rows where a column names the tasks."""
    column = plan.samples.task_column
    if column is None or task is None:
        return truth, metadata
    if truth is not None:
        truth = take(truth, _rows_of_task(truth.table, truth.path, column, task))
    if metadata is not None:
        metadata = metadata.take(_rows_of_task(metadata, metadata.path, column, task))
    return truth, metadata


def _rows_of_task(table: Table | None, path: str, column: str, task: str) -> Index:
    if table is None or not table.has(column):
        raise UsageError(f'{path} needs the column "{column}" too, to say which samples each task has.')
    if not (chosen := np.flatnonzero(table.names(column) == task)).size:
        raise ReadError(f'has no row of the task "{task}"', path)
    return chosen


def named_by_seed(runs: list[Run], diagnostics: Diagnostics) -> list[Run]:
    """The runs, named as "unet seed 3" where a variant has several. Warns of seeds that one lacks."""
    seeds: dict[str, dict[str | None, None]] = {}
    for run in runs:
        seeds.setdefault(run.name, {})[run.seed] = None
    several = {name: own for name, own in seeds.items() if len(own) > 1}
    everyone = dict.fromkeys(seed for own in several.values() for seed in own)
    for name, own in several.items():
        lacking = [seed for seed in everyone if seed not in own]
        if lacking and any(own.keys() < other.keys() for other in several.values()):
            diagnostics.add(
                "pairing.rows.seeds",
                f"{name} has no run for seed {listing(lacking)}, which another variant has. "
                "A run that was left out for its result would bias the comparison",
                "warning",
                variants=(name,),
                remedy="Report every run that was started.",
            )
    return [
        replace(run, name=f"{run.name} seed {run.seed}", of_variant=run.name) if run.name in several else run
        for run in runs
    ]
