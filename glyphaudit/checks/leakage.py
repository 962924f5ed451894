"""Has the model seen its test set?"""

import numpy as np

from glyphaudit.checks.context import Context
from glyphaudit.checks.rule import Sheet, rule
from glyphaudit.model import Census
from glyphaudit.model.words import count, listing
from glyphaudit.readers.table import fold
from glyphaudit.readers.texts import Texts
from glyphaudit.study.records import Index, Part
from glyphaudit.study.samples import captured, numbered, split_column, split_names


def _splits(context: Context, part: Part) -> Texts | None:
    table = part.samples.metadata
    column = split_column(table, context.study.plan) if table is not None else None
    return split_names(table, column) if table is not None and column else None


def _all_groups(context: Context, part: Part) -> Texts | None:
    spec, table, ids = context.study.plan.samples, part.samples.metadata, part.samples.metadata_ids
    if table is not None and spec.group and table.has(spec.group):
        return table.names(spec.group)
    return captured(ids, spec.group_pattern) if spec.group_pattern and ids is not None else None


def _census(part: Part, split: str, groups: Index | None, samples: int, evaluated: bool) -> Census:
    sizes = np.ones(1, int) if groups is None else np.unique(groups, return_counts=True)[1]
    units = samples if groups is None else len(sizes)
    return Census(
        part=part.name,
        split=split,
        samples=samples,
        groups=units,
        smallest_group=int(sizes.min()),
        largest_group=int(sizes.max()),
        evaluated=evaluated,
    )


@rule(
    "pairing.leakage",
    "Nothing of the test set is in another split",
    remedy="Split by group, remove the copies, and train again.",
    idle="no splits are declared with groups or inputs",
    needs=("variants",),
    contradicts="pairing",
)
def leakage(context: Context, sheet: Sheet) -> None:
    """A group that lies in two splits, or a test input with an exact copy in train or val, means that the
    model was tested on what it had seen, and so do result rows that are marked "train".
    Equal inputs under different test ids are a note.
    """
    for part in context.study.evaluations:
        _own_splits(context, sheet, part)
        samples, splits = part.samples, _splits(context, part)
        ids, own = samples.metadata_ids, samples.metadata_rows
        if splits is None or ids is None or own is None or samples.metadata is None:
            context.census.append(_census(part, "all", samples.groups, len(samples), True))
            _copies(sheet, part, None, set())
            continue
        groups = _all_groups(context, part)
        codes, names = numbered(groups) if groups is not None else (None, None)
        for split in dict.fromkeys(splits.tolist()):
            inside = splits == split
            context.census.append(
                _census(
                    part,
                    split,
                    None if codes is None else codes[inside],
                    int(inside.sum()),
                    split in splits[own],
                )
            )
        leaked: set[str] = set()
        if codes is not None and names is not None:
            sheet.examined += len(names)
            spread = sum(np.bincount(codes, splits == split) > 0 for split in set(splits.tolist()) - {""}) > 1
            if (shared := np.asarray(spread & (names != ""))).any():
                leaked = set(ids[shared[codes]].tolist())
                sheet.error(
                    "pairing.leakage.groups",
                    f"{samples.unit} {listing(names[shared])} "
                    f"{'lies' if shared.sum() == 1 else 'lie'} in more than one split: "
                    f"{listing(sorted(set(splits[shared[codes]])))}",
                    path=samples.metadata.path,
                    samples=tuple(ids[shared[codes]].tolist()),
                    subject=part.name,
                )
        _copies(sheet, part, splits, leaked)


def _own_splits(context: Context, sheet: Sheet, part: Part) -> None:
    """A column `split` in the result files themselves."""
    held = {
        rows.name: split_names(rows.table, "split")[rows.sample >= 0]
        for rows in part.rows.values()
        if rows.table is not None and rows.table.has("split") and not rows.run
    }
    kinds = {name: set(splits.tolist()) for name, splits in held.items()}
    sheet.examined += sum(map(len, held.values()))
    trained = [name for name, own in kinds.items() if own & {"train", "training"}]
    if trained and fold(context.study.plan.samples.by or "") != "split":
        everything = set[str]().union(*kinds.values())
        sheet.add(
            "error" if len(everything) > 1 else "warning",
            "pairing.leakage.training-rows",
            f"The audited rows of {listing(trained)} include training rows: "
            f'"split" holds {listing(sorted(everything))}',
            path=part.rows[trained[0]].path,
            variants=tuple(trained),
            remedy="Keep the test rows with --where split=test.",
            subject=part.name,
        )


def _copies(sheet: Sheet, part: Part, splits: Texts | None, told: set[str]) -> None:
    samples = part.samples
    stacks = {rows.inputs.ref: rows.inputs for rows in part.rows.values() if rows.inputs}
    seen: dict[int, str] = {}
    if splits is not None and samples.array_rows is not None and samples.metadata_ids is not None:
        elsewhere = np.flatnonzero(~np.isin(splits, list(set(splits[np.asarray(samples.metadata_rows)]))))
        for stack in stacks.values():
            if len(stack) == len(splits):
                sums = stack.checksums[samples.array_rows[elsewhere]].tolist()
                seen |= {
                    s: f"{samples.metadata_ids[r]} ({splits[r]})"
                    for s, r in zip(sums, elsewhere, strict=True)
                    if s
                }
    for ref, stack in stacks.items():
        if (places := samples.rows_in(len(stack))) is None:
            continue
        sums = stack.checksums[places].tolist()
        sheet.examined += len(sums) * bool(seen)
        if copied := [row for row, one in enumerate(sums) if one in seen and samples.ids[row] not in told]:
            told |= set(samples.ids[copied].tolist())
            sheet.error(
                "pairing.leakage.copies",
                f"{count(len(copied), 'test input')} in {ref} "
                f"{'has an exact copy' if len(copied) == 1 else 'have exact copies'} in another "
                "split",
                path=ref,
                samples=tuple(samples.ids[copied].tolist()),
                found=listing((f"{samples.ids[row]} = {seen[sums[row]]}" for row in copied), 3),
                subject=part.name,
            )
        _, inverse, times = np.unique(stack.checksums[places], return_inverse=True, return_counts=True)
        if (twins := (times[inverse] > 1) & (stack.checksums[places] != 0)).any():
            sheet.note(
                "pairing.leakage.duplicate-inputs",
                f"{ref} holds the same content under different ids, in {count(int(twins.sum()), 'sample')}",
                path=ref,
                samples=samples.names(twins),
                remedy="Put copies in one group, so that they count as one unit.",
                subject=part.name,
            )
    for rows in list(part.rows.values())[:1]:
        if (
            rows.run
            and rows.run.groups is None
            and (twice := rows.n - len(set(rows.run.questions.tolist())))
            and all(rows.run.questions)
        ):
            sheet.note(
                "pairing.leakage.duplicate-documents",
                f"{count(twice, 'document')} of {part.task} repeat another under a different id",
                remedy="They are paired by id and count as separate units.",
                subject=part.name,
            )
