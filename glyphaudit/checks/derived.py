"""Boxes, pixel counts and labels, derived again from the arrays that they describe."""

import numpy as np

from glyphaudit.checks.context import Context
from glyphaudit.checks.rule import Sheet, rule
from glyphaudit.metrics import boxes
from glyphaudit.metrics.boxes import Boxes
from glyphaudit.model import ReadError
from glyphaudit.model.words import count
from glyphaudit.readers import artifact, cells
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import attempt
from glyphaudit.study.columns import answers
from glyphaudit.study.plans import builtin_plan
from glyphaudit.study.records import Rows
from glyphaudit.study.scans import MaskStack


def _artifacts(context: Context) -> list[tuple[Rows, artifact.Artifact, MaskStack]]:
    usable = [rows for rows in context.study.variants if not context.in_error([rows.name], ["schema.masks"])]
    return [(rows, rows.artifact, rows.stack) for rows in usable if rows.artifact and rows.stack]


def _compare_boxes(
    sheet: Sheet,
    path: str,
    stated: Boxes,
    derived: Boxes,
    grid: tuple[int, ...],
    ids: Texts,
    variants: tuple[str, ...],
) -> None:
    wrong = (np.abs(stated - derived) > 1e-6).any(1) | np.isnan(stated).any(1)
    sheet.context.record(
        path,
        "boxes",
        "xyxy, half-open, from the masks",
        f"{wrong.sum()} of {len(wrong)} differ",
        not wrong.any(),
    )
    sheet.examined += len(wrong)
    drawn, (height, width) = ~boxes.is_empty(derived), grid
    causes = {}
    for way, convert in boxes.conventions(height, width).items() if (wrong & drawn).sum() > 1 else ():
        if np.allclose(convert(derived[drawn]), stated[drawn], atol=1e-3):
            causes["convention", f"The boxes in {path} {way}"] = wrong & drawn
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
        sheet.error(
            f"schema.boxes.{cause}",
            message,
            path=path,
            samples=tuple(ids[rows]),
            expected=f"{expected} for {ids[first]}",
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
def box_rule(context: Context, sheet: Sheet) -> None:
    """Each box, predicted or true, is derived again from its mask.

    Where a whole file uses another convention, such as xywh or an inclusive last pixel, the finding names
    it.
    """
    for rows, found, stack in _artifacts(context):
        if found.bbox_convention and "xyxy" not in found.bbox_convention.lower():
            message = (
                f'{rows.path} declares the bbox_convention "{found.bbox_convention}", '
                "and the format's is xyxy"
            )
            sheet.warn("schema.boxes.declared-convention", message, path=rows.path, variants=(rows.name,))
        if stack.boxes is not None and rows.ids is not None:
            stated = np.array([row.bbox for row in found.predictions])
            _compare_boxes(sheet, rows.path, stated, stack.boxes, stack.grid, rows.ids, (rows.name,))
    planned = context.study.plan.truth.boxes
    columns = planned or builtin_plan().truth.boxes or ()
    for part in context.study.evaluations:
        samples, truth = part.samples, part.truth.stack if part.truth else None
        table = samples.metadata
        if table is None or not truth or truth.boxes is None or truth.faults or samples.metadata_ids is None:
            continue
        if not planned and not (_artifacts(context) and all(map(table.has, columns))):
            continue
        places, ids = samples.array_rows, samples.metadata_ids
        if len(truth) != len(table):
            table, places, ids = (
                table.take(np.asarray(samples.metadata_rows)),
                np.arange(len(samples)),
                samples.ids,
            )
        try:
            stated = np.column_stack([table.numbers(column) for column in columns])
        except ReadError as error:
            sheet.error("schema.boxes.unreadable", str(error), path=error.path)
            continue
        _compare_boxes(sheet, table.path, stated, truth.boxes[places], truth.grid, ids, tuple(part.masks))


def _check_correct_column(sheet: Sheet, rows: Rows) -> None:
    """Only where predictions are classes of the truth: free text may be right without being equal."""
    table = rows.table
    name = next((name for name in ("correct", "is_correct") if table is not None and table.has(name)), None)
    if table is None or name is None or rows.run or not (titles := answers(table)):
        return
    true, predicted = (cells.labels(table.column(title)) for title in titles)
    classes = set(true.tolist())
    stated = attempt(table.numbers, name)
    if isinstance(stated, ReadError) or not set(predicted.tolist()) <= classes or len(classes) * 2 > rows.n:
        return
    sheet.examined += rows.n
    wrong = np.isin(stated, (0, 1)) & (true != "") & (predicted != "") & (stated != (true == predicted))
    if wrong.any():
        sheet.add(
            "error" if rows.scores else "warning",
            "schema.derived.correct",
            f'In {count(int(wrong.sum()), "row")} of {rows.name}, "{name}" does not say whether '
            f'"{titles[1]}" equals "{titles[0]}"',
            path=rows.path,
            line=int(table.lines[np.argmax(wrong)]),
            samples=tuple(rows.ids[wrong]) if rows.ids is not None else (),
            variants=(rows.name,),
            remedy="Compute the column again from the predictions.",
        )


@rule(
    "schema.derived",
    "Pixel counts and labels follow from their arrays",
    remedy="Export the rows and the arrays in one run.",
    idle="nothing is stated twice",
    needs=("variants",),
    contradicts="metric",
)
def derived(context: Context, sheet: Sheet) -> None:
    """`fg_pixels` must be the mask's count, and a saved label the largest of its saved logits, and a column
    `correct` must say whether the prediction beside it is the label. If not, they come from different runs.
    """
    sheet.examined += sum(rows.n for rows in context.study.variants if rows.spec.logits)
    for rows in context.study.variants:
        _check_correct_column(sheet, rows)
    for rows, found, stack in _artifacts(context):
        stated = np.array([row.fg_pixels for row in found.predictions], object)
        wrong = np.flatnonzero(stated != stack.areas)
        context.record(
            rows.path, "fg_pixels", "each mask's count", f"{len(wrong)} of {rows.n} differ", not wrong.size
        )
        sheet.examined += rows.n
        told = {
            s
            for f in context.findings
            if f.path == rows.path and f.code == "schema.boxes.order"
            for s in f.samples
        }
        if (
            wrong.size
            and rows.ids is not None
            and not (told and sorted(stated) == sorted(stack.areas.tolist()))
        ):
            sheet.error(
                "schema.derived.pixel-count",
                f"{rows.path} has, in {count(len(wrong), 'row')}, a pixel count that is not its mask's",
                path=rows.path,
                samples=tuple(rows.ids[wrong]),
                expected=f"{stack.areas[wrong[0]]} for {rows.ids[wrong[0]]}",
                found=str(stated[wrong[0]]),
                variants=(rows.name,),
            )
