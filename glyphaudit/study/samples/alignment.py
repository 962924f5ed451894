"""Work out the expected samples, and find each run's rows among them."""

from dataclasses import replace

import numpy as np

from glyphaudit.core import SET_ASIDE, UNKNOWN, Diagnostics, Flags, Index, Run, Samples, Task
from glyphaudit.meaning import ids as id_columns
from glyphaudit.meaning import selection
from glyphaudit.metrics import registry
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan, where_columns
from glyphaudit.model.words import canonical, count, listing
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.scores import score_columns
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import OWN
from glyphaudit.study import swapped
from glyphaudit.study.samples import attributes, not_available, row_numbers
from glyphaudit.study.samples.splits import check_individuals


def align(runs: list[Run], truth: Run | None, metadata: Table | None, plan: Plan, notes: Diagnostics) -> Task:
    """The task of these runs, with their rows matched to samples.

    A run that cannot be aligned is blocked, and left out of the task.
    """
    runs = row_numbers.beside_truth(runs, truth, plan)
    if plan.samples.unpaired:
        runs = [replace(run, ids=Texts(f"{run.name} {row + 1}" for row in range(len(run)))) for run in runs]
    everyone = [truth, *runs] if truth else runs
    for column in where_columns(plan.samples.where):
        if not any(
            table is not None and table.has(column) for table in (metadata, *(r.table for r in everyone))
        ):
            raise UsageError(f'No file has the column "{column}" that --where names.')
    samples, numbers = _expected(everyone, truth, metadata, plan, notes)
    placed = {}
    for run in everyone:
        sample = numbers[run] if run in numbers else _by_position(run, samples, run is truth, notes)
        if sample is not None:
            placed[run] = replace(run, sample=sample, n_samples=len(samples))
    aligned = {run.name: placed[run] for run in runs if run in placed}
    task = Task(samples, aligned, truth=placed[truth] if truth else None, unpaired=plan.samples.unpaired)
    task = swapped.put_back(task, plan)
    # Rows that disagree under a repeated id have that as their cause, which has its own finding.
    meant = plan.samples.repeats == "mean" or registry.over_attempts(plan.metrics)
    if not meant and any(run.copies.max(initial=0) > 1 for run in aligned.values()):
        notes = replace(notes, findings=[])
    task = replace(task, samples=replace(samples, label=attributes.true_labels(task, plan, notes)))
    task = _without_ignored(not_available.as_blank(task, notes), plan.masks.ignore_label, notes)
    return replace(task, samples=attributes.described(task, plan, notes))


def _expected(
    everyone: list[Run], truth: Run | None, metadata: Table | None, plan: Plan, diagnostics: Diagnostics
) -> tuple[Samples, dict[Run, Index]]:
    """The samples, and each row's sample number in the runs that carry ids.

    The metadata or the truth lists the samples. Without either, they are all the ids that any run holds.
    """
    named = {run: run.ids for run in everyone if run.ids is not None}
    reference, listed = (truth.table, truth.ids) if truth else (None, None)
    if metadata is not None:
        reference, listed = metadata, id_columns.of_metadata(metadata, plan, bool(named), diagnostics)
    columns = [ids for ids in (listed, *named.values()) if ids is not None]
    codes, distinct = _number_ids(columns or [_positions(everyone, truth)])
    if metadata is None and 0 < len(named) < len(everyone):
        _require_one_order(everyone, dict(zip(named, codes[-len(named) :], strict=True)))
    if listed is None:
        return Samples(distinct), dict(zip(named, codes, strict=False))
    own = codes.pop(0)
    if (twice := np.flatnonzero(np.bincount(own) > 1)).size:
        path = everyone[0].path if metadata is None else metadata.path
        raise ReadError(f"gives the id {listing(distinct[twice])} to more than one row", path)
    chosen = np.ones(len(own), bool) if reference is None else _chosen(reference, plan, diagnostics)
    # A recipient may well have labelled only some of the samples.
    may_be_part = metadata is None and truth is not None and truth.path.startswith(OWN)
    place = np.full(len(distinct), SET_ASIDE if may_be_part else UNKNOWN)
    place[own] = np.where(chosen, np.cumsum(chosen) - 1, SET_ASIDE)
    samples = Samples(listed[chosen], metadata_rows=np.flatnonzero(chosen))
    if metadata is not None:
        samples = replace(samples, metadata=metadata, metadata_ids=listed)
        grouped_by = plan.samples.group if split_column(metadata, plan) else None
        check_individuals(metadata, chosen, plan, diagnostics, [grouped_by])
        if column := split_column(metadata, plan):
            splits = split_names(metadata, column)
            samples = replace(samples, split_rows=np.flatnonzero(splits.isin(splits[chosen].distinct())))
    return samples, {run: place[numbers] for run, numbers in zip(named, codes, strict=True)}


def _require_one_order(everyone: list[Run], numbers: dict[Run, Index]) -> None:
    """Raise UsageError if a run without ids must be paired with others whose ids are in different orders."""
    shuffled = [
        run for run, own in numbers.items() if (np.diff(np.unique(own, return_index=True)[1]) < 0).any()
    ]
    if shuffled:
        plain = next(run for run in everyone if run not in numbers)
        raise UsageError(
            f"{plain.path} has no ids, so it pairs by position, but {next(iter(numbers)).path} and "
            f"{shuffled[0].path} do not list the same ids in the same order. Give it ids too."
        )


def _positions(everyone: list[Run], truth: Run | None) -> Texts:
    """Ids for rows that carry none. The references' lines are numbered as an editor numbers them."""
    if truth and isinstance(truth.outputs, Answers) and truth.outputs.is_text:
        return Texts(map(str, range(1, len(truth) + 1)))
    return Texts(map(str, range(len(everyone[bool(truth)]))))


def _number_ids(columns: list[Texts]) -> tuple[list[Index], Texts]:
    """A number for each id, in order of first appearance across all the columns."""
    # Most files list the same ids in the same order, and hashing them is the costliest step of a large audit.
    unlike = {i: ids for i, ids in enumerate(columns) if i == 0 or not ids.arrow.equals(columns[0].arrow)}
    codes, distinct = Texts.concat(list(unlike.values())).factorize()
    ends = np.cumsum([len(ids) for ids in unlike.values()])
    parts = dict(zip(unlike, np.split(codes, ends[:-1]), strict=True))
    return [parts.get(i, parts[0]) for i in range(len(columns))], distinct


def _chosen(table: Table, plan: Plan, diagnostics: Diagnostics) -> Flags:
    chosen = selection.subset(table, plan.samples.where, diagnostics)
    if plan.samples.split:
        splits = split_names(table, plan.samples.split)
        chosen &= splits == plan.samples.evaluate.casefold()
        if not chosen.any():
            held = listing(sorted(splits.distinct()))
            raise ReadError(f'has no row in the split "{plan.samples.evaluate}"; it has {held}', table.path)
    return chosen


def split_column(table: Table, plan: Plan) -> str | None:
    """The column of splits that the plan declares, or else the one that `--where split=test` names."""
    column = plan.samples.split or next(
        (n for n in where_columns(plan.samples.where) if canonical(n) == "split"), None
    )
    return column if column and table.has(column) else None


def split_names(table: Table, column: str) -> Texts:
    return table.names(column).map(str.casefold)


def _by_position(run: Run, samples: Samples, is_truth: bool, diagnostics: Diagnostics) -> Index | None:
    if (places := samples.rows_in(len(run))) is not None:
        sample = np.full(len(run), SET_ASIDE)
        sample[places] = np.arange(len(samples))
        if not is_truth:
            diagnostics.infer("rows that carry no ids are paired by position")
        return sample
    error = ReadError(
        f"has {count(len(run), 'row')} and no ids, "
        f"so it cannot be paired with {count(len(samples), 'sample')}{_blank_ending(run, len(samples))}",
        run.path,
        "Export one row for each sample, or add ids."
        + (
            " If the rows are independent measurements, as timings are, give --unpaired."
            if score_columns(run)
            else ""
        ),
    )
    if is_truth:
        raise error
    diagnostics.add(
        "pairing.rows.length",
        str(error),
        path=run.path,
        variants=(run.name,),
        expected=str(len(samples)),
        found=str(len(run)),
        remedy=error.remedy,
    )
    diagnostics.blocked[run.name] = error
    return None


def _blank_ending(run: Run, n_samples: int) -> str:
    """Words to add where the surplus rows are blank lines at the end of a text file; otherwise ""."""
    texts = run.outputs.texts if isinstance(run.outputs, Answers) else None
    if texts is None or len(texts) <= n_samples or (texts[n_samples:] != "").any():
        return ""
    return f": it ends with {count(len(texts) - n_samples, 'blank line')} too many"


def _without_ignored(task: Task, label: int | None, diagnostics: Diagnostics) -> Task:
    samples = task.samples
    if samples.label is None or label is None:
        return task
    diagnostics.use("ignore_label")
    if (keep := samples.label != str(label)).all():
        return task
    if not keep.any():
        raise UsageError(f"--ignore-label {label} leaves no sample.")
    diagnostics.relax(f"samples whose true label is {label} are ignored")
    return task.among(keep)
