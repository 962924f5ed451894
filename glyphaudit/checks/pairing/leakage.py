"""Has the model seen its test set?"""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from glyphaudit.analysis.doubts.leaks import splits_of_rows, training_rows
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, note
from glyphaudit.checks.rule import rule
from glyphaudit.core import Index, Task
from glyphaudit.model import Census
from glyphaudit.model.words import count, listing
from glyphaudit.readers.texts import Texts
from glyphaudit.study.loading.loader import captured
from glyphaudit.study.samples.alignment import split_column, split_names


def _splits(facts: Facts, task: Task) -> Texts | None:
    table = task.samples.metadata
    column = split_column(table, facts.study.plan) if table is not None else None
    return split_names(table, column) if table is not None and column else None


def _all_groups(facts: Facts, task: Task) -> Texts | None:
    spec, table, ids = facts.study.plan.samples, task.samples.metadata, task.samples.metadata_ids
    if table is not None and spec.group and table.has(spec.group):
        return table.names(spec.group)
    return captured(ids, spec.group_pattern, "group") if spec.group_pattern and ids is not None else None


def _count_split(task: Task, split: str, groups: Index | None, samples: int, evaluated: bool) -> Census:
    sizes = np.ones(1, int) if groups is None else np.bincount(groups)
    sizes = sizes[sizes > 0]
    return Census(
        part=task.name,
        split=split,
        samples=samples,
        groups=samples if groups is None else len(sizes),
        smallest_group=int(sizes.min()),
        largest_group=int(sizes.max()),
        evaluated=evaluated,
    )


def census(facts: Facts) -> Iterator[Census]:
    """The number of samples and groups in each split."""
    for task in facts.study.evaluations:
        samples, splits = task.samples, _splits(facts, task)
        if splits is None or samples.metadata_ids is None or samples.metadata_rows is None:
            yield _count_split(task, "all", samples.groups, len(samples), True)
            continue
        groups = _all_groups(facts, task)
        codes = None if groups is None else groups.factorize(sort=True)[0]
        for split in dict.fromkeys(splits.tolist()):
            inside, evaluated = splits == split, split in splits[samples.metadata_rows]
            own = None if codes is None else codes[inside]
            yield _count_split(task, split, own, int(inside.sum()), evaluated)


@rule(
    "pairing.leakage",
    "Nothing of the test set is in another split",
    remedy="Split by group, remove the copies, and train again.",
    idle="no splits are declared with groups or inputs",
    needs=("variants",),
    contradicts="pairing",
)
def leakage(facts: Facts) -> Steps:
    """A group that lies in two splits, or a test input with an exact copy in train or val, means that the
    model was tested on what it had seen, and so do result rows that are marked "train".
    Where no group is declared, a claim is tested again without any patient, speaker or the like who is in
    two splits.
    Equal inputs under different test ids are a note.
    """
    for task in facts.study.evaluations:
        yield from _own_splits(facts, task)
        samples, splits = task.samples, _splits(facts, task)
        if splits is None or (ids := samples.metadata_ids) is None or samples.metadata is None:
            yield from _copies(task, None, set())
            continue
        leaked: set[str] = set()
        if (groups := _all_groups(facts, task)) is not None:
            codes, names = groups.factorize(sort=True)
            yield Outcome(examined=len(names))
            spread = sum(np.bincount(codes, splits == split) > 0 for split in set(splits.tolist()) - {""}) > 1
            if (shared := np.asarray(spread & (names != ""))).any():
                leaked = set(ids[shared[codes]].tolist())
                yield error(
                    "pairing.leakage.groups",
                    f"{samples.unit} {listing(names[shared])} {'lies' if shared.sum() == 1 else 'lie'} in "
                    f"more than one split: {listing(sorted(set(splits[shared[codes]])))}",
                    path=samples.metadata.path,
                    samples=tuple(ids[shared[codes]].tolist()),
                    subject=task.name,
                )
        yield from _copies(task, splits, leaked)


def _own_splits(facts: Facts, task: Task) -> Steps:
    """A finding where the result files hold training rows among others. Only training rows are a doubt."""
    held = splits_of_rows(task, facts.study.plan)
    yield Outcome(examined=sum(len(task.runs[name]) for name in held))
    if (found := training_rows(task, held)) and len(set[str]().union(*held.values())) > 1:
        yield Outcome(findings=(replace(found, severity="error"),))


def _copies(task: Task, splits: Texts | None, told: set[str]) -> Steps:
    samples = task.samples
    stacks = {run.inputs.ref: run.inputs for run in task.runs.values() if run.inputs}
    seen: dict[int, str] = {}
    if splits is not None and samples.array_rows is not None and samples.metadata_ids is not None:
        elsewhere = np.flatnonzero(~np.isin(splits, list(set(splits[np.asarray(samples.metadata_rows)]))))
        for stack in stacks.values():
            if len(stack) == len(splits):
                sums = stack.checksums[samples.array_rows[elsewhere]].tolist()
                for checksum, row in zip(sums, elsewhere, strict=True):
                    seen[checksum] = f"{samples.metadata_ids[row]} ({splits[row]})"
    seen.pop(0, None)  # a constant input, which says nothing about its origin
    for ref, stack in stacks.items():
        if (places := samples.rows_in(len(stack))) is None:
            continue
        sums = stack.checksums[places].tolist()
        yield Outcome(examined=len(sums) if seen else 0)
        if copied := [row for row, one in enumerate(sums) if one in seen and samples.ids[row] not in told]:
            told |= set(samples.ids[copied].tolist())
            yield error(
                "pairing.leakage.copies",
                f"{count(len(copied), 'test input')} in {ref} "
                f"{'has an exact copy' if len(copied) == 1 else 'have exact copies'} in another split",
                path=ref,
                samples=tuple(samples.ids[copied].tolist()),
                found=listing((f"{samples.ids[row]} = {seen[sums[row]]}" for row in copied), 3),
                subject=task.name,
            )
        _, inverse, times = np.unique(stack.checksums[places], return_inverse=True, return_counts=True)
        if (twins := (times[inverse] > 1) & (stack.checksums[places] != 0)).any():
            yield note(
                "pairing.leakage.duplicate-inputs",
                f"{ref} holds the same content under different ids, in {count(int(twins.sum()), 'sample')}",
                path=ref,
                samples=samples.names(twins),
                remedy="Put copies in one group, so that they count once.",
                subject=task.name,
            )
