"""Pair each run's masks with the true ones, and count their pixels by class."""

from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.core import Diagnostics, Run, Task
from glyphaudit.model import Question, UsageError
from glyphaudit.model.words import count, listing
from glyphaudit.predictions.kind import Joined, Setup
from glyphaudit.predictions.masks import coding, counting
from glyphaudit.predictions.masks.coding import IGNORED, classes_in
from glyphaudit.predictions.masks.counting import ConfusionCounts
from glyphaudit.predictions.masks.distances import RunMasks, Surfaces
from glyphaudit.predictions.masks.outputs import masks_of, stack_of
from glyphaudit.predictions.masks.overlap import EMPTY_WORDS, PixelCounts, Structure
from glyphaudit.predictions.masks.segmentations import Segmentations
from glyphaudit.predictions.masks.validation import is_sound
from glyphaudit.readers.arrays.npy import Array
from glyphaudit.storage import limits
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.files import Blocked


def join(task: Task, setup: Setup, runs: list[Run]) -> Joined:
    """Each run's Segmentations, by name. A run whose masks are invalid is reported and left out."""
    truth, diagnostics = task.truth, setup.diagnostics
    diagnostics.use("truth", "class", "threshold", "truth_threshold", "ignore_label", "empty", "region")
    if truth is None or masks_of(truth) is None:
        raise UsageError(f"{runs[0].name} holds masks. Give the true masks with --truth PATH.")
    true_stack = stack_of(truth)
    if any((stack_of(run) is None) != (true_stack is None) for run in runs):
        raise UsageError(
            "The masks and their truth must both be arrays, or both have one file for each sample."
        )
    if not is_sound(task, truth, any(map(_is_binary, runs)), runs, diagnostics):
        return {}
    runs = [run for run in runs if is_sound(task, run, _is_binary(run), [run], diagnostics)]
    truth_rows = [run.by_row(truth.first_rows, -1) for run in runs]
    counted = counting.count(setup, runs, truth, truth_rows)
    usable = [
        (run, counts)
        for run, counts in zip(runs, counted, strict=True)
        if _all_read(task, run, counts, diagnostics) and len(counts.joint)
    ]
    return _decode(task, truth, setup, usable) if usable else {}


def _is_binary(run: Run) -> bool:
    masks = masks_of(run)
    return masks is not None and masks.binary


def _all_read(task: Task, run: Run, counts: ConfusionCounts, diagnostics: Diagnostics) -> bool:
    """Whether all of a run's masks could be read. If not, the run is reported and blocked."""
    if own := [(row, error) for row, error in counts.errors if not isinstance(error, Blocked)]:
        error = own[0][1]
        more = f"; {count(len(own) - 1, 'more mask')} cannot be scored either" if len(own) > 1 else ""
        diagnostics.add(
            "schema.masks.unreadable",
            f"{error}{more}",
            path=error.path,
            variants=(run.name,),
            samples=task.samples.names(run.sample[[row for row, _ in own]]),
            remedy=error.remedy,
        )
    if counts.errors:
        diagnostics.blocked[run.name] = counts.errors[0][1]
    return not counts.errors


def _decode(task: Task, truth: Run, setup: Setup, counted: list[tuple[Run, ConfusionCounts]]) -> Joined:
    """Each run's segmentations, with the counted pixel values turned into classes."""
    masks, diagnostics = setup.plan.masks, setup.diagnostics
    true_values = {value for _, counts in counted for value in counts.values(1)}
    true_class = coding.decoder(
        true_values, masks.truth_threshold, masks.ignore_label, truth.path, "--truth-threshold"
    )
    if masks.ignore_label in true_values:
        diagnostics.relax(f"true pixels of value {masks.ignore_label} are ignored")
    decoders = [coding.run_decoder(run.name, counts.values(2), true_values, masks) for run, counts in counted]
    tables = [counts.decoded(true_class, own) for (_, counts), own in zip(counted, decoders, strict=True)]
    tables = [table[table[:, 1] != IGNORED] for table in tables]
    # The truth decides the classes, or one variant's stray pixel would add a class that the others ace.
    held = classes_in([t[:, 1] for t in tables]) or classes_in([t[:, 2] for t in tables]) or [1]
    for run, counts in counted:
        if held != [1] and coding.is_binary(counts.values(2), masks.threshold):
            raise UsageError(
                f"{run.name} gives only foreground and background, and the truth has class {listing(held)}. "
                "Save class numbers, or give --truth-threshold 0 to score all the foreground together."
            )
    classes = _scored_classes(held, setup)
    structures = _structures(classes, held, setup)
    for side, threshold in (("predicted", masks.threshold), ("true", masks.truth_threshold)):
        if threshold is not None:
            diagnostics.threshold(f"{side} pixels above {threshold:g} are foreground", threshold)
    diagnostics.infer(
        f"a mask that is empty in both truth and prediction {EMPTY_WORDS[masks.empty or 'one']}"
    )
    runs = [
        RunMasks(run.by_row(truth.first_rows, -1), counts, own, true_class)
        for (run, counts), own in zip(counted, decoders, strict=True)
    ]
    # A stack's masks wait in a temporary file that no worker can see.
    executor = setup.files.executor if stack_of(truth) is None else Threads()
    surfaces = Surfaces(runs, structures, _tolerance(setup), executor)
    joined: Joined = {}
    for (run, _), own, table in zip(counted, runs, tables, strict=True):
        is_miscoded = coding.compare_codings(task, run, table, held, diagnostics)
        in_matrix = [0, *classes] if not masks.classes and (table[:, 1] == 0).any() else classes
        every = {
            one: PixelCounts.of(table, one, len(run)) for one in {*structures, *map(Structure.of, in_matrix)}
        }
        joined[run.name] = replace(
            _segmentations(truth, run, own, {one: every[one] for one in structures}, table),
            classes={number: every[Structure.of(number)] for number in in_matrix},
            empty=masks.empty or "one",
            surfaces=partial(surfaces.scores, own),
            tolerance=masks.tolerance,
            confusion=None if is_miscoded else table,
        )
    return joined


def _tolerance(setup: Setup) -> float | None:
    asks_dice = any(name.casefold().startswith(("surface_d", "nsd")) for name in setup.plan.metrics)
    if asks_dice and setup.plan.masks.tolerance is None:
        raise UsageError(
            "Surface Dice needs --tolerance MM: how far apart two surfaces may be and still agree."
        )
    if asks_dice or not setup.plan.results.metrics:
        setup.diagnostics.use("tolerance")
    return setup.plan.masks.tolerance


def _scored_classes(held: list[int], setup: Setup) -> list[int]:
    chosen = setup.plan.masks.classes
    if unknown := [number for number in chosen if number not in (0, *held)]:
        raise Question(
            f"No mask holds class {unknown[0]}. Give --class with {listing(held, 40, 'or')}.",
            [{"class": str(number)} for number in held],
        )
    if len(held) > limits.MASK_CLASSES:
        raise UsageError(f"The masks hold {len(held):,} classes; the most is {limits.MASK_CLASSES:,}.")
    if chosen and chosen != held:
        setup.diagnostics.relax(f"only class {listing(chosen)} is scored")
    return chosen or held


def _structures(classes: list[int], held: list[int], setup: Setup) -> list[Structure]:
    """What is scored: the `classes`, or if there are regions, those and the classes that --class names."""
    masks = setup.plan.masks
    regions = [Structure(name, tuple(sorted(set(labels)))) for name, labels in masks.region.items()]
    for region in regions:
        if unknown := set(region.labels) - set(held):
            raise UsageError(
                f"The region {region.name} has the class {min(unknown)}, which no true mask holds. "
                f"The classes are {listing(held, 40)}."
            )
        setup.diagnostics.infer(f"the region {region.name} is class {listing(region.labels, 40)}")
    structures = [*regions, *map(Structure.of, masks.classes if regions else classes)]
    if regions and (unscored := set(held).difference(*(one.labels for one in structures))):
        setup.diagnostics.relax(f"class {listing(sorted(unscored))} is in no region")
    return structures


def _segmentations(
    truth: Run, run: Run, own: RunMasks, by_class: dict[Structure, PixelCounts], table: Array
) -> Segmentations:
    outputs, true_stack, counts = masks_of(run), stack_of(truth), own.masks
    assert outputs is not None
    boxes = true_boxes = None
    if outputs.stated_boxes is not None and outputs.stack and true_stack and true_stack.boxes is not None:
        boxes, true_boxes = outputs.stack.boxes, true_stack.boxes[own.truth_rows]
    return Segmentations(
        by_class,
        own.truth_rows >= 0,
        np.bincount(table[:, 0], table[:, 3], len(run)).astype(float),
        counts.sketches,
        counts.truth_sketches,
        lambda row: own.classes(counts.loader(row)()),
        lambda row: own.true_classes(counts.truth_loader(row)()),
        spacing=counts.spacing,
        stated_boxes=outputs.stated_boxes,
        boxes=boxes,
        true_boxes=true_boxes,
    )
