"""Runs, tasks and samples that were left out before the files were written, or could not be scored."""

from collections.abc import Iterator

from glyphaudit.analysis.doubts.doubt import Doubt, warning, without_runs
from glyphaudit.core import Task
from glyphaudit.readers.logs import Log
from glyphaudit.study.load import Study


def find(study: Study) -> Iterator[Doubt]:
    every_task = tuple(task.name for task in study.evaluations)
    for found in study.diagnostics.findings:
        if found.code == "pairing.rows.seeds":
            yield Doubt(found, every_task, "only the shared seeds count", _on_shared_seeds)
        elif found.code == "schema.log.left-out":
            yield Doubt(found, every_task, "the task that is left out could go either way")
        elif found.code == "schema.readable.no-records" and (lone := _scored_on_a_part(study)):
            yield Doubt(found, lone, "the samples that were never attempted could go either way")
    for task in study.evaluations:
        yield from _stopped_early(task)


def _scored_on_a_part(study: Study) -> tuple[str, ...]:
    """The names of the tasks with only one variant, whose tool lists samples that it never attempted.

    Two variants that attempted the same part can be compared, and metadata says which samples are meant.
    """
    return tuple(
        task.name
        for task in study.evaluations
        if len({run.variant for run in task.runs.values()}) == 1 and not study.plan.samples.metadata
        if any(run.table and run.table.omitted and run.table.declared.source for run in task.runs.values())
    )


def _on_shared_seeds(task: Task) -> Task:
    """The task with only the seeds that all variants have. A variant with a single run keeps it."""
    seeds: dict[str, set[str | None]] = {}
    for run in task.runs.values():
        if run.of_variant:
            seeds.setdefault(run.variant, set()).add(run.seed)
    shared = set.intersection(*seeds.values()) if seeds else set()
    return without_runs(
        [n for n, run in task.runs.items() if run.of_variant and run.seed not in shared], task
    )


def _stopped_early(task: Task) -> Iterator[Doubt]:
    for run in task.runs.values():
        for problem in run.source.problems if isinstance(run.source, Log) else ():
            if problem.code == "stopped-early":
                finding = warning(
                    "schema.log.stopped-early",
                    f"{problem.path} {problem.cause}",
                    problem.remedy,
                    path=problem.path,
                    variants=(run.name,),
                )
                yield Doubt(finding, (task.name,), "the samples that were not run could go either way")
