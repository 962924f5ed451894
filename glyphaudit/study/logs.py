"""Language-model evaluation logs as variants."""

import posixpath
from dataclasses import replace

import numpy as np

from glyphaudit.model import UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import listing
from glyphaudit.readers import lmeval
from glyphaudit.readers.runs import Run
from glyphaudit.storage.files import Absent, Files
from glyphaudit.study import columns
from glyphaudit.study.records import Notebook, Rows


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


def note_lost_tasks(runs: list[tuple[str, Run]]) -> None:
    """In a whole output folder, a task without its samples could have been left out for its result."""
    held = {run.task for _, run in runs}
    for ref, run in runs:
        if lost := [task for task in run.tasks_run if task not in held]:
            run.faults.append(
                (ref, f"comes from a run that also reports {listing(lost)}, whose samples are absent")
            )
            return


def as_rows(base: Rows, runs: list[tuple[str, Run]], plan: Plan, notebook: Notebook) -> list[Rows]:
    """A variant's runs, narrowed to the chosen tasks and filters."""
    for key, wanted in (("task", names(plan.samples.task)), ("filter", names(plan.samples.filter))):
        offered = sorted({getattr(run, key) or "none" for _, run in runs})
        if unknown := [name for name in wanted if name not in offered]:
            raise UsageError(
                f'{base.name} has no {key} "{unknown[0]}". Give --{key} with {listing(offered, 40, "or")}.'
            )
        if wanted and set(offered) - set(wanted):
            runs = [(ref, run) for ref, run in runs if (getattr(run, key) or "none") in wanted]
            notebook.drop(f"only the {key} {listing(wanted)} is audited")
    seen: dict[tuple[str, str | None], str] = {}
    for ref, run in runs:
        if (first := seen.setdefault((run.task, run.filter), ref)) != ref:
            raise UsageError(f"{base.name} holds several runs of {run.task}. Name one: {first} or {ref}.")
    return [_rows(base, ref, run, plan, notebook) for ref, run in runs]


def _rows(base: Rows, ref: str, run: Run, plan: Plan, notebook: Notebook) -> Rows:
    for note in run.notes:
        notebook.infer(note)
    wanted = names(plan.results.score) or names(plan.results.metric)
    scores = {metric: values for metric, values in run.scores.items() if not wanted or metric in wanted}
    if not scores:
        raise UsageError(
            f"{ref} has no metric {listing(wanted)}. Give --metric with {listing(run.scores, 20, 'or')}."
        )
    table = replace(run.fields, path=ref)
    keep = np.flatnonzero(columns.subset(table, plan.samples.where, notebook))
    narrowed = {
        key: v[keep]
        for key in ("ids", "questions", "prompts", "groups")
        if (v := getattr(run, key)) is not None
    }
    return replace(
        base,
        paths=(ref,),
        n=len(keep),
        ids=run.ids[keep],
        table=table.take(keep),
        scores={metric: values[keep] for metric, values in scores.items()},
        run=replace(run, **narrowed),
    )
