"""A task's rows as tables of text, which are made a row at a time."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import UNKNOWN, Run, Task
from glyphaudit.evidence.records import Listing
from glyphaudit.evidence.samples import row_fields, score_text
from glyphaudit.model import Finding


def side_by_side(task: Task, findings: Sequence[Finding] = ()) -> Listing:
    """A row for each expected sample and each stray row. Those that `findings` name are marked too."""
    samples, n = task.samples, len(task.samples)
    copies = {name: run.copies for name, run in task.runs.items()}
    strays = [
        (r.name, i, r.ids[i])
        for r in task.runs.values()
        if r.ids is not None
        for i in np.flatnonzero(r.sample == UNKNOWN)
    ]
    wrong = {name: (copies[name] != 1) | ~task.present(name) for name in task.runs}
    explained = np.logical_or.reduce([np.zeros(n, bool), *wrong.values()])
    marked, blamed = explained.copy(), dict(wrong)
    for finding in findings:
        named = named_by(task, finding)
        marked |= named
        # A finding may name several variants. Where the rows show which is at fault, only that one is.
        unexplained = named & ~explained
        for name in set(finding.variants) & set(blamed):
            blamed[name] = blamed[name] | unexplained

    def faulty(position: int) -> list[str]:
        if position >= n:
            return [strays[position - n][0]]
        return [name for name, flags in blamed.items() if flags[position]]

    first = task.first.first_rows
    row_numbers = any(
        ((run.first_rows != first) & (run.first_rows >= 0) & (first >= 0)).any() for run in task.runs.values()
    )
    whole = {name: _whole_numbers(task, name) for name in task.runs}

    def texts(rows: slice) -> list[list[str]]:
        own, extra = (
            slice(min(rows.start, n), min(rows.stop, n)),
            strays[max(0, rows.start - n) : max(0, rows.stop - n)],
        )
        shared = [values[own].tolist() + [""] * len(extra) for values in samples.columns.values()]
        runs = [
            _placed(task, name, own, row_numbers, whole[name])
            + [f"#{place + 1} extra" if owner == name else "" for owner, place, _ in extra]
            for name in task.runs
        ]
        return [samples.ids[own].tolist() + [stray for *_, stray in extra], *runs, *shared]

    return Listing(
        ("seed" if task.seeds else "id", *task.runs, *samples.columns),
        n + len(strays),
        lambda position: [column[0] for column in texts(slice(position, position + 1))],
        np.r_[marked, np.ones(len(strays), bool)],
        np.r_[np.arange(n), np.full(len(strays), -1)],
        task.name,
        faulty,
        texts,
        tuple(task.runs),
        row_numbers,
    )


def as_filed(task: Task, run: Run, chosen: NDArray[np.intp]) -> Listing:
    def fields(sample: int) -> dict[str, str]:
        place, predictions = int(run.first_rows[sample]), task.predictions.get(run.name)
        own = {"id": task.samples.ids[sample], "row": f"#{place + 1}"} | row_fields(task, run, sample)
        return own | (predictions.recomputed(place) if predictions and place >= 0 else {})

    first = [fields(sample) for sample in chosen[:50]]
    keys = dict.fromkeys(key for own in first for key in own)
    echoes = {key for key in keys if key != "id" and all(own.get(key) == own["id"] for own in first)}
    # What only says which sample this is goes last, so that the values at fault are in sight.
    columns = tuple(sorted(keys, key=lambda key: key in echoes or key in task.samples.columns))

    def row(position: int) -> list[str]:
        own = fields(chosen[position])
        return [own.get(column, "") for column in columns]

    return Listing(columns, len(chosen), row, np.ones(len(chosen), bool), chosen, task.name)


def _whole_numbers(task: Task, name: str) -> bool:
    """Whether a run's scores need no decimals, as with right and wrong."""
    main = task.main_scores(name)
    return main is not None and main.values is not None and not (main.values[main.present] % 1).any()


def _placed(task: Task, name: str, samples: slice, row_numbers: bool, whole: bool) -> list[str]:
    """For each sample, its first score in a run as text, or a mark that the run has no row or several."""
    run = task.runs[name]
    copies, rows = run.copies[samples].tolist(), run.first_rows[samples].tolist()
    values = main.values if (main := task.main_scores(name)) else None
    if values is None:
        cells = [f"#{row + 1}" for row in rows]
    else:
        cells = [
            f"{v:.0f}" if whole and math.isfinite(v) else score_text(v) for v in values[samples].tolist()
        ]
        if row_numbers:
            cells = [f"#{row + 1} {cell}" for row, cell in zip(rows, cells, strict=True)]
    return [
        cell if times == 1 else f"{times} rows" if times else "missing"
        for times, cell in zip(copies, cells, strict=True)
    ]


def named_by(task: Task, finding: Finding) -> NDArray[np.bool_]:
    return task.samples.ids.isin(finding.samples)
