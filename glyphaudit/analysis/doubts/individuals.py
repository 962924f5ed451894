"""Samples that share a patient, a speaker or the like, although no group says so."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.core import Task
from glyphaudit.model import Finding
from glyphaudit.model.words import count
from glyphaudit.readers.texts import Texts
from glyphaudit.study.load import Study
from glyphaudit.study.meaning.titles import is_school_subject
from glyphaudit.study.samples.attributes import grouped


def find(study: Study) -> Iterator[Doubt]:
    spec, settled_by = study.plan.samples, None
    for task in study.evaluations:
        for column, values in task.samples.individuals.items():
            if not (individuals := _split_individuals(task, column, values)):
                continue
            if spec.independent:
                settled_by = f"it declares the samples independent, although {column} repeats"
            elif spec.group or spec.group_pattern:
                settled_by = f"it groups by {task.samples.unit}, which parts the samples of one {column}"
            finding = Finding.of(
                "pairing.independence.undeclared",
                "warning",
                "The "
                f"{count(len(task.samples), 'sample')}{f' of {task.name}' if task.name else ''} come from "
                f"{count(individuals, 'value')} of {column}, "
                "and samples that share one may not be independent",
                subject=f"{column} {task.name}".strip(),
                remedy=f"Give --group {column}, or --independent if that makes no difference to a score.",
            )
            yield Doubt(
                finding,
                (task.name,),
                f"the samples are grouped by {column}",
                partial(_by, column),
                settled_by,
                {"group": column},
            )


def _split_individuals(task: Task, column: str, values: Texts) -> int:
    """The number of individuals, if any of them has samples in several units; otherwise 0."""
    known = values != ""
    codes, distinct = values[known].factorize()
    if len(distinct) < 2 or is_school_subject(column, distinct[:20].tolist()):
        return 0
    groups = task.samples.groups
    pairs = len(codes) if groups is None else len(np.unique(groups[known] * len(distinct) + codes))
    return len(distinct) if pairs > len(distinct) else 0


def _by(column: str, task: Task) -> Task:
    values = task.samples.individuals[column]
    return replace(task, samples=grouped(task.samples, column, values))
