"""Boxes and labels, derived again from the arrays that they describe."""

from collections.abc import Sequence

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, finding, term
from glyphaudit.checks.rule import rule
from glyphaudit.core import Run, Task
from glyphaudit.meaning import side_columns
from glyphaudit.model import ReadError
from glyphaudit.model.words import count
from glyphaudit.predictions.masks import Segmentations, stack_of
from glyphaudit.predictions.scores import score_columns
from glyphaudit.readers import cells
from glyphaudit.readers.arrays import boxes
from glyphaudit.readers.arrays.boxes import Boxes
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import attempt


def compare_boxes(
    path: str,
    stated: Boxes,
    derived: Boxes,
    grid: tuple[int, ...],
    ids: Texts,
    variants: tuple[str, ...],
) -> Steps:
    wrong = (np.abs(stated - derived) > 1e-6).any(1) | np.isnan(stated).any(1)
    yield term(
        path,
        "boxes",
        "xyxy, half-open, from the masks",
        f"{wrong.sum()} of {len(wrong)} differ",
        not wrong.any(),
    )
    yield Outcome(examined=len(wrong))
    drawn, (height, width) = ~boxes.is_empty(derived), grid
    causes = {}
    for way, convert in boxes.conventions(height, width).items() if (wrong & drawn).sum() > 1 else ():
        if np.allclose(convert(derived[drawn]), stated[drawn], atol=1e-3):
            causes[
                "convention", f"The boxes in {path} {way}, where zero-based, half-open xyxy is expected"
            ] = wrong & drawn
    if not causes and wrong.sum() > 1 and sorted(stated[wrong].tolist()) == sorted(derived[wrong].tolist()):
        causes[
            "order", f"The boxes in {path} belong to other rows: it and the mask file are in different orders"
        ] = wrong
    marked = boxes.is_empty(stated)
    for (cause, what), rows in {
        ("empty-mask", "a box for an empty mask, where the marker [-1, -1, -1, -1] is expected"): ~drawn,
        ("empty-marker", "the empty-box marker for a mask that has pixels"): marked,
        ("off-grid", "a box off the grid"): (stated < 0).any(1)
        | (stated[:, 2] > width)
        | (stated[:, 3] > height),
        ("no-area", "a box with no area"): (stated[:, 2:] <= stated[:, :2]).any(1),
        ("mismatch", "a box that does not follow from its mask"): wrong,
    }.items():
        if (rest := wrong & rows & ~np.logical_or.reduce([np.zeros_like(wrong), *causes.values()])).any():
            causes[cause, f"{path} has, in {count(int(rest.sum()), 'row')}, {what}"] = rest
    for (cause, message), rows in causes.items():
        first = int(np.argmax(rows))
        expected, found = (f"[{', '.join(f'{v:g}' for v in side[first])}]" for side in (derived, stated))
        yield error(
            f"schema.boxes.{cause}",
            message,
            path=path,
            samples=tuple(ids[rows]),
            expected=f"sample {ids[first]}: {expected}",
            found=found,
            variants=variants,
        )


@rule(
    "schema.boxes",
    "Boxes follow from their masks",
    remedy="Derive each box from its mask: xyxy, zero-based and half-open, or [-1, -1, -1, "
    "-1] for an empty mask.",
    idle="there are no boxes",
    needs=("variants",),
    contradicts="metric",
)
def box_rule(facts: Facts) -> Steps:
    """Each box, predicted or true, is derived again from its mask.

    Where a whole file uses another convention, such as xywh or an inclusive last pixel, the finding names
    it.
    """
    if columns := facts.study.plan.truth.boxes:
        for task in facts.study.evaluations:
            yield from check_true_boxes(task, columns)


def check_true_boxes(task: Task, columns: Sequence[str]) -> Steps:
    """The boxes in these columns of the reference table, against the true masks."""
    samples, truth = task.samples, stack_of(task.truth)
    table, places, ids = samples.metadata, samples.array_rows, samples.metadata_ids
    if table is None or not truth or truth.boxes is None or truth.faults or ids is None:
        return
    if len(truth) != len(table):
        table, places, ids = (
            table.take(np.asarray(samples.metadata_rows)),
            np.arange(len(samples)),
            samples.ids,
        )
    try:
        stated = np.column_stack([table.numbers(column) for column in columns])
    except ReadError as problem:
        yield error("schema.boxes.unreadable", str(problem), path=problem.path)
        return
    yield from compare_boxes(
        table.path, stated, truth.boxes[places], truth.grid, ids, tuple(task.of_kind(Segmentations))
    )


def _check_correct_column(run: Run) -> Steps:
    """A finding where a "correct" column disagrees with the truth and the prediction beside it.

    It checks only predictions that are classes of the truth, since free text may be right without being
    equal.
    """
    table = run.table
    if table is None or run.source or not (found := side_columns.correct_column(table)):
        return
    name, *titles = found
    true, predicted = (cells.labels(table.column(title)) for title in titles)
    classes = set(true.tolist())
    stated = attempt(table.numbers, name)
    if isinstance(stated, ReadError) or not set(predicted.tolist()) <= classes or len(classes) * 2 > len(run):
        return
    yield Outcome(examined=len(run))
    wrong = np.isin(stated, (0, 1)) & (true != "") & (predicted != "") & (stated != (true == predicted))
    if wrong.any():
        yield finding(
            "error" if score_columns(run) else "warning",
            "schema.derived.correct",
            f'In {count(int(wrong.sum()), "row")} of {run.name}, "{name}" does not say whether '
            f'"{titles[1]}" equals "{titles[0]}"',
            path=run.path,
            line=int(table.lines[np.argmax(wrong)]),
            samples=tuple(run.ids[wrong]) if run.ids is not None else (),
            variants=(run.name,),
            remedy="Compute the column again from the predictions.",
        )


@rule(
    "schema.derived",
    "Pixel counts and labels follow from their arrays",
    remedy="Export the rows and the arrays in one run.",
    idle="no file states a pixel count, or labels with their logits",
    needs=("variants",),
    contradicts="metric",
)
def derived(facts: Facts) -> Steps:
    """`fg_pixels` must be the mask's count, and a saved label the largest of its saved logits, and a column
    `correct` must say whether the prediction beside it is the label. If not, they come from different runs.
    """
    yield Outcome(examined=sum(len(run) for run in facts.study.runs if run.spec.logits))
    for run in facts.study.runs:
        yield from _check_correct_column(run)
