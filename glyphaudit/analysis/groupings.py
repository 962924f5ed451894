"""Look for undeclared groups of samples, in columns of unknown meaning and in prefixes of the ids."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from msgspec import Struct

from glyphaudit.analysis.leads import Lead
from glyphaudit.core import Index, Task
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import canonical
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.clusters import FEWEST_LEVELS, MOST_LEVELS_PER_SAMPLE

_SEPARATOR, _PART = "[-_/:#. ]", "[^-_/:#. ]*"
_PREFIXES = (
    f"^({_PART}){_SEPARATOR}",
    *(f"^({_PART}(?:{_SEPARATOR}{_PART}){{{more}}}){_SEPARATOR}" for more in range(1, 12)),
    f"^(.*){_SEPARATOR}",
)
"""Patterns for the prefixes to try: an id's first part, its first few parts, and all but its last."""
_FEWEST_FOR_A_NOTE, _IDS_LOOKED_AT = 3, 5000


class Grouping(Struct, frozen=True, eq=False, dict=True):
    """A way to group a task's samples."""

    name: str
    by_task: dict[str, Texts]
    """Each sample's group, by the name of its task."""
    options: dict[str, str]

    @cached_property
    def codes(self) -> Index:
        parts = list(self.by_task.values())
        return (parts[0] if len(parts) == 1 else Texts.concat(parts)).factorize()[0]

    @cached_property
    def n_values(self) -> int:
        return int(self.codes.max()) + 1


def groupings_of(plan: Plan, task: Task) -> list[Grouping]:
    """The groupings to try: each unknown column that all pooled tasks have, and each prefix of the ids."""
    spec, sources = plan.samples, task.sources
    known = {canonical(name or "") for name in (spec.group, spec.strata, spec.view, *names(spec.ignore))}
    held = [one.samples.columns | one.samples.unknown for one in sources]
    found = [
        Grouping(name, {one.name: own[name] for one, own in zip(sources, held, strict=True)}, {"group": name})
        for name in held[0]
        if canonical(name) not in known and all(name in own for own in held)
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
            found.append(Grouping("id prefix", by_task, {"group_pattern": pattern}))
    return found


def _some_ids(ids: Texts) -> Texts:
    """A sample of the ids, taken as neighbouring pairs so that a prefix that repeats shows in it."""
    starts = np.arange(0, len(ids) - 1, max(2, 2 * len(ids) // _IDS_LOOKED_AT))
    return ids[np.concatenate([starts, starts + 1])]


def _prefixes(ids: Texts, pattern: str) -> Texts | None:
    """The prefix that `pattern` finds in each id, or None if some id has none."""
    matches = pc.extract_regex(ids.arrow, pattern.replace("^(", "^(?P<prefix>", 1))
    return None if matches.null_count else Texts(matches.field("prefix"))


def likeliest_group(lead: Lead, columns: list[Grouping]) -> Grouping | None:
    """Of the groupings under which the claim would no longer hold, the one with the widest interval."""
    target, suspects = lead.estimand, []
    for column in columns:
        codes = column.codes if target.keep.all() else column.codes[target.keep]
        if not _FEWEST_FOR_A_NOTE <= column.n_values <= MOST_LEVELS_PER_SAMPLE * target.n_units:
            continue
        if target.groups is not None and not _is_constant_within(codes, target.groups):
            continue
        levels = lead.by_level(codes)
        if not levels or not levels.undo_the_lead(lead.level, target.noise) or _is_truth(column, target.task):
            continue
        if lead.plain and levels.move_together(lead.plain, len(columns)):
            suspects.append((column.n_values >= FEWEST_LEVELS, levels.fit.se, column))
    # A column with enough values for a doubt comes before one that only gets a note.
    return max(suspects, key=lambda suspect: suspect[:2])[2] if suspects else None


def _is_constant_within(codes: Index, groups: Index) -> bool:
    of_group = np.zeros(groups.max() + 1, np.intp)
    of_group[groups] = codes
    return np.array_equal(of_group[groups], codes)


def _is_truth(column: Grouping, task: Task) -> bool:
    """Whether the groups are just the true classes, which are fixed and so no sample of groups."""
    labels = task.samples.label
    return labels is not None and np.array_equal(labels.factorize()[0], column.codes)
