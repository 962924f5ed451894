"""Count how true and predicted pixel values coincide, from stacks or from one file a sample."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from glyphaudit.core import Index, Run
from glyphaudit.model import ReadError
from glyphaudit.predictions.kind import Setup
from glyphaudit.predictions.masks import colours, overlap
from glyphaudit.predictions.masks.colours import Legend
from glyphaudit.predictions.masks.outputs import masks_of, stack_of
from glyphaudit.predictions.masks.reading import Layouts, Load, MaskFile
from glyphaudit.readers.arrays.npy import Array
from glyphaudit.readers.arrays.pictures import MaskHeader
from glyphaudit.readers.arrays.store import RowStore
from glyphaudit.readers.arrays.streaming import MaskStack
from glyphaudit.readers.arrays.volumes import Grid
from glyphaudit.stats.order import sketch
from glyphaudit.storage import progress, stream
from glyphaudit.storage.files import Files, attempt
from glyphaudit.storage.stream import Digest


class ConfusionCounts(Struct):
    """How often each true pixel value meets each predicted one, for one variant."""

    joint: Array
    """A row for each pair of values in each mask: the variant's row, true value, predicted value, pixels."""
    sketches: Callable[[Index], Array]
    truth_sketches: Callable[[Index], Array]
    """Gives the sketches of the true masks, for the variant's row numbers."""
    loader: Callable[[int], Load]
    truth_loader: Callable[[int], Load]
    errors: list[tuple[int, ReadError]] = field(default_factory=list)
    spacing: Callable[[int], tuple[float, ...] | None] = lambda row: None

    def values(self, column: int) -> set[int]:
        """The pixel values that occur: column 1 gives the true ones, and 2 the predicted."""
        return set(np.flatnonzero(np.bincount(self.joint[self.joint[:, 3] > 0, column])).tolist())

    def decoded(self, true: Callable[[Array], Array], predicted: Callable[[Array], Array]) -> Array:
        """`joint` with classes in place of pixel values."""
        joint = self.joint[self.joint[:, 3] > 0]
        return np.column_stack([joint[:, 0], true(joint[:, 1]), predicted(joint[:, 2]), joint[:, 3]])


def _numbered(row: int, joint: Array) -> Array:
    return np.column_stack([np.full(len(joint), row), joint])


def count(setup: Setup, runs: list[Run], truth: Run, truth_rows: list[Index]) -> list[ConfusionCounts]:
    """Each run's pixel confusion counts against the truth.

    `truth_rows` gives each row of each run its row in the truth, or -1.
    """
    if (true_stack := stack_of(truth)) is None:
        return _of_files(setup, runs, truth, truth_rows)
    stacks = [stack for run in runs if (stack := stack_of(run))]
    return [_of_stacks(stack, true_stack, rows) for stack, rows in zip(stacks, truth_rows, strict=True)]


def _files_of(run: Run) -> tuple[str, ...]:
    masks = masks_of(run)
    return () if masks is None else masks.files


def _of_stacks(stack: MaskStack, truth: MaskStack, truth_row: Index) -> ConfusionCounts:
    rows = np.flatnonzero(truth_row >= 0)
    fast = stack.packed[rows] & truth.packed[truth_row[rows]]
    pieces = [_numbered(row, overlap.joint(truth.row(truth_row[row]), stack.row(row))) for row in rows[~fast]]
    rows, pixels = rows[fast], int(np.prod(stack.grid))
    theirs, shared = truth_row[rows], np.zeros(len(rows), np.int64)
    step = max(1, stream.CHUNK * 8 // pixels)
    for start in range(0, len(rows), step):
        here = slice(start, start + step)
        both = stack.bits.words(stack.slots[rows[here]]) & truth.bits.words(truth.slots[theirs[here]])
        shared[here] = np.bitwise_count(both).sum(1, dtype=np.uint32)
    own, true, zero = stack.areas[rows], truth.areas[theirs], np.zeros(len(rows), np.int64)
    pieces += [
        np.column_stack(cell)
        for cell in (
            (rows, truth.peaks[theirs], stack.peaks[rows], shared),
            (rows, truth.peaks[theirs], zero, true - shared),
            (rows, zero, stack.peaks[rows], own - shared),
            (rows, zero, zero, pixels - own - true + shared),
        )
    ]
    return ConfusionCounts(
        np.vstack(pieces),
        stack.sketches.take,
        lambda chosen: truth.sketches.take(truth_row[chosen]),
        lambda row: partial(stack.row, row),
        lambda row: partial(truth.row, truth_row[row]),
    )


def _sketch(labels: Array, soft: bool) -> Array:
    step = int((labels.size / 2**20) ** (1 / labels.ndim)) + 1
    labels = labels[(slice(None, None, step),) * labels.ndim]
    cells = (sketch.of_values if soft else sketch.of_labels)(labels[None])[0]
    # Files differ in size, and a store's rows must not. Repeating the mean adds no correlation.
    return np.pad(cells, (0, sketch.WIDTH - len(cells)), mode="mean")


class _FileSummary(NamedTuple):
    """What is kept of one file once its pixels have been counted."""

    digest: Digest
    sketch: Array
    layout: MaskHeader


Scored = tuple[_FileSummary, Array]
"""A prediction, and its joint counts with the truth."""


def _score_sample(task: tuple[MaskFile, list[MaskFile]]) -> tuple[_FileSummary, list[Scored | ReadError]]:
    true_file, predictions = task
    true_digest, truth, true_layout = true_file.read()

    def score(file: MaskFile) -> Scored:
        digest, labels, layout = file.read(true_layout.grid)
        if labels.shape != truth.shape:
            turned = " once EXIF orientations are applied" if layout.turned or true_layout.turned else ""
            raise ReadError(
                f"has the shape {labels.shape}, and its truth has {truth.shape}{turned}", digest.ref
            )
        return _FileSummary(digest, _sketch(labels, file.threshold is not None), layout), overlap.joint(
            truth, labels
        )

    seen = _FileSummary(true_digest, _sketch(truth, true_file.threshold is not None), true_layout)
    return seen, [attempt(score, file) for file in predictions]


class _Folder(Struct):
    """The mask files of a run or of the truth, and how they are read."""

    files: Files
    refs: tuple[str, ...]
    threshold: float | None
    legend: Legend | None = None
    layouts: Layouts = field(default_factory=Layouts)

    def file(self, row: int) -> MaskFile:
        return MaskFile(self.files.source(self.refs[row]), self.threshold, self.legend)

    def again(self, row: int, truth: Grid | None = None) -> Load:
        return partial(self.file(row).read_again, self.files.digests.get(self.refs[row]), truth)


def _of_files(setup: Setup, runs: list[Run], truth: Run, truth_rows: list[Index]) -> list[ConfusionCounts]:
    """Each run's confusion counts against the truth, from folders of masks.

    Masks in colour are counted twice: the first pass shows which colours there are.
    """
    files, masks, diagnostics = setup.files, setup.plan.masks, setup.diagnostics
    true = _Folder(files, _files_of(truth), masks.truth_threshold)
    folders = [_Folder(files, _files_of(run), masks.threshold) for run in runs]
    counted = _count_folders(true, folders, truth_rows)
    true.layouts.report(diagnostics, ())
    true.legend = colours.truth_legend(true.layouts.colours, truth.path, bool(masks.classes))
    for run, folder in zip(runs, folders, strict=True):
        folder.layouts.report(diagnostics, (run.name,))
        folder.legend = colours.run_legend(folder.layouts.colours, true.layouts.colours, true.legend)
    if not any(folder.legend for folder in (true, *folders)):
        return counted
    for folder in (true, *folders) if not true.layouts.colours.is_grey else ():
        if folder.legend:
            diagnostics.infer(
                f"colours are classes: {colours.described(folder.legend, folder.layouts.colours)}"
            )
    return _count_folders(true, folders, truth_rows)


def _count_folders(truth: _Folder, folders: list[_Folder], truth_rows: list[Index]) -> list[ConfusionCounts]:
    """Each folder's confusion counts.

    Each true mask is read once, together with every variant's prediction of it.
    """
    files = truth.files
    counters = [_FileCounter(own, truth, places) for own, places in zip(folders, truth_rows, strict=True)]
    wanted: dict[int, list[tuple[_FileCounter, int, MaskFile]]] = {}
    for counter in counters:
        for row in np.flatnonzero(counter.truth_row >= 0).tolist():
            try:
                truth.file(counter.truth_row[row])
                entry = (counter, row, counter.folder.file(row))
                wanted.setdefault(counter.truth_row[row], []).append(entry)
            except ReadError as error:
                counter.errors.append((row, files.refusal(error.path, error)))
    tasks = [(truth.file(place), [file for *_, file in each]) for place, each in wanted.items()]
    # Decoding costs far more than a compressed file's size suggests.
    costs = [2**17 + 30 * files.size(file.source.ref) for file, _ in tasks]
    entries = list(wanted.values())
    for start in progress.counted(range(0, len(tasks), 4096), "scoring masks"):
        here = slice(start, start + 4096)
        for each, result in zip(
            entries[here], files.run(_score_sample, tasks[here], costs[here], "scoring masks"), strict=True
        ):
            for position, (counter, row, _) in enumerate(each):
                counter.add(row, result, position)
    return [counter.finish() for counter in counters]


class _FileCounter:
    def __init__(self, folder: _Folder, truth: _Folder, truth_row: Index) -> None:
        self.folder, self.truth, self.truth_row = folder, truth, truth_row
        self.joints = [np.empty((0, 4), np.int64)]
        self.errors: list[tuple[int, ReadError]] = []
        self.slots = np.zeros(len(truth_row), np.intp)
        self.sketches = RowStore()
        self.true_grids: dict[int, Grid] = {}

    def add(
        self, row: int, result: tuple[_FileSummary, list[Scored | ReadError]] | ReadError, position: int
    ) -> None:
        files = self.folder.files
        try:
            if isinstance(result, ReadError):
                raise result
            true, scored = result[0], result[1][position]
            files.accept(true.digest)
            if isinstance(scored, ReadError):
                raise scored
            own, joint = scored
            files.accept(own.digest)
        except ReadError as error:
            self.errors.append((row, files.refusal(error.path, error)))
            return
        self.joints.append(_numbered(row, joint))
        self.slots[row] = self.sketches.size
        self.sketches.append(np.stack([own.sketch, true.sketch])[None])
        held = joint[joint[:, 2] > 0]
        self.truth.layouts.add(true.digest.ref, true.layout, held[:, 0])
        self.folder.layouts.add(own.digest.ref, own.layout, held[:, 1])
        if true.layout.grid:
            self.true_grids[row] = true.layout.grid

    def finish(self) -> ConfusionCounts:
        return ConfusionCounts(
            np.vstack(self.joints),
            lambda rows: self.sketches.take(self.slots[rows])[:, 0],
            lambda rows: self.sketches.take(self.slots[rows])[:, 1],
            lambda row: self.folder.again(row, self.true_grids.get(row)),
            lambda row: self.truth.again(self.truth_row[row]),
            self.errors,
            lambda row: MaskHeader(self.true_grids.get(row)).spacing,
        )
