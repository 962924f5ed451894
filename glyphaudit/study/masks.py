"""Validate masks, and score them per class."""

from functools import partial

import numpy as np

from glyphaudit.metrics import boxes, overlap
from glyphaudit.metrics.overlap import Counts
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Masks, Plan
from glyphaudit.model.words import count, listing
from glyphaudit.readers.cells import Floats
from glyphaudit.readers.npy import Array
from glyphaudit.storage.files import Blocked, Files
from glyphaudit.study import pixels, scans, tallies
from glyphaudit.study.pixels import IGNORED, Decoder, classes_in
from glyphaudit.study.records import Fault, MaskPair, Measure, Metric, Notebook, Part, Rows
from glyphaudit.study.scans import MaskStack
from glyphaudit.study.scoring import UNIT_RANGE, by_sample
from glyphaudit.study.tallies import Tally

MOST_CLASSES = 1000
_RULES = {"one": "scores one", "zero": "scores zero", "skip": "is left out"}


def score_masks(part: Part, files: Files, plan: Plan, wanted: set[str], notebook: Notebook) -> None:
    variants = [rows for rows in part.rows.values() if rows.stack or rows.mask_files]
    truth = part.truth
    if not variants:
        return
    if truth is None or not (truth.stack or truth.mask_files):
        raise UsageError(f"{variants[0].name} holds masks. Give the true masks with --truth PATH.")
    if any(bool(rows.stack) != bool(truth.stack) for rows in variants):
        raise UsageError("The masks and their truth must both be arrays, or both be one file a sample.")
    strict = any(rows.artifact for rows in variants)
    if truth.stack and not truth.stack.faults:
        scans.refuse_one_hot(truth.stack.ref, truth.stack.row(0))
    if truth.stack and not _sound(part, truth, truth.stack, strict, variants, notebook):
        return
    variants = [
        r for r in variants if not r.stack or _sound(part, r, r.stack, bool(r.artifact), [r], notebook)
    ]
    first = truth.first_rows(len(part.samples))
    places = [rows.by_row(first, -1) for rows in variants]
    if truth.stack:
        found = [
            tallies.of_stacks(r.stack, truth.stack, p)
            for r, p in zip(variants, places, strict=True)
            if r.stack
        ]
    else:
        found = tallies.of_files(files, variants, truth, places, plan.masks)
    usable = [
        (r, t)
        for r, t in zip(variants, found, strict=True)
        if _all_read(part, r, t, notebook) and len(t.joint)
    ]
    if usable:
        _score(part, usable, plan.masks, wanted, notebook)


def _sound(
    part: Part, rows: Rows, stack: MaskStack, strict: bool, users: list[Rows], notebook: Notebook
) -> bool:
    """Whether a stack holds masks on the truth's grid. If not, say how, and block whoever needs it."""
    faults = dict(stack.faults)
    if strict and not faults and stack.peaks.max() > 1:
        what = (
            "0/255 masks"
            if set(stack.peaks.tolist()) <= {0, 255} and stack.packed.all()
            else "values above 1"
        )
        faults[what] = np.flatnonzero(stack.peaks > 1).tolist()
    if not strict and list(faults) == [scans.FRACTIONS]:
        option = "--truth-threshold" if rows is part.truth else "--threshold"
        raise UsageError(f"{stack.ref} holds soft maps. Give {option} T, from 0 to 1.")
    names = tuple(user.name for user in users)
    due = "0 or 1" if strict else "a class number or a probability"
    for what, found in faults.items():
        samples = rows.sample[found]
        message = f"{stack.ref} holds {what} in {count(len(found), 'row')}, where {due} is due"
        remedy = "Apply the sigmoid and the threshold before saving, and save 0 and 1."
        notebook.faults.append(
            Fault(
                "schema.masks.values",
                message,
                stack.ref,
                names,
                part.samples.names(samples[samples >= 0]),
                due,
                what,
                remedy,
            )
        )
    grid = part.truth.stack.grid if part.truth and part.truth.stack else stack.grid
    if stack.grid != grid:
        faults["shape"] = []
        message = (
            f"{stack.ref} has the wrong shape: its masks are {stack.grid}, and the true masks are {grid}"
        )
        remedy = "Export one mask a sample, on the truth's grid."
        notebook.faults.append(
            Fault("schema.masks.shape", message, stack.ref, names, (), str(grid), str(stack.grid), remedy)
        )
    if faults:
        notebook.blocked |= dict.fromkeys(names, ReadError("does not hold valid masks", stack.ref))
    return not faults


def _all_read(part: Part, rows: Rows, tally: Tally, notebook: Notebook) -> bool:
    if own := [(row, error) for row, error in tally.errors if not isinstance(error, Blocked)]:
        error = own[0][1]
        more = f"; {count(len(own) - 1, 'more mask')} cannot be scored either" if len(own) > 1 else ""
        samples = part.samples.names(rows.sample[[row for row, _ in own]])
        notebook.faults.append(
            Fault(
                "schema.masks.unreadable",
                f"{error}{more}",
                error.path,
                (rows.name,),
                samples,
                remedy=error.remedy,
            )
        )
    if tally.errors:
        notebook.blocked[rows.name] = tally.errors[0][1]
    return not tally.errors


def _score(
    part: Part, found: list[tuple[Rows, Tally]], masks: Masks, wanted: set[str], notebook: Notebook
) -> None:
    assert part.truth is not None
    joints = [tally.joint[tally.joint[:, 3] > 0] for _, tally in found]
    true_values = {value for joint in joints for value in np.flatnonzero(np.bincount(joint[:, 1])).tolist()}
    true_class = pixels.decoder(
        true_values, masks.truth_threshold, masks.ignore_label, part.truth.path, "--truth-threshold"
    )
    if masks.ignore_label in true_values:
        notebook.drop(f"true pixels of value {masks.ignore_label} are ignored")
    decoded, binary = [], []
    for (rows, _), joint in zip(found, joints, strict=True):
        values = set(np.flatnonzero(np.bincount(joint[:, 2])).tolist())
        if masks.threshold is None and len(values - true_values) > max(8, len(true_values)):
            raise UsageError(
                f"{rows.name} holds {len(values)} pixel values. For soft maps give --threshold T, "
                "from 0 to 1."
            )
        # A 0/255 prediction is foreground even where the truth uses 255 for pixels to ignore.
        ignore = None if values <= {0, 255} or masks.threshold is not None else masks.ignore_label
        own_class = pixels.decoder(values, masks.threshold, ignore, rows.name, "--threshold")
        binary += [rows.name] * pixels.is_binary(values, masks.threshold)
        table = np.column_stack([joint[:, 0], true_class(joint[:, 1]), own_class(joint[:, 2]), joint[:, 3]])
        decoded.append((table[table[:, 1] != IGNORED], own_class))
    # The truth decides the classes, or one variant's stray pixel would add a class that the others ace.
    held = (
        classes_in([table[:, 1] for table, _ in decoded]) or classes_in([t[:, 2] for t, _ in decoded]) or [1]
    )
    if binary and held != [1]:
        raise UsageError(
            f"{binary[0]} gives only foreground and background, and the truth has class {listing(held)}. "
            "Save class numbers, or give --truth-threshold 0 to score all the foreground together."
        )
    if masks.class_ is not None and masks.class_ not in (0, *held):
        raise UsageError(f"No mask holds class {masks.class_}. Give --class with {listing(held, 40, 'or')}.")
    if len(held) > MOST_CLASSES:
        raise UsageError(f"The masks hold {len(held):,} classes; the most is {MOST_CLASSES:,}.")
    if masks.class_ is not None and held != [masks.class_]:
        notebook.drop(f"only class {masks.class_} is scored")
    classes = held if masks.class_ is None else [masks.class_]
    for side, threshold in (("predicted", masks.threshold), ("true", masks.truth_threshold)):
        if threshold is not None:
            notebook.cut(f"{side} pixels above {threshold:g} are foreground", threshold)
    notebook.infer(f"a mask that is empty in both truth and prediction {_RULES[masks.empty]}")
    for (rows, tally), (table, own_class) in zip(found, decoded, strict=True):
        pixels.compare_codings(part, rows, table, held, notebook)
        by_row = {one: _counts(table, one, rows.n) for one in classes}
        part.masks[rows.name] = _pair(part, rows, tally, by_row, own_class, true_class)
        part.measures[rows.name] = _measures(part, rows, by_row, masks, wanted, notebook)


def _counts(table: Array, one: int, n: int) -> Counts:
    true, predicted = table[:, 1] == one, table[:, 2] == one
    return Counts(
        *(np.bincount(table[f, 0], table[f, 3], n).astype(float) for f in (true & predicted, predicted, true))
    )


def _pair(
    part: Part, rows: Rows, tally: Tally, by_row: dict[int, Counts], own: Decoder, true: Decoder
) -> MaskPair:
    assert part.truth is not None
    n = len(part.samples)
    first, truth_first = rows.first_rows(n), part.truth.first_rows(n)
    present = (first >= 0) & (truth_first >= 0)
    pair = MaskPair(
        {
            one: Counts(*(v[first] * present for v in (c.shared, c.predicted, c.true)))
            for one, c in by_row.items()
        },
        lambda samples: tally.sketches(first[samples]),
        lambda samples: tally.truth_sketches(first[samples]),
        lambda sample: own(tally.load(first[sample])),
        lambda sample: true(tally.load_truth(first[sample])),
        present,
    )
    stack, truth = rows.stack, part.truth.stack
    if rows.artifact and stack and truth and stack.boxes is not None and truth.boxes is not None:
        pair.boxes, pair.truth_boxes = stack.boxes[first], truth.boxes[truth_first]
    return pair


def _pooled(kind: str, counts: list[Counts], weights: Floats) -> Floats:
    scores = np.stack([overlap.pooled(kind, one, weights) for one in counts])
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(scores, 0) / np.isfinite(scores).sum(0))


def _measures(
    part: Part, rows: Rows, by_row: dict[int, Counts], masks: Masks, wanted: set[str], notebook: Notebook
) -> dict[str, Measure]:
    pair, n = part.masks[rows.name], len(part.samples)
    measures: dict[str, Measure] = {}

    def add(name: str, kind: str, classes: list[int], primary: bool) -> None:
        scores = np.stack([overlap.per_sample(kind, by_row[one], masks.empty) for one in classes])
        with np.errstate(invalid="ignore"):
            values = by_sample(rows, np.nansum(scores, 0) / np.isfinite(scores).sum(0), n)
        counts = [pair.counts[one] for one in classes]
        empty = pair.present & (sum(one.predicted + one.true for one in counts) == 0)
        pooled = partial(_pooled, kind, counts)
        values[~pair.present] = np.nan
        metric = Metric(name, bounds=UNIT_RANGE, primary=primary)
        measures[name] = Measure(metric, pair.present, values, pooled=pooled, both_empty=empty)
        if f"pooled_{name}" in wanted:
            measures[f"pooled_{name}"] = Measure(
                Metric(f"pooled_{name}", bounds=UNIT_RANGE), pair.present, figure=pooled
            )
        if masks.empty == "skip" and np.isnan(scores).any():
            notebook.drop("masks that are empty in both truth and prediction are skipped")

    kinds = {"mask_iou": "iou"} if rows.artifact else {"dice": "dice", "iou": "iou"}
    kinds |= {kind: kind for kind in ("dice", "iou") if {kind, f"pooled_{kind}"} & wanted}
    for name, kind in kinds.items():
        add(name, kind, list(by_row), True)
        for one in by_row if len(by_row) > 1 else ():
            add(f"{name}_{one}", kind, [one], False)
    if pair.boxes is not None and pair.truth_boxes is not None:
        values = boxes.iou(pair.boxes, pair.truth_boxes)
        empty = np.isnan(values) & pair.present
        values = np.where(pair.present, np.where(empty, overlap.EMPTY_SCORE[masks.empty], values), np.nan)
        measures["bbox_iou"] = Measure(
            Metric("bbox_iou", bounds=UNIT_RANGE), pair.present, values, both_empty=empty
        )
    return measures
