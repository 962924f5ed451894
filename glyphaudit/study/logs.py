"""Language-model evaluation logs as runs."""

import posixpath
from dataclasses import replace

import numpy as np

from glyphaudit.core import Diagnostics, Run
from glyphaudit.model import Question, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import listing
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.readers import lmeval
from glyphaudit.readers.logs import Log
from glyphaudit.storage.files import Absent, Files
from glyphaudit.study.meaning import rows

Logs = list[tuple[str, Log]]
"""Each with its file."""
_LONG_NAME = 24


def lmeval_samples(files: Files, refs: list[str]) -> list[str]:
    """The sample files among `refs`. A results file on its own stands for the samples beside it."""
    found = [ref for ref in refs if lmeval.SAMPLES.fullmatch(posixpath.basename(ref))]
    for ref in [] if found else refs:
        if match := lmeval.RESULTS.fullmatch(posixpath.basename(ref)):
            beside = [ref for ref, _ in files.expand(posixpath.dirname(ref) or ".")]
            own = [other for other in beside if other.endswith(f"_{match['time']}.jsonl")]
            if not own:
                raise Absent("has no samples file beside it", ref, "Run lm-eval again with --log_samples.")
            found += own
    return found


def as_runs(base: Run, logs: Logs, whole_folder: bool, plan: Plan, diagnostics: Diagnostics) -> list[Run]:
    """A variant's runs, narrowed to the chosen tasks and filters."""
    diagnostics.use("task", "filter", "score")
    if whole_folder and not plan.samples.task:
        _note_lost_tasks(logs)
    for key, wanted in (("task", names(plan.samples.task)), ("filter", names(plan.samples.filter))):
        offered = sorted({getattr(log, key) or "none" for _, log in logs})
        if unknown := [name for name in wanted if name not in offered]:
            raise Question(
                f'{base.name} has no {key} "{unknown[0]}". Give --{key} with {listing(offered, 40, "or")}.',
                [{key: name} for name in offered],
            )
        if wanted and set(offered) - set(wanted):
            logs = [(ref, log) for ref, log in logs if (getattr(log, key) or "none") in wanted]
            diagnostics.relax(f"only the {key} {listing(wanted)} is audited")
    seen: dict[tuple[str, str | None], str] = {}
    for ref, log in logs:
        if (first := seen.setdefault((log.task, log.filter), ref)) != ref:
            raise UsageError(f"{base.name} holds several runs of {log.task}. Name one: {first} or {ref}.")
    return [_run(base, ref, log, plan, diagnostics) for ref, log in logs]


def _note_lost_tasks(logs: Logs) -> None:
    """In a whole output folder, a task without its samples could have been left out for its result."""
    held = {log.task for _, log in logs}
    for ref, log in logs:
        if lost := [task for task in log.tasks_run if task not in held]:
            log.faults.append(
                (ref, f"comes from a run that also reports {listing(lost)}, whose samples are absent")
            )
            return


def _run(base: Run, ref: str, log: Log, plan: Plan, diagnostics: Diagnostics) -> Run:
    for note in log.notes:
        diagnostics.infer(note)
    wanted = names(plan.results.score) or plan.results.metrics
    scores = {metric: values for metric, values in log.scores.items() if not wanted or metric in wanted}
    if not scores:
        raise Question(
            f"{ref} has no metric {listing(wanted)}. Give --metric with {listing(log.scores, 20, 'or')}.",
            [{"metric": name} for name in log.scores],
        )
    table = replace(log.fields, path=ref)
    keep = np.flatnonzero(rows.subset(table, plan.samples.where, diagnostics))
    by_row = {key: getattr(log, key) for key in ("ids", "questions", "prompts", "groups")}
    return replace(
        base,
        paths=(ref,),
        outputs=Precomputed(len(table), scores, log.higher_is_better).take(keep),
        ids=log.ids[keep],
        table=table.take(keep),
        task=log.task,
        filter=log.filter,
        source=replace(log, **{key: values[keep] for key, values in by_row.items() if values is not None}),
    )


def named_by_model(runs: list[Run], diagnostics: Diagnostics) -> list[Run]:
    """A log's model makes a better name than its time-stamped file. Runs of one model are numbered."""
    models = {r.name: r.source.model for r in runs if isinstance(r.source, Log) and not r.spec.name}
    if len(set(models.values())) < len(models) and max(map(len, models)) > _LONG_NAME:
        models = {name: model and f"{model}#{n}" for n, (name, model) in enumerate(models.items(), 1)}
        for name, model in models.items():
            diagnostics.infer(f"{model or name} is {name}")
    if not all(models.values()) or len(set(models.values())) < len(models):
        return runs
    return [replace(run, name=models.get(run.name, run.name)) for run in runs]
