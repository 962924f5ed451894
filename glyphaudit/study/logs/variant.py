"""One variant's logs, narrowed to the chosen tasks, filters, metrics and rows."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glyphaudit.core import Diagnostics, Run
from glyphaudit.meaning import selection
from glyphaudit.metrics import registry as metrics
from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import listing
from glyphaudit.readers import registry
from glyphaudit.readers.lmeval import groups, layout
from glyphaudit.readers.logs import Log
from glyphaudit.storage.files import Absent, Blocked, Files
from glyphaudit.study.logs.scores import as_run, recompute_corpus, with_mask_options, with_scored_epochs

Logs = list[tuple[str, Log]]
"""Evaluation logs, each after the path of its file."""


def read_samples(
    base: Run, files: Files, whole_folder: bool, plan: Plan, diagnostics: Diagnostics
) -> list[Run]:
    """The runs in lm-evaluation-harness's samples files. A damaged task does not block the others."""
    logs: Logs = []
    errors: dict[str, ReadError] = {}
    for ref in base.paths:
        try:
            logs += [(ref, one) for one in registry.read_content(files, ref) if isinstance(one, Log)]
        except (Absent, Blocked):
            raise
        except ReadError as error:
            match = layout.SAMPLES.fullmatch(posixpath.basename(ref))
            errors[match["task"] if match else ref] = error
    wanted = _tasks(names(plan.samples.task), logs)
    errors = {task: error for task, error in errors.items() if not wanted or not logs or task in wanted}
    if not logs or (wanted and errors):
        raise next(iter(errors.values()), ReadError("holds no lm-eval samples", base.path))
    for one in errors.values():
        diagnostics.add(
            "schema.readable.file", str(one), path=one.path, remedy=one.remedy, variants=(base.name,)
        )
    if whole_folder and not wanted:
        groups.note_lost_tasks([log for _, log in logs], set(errors))
    return as_runs(base, logs, plan, diagnostics)


def as_runs(base: Run, logs: Logs, plan: Plan, diagnostics: Diagnostics) -> list[Run]:
    """A run for each of the variant's logs that holds a chosen task, filter and metric."""
    groups.add_groups([log for _, log in logs])
    diagnostics.use("score")
    if any(log.task for _, log in logs):
        diagnostics.use("task", "filter")
        logs = _chosen(base.name, "task", _tasks(names(plan.samples.task), logs), logs, diagnostics)
        filtered = _chosen(base.name, "filter", names(plan.samples.filter), logs, diagnostics)
        logs = _with_every_task(filtered, logs) if _is_suite(plan, logs) else filtered
    seen: dict[tuple[str | None, str | None], str] = {}
    for ref, log in logs:
        if (first := seen.setdefault((log.task, log.filter), ref)) != ref:
            of_task = f" of {log.task}" if log.task else ""
            raise UsageError(f"{base.name} holds several runs{of_task}. Name one: {first} or {ref}.")
    wanted = names(plan.results.score) or plan.results.metrics
    made = [_run(replace(base, paths=(ref,)), log, wanted, plan, diagnostics) for ref, log in logs]
    if not (runs := [run for run in made if run]):
        raise _no_metric(logs, wanted)
    for (ref, log), run in zip(logs, made, strict=True):
        if run is None and _is_suite(plan, logs):
            raise UsageError(
                f"{log.task} has no {listing(wanted, word='or') or 'metric that can be recomputed'}, "
                "and the aggregate needs every task. "
                "Give --score for each metric that counts, or choose the tasks with --task."
            )
        if run is None and wanted:
            diagnostics.relax(f"{log.task} has no {listing(wanted, word='or')}, so it is not audited")
        elif run is None:
            message = f"{ref} has no metric that can be recomputed, so {log.task} is left out"
            remedy = "Choose the other tasks with --task, or give a table of this task's scores by sample."
            diagnostics.add("schema.log.left-out", message, "warning", path=ref, remedy=remedy)
    return runs


def _is_suite(plan: Plan, logs: Logs) -> bool:
    """Whether the tasks are to make one score: by --aggregate, or as the group that --task names."""
    scored = {(group.name,) for _, log in logs for group in log.task_groups if group.scores}
    return names(plan.samples.task) in scored or bool(plan.results.aggregate and logs[0][1].task)


def _with_every_task(filtered: Logs, logs: Logs) -> Logs:
    """The logs that --filter chose, and those of a suite's tasks that have none of those filters."""
    chosen = {log.task for _, log in filtered}
    return [*filtered, *((ref, log) for ref, log in logs if log.task not in chosen)]


def _tasks(wanted: Sequence[str], logs: Logs) -> list[str]:
    """The wanted tasks, with each group replaced by its tasks."""
    by_run = {id(log.invocation): log for _, log in logs}
    members = {name: tasks for log in by_run.values() for name, tasks in groups.members(log).items()}
    return list(dict.fromkeys(task for name in wanted for task in members.get(name, (name,))))


def _chosen(variant: str, key: str, wanted: Sequence[str], logs: Logs, diagnostics: Diagnostics) -> Logs:
    offered = sorted({getattr(log, key) or "none" for _, log in logs})
    if unknown := [name for name in wanted if name not in offered]:
        raise Question(
            f'{variant} has no {key} "{unknown[0]}". Give --{key} with {listing(offered, 40, "or")}.',
            [{key: name} for name in offered],
        )
    if not wanted or set(offered) == set(wanted):
        return logs
    diagnostics.relax(f"only the {key} {listing(wanted)} is audited")
    return [(ref, log) for ref, log in logs if (getattr(log, key) or "none") in wanted]


def _run(base: Run, log: Log, wanted: Sequence[str], plan: Plan, diagnostics: Diagnostics) -> Run | None:
    """A log as a run, or None if it has none of the wanted metrics."""
    corpus = recompute_corpus(log)
    for note in log.notes:
        diagnostics.infer(note)
    for metric, reason in log.left_out.items():
        diagnostics.infer(f"{log.task}: {metric} {reason}, so it is left out")
    log = replace(log, fields=replace(log.fields, path=base.path))
    log = with_mask_options(log, plan.masks, diagnostics)
    if metrics.over_attempts(plan.metrics) and log.attempts:
        log, wanted = _as_attempts(log), names(plan.results.score)
    log.scores = {name: one for name, one in log.scores.items() if _is_wanted(name, wanted, log)}
    log.corpus = {name: one for name, one in log.corpus.items() if _is_wanted(name, wanted, log)}
    if not log.scores and not log.corpus:
        return None
    if plan.samples.missing == "drop" and log.epochs:
        log = with_scored_epochs(log)
    keep = np.flatnonzero(selection.subset(log.fields, plan.samples.where, diagnostics))
    unchanged = len(keep) == len(log.ids) and not plan.masks.classes and not plan.masks.empty
    return as_run(base, log, corpus) if unchanged else as_run(base, log.take(keep))


def _as_attempts(log: Log) -> Log:
    """The log with each epoch as one attempt at its sample, scored as it was before any reducer.

    As in Inspect, a partly correct grade is no pass.
    """
    scores = {name: np.floor(one) if name in log.graded else one for name, one in log.attempts.items()}
    return replace(log, scores=scores, corpus={}, epochs=None)


def _is_wanted(name: str, wanted: Sequence[str], log: Log) -> bool:
    """Whether a log's metric was asked for. A segmentation's metric brings its value for each label too."""
    whole = name.partition("_")[0] if log.task is None else name
    return not wanted or any(metrics.same(own, one) for own in (name, whole) for one in wanted)


def _no_metric(logs: Logs, wanted: Sequence[str]) -> UsageError:
    offered = list(dict.fromkeys(name for _, log in logs for name in (*log.scores, *log.corpus)))
    left_out = [(name, why) for _, log in logs for name, why in log.left_out.items()]
    reasons = {f"{name} {why}" for name, why in left_out if name in wanted or not offered}
    because = f": {listing(sorted(reasons), 3)}" if reasons else ""
    if not offered:
        return UsageError(f"{logs[0][0]} has no metric that can be recomputed{because}.")
    return Question(
        f"{logs[0][0]} has no metric {listing(wanted)}{because}. "
        f"Give --metric with {listing(offered, 20, 'or')}.",
        [{"metric": name} for name in offered],
    )
