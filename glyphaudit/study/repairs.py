"""Try each kind of prediction's usual repairs on every run."""

from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.core import Index, Run, Task
from glyphaudit.core.repairs import Repair, Trial
from glyphaudit.meaning import side_columns
from glyphaudit.metrics import registry
from glyphaudit.model.plan import Plan
from glyphaudit.predictions import Setup, label_checks
from glyphaudit.predictions.answers import Answers
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.order.matching import Probe

_SAMPLED = 20_000
_FEWEST_INDIVIDUALS = 6


def with_repairs(task: Task, setup: Setup) -> Task:
    """The task with each run's likely export mistakes, found by trying to undo them."""
    repairs = {}
    for name, predictions in task.predictions.items():
        trial = None if predictions.precomputed else trial_of(task, name)
        if predictions.has_unit and is_scale_free(setup.plan):
            continue
        outputs = task.runs[name].outputs
        if isinstance(outputs, Answers) and outputs.swapped and name in task.scores:
            repairs[name] = Repair("swapped", "the label and score columns are swapped", predictions)
        elif trial and (repair := predictions.repair(trial)):
            repairs[name] = repair
        elif predictions.names_classes:
            label_checks.compare_class_names(task, setup, task.runs[name])
    return replace(task, repairs=repairs)


def is_scale_free(plan: Plan) -> bool:
    """Whether only correlations are asked for, as when cosine similarities are set against ratings."""
    asked = {metric.name for name in plan.metrics for metric in registry.named(name)}
    return bool(asked) and asked <= {"pearson", "spearman", "kendall"}


def probed_order(task: Task, variant: str) -> tuple[Probe | None, Index]:
    """The order probe of a run's predictions, and the samples that it took, in the file's own order."""
    run, present = task.runs[variant], next(iter(task.scores[variant].values())).present
    rows = np.flatnonzero(run.by_row(present, False))
    own, held = task.predictions[variant], run.sample[rows]
    if own.precomputed or run.copies.max() > 1:
        return None, held
    return own.probe_order(rows, task.samples.ids[held], task.samples.units(present)), held


def trial_of(task: Task, variant: str) -> Trial | None:
    """A random sample of the rows that have a result, split in two by group. None if they are too few."""
    scores = next(iter(task.scores.get(variant, {}).values()), None)
    if scores is None:
        return None
    run, random = task.runs[variant], np.random.default_rng(0)
    samples = np.flatnonzero(scores.present)
    samples = random.choice(samples, min(len(samples), _SAMPLED), replace=False)
    distinct, units = np.unique(_units(task, samples), return_inverse=True)
    if len(distinct) < 2:
        return None
    first, rows = random.permutation(len(distinct))[units] % 2 == 0, run.first_rows[samples]
    return Trial(rows[first], rows[~first], len(distinct) / len(rows), partial(_stated_labels, run))


def _units(task: Task, samples: Index) -> Index:
    if task.samples.groups is not None:
        return task.samples.groups[samples]
    individuals = [values[samples].factorize() for values in task.samples.individuals.values()]
    return next((codes for codes, names in individuals if len(names) >= _FEWEST_INDIVIDUALS), samples)


def _stated_labels(run: Run) -> Texts | None:
    title = side_columns.labels_beside(run)
    return run.table.labels(title) if run.table is not None and title else None
