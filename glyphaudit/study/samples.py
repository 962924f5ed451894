"""Build the table of expected samples, and find each variant's rows in it."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import count, listing
from glyphaudit.readers import cells
from glyphaudit.readers.table import Table, fold
from glyphaudit.readers.texts import Texts
from glyphaudit.study import columns
from glyphaudit.study.records import SET_ASIDE, UNKNOWN, Fault, Flags, Index, Notebook, Rows, SampleTable


def numbered(values: Texts) -> tuple[Index, Texts]:
    """Numbers for the distinct values in sorted order, so that row order never changes a resample."""
    return values.factorize(sort=True)


def _number_ids(columns_of_ids: Sequence[Texts]) -> tuple[list[Index], Texts]:
    """Numbers in order of first appearance, across all the columns."""
    codes, distinct = Texts.concat(columns_of_ids).factorize()
    return np.split(codes, np.cumsum([len(ids) for ids in columns_of_ids])[:-1]), distinct


def align(
    variants: list[Rows], truth: Rows | None, metadata: Table | None, plan: Plan, notebook: Notebook
) -> SampleTable:
    """Sets `sample` on the truth and every variant.

    A variant that cannot be aligned is removed from the list.
    """
    everyone = [*([truth] if truth else []), *variants]
    named = [rows for rows in everyone if rows.ids is not None]
    reference = metadata if metadata is not None else truth.table if truth and truth.ids is not None else None
    reference_ids = truth.ids if truth else None
    if metadata is not None:
        reference_ids = _metadata_ids(metadata, plan, bool(named), notebook)
    listed = [ids for ids in (reference_ids, *(rows.ids for rows in named)) if ids is not None]
    codes, distinct = _number_ids(listed or [Texts(map(str, range(variants[0].n)))])
    samples = SampleTable(
        distinct, metadata=metadata, metadata_ids=reference_ids if metadata is not None else None
    )
    place = np.arange(len(distinct))
    if reference_ids is not None:
        own = codes.pop(0)
        if (twice := np.flatnonzero(np.bincount(own) > 1)).size:
            path = metadata.path if metadata is not None else everyone[0].path
            raise ReadError(f"gives the id {listing(distinct[twice])} to more than one row", path)
        chosen = _chosen(reference, plan, notebook) if reference is not None else np.ones(len(own), bool)
        place = np.full(len(distinct), UNKNOWN)
        place[own] = np.where(chosen, np.cumsum(chosen) - 1, SET_ASIDE)
        samples.ids, samples.metadata_rows = reference_ids[chosen], np.flatnonzero(chosen)
    if metadata is not None and (column := split_column(metadata, plan)):
        splits = split_names(metadata, column)
        samples.split_rows = np.flatnonzero(splits.isin(splits[np.asarray(samples.metadata_rows)]))
    for rows, numbers in zip(named, codes, strict=False):
        rows.sample = place[numbers]
    for rows in everyone:
        if rows.ids is None and not _by_position(rows, samples, rows is truth, notebook):
            variants[:] = [other for other in variants if other is not rows]
    tables = [rows for rows in everyone if rows.table is not None and len(rows.sample)]
    for column in plan.samples.where:
        if not any(
            table is not None and table.has(column) for table in (metadata, *(r.table for r in tables))
        ):
            raise UsageError(f'No file has the column "{column}" that --where names.')
    # Rows that disagree under a repeated id have that as their cause, which has its own finding.
    repeated = plan.samples.repeats == "error" and any(
        r.copies(len(samples)).max(initial=0) > 1 for r in variants
    )
    own_notes = replace(notebook, faults=[]) if repeated else notebook
    samples.label = _labels(samples, truth, variants, plan, own_notes)
    _set_ignored_aside(samples, everyone, plan.masks.ignore_label, notebook)
    _describe(samples, tables, variants, plan, own_notes)
    return samples


def _set_ignored_aside(
    samples: SampleTable, everyone: list[Rows], label: int | None, notebook: Notebook
) -> None:
    if samples.label is None or label is None or (keep := samples.label != str(label)).all():
        return
    if not keep.any():
        raise UsageError(f"--ignore-label {label} leaves no sample.")
    notebook.drop(f"samples whose true label is {label} are ignored")
    place = np.where(keep, np.cumsum(keep) - 1, SET_ASIDE)
    for rows in everyone:
        rows.sample = rows.by_row(place, rows.sample)
    samples.ids, samples.label = samples.ids[keep], samples.label[keep]
    samples.metadata_rows = None if samples.metadata_rows is None else samples.metadata_rows[keep]


def _metadata_ids(metadata: Table, plan: Plan, needed: bool, notebook: Notebook) -> Texts:
    given = plan.samples.metadata_id or (
        plan.samples.id if plan.samples.id and metadata.has(plan.samples.id) else None
    )
    name = columns.id_column(metadata, plan, given, "--metadata-id", notebook)
    if name is None and needed:
        columns.choose("sample id", "--metadata-id", metadata, [])
    return columns.read_ids(metadata, name) if name else Texts(map(str, range(len(metadata))))


def _chosen(table: Table, plan: Plan, notebook: Notebook) -> Flags:
    chosen = columns.subset(table, plan.samples.where, notebook)
    if plan.samples.split:
        splits = split_names(table, plan.samples.split)
        chosen &= splits == plan.samples.evaluate.casefold()
        if not chosen.any():
            held = listing(sorted(set(splits)))
            raise ReadError(f'has no row in the split "{plan.samples.evaluate}"; it has {held}', table.path)
    return chosen


def split_column(table: Table, plan: Plan) -> str | None:
    """The declared one, or else the one that `--where split=test` names."""
    column = plan.samples.split or next((name for name in plan.samples.where if fold(name) == "split"), None)
    return column if column and table.has(column) else None


def split_names(table: Table, column: str) -> Texts:
    return table.names(column).map(str.casefold)


def _by_position(rows: Rows, samples: SampleTable, truth: bool, notebook: Notebook) -> bool:
    places = samples.rows_in(rows.n)
    if places is None:
        cause = (
            f"has {count(rows.n, 'row')} and no ids, "
            f"so it cannot be paired with {count(len(samples), 'sample')}"
        )
        remedy = "Export one row for each sample, or add ids."
        if truth:
            raise ReadError(cause, rows.path, remedy)
        notebook.faults.append(
            Fault(
                "pairing.rows.length",
                f"{rows.path} {cause}",
                rows.path,
                (rows.name,),
                (),
                str(len(samples)),
                str(rows.n),
                remedy,
            )
        )
        notebook.blocked[rows.name] = ReadError(cause, rows.path)
        return False
    rows.sample = np.full(rows.n, SET_ASIDE)
    rows.sample[places] = np.arange(len(samples))
    if not truth:
        notebook.infer("rows that carry no ids are paired by position")
    return True


def _merged(samples: SampleTable, what: str, sources: list[tuple[Rows, Texts]], notebook: Notebook) -> Texts:
    """One value for each sample, from the first row that gives it. Rows that disagree are a fault."""
    origin, start = np.zeros(len(samples), np.intp), 1
    lacking, checked = np.ones(len(samples), bool), []
    for rows, values in sources:
        held = np.flatnonzero(rows.sample >= 0)
        new = held[lacking[rows.sample[held]]]
        new = new[values[new] != ""][::-1]
        origin[rows.sample[new]] = start + new
        start += len(values)
        was_lacking = int(lacking.sum())
        lacking[rows.sample[new]] = False
        # A source whose every row filled a sample of its own cannot disagree.
        checked += [] if was_lacking - lacking.sum() == len(held) else [(rows, values, held)]
    merged = Texts.concat([Texts([""]), *(values for _, values in sources)])[origin]
    for rows, values, held in checked:
        wrong = held[merged[rows.sample[held]] != values[held]]
        wrong = wrong[values[wrong] != ""]
        wrong = wrong[[not cells.same_value(merged[rows.sample[row]], values[row]) for row in wrong]]
        if wrong.size:
            first = wrong[0]
            notebook.faults.append(
                Fault(
                    "pairing.agreement.values",
                    f"{rows.name} gives {count(len(wrong), 'sample')} another {what} than "
                    f"{sources[0][0].name} does",
                    rows.path,
                    samples=samples.names(np.unique(rows.sample[wrong])),
                    expected=f"{merged[rows.sample[first]]} for {samples.ids[rows.sample[first]]}",
                    found=values[first],
                    subject=f"{what} of {rows.name}",
                )
            )
    return merged


def _column(samples: SampleTable, name: str, tables: list[Rows], notebook: Notebook) -> Texts:
    if name in samples.columns:
        return samples.columns[name]
    metadata = samples.metadata
    sources = [(r, r.table.names(name)) for r in tables if r.table is not None and r.table.has(name)]
    if metadata is not None and (metadata.has(name) or not sources):
        values = metadata.names(name)[np.asarray(samples.metadata_rows)]
    elif sources:
        values = _merged(samples, name, sources, notebook)
    else:
        held = (
            listing(dict.fromkeys(title for r in tables if r.table for title in r.table.header), 40) or "none"
        )
        raise UsageError(
            f'No file has the column "{name}"; the columns are {held}. --metadata FILE can add it.'
        )
    samples.columns[name] = values
    return values


def _describe(
    samples: SampleTable, tables: list[Rows], variants: list[Rows], plan: Plan, notebook: Notebook
) -> None:
    spec = plan.samples
    groups = None
    epochs = [(rows, rows.run.groups) for rows in variants if rows.run and rows.run.groups is not None]
    if spec.group:
        groups, samples.unit = _column(samples, spec.group, tables, notebook), spec.group
    elif spec.group_pattern:
        groups, samples.unit = captured(samples.ids, spec.group_pattern), "group"
    elif epochs:
        groups = _merged(samples, "sample", epochs, notebook)
        groups = Texts.where(groups == "", samples.ids, groups)
        notebook.infer("the epochs of a sample form one unit")
    if groups is not None:
        if (blank := groups == "").any():
            path = samples.metadata.path if samples.metadata is not None else variants[0].path
            raise ReadError(f"gives no {samples.unit} for {listing(samples.names(blank))}", path)
        samples.groups, samples.group_names = numbered(groups)
    for name in filter(None, (spec.strata, spec.view, spec.by)):
        _column(samples, name, tables, notebook)
    if spec.strata:
        samples.strata = numbered(samples.columns[spec.strata])[0]


def captured(ids: Texts, pattern: str) -> Texts:
    search = re.compile(pattern).search
    matches = [search(one) for one in ids.tolist()]
    if None in matches:
        raise UsageError(f'The group pattern "{pattern}" does not match the id {ids[matches.index(None)]}.')
    return Texts(match[1 if match.groups() else 0] or "" for match in matches if match)


def _labels(
    samples: SampleTable, truth: Rows | None, variants: list[Rows], plan: Plan, notebook: Notebook
) -> Texts | None:
    if not any(rows.prediction is not None or rows.class_scores is not None for rows in variants):
        return None
    sources = [(rows, rows.label) for rows in variants if rows.label is not None]
    metadata, name = samples.metadata, plan.results.label
    if truth and truth.class_scores is not None:
        if not ((truth.class_scores == 1).sum(1) == 1).all() or truth.class_scores.sum() != truth.n:
            raise UsageError(
                f"{truth.path} holds several values a row. glyphaudit scores one label or value a sample; "
                "for anything else, give it a table with each sample's score."
            )
        sources.insert(0, (truth, Texts(map(str, truth.class_scores.argmax(1)))))
    elif truth and truth.prediction is not None:
        sources.insert(0, (truth, truth.prediction))
    elif metadata is not None and (
        metadata.has(name) if name else not sources or columns.has_label(metadata)
    ):
        labels = cells.labels(metadata.column(columns.label_column(metadata, plan, [], notebook)))
        reference = Rows(metadata.path, (metadata.path,), len(samples), sample=np.arange(len(samples)))
        sources.insert(0, (reference, labels[np.asarray(samples.metadata_rows)]))
    if not sources:
        where = f'No file has the label column "{name}". ' if name else ""
        raise UsageError(
            f"{where}Predictions need the truth: give --truth PATH, or --label COL with --metadata FILE."
        )
    return _merged(samples, "true label", sources, notebook)
