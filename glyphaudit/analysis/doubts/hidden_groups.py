"""Samples that move together by a column of unknown meaning, by a part of their ids, or in file order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
import pyarrow.compute as pc

from glyphaudit.analysis.doubts.doubt import Doubt, warning
from glyphaudit.analysis.doubts.independence import group_doubt, split_individuals
from glyphaudit.analysis.leads import Lead, leads_of
from glyphaudit.core import Floats, Index, Task
from glyphaudit.model import Finding
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import count, fold
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.clusters import FEWEST_LEVELS, MOST_LEVELS_PER_SAMPLE
from glyphaudit.stats.serial import looks_serial, time_blocks
from glyphaudit.study.load import Study

_SEPARATOR, _PART = "[-_/:#. ]", "[^-_/:#. ]*"
_PREFIXES = (
    f"^({_PART}){_SEPARATOR}",
    *(f"^({_PART}(?:{_SEPARATOR}{_PART}){{{more}}}){_SEPARATOR}" for more in range(1, 12)),
    f"^(.*){_SEPARATOR}",
)
"""An id's first part, its first few parts, and all but its last."""
_FEWEST_FOR_A_NOTE, _IDS_LOOKED_AT = 3, 5000


@dataclass(frozen=True, eq=False)
class _Column:
    """A way to group a task's samples."""

    name: str
    by_task: dict[str, Texts]
    """Each sample's value, in each task of single runs."""
    options: dict[str, str]

    @cached_property
    def codes(self) -> Index:
        parts = list(self.by_task.values())
        return (parts[0] if len(parts) == 1 else Texts.concat(parts)).factorize()[0]


def find(study: Study) -> Iterator[Doubt]:
    columns = cache(partial(_columns, study.plan))
    found: dict[str, Doubt] = {}
    for lead in leads_of(study):
        task = lead.estimand.task
        doubt = _by_column(lead, columns(task), study.plan)
        if not (doubt and doubt.reread) and not any(any(split_individuals(one)) for one in task.sources):
            doubt = _by_file_order(lead, study.plan) or doubt
        if doubt:
            found.setdefault(doubt.finding.key, doubt)
    yield from found.values()


def _columns(plan: Plan, task: Task) -> list[_Column]:
    """The unknown columns that every task behind this one has, and the prefixes that its ids share."""
    spec, sources = plan.samples, task.sources
    known = {fold(name or "") for name in (spec.group, spec.strata, spec.view, *names(spec.ignore))}
    held = [one.samples.columns | one.samples.unknown for one in sources]
    found = [
        _Column(name, {one.name: own[name] for one, own in zip(sources, held, strict=True)}, {"group": name})
        for name in held[0]
        if fold(name) not in known and all(name in own for own in held)
    ]
    found = [column for column in found if column.name not in sources[0].samples.individuals]
    # Unpaired rows are only numbered, and the blocks of a time series already cover its days and months.
    if task.unpaired or all(one.samples.time is not None for one in sources):
        return found
    counts, some_ids = set(), _some_ids(sources[0].samples.ids)
    for pattern in _PREFIXES:
        some = _prefixes(some_ids, pattern)
        distinct = 0 if some is None else len(some.distinct())
        if some is None or not _FEWEST_FOR_A_NOTE <= distinct < len(some) or distinct in counts:
            continue
        counts.add(distinct)
        by_task = {one.name: own for one in sources if (own := _prefixes(one.samples.ids, pattern))}
        if len(by_task) == len(sources):
            found.append(_Column("id prefix", by_task, {"group_pattern": pattern}))
    return found


def _some_ids(ids: Texts) -> Texts:
    """Pairs of neighbours from all over the file, which show whether prefixes both repeat and differ."""
    starts = np.arange(0, len(ids) - 1, max(2, 2 * len(ids) // _IDS_LOOKED_AT))
    return ids[np.concatenate([starts, starts + 1])]


def _prefixes(ids: Texts, pattern: str) -> Texts | None:
    """None unless every id has one."""
    matches = pc.extract_regex(ids.arrow, pattern.replace("^(", "^(?P<prefix>", 1))
    return None if matches.null_count else Texts(matches.field("prefix"))


def _by_column(lead: Lead, columns: list[_Column], plan: Plan) -> Doubt | None:
    """A doubt for the column that widens the interval most, or a note if it has too few values to tell."""
    target, suspects = lead.estimand, []
    for column in columns:
        codes = column.codes if target.keep.all() else column.codes[target.keep]
        n_levels = np.count_nonzero(np.bincount(codes))
        if not _FEWEST_FOR_A_NOTE <= n_levels <= MOST_LEVELS_PER_SAMPLE * target.n_units:
            continue
        if target.groups is not None and not _is_constant_within(codes, target.groups):
            continue
        levels = lead.by_level(codes)
        if not levels or not levels.undo_the_lead(lead.level, target.noise) or _is_truth(column, target.task):
            continue
        if lead.plain and levels.move_together(lead.plain, len(columns)):
            suspects.append((n_levels >= FEWEST_LEVELS, levels.fit.se, column))
    if not suspects:
        return None
    has_enough, _, column = max(suspects, key=lambda suspect: suspect[:2])
    if has_enough:
        evidence = "the results of samples that share one move together"
        return group_doubt(target.task, plan, column.name, column.by_task, column.options, evidence)
    return None if plan.samples.independent else _too_few_values(target.task, column)


def _is_constant_within(codes: Index, groups: Index) -> bool:
    of_group = np.zeros(groups.max() + 1, np.intp)
    of_group[groups] = codes
    return np.array_equal(of_group[groups], codes)


def _is_truth(column: _Column, task: Task) -> bool:
    """Whether it only renames the true classes, which are fixed and not drawn."""
    labels = task.samples.label
    return labels is not None and np.array_equal(labels.factorize()[0], column.codes)


def _too_few_values(task: Task, column: _Column) -> Doubt:
    values = count(int(column.codes.max()) + 1, "value")
    finding = Finding.of(
        "pairing.independence.few-values",
        "note",
        f"The result differs between the {values} of {column.name}, and some go the other way. "
        f"It holds for this mix of them, and may not hold for another {column.name}",
        subject=f"{column.name} {task.name}".strip(),
    )
    return Doubt(finding, tasks=(), reading="")


def _by_file_order(lead: Lead, plan: Plan) -> Doubt | None:
    """A doubt where neighbouring rows move together, although no column gives a time."""
    target, task = lead.estimand, lead.estimand.task
    if target.groups is not None or any(one.samples.time is not None for one in task.sources):
        return None
    rows = lead.by_sample
    if rows is None and (scores := _sample_scores(lead)):
        rows = np.nan_to_num(scores[-1] - sum(scores[:-1]))
    if rows is None or not looks_serial(_centred_by_label(rows, lead)) or _is_sorted_by_a_result(lead):
        return None
    levels = lead.by_level(time_blocks(rows))
    if not levels or not levels.undo_the_lead(lead.level, target.noise):
        return None
    finding = warning(
        "pairing.independence.file-order",
        f"Neighbouring rows{f' of {task.name}' if task.name else ''} have similar results, "
        "as in a time series, so they may not be independent",
        "Give --id with the column that holds the time, --group with what neighbours share, "
        "or --independent if the rows were drawn independently and then sorted.",
        subject=task.name,
    )
    settled_by = "it declares the samples independent, although neighbouring rows move together"
    return Doubt(
        finding,
        tuple(one.name for one in task.sources),
        "the rows are taken in blocks, in the order of the file",
        _in_file_order,
        settled_by if plan.samples.independent else None,
    )


def _sample_scores(lead: Lead) -> list[Floats]:
    """Each side's score on each sample: under the claim's metric, or else another, such as accuracy."""
    target = lead.estimand
    if target.has_sample_scores:
        return target.scores
    sides = [target.task.main_scores(name) for name in target.variants]
    scores = [side.values[target.keep] for side in sides if side and side.values is not None]
    return scores if len(scores) == len(sides) else []


def _centred_by_label(rows: Floats, lead: Lead) -> Floats:
    """A file that is sorted by class is not a time series. Labels that are values are left alone."""
    labels = lead.estimand.task.samples.label
    if labels is None:
        return rows
    codes, classes = labels[lead.estimand.keep].factorize()
    if 2 * len(classes) > len(rows):
        return rows
    return np.asarray(rows - (np.bincount(codes, rows) / np.bincount(codes))[codes])


def _is_sorted_by_a_result(lead: Lead) -> bool:
    scores = _sample_scores(lead)
    if len(scores) == 2:
        scores = [*scores, scores[1] - scores[0], np.abs(scores[1] - scores[0])]
    steps = (np.diff(one[np.isfinite(one)]) for one in scores)
    return any(one.any() and ((one >= 0).all() or (one <= 0).all()) for one in steps)


def _in_file_order(task: Task) -> Task:
    return replace(task, samples=replace(task.samples, time=Texts(map(str, range(len(task.samples))))))
